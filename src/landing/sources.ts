// Finds the work that is to be landed: the commits of a run's branch, or what a task has changed in its agent's worktree.
import { resolve } from 'node:path';
import { UserError } from '../core/errors.ts';
import { type BranchCommit, revertedBy, taskOf } from '../core/landing/branch-commits.ts';
import { landingMessage, subjectOf } from '../core/landing/message.ts';
import { AlreadyLanded, type LandingPlan, type PlannedCommit } from '../core/landing/plan.ts';
import type { Policy } from '../core/policy.ts';
import { oneLine } from '../core/text.ts';
import { hasStarted, type Run } from '../core/work/run.ts';
import { isDone, isOpen, statusOf, type Task } from '../core/work/task.ts';
import { filesChanged } from '../git/changes.ts';
import { commitsLandedIn, commitsNamed } from '../git/landed.ts';
import type { Repository } from '../git/repository.ts';
import { faultOfSandbox } from '../sandbox/proof.ts';
import { readArchivedRun } from '../storage/run-archive.ts';
import { readPreparation } from '../storage/worktree-preparation.ts';
import { ownCheckOf } from '../work/fresh-check.ts';
import { latestRunInto, unlandedCommits } from '../work/unlanded-work.ts';
import { isByDay, lastTreeOf, roundsOf, unlandedWorkByDay } from './by-day.ts';

export interface Surroundings {
  repository: Repository;
  policy: Policy;
  /** Every run, oldest first, and the tasks of the ledger. */
  runs: Run[];
  tasks: Task[];
  branch: string;
  head: string;
}

type Work = Pick<LandingPlan, 'source' | 'commits' | 'settings' | 'warnings'>;

async function planned({ repository, policy }: Surroundings, each: BranchCommit, task: Task | undefined): Promise<PlannedCommit> {
  const id = taskOf(each);
  const message = id === undefined ? each.message : landingMessage(policy.landingMessage, id, each.message);
  return {
    id: id ?? each.commit.slice(0, 7),
    task: id ?? null,
    subject: subjectOf(message),
    message,
    work: { base: each.parent, commit: each.commit },
    files: (await filesChanged(repository, each.parent, each.commit)).map(({ path }) => path),
    author: id === undefined ? each.author : undefined,
    check: id === undefined ? undefined : ownCheckOf(task),
    after: task?.after ?? [],
  };
}

/** A task that was revised can have several commits. */
function withOwnId(each: PlannedCommit, index: number, all: PlannedCommit[]): PlannedCommit {
  const earlier = all.slice(0, index).filter(({ id }) => id === each.id).length;
  return earlier === 0 ? each : { ...each, id: `${each.id}.${earlier + 1}` };
}

function runToLand({ runs, tasks }: Surroundings, id: string | undefined): Run {
  const run = id === undefined ? runs.findLast(hasStarted) : runs.find((each) => each.id === id);
  if (run) return run;
  if (id !== undefined)
    throw new UserError('not-found', `No run has the id ${JSON.stringify(oneLine(id, 60))}.`, '"tx run list" lists them.');
  const byDay = tasks.findLast((task) => isDone(task) && isByDay(task));
  const remedy = `To land a task that was done in a worktree, name it: tx land ${byDay?.id ?? 'ID'}`;
  throw new UserError('not-found', 'There has been no run in this workspace.', remedy);
}

/** Without `only`, the latest run also brings what earlier ones have left on its branch, and what a person has added there. */
export async function workOfRun(around: Surroundings, runId: string | undefined, only?: Task): Promise<Work> {
  const { repository, runs, tasks, branch, head } = around;
  const run = runToLand(around, runId);
  if (run.branch === branch)
    throw new UserError(
      'refused',
      `You are on ${branch}, which is the run's own branch.`,
      'Switch to the one that is to get its work.',
    );
  const latest = latestRunInto(runs, run.branch) ?? run;
  const tip = (await repository.tipOf(run.branch)) ?? (await repository.commitOf(latest.tip));
  if (!tip) throw new UserError('not-found', `${run.branch} has been deleted, and git no longer has its commits.`);
  const archived = readArchivedRun(repository.workspace, run.id)?.tasks ?? [];
  const taskNamed = (id: string): Task | undefined =>
    tasks.find((task) => task.id === id) ?? archived.find((task) => task.id === id);
  const own = [...archived, ...tasks].filter((task) => task.run?.id === run.id);
  const wanted = only ? [only] : run === latest ? undefined : own;
  const unlanded = await unlandedCommits(repository, { run: latest, tip, head, taskNamed });
  const isWanted = (each: BranchCommit): boolean =>
    !wanted || wanted.some(({ id }) => [taskOf(each), ...revertedBy(each)].includes(id));
  // Work that a person has sent back stays on the run's branch until its revision is merged.
  const sentBack = tasks.filter((task) => task.run?.merged && !isDone(task)).map(({ id }) => id);
  const waiting = sentBack.filter((id) => unlanded.some((each) => isWanted(each) && taskOf(each) === id));
  const chosen = unlanded.filter((each) => isWanted(each) && !sentBack.includes(taskOf(each) ?? ''));
  const sentBackWords = `Sent back, and so not landed: ${waiting.join(', ')}.`;
  if (chosen.length === 0 && waiting.length > 0) throw new UserError('refused', sentBackWords, 'Nothing else is left to land.');
  if (chosen.length === 0) {
    const merged = (only ? [only] : own).filter(({ id }) => isDone(taskNamed(id)) && taskNamed(id)?.run?.merged);
    throw await whyNothingIsLeft(around, run, merged, only);
  }
  const commits = await Promise.all(chosen.map((each) => planned(around, each, taskNamed(taskOf(each) ?? ''))));
  const { check, sandbox, copy, setup, copyFolder, setupFolder, path } = latest;
  const held = only ? [] : tasks.filter((task) => task.run?.id === run.id && statusOf(task) === 'held').map(({ id }) => id);
  return {
    source: { run: run.id, branch: run.branch },
    commits: commits.map(withOwnId),
    settings: { check, sandbox, copy, setup, copyFolder, setupFolder, path },
    warnings: [
      ...(latest.status === 'ended' || latest.reopened ? [] : ['The run is not over. What it merges from now on is not landed.']),
      ...(waiting.length > 0 ? [sentBackWords] : []),
      ...(held.length > 0 ? [`Held, and so not landed: ${held.join(', ')}.`] : []),
    ],
  };
}

/** A person may also have taken the commits off the run's branch by hand. */
async function whyNothingIsLeft(
  { repository, branch, head }: Surroundings,
  run: Run,
  merged: Task[],
  only?: Task,
): Promise<UserError> {
  if (merged.length === 0)
    return new UserError(
      'refused',
      `The run into ${run.branch} has no merged task, so there is nothing to land.`,
      '"tx report" says why.',
    );
  const commits = await commitsNamed(
    repository,
    merged.flatMap((task) => task.run?.merged ?? []),
  );
  if (commits.length > 0 && (await commitsLandedIn(repository, head, { commits, since: run.start })).size === 0)
    return new UserError('refused', `${run.branch} no longer has that work.`, `Its last commit was ${commits.at(-1)?.commit}.`);
  return new AlreadyLanded(`${only ? `Task ${only.id}` : `All the work of ${run.branch}`} is already landed on ${branch}.`);
}

async function workByDay(around: Surroundings, task: Task): Promise<Work> {
  const { repository, policy, tasks, branch, head } = around;
  const { workspace } = repository;
  const { id, changes, check, folder = '' } = task;
  const open = roundsOf(task, tasks).find(isOpen);
  if (open) throw new UserError('refused', `Task ${id} goes on as ${open.id}.`, 'Land it when that is done.');
  const tree = lastTreeOf(task, tasks);
  if (!changes || tree === undefined || tree === changes.before)
    throw new UserError('refused', `Task ${id} has changed no file in a worktree, so there is nothing to land.`);
  const work = await unlandedWorkByDay(repository, head, { ...task, changes }, tree);
  if (!work) throw new AlreadyLanded(`Task ${id} is already landed on ${branch}.`);
  const { copy = [], setup } = readPreparation(workspace, resolve(workspace.root, folder));
  // By day a person is there, so a check is confined where a sandbox starts, and keeps the network.
  const isConfined = policy.sandbox && (await faultOfSandbox(workspace, repository.env)) === undefined;
  const sandbox = isConfined && policy.sandbox ? { ...policy.sandbox, network: true } : undefined;
  const { workspaceFolder } = repository;
  return {
    source: { run: null, branch: changes.branch, tree },
    commits: [await planned(around, work, task)],
    settings: {
      check: check && { ...check, folder: undefined },
      sandbox,
      copy,
      setup,
      copyFolder: workspaceFolder,
      setupFolder: workspaceFolder,
    },
    warnings: [],
  };
}

export function workOfTask(around: Surroundings, task: Task): Promise<Work> {
  const { id, run } = task;
  const status = statusOf(task);
  if (status !== 'done') {
    const remedy = status === 'held' ? `Decide on it first: tx task show ${id}` : '';
    throw new UserError('refused', `Task ${id} is not done: its status is ${status}.`, remedy);
  }
  return run?.merged ? workOfRun(around, run.id, task) : workByDay(around, task);
}
