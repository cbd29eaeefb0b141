// Puts finished work on the person's branch. It runs in the person's own process, where their hooks and their keys work.
// Nothing is stored, and the branch moves once and last, so a landing that is cut off can simply be done again.
import { createServer } from 'node:net';
import { basename, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '../api/client.ts';
import { UserError } from '../core/errors.ts';
import { subjectOf, withSubject } from '../core/landing/message.ts';
import { DoesNotFit, hookChangeWords, type Landed, type LandingPlan } from '../core/landing/plan.ts';
import { oneLine } from '../core/text.ts';
import type { Run } from '../core/work/run.ts';
import { isDone, isIn, type Task, unknownTask } from '../core/work/task.ts';
import { Checkout } from '../git/checkout.ts';
import { Repository } from '../git/repository.ts';
import { Worktree } from '../git/worktree.ts';
import { Secrets } from '../runtime/secrets.ts';
import { faultOfSandbox } from '../sandbox/proof.ts';
import { loadConfig } from '../storage/config.ts';
import { runsWith } from '../storage/run-archive.ts';
import { readTaskArchive } from '../storage/task-archive-reader.ts';
import type { Workspace } from '../storage/workspace.ts';
import { worktreeFolder, worktreeFolders } from '../storage/worktree-folders.ts';
import { joinedPaths, randomHex } from '../system/files.ts';
import { acquire } from '../system/lock.ts';
import { landOnBranches } from './branches.ts';
import { type Building, checkedCommit, placed } from './commits.ts';
import { hooksMet } from './hooks.ts';
import { workOfRun, workOfTask } from './sources.ts';

export { cleanUpAfterLanding } from './cleaning.ts';

/** No agent's name and no task's id has a dot in it. */
const FOLDER_PREFIX = 'landing.';

const DECISION_WAIT_MS = 120_000;
const POLL_MS = 250;

export interface PlanOptions {
  run?: string;
  task?: string;
  /** Where the person stands, which may be a worktree of their own. */
  cwd?: string;
}

export interface LandOptions {
  /** The subjects that the person has edited, by the `id` of each planned commit. */
  subjects?: Record<string, string>;
  branches?: boolean;
  /** Whether the person has been shown the plan's `hookChanges`, and lets their hooks run them. */
  trustsHooks?: boolean;
  signal?: AbortSignal;
  onProgress?: (text: string) => void;
}

/** A person who has just rejected or accepted a task means the run's branch as it will then be. */
async function recordsOnceDecided(client: Client): Promise<{ run?: Run; tasks: Task[] }> {
  for (const end = performance.now() + DECISION_WAIT_MS; ; await delay(POLL_MS)) {
    const { run, tasks } = await client.call('recordsForLanding', {});
    const isAccepted = (task: Task): boolean => run?.reopened !== undefined && isIn(task, 'merging');
    const undecided = tasks.find((task) => task.run?.rejectionOrder !== undefined || isAccepted(task));
    if (!undecided) return { run, tasks };
    if (run?.status !== 'running' || performance.now() > end)
      throw new UserError(
        'refused',
        `Your decision on task ${undecided.id} is still being carried out.`,
        '"tx run status" shows it.',
      );
  }
}

export async function planLanding(client: Client, options: PlanOptions = {}): Promise<LandingPlan> {
  const { workspace } = client;
  const { policy, mistakes } = loadConfig(workspace);
  if (mistakes[0] !== undefined)
    throw new UserError('refused', mistakes[0], 'Nothing is landed without a setting that you have made.');
  const repository = await Repository.open(workspace);
  const checkout = await Checkout.at(repository, options.cwd);
  const { branch, head } = await checkout.branch();
  if (!(await repository.author()))
    throw new UserError('refused', 'git has no identity for your commits.', 'Set user.name and user.email with "git config".');
  const { task: id } = options;
  if (id !== undefined) await client.call('task', { id, measure: true });
  const { run, tasks } = await recordsOnceDecided(client);
  const around = { repository, policy, runs: runsWith(workspace, run), tasks, branch, head };
  const task =
    id === undefined ? undefined : (tasks.find((each) => each.id === id) ?? (await readTaskArchive(workspace, { id })).at(-1));
  if (id !== undefined && !task) throw unknownTask(id);
  const work = await (task ? workOfTask(around, task) : workOfRun(around, options.run));
  const hooks = await hooksMet(checkout, head, work.commits);
  return { ...work, ...hooks, checkout: checkout.folder, branch, head, warnings: [...work.warnings, ...hooks.warnings] };
}

function withSubjects(plan: LandingPlan, subjects: Record<string, string>): LandingPlan {
  const edited = new Map(Object.entries(subjects));
  const unknown = [...edited.keys()].find((id) => !plan.commits.some((each) => each.id === id));
  if (unknown !== undefined)
    throw new UserError('usage', `A subject is given for ${JSON.stringify(oneLine(unknown, 60))}, which is not being landed.`);
  return { ...plan, commits: plan.commits.map((each) => ({ ...each, message: withSubject(each.message, edited.get(each.id)) })) };
}

/** The lock is a socket, so it goes with its process however that ends. */
async function asOnlyLanding<T>(workspace: Workspace, work: () => Promise<T>): Promise<T> {
  const server = createServer((socket) => socket.destroy());
  if (!(await acquire(join(workspace.lock, 'landing'), server)))
    throw new UserError('refused', 'Another landing is under way, in another window or terminal.', 'Wait until it is over.');
  try {
    return await work();
  } finally {
    server.close();
  }
}

/** This also removes what a landing that was killed has left. */
async function discardFolders(repository: Repository): Promise<void> {
  for (const folder of worktreeFolders(repository.workspace))
    if (basename(folder).startsWith(FOLDER_PREFIX)) await Worktree.discard(repository, folder).catch(() => undefined);
}

/** A person in another window may have rejected a task while its work was being checked. */
async function refuseWithdrawn(client: Client, { commits }: LandingPlan): Promise<void> {
  // A supervisor that has gone meanwhile has decided nothing.
  const { tasks = [] } = (await client.call('recordsForLanding', {}).catch(() => undefined)) ?? {};
  const isWithdrawn = (task: Task): boolean => !isDone(task) || task.run?.rejectionOrder !== undefined;
  const withdrawn = tasks.find((each) => isWithdrawn(each) && commits.some(({ task }) => task === each.id));
  if (withdrawn)
    throw new UserError(
      'refused',
      `Task ${withdrawn.id} has been rejected or sent back meanwhile, so nothing was landed.`,
      'Land again.',
    );
}

async function landOnCheckout(building: Building, checkout: Checkout, client: Client): Promise<Landed> {
  const { repository, plan, signal, onProgress } = building;
  const { branch, head } = plan;
  // A conflict or a file in the way is found before any time is spent on checks.
  let draft = head;
  for (const each of plan.commits) draft = await placed(building, each, draft);
  await checkout.refuseFilesInTheWay(head, draft);
  const landed: Landed = { commits: [], unchanged: [], failures: [] };
  let tip = head;
  for (const each of plan.commits) {
    const commit = await checkedCommit(building, each, tip);
    if (commit === tip) landed.unchanged.push(each.id);
    else landed.commits.push({ id: each.id, subject: subjectOf(each.message), commit, branch });
    tip = commit;
  }
  await discardFolders(repository);
  onProgress(`Moving ${branch}`);
  await refuseWithdrawn(client, plan);
  signal.throwIfAborted();
  if (tip !== head) await checkout.fastForward(branch, head, tip);
  return landed;
}

export async function land(client: Client, given: LandingPlan, options: LandOptions = {}): Promise<Landed> {
  const { workspace } = client;
  const { subjects = {}, signal = new AbortController().signal, onProgress = () => {} } = options;
  const plan = withSubjects(given, subjects);
  if (plan.hookChanges.length > 0 && !options.trustsHooks)
    throw new UserError('refused', hookChangeWords(plan), 'Read that change. If it may run, land with --trust-hooks.');
  const repository = await Repository.open(workspace);
  const { check = { command: '', source: 'person' }, path, ...settings } = plan.settings;
  const env = { ...repository.env, PATH: joinedPaths(path, repository.env.PATH) };
  const fault = settings.sandbox && (await faultOfSandbox(workspace, env));
  if (fault) throw new UserError('refused', `The work is checked in a sandbox, and none starts here. ${fault}`);
  const checkout = await Checkout.at(repository, plan.checkout);
  const landed = await asOnlyLanding(workspace, async () => {
    const now = await checkout.branch();
    if (now.branch !== plan.branch || now.head !== plan.head)
      throw new UserError(
        'refused',
        `${plan.branch} has changed since the landing was planned, so nothing was landed.`,
        'Land again.',
      );
    const building: Building = {
      deps: { workspace, config: loadConfig(workspace), secrets: new Secrets(workspace) },
      run: { ...settings, check },
      hooks: await checkout.hooks(),
      folder: worktreeFolder(workspace, `${FOLDER_PREFIX}${randomHex(3)}`),
      repository,
      env,
      signal,
      plan,
      onProgress,
    };
    try {
      return await (options.branches ? landOnBranches(building) : landOnCheckout(building, checkout, client));
    } catch (error) {
      if (signal.aborted) throw new UserError('failed', `The landing was cancelled, and ${plan.branch} has not moved.`);
      if (!(error instanceof DoesNotFit)) throw error;
      throw new DoesNotFit('failed', `Nothing was landed. ${error.problem}`, error.remedy, error.taskToReject);
    } finally {
      await discardFolders(repository);
    }
  });
  // This has the owner ask git. The work has landed whether or not it answers.
  await client.call('tasks', {}).catch(() => undefined);
  return landed;
}
