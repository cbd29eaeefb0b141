// Works out what a run would do, and refuses one that could not work, before anything is started.
import { posix } from 'node:path';
import { type ConfiguredCli, defaultCli } from '../adapters/registry.ts';
import type { Check } from '../core/check.ts';
import { UserError } from '../core/errors.ts';
import { oneLine, plain } from '../core/text.ts';
import { notApproved, preparationFor } from '../core/work/preparation.ts';
import { absentWorkWords } from '../core/work/reason-words.ts';
import {
  absentWorkOf,
  backlogInOrder,
  refuseEmptyBacklog,
  refuseSecondRun,
  type RunPlan,
  type RunRequest,
} from '../core/work/run-requests.ts';
import { DEFAULT_RUN, isInBacklog, type RunSettings } from '../core/work/run.ts';
import { OWN_BRANCH_PREFIX, Repository } from '../git/repository.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { SANDBOX_HAS_NAMESPACES } from '../sandbox/sandbox.ts';
import { findCli, type LaunchDeps } from '../spawning/launcher.ts';
import { checkLaunchOptions } from '../spawning/spawn.ts';
import { runsWith } from '../storage/run-archive.ts';
import { findProgram } from '../system/files.ts';
import { tmuxMissing } from '../system/tmux.ts';
import { pythonToStandInFor, variablesIntoCheckout } from '../worktrees/environment.ts';
import { hasEditableInstall } from '../worktrees/python.ts';
import { wayInCommand } from '../worktrees/ways-into-checkout.ts';
import { openingsOf, permissionsOf, proveSandboxes } from './confining.ts';
import { absentAmong } from './earlier-tasks.ts';
import { latestRunInto, startOnExistingBranch } from './unlanded-work.ts';
import { warningsAbout } from './warnings.ts';

/** A rule begins with a tool's name. Anything else could be taken for an option of the CLI. */
const RULE = /^(?:[A-Z]\w*|mcp__\S+)(?:\(.*\))?(?:[ ,]+[A-Z].*)?$/;

export type PlanningDeps = LaunchDeps & Pick<Runtime, 'records'>;

/** These are paths from the top of the checkout. What the workspace's config says is meant for its root, wherever the person stands. */
interface Folders {
  person: string;
  workspace: string;
}

function checkOf({ records, config }: PlanningDeps, { check, checkTimeoutMs: timeoutMs }: RunRequest, folders: Folders): Check {
  const configured = check === undefined ? config.policy.defaultCheck : undefined;
  const command = check ?? configured?.command ?? '';
  if (plain(command).trim() === '')
    throw new UserError('usage', 'A run needs a check, which decides what is merged.', 'Give one, such as --check "npm test".');
  if (configured?.source === 'workspace' && !records.isApproved(command)) throw notApproved(command);
  const folder = configured?.source === 'workspace' ? folders.workspace : folders.person;
  return { command, source: 'person', timeoutMs, folder: folder || undefined };
}

function unattendedCli(deps: PlanningDeps, name: string, request: RunRequest): ConfiguredCli {
  const cli = deps.config.clis.get(name);
  if (!cli || cli.unattended) return findCli(deps, name, request.env.PATH ?? '').cli;
  const able = [...deps.config.clis.values()].flatMap((each) => (each.unattended ? each.name : []));
  const problem = `${cli.title} cannot work in a run, as we know of no way to limit what it may do without its asking.`;
  throw new UserError('refused', problem, `Use --cli with ${able.join(', ')}.`);
}

function settingsOf(deps: PlanningDeps, request: RunRequest, folders: Folders): RunSettings {
  const { records, config } = deps;
  const {
    agents = DEFAULT_RUN.agents,
    branch = DEFAULT_RUN.branch,
    taskTimeMs = DEFAULT_RUN.taskTimeMs,
    allow = [],
    reviewCli,
  } = request;
  const { model, tokenBudget, endsAt, taskTokenBudget, maxAttempts, mayStartFailing, mayChangeTests } = request;
  const mistaken = allow.find((rule) => !RULE.test(rule));
  if (mistaken !== undefined)
    throw new UserError(
      'usage',
      `${JSON.stringify(oneLine(mistaken, 60))} is no rule.`,
      "Name a tool, as in --allow 'Bash(npm install *)' or --allow WebFetch.",
    );
  if (agents * (reviewCli === undefined ? 1 : 2) > config.policy.maxAgents)
    throw new UserError(
      'refused',
      `That is more agents than the limit of ${config.policy.maxAgents}.`,
      'Use fewer, or raise limits.live_agents.',
    );
  const check = checkOf(deps, request, folders);
  const clis = request.clis ? [...new Set(request.clis)] : [defaultCli(config.clis.values(), request.env.PATH ?? '')];
  for (const name of clis) checkLaunchOptions(unattendedCli(deps, name, request), { model });
  const review =
    reviewCli === undefined
      ? undefined
      : { cli: reviewCli || (clis.at(-1) ?? ''), confidence: request.reviewConfidence ?? DEFAULT_RUN.reviewConfidence };
  const { copy = [], setup } = preparationFor(records, config.policy, request);
  const isSetupWorkspaces = request.setup === undefined && config.policy.worktreeSetup?.source === 'workspace';
  const setupFolder = (isSetupWorkspaces ? folders.workspace : folders.person) || undefined;
  const copyFolder = (request.copy ? folders.person : folders.workspace) || undefined;
  const limits = { tokenBudget, endsAt, taskTokenBudget, taskTimeMs, maxAttempts };
  return {
    branch,
    agents,
    clis,
    model,
    allow,
    sandbox: openingsOf(config.policy, request),
    check,
    copy,
    copyFolder,
    setup,
    setupFolder,
    review,
    mayStartFailing,
    mayChangeTests,
    testPaths: config.policy.testPaths.map((path) => posix.join(folders.workspace, path)),
    ...limits,
  };
}

/** A setting that cannot be read may be the budget, or the set-up. */
function refuseBrokenConfig({ config }: PlanningDeps): void {
  const [mistake] = config.refresh().mistakes;
  if (mistake !== undefined)
    throw new UserError('refused', mistake, 'A run does not start without a setting that you have made.');
}

async function headOf(repository: Repository): Promise<string> {
  const head = await repository.commitOf('HEAD');
  if (head === undefined)
    throw new UserError('refused', 'This repository has no commit yet.', 'Make a first commit, from which the run starts.');
  return head;
}

async function refuseUntrackedFolders(repository: Repository, { check, setupFolder }: RunSettings, start: string): Promise<void> {
  for (const folder of new Set([check.folder, setupFolder]))
    if (folder && (await repository.pathsIn(start, [folder])).length === 0)
      throw new UserError(
        'refused',
        `The run would work in ${folder}, which its first commit does not have.`,
        'Commit that folder, or start the run in another.',
      );
}

/** Returns a sentence for each task of the backlog that comes after one whose work the run's branch lacks. */
async function absentWork(repository: Repository, { records }: PlanningDeps, branch: string, start: string, carried: string[]) {
  const backlog = records.tasks().filter(isInBacklog);
  const absent = await absentAmong(
    repository,
    records,
    backlog.flatMap(({ after }) => after).filter((id) => !carried.includes(id)),
    start,
  );
  const sentences = absent.flatMap((earlier) =>
    backlog.flatMap(({ id, after }) => (after.includes(earlier.id) ? absentWorkWords(absentWorkOf(id, earlier, branch)) : [])),
  );
  return { ids: absent.map(({ id }) => id), sentences };
}

async function refuseChecksOfCheckout(
  repository: Repository,
  commands: (string | null)[],
  env: NodeJS.ProcessEnv,
): Promise<void> {
  for (const command of new Set(commands)) {
    const way = command && (await wayInCommand(repository, command, env.HOME));
    if (way) throw new UserError('refused', way);
  }
}

async function redirectedIn(repository: Repository, env: Record<string, string>): Promise<string[]> {
  const python = await pythonToStandInFor(repository, env);
  const isEditable = python && hasEditableInstall(repository, python.prefix, python.sites);
  return [
    ...(await variablesIntoCheckout(repository, env)).keys(),
    ...(isEditable ? [`the editable install in ${python.prefix}`] : []),
  ];
}

async function authorOf(repository: Repository): Promise<RunPlan['author']> {
  const author = await repository.author();
  if (author) return author;
  const remedy = 'Set them: git config --global user.name "Your Name"; git config --global user.email you@example.com';
  throw new UserError('refused', "git has no identity for the run's commits: your name or your email is missing.", remedy);
}

async function refuseUnusableBranch(repository: Repository, branch: string): Promise<void> {
  const another = 'Choose another name for --into.';
  if (!(await repository.isBranchName(branch)))
    throw new UserError('usage', `${JSON.stringify(oneLine(branch, 60))} cannot name a branch.`, another);
  if (`${branch}/`.startsWith(OWN_BRANCH_PREFIX))
    throw new UserError('usage', `The names under ${OWN_BRANCH_PREFIX} are for the tasks' own branches.`, another);
  const checkout = await repository.checkoutOf(branch);
  if (checkout !== undefined)
    throw new UserError(
      'refused',
      `${branch} is checked out in ${checkout}, and a run never touches a checkout.`,
      `${another.slice(0, -1)}, or switch to another branch there.`,
    );
  const inTheWay = (await repository.branches()).find(
    (name) => name.startsWith(`${branch}/`) || [branch, OWN_BRANCH_PREFIX].some((ours) => ours.startsWith(`${name}/`)),
  );
  if (inTheWay !== undefined)
    throw new UserError(
      'refused',
      `git cannot make the run's branches beside your branch ${inTheWay}.`,
      `Rename that one. ${another}`,
    );
}

async function permissionsIn(
  repository: Repository,
  deps: PlanningDeps,
  request: RunRequest,
  settings: RunSettings,
  start: string,
) {
  const roles = [
    ...settings.clis.map((cli) => ({ cli, isReviewer: false })),
    ...(settings.review ? [{ cli: settings.review.cli, isReviewer: true }] : []),
  ];
  return Promise.all(
    roles.map(async (role) => ({
      ...role,
      sentences: await permissionsOf(repository, unattendedCli(deps, role.cli, request), { ...role, settings, start }),
    })),
  );
}

/** Returns the commit that the run starts from, and what it carries over from earlier runs into its branch. */
export async function beginningOf(
  repository: Repository,
  { workspace, records }: Pick<PlanningDeps, 'workspace' | 'records'>,
  branch: string,
  head: string,
): Promise<Pick<RunPlan, 'start' | 'isNewBranch' | 'base' | 'carryOver' | 'unlanded'>> {
  const tip = await repository.tipOf(branch);
  if (tip === undefined) return { start: head, base: head, isNewBranch: true };
  const run = latestRunInto(runsWith(workspace, records.run()), branch);
  return {
    ...(await startOnExistingBranch(repository, { run, tip, head, taskNamed: (id) => records.task(id) })),
    isNewBranch: false,
  };
}

export async function planRun(deps: PlanningDeps, request: RunRequest): Promise<RunPlan> {
  const { workspace, records } = deps;
  refuseSecondRun(records);
  refuseBrokenConfig(deps);
  const repository = await Repository.open(workspace, request.env);
  const head = await headOf(repository);
  const person = (await repository.pathFromTop(request.cwd ?? workspace.root)) ?? repository.workspaceFolder;
  const settings = settingsOf(deps, request, { person, workspace: repository.workspaceFolder });
  if (!findProgram('tmux', request.env.PATH)) throw tmuxMissing();
  const author = await authorOf(repository);
  await refuseUnusableBranch(repository, settings.branch);
  refuseEmptyBacklog(records);
  const beginning = await beginningOf(repository, deps, settings.branch, head);
  const { start, unlanded = [] } = beginning;
  await refuseUntrackedFolders(repository, settings, start);
  const permissions = await permissionsIn(repository, deps, request, settings, start);
  const absent = await absentWork(repository, deps, settings.branch, start, unlanded);
  const tasks = backlogInOrder(records, absent.ids);
  if (tasks.every(({ round }) => round === null)) throw new UserError('refused', `No task can start. ${absent.sentences[0]}`);
  await refuseChecksOfCheckout(repository, [settings.check.command, ...tasks.map(({ ownCheck }) => ownCheck)], request.env);
  const backlog = records.tasks().filter(isInBacklog);
  const warnings = [...absent.sentences, ...(await warningsAbout(repository, settings, backlog, { head, start }))];
  const redirected = await redirectedIn(repository, request.env);
  if (settings.sandbox) await proveSandboxes(deps, settings, request);
  return {
    settings,
    ...beginning,
    hasOwnLoopback: SANDBOX_HAS_NAMESPACES,
    author,
    tasks,
    permissions,
    redirected,
    warnings,
  };
}
