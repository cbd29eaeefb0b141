// The job that makes the run's branch anew without a rejected task. It only makes and checks commits: `land` then moves the branch.
import { revertMessage, taskTrailer } from '../../core/work/commit-message.ts';
import type { BranchJobResult } from '../../core/work/job-results.ts';
import { isBeingRevised, mergedCommitsOf } from '../../core/work/rebuilding.ts';
import type { RejectionObstacle, TakenOff } from '../../core/work/rebuilt.ts';
import { type RunTask, tasksToReject, withWork } from '../../core/work/run.ts';
import { changesBetween } from '../../git/changes.ts';
import { hasWorkOf } from '../../git/history.ts';
import { canAllBeCopied, commitsFrom, holderOf, parentOf, withoutCommits } from '../../git/rewriting.ts';
import type { TaskJobContext, JobContext } from './context.ts';
import { moveOfBranch } from './land.ts';
import { Replayer } from './replaying.ts';
import { freeMergeFolder, workMessage } from './worktrees.ts';

interface Removal {
  job: TaskJobContext;
  replayer: Replayer;
  tip: string;
  /** The commits since the first that is rejected. */
  commits: string[];
}

/** The tasks that come off, the rejected one first. */
type Off = Map<RunTask, TakenOff['fault']>;

type Outcome = { commit: string; off: Off; copies?: Map<string, string> } | { obstacle: RejectionObstacle };

/** Puts all of a task's merged work into one commit, from which it can be restored or revised. */
async function workToKeep({ job, replayer }: Removal, task: RunTask, fault: TakenOff['fault']): Promise<TakenOff> {
  const { repository } = job;
  const found = replayer.commitsOf(task);
  const commits = found.length > 0 ? found : mergedCommitsOf(task);
  const last = commits.at(-1) ?? '';
  const earlier = await withoutCommits(
    repository,
    commits.slice(0, -1),
    await parentOf(repository, last),
    await freeMergeFolder(job),
  );
  const base = earlier.commit;
  const isTaken = (await repository.tipOf(task.run.branch)) !== undefined;
  const branch = isTaken ? `${task.run.branch}.${last.slice(0, 7)}` : task.run.branch;
  const commit = await repository.commitIfChanged(await repository.treeOf(last), base, workMessage(withWork(task, { branch })));
  return { task: task.id, branch, base, commit, fault, changes: { branch, ...(await changesBetween(repository, base, commit)) } };
}

/** Replays the branch without the rejected task, and again without each later one that then conflicts or fails. */
async function replayWithout({ job, replayer, tip, commits: since }: Removal, checksOnlyTasks: boolean): Promise<Outcome> {
  const { repository, task } = job;
  const off: Off = new Map([[task, undefined]]);
  for (let commits = since; ;) {
    const leftOut = [...off.keys()].flatMap((each) => replayer.commitsOf(each));
    // A later task that has been revised can have an earlier commit too.
    for (const commit of leftOut) if (!commits.includes(commit)) commits = await commitsFrom(repository, commit, tip);
    const replayed = await replayer.replay(commits, await parentOf(repository, commits[0] ?? tip), { leftOut, checksOnlyTasks });
    if (replayed.is === 'whole') return { commit: replayed.tip, off, copies: replayed.copies };
    const { at, fault, ran } = replayed;
    const owner = replayer.owners.get(at);
    // If the commit fails also where it is, as when the check's database has gone away, the rejection is not the cause.
    const failsAnyway = ran && (await replayer.check(at, owner)).result.outcome !== 'passed';
    if (ran && (failsAnyway || !owner)) return { obstacle: { kind: 'check-fails', result: ran.result } };
    if (!owner) return { obstacle: { kind: 'needed-by-commit', commit: at } };
    if (isBeingRevised(owner)) return { obstacle: { kind: 'needed-by-revision', task: owner.id } };
    off.set(owner, fault);
  }
}

/** Adds one commit that undoes the task, and with it the later tasks that cannot do without it. */
async function revert(removal: Removal): Promise<Outcome> {
  const { job, replayer, tip, commits } = removal;
  const { repository, task } = job;
  const asRevert = async (files: string, off: Off): Promise<Outcome> => {
    const commit = await repository.commitIfChanged(await repository.treeOf(files), tip, revertMessage([...off.keys()]));
    const { result } = await replayer.check(commit);
    return result.outcome === 'passed' ? { commit, off } : { obstacle: { kind: 'check-fails', result } };
  };
  const own = commits.length > 0 ? replayer.commitsOf(task) : mergedCommitsOf(task);
  const undone = await withoutCommits(repository, own, tip, await freeMergeFolder(job));
  const alone = undone.isWhole ? await asRevert(undone.commit, new Map([[task, undefined]])) : undefined;
  // The run's check says nothing about a later task that has a check of its own.
  const later = commits.flatMap((commit) => (own.includes(commit) ? [] : (replayer.owners.get(commit) ?? [])));
  const hasOwnCheck = later.some(({ check }) => check?.command !== job.run.check.command);
  if (alone && 'commit' in alone && !hasOwnCheck) return alone;
  if (!own.every((commit) => commits.includes(commit))) return alone ?? { obstacle: { kind: 'needed-by-commit', commit: tip } };
  const replayed = await replayWithout(removal, true);
  return 'commit' in replayed ? asRevert(replayed.commit, replayed.off) : replayed;
}

/** A branch is made anew only if nothing else has the commit, and every commit after it can be copied and then passes. */
async function withoutTask(removal: Removal, isElsewhere: boolean): Promise<Outcome> {
  const { job, replayer, tip, commits } = removal;
  const { repository, task } = job;
  const own = replayer.commitsOf(task);
  if (own.length === 0) {
    const after = task.run.merged ?? '';
    const work = { before: await parentOf(repository, after), after, trailer: taskTrailer(task) };
    return (await hasWorkOf(repository, tip, work)) ? revert(removal) : { commit: tip, off: new Map([[task, undefined]]) };
  }
  if (isElsewhere || !own.every((commit) => commits.includes(commit)) || !(await canAllBeCopied(repository, commits)))
    return revert(removal);
  const replayed = await replayWithout(removal, false);
  return 'commit' in replayed || replayed.obstacle.kind === 'needed-by-revision' ? replayed : revert(removal);
}

export async function remove(given: JobContext): Promise<BranchJobResult> {
  const { deps, run, repository } = given;
  const [task] = tasksToReject(deps.records);
  if (!task) return { kind: 'not-landed' };
  const job = { ...given, task };
  const refused = (obstacle: RejectionObstacle): BranchJobResult => ({ kind: 'not-rejected', task: task.id, obstacle });
  const folder = await repository.checkoutOf(run.branch);
  if (folder !== undefined) return refused({ kind: 'checked-out', folder });
  const tip = await repository.tipOf(run.branch);
  if (tip !== run.tip && run.isTipChecked) return moveOfBranch(job, tip);
  if (tip === undefined)
    return refused({ kind: 'problem', problem: `${run.branch} has been deleted. "tx run resume" makes it again.` });

  const replayer = await Replayer.open(job, tip);
  const [first] = replayer.commitsOf(task);
  const holder = await holderOf(repository, run.branch, first ?? task.run.merged ?? '', taskTrailer(task));
  const removal = { job, replayer, tip, commits: first ? await commitsFrom(repository, first, tip) : [] };
  const outcome = await withoutTask(removal, holder !== undefined);
  if ('obstacle' in outcome) return refused(outcome.obstacle);

  const { commit, off, copies } = outcome;
  const takenOff: TakenOff[] = [];
  for (const [each, fault] of off) takenOff.push(await workToKeep(removal, each, fault));
  const rewritten = await replayer.rewritten(copies ?? new Map(), ({ id }) => takenOff.some((each) => each.task === id));
  const how = { takenOff, revert: copies || commit === tip ? undefined : { holder }, isChecked: replayer.hasPassed(commit) };
  return {
    kind: 'removed',
    task: task.id,
    commit,
    rebuilt: { from: tip, start: copies?.get(run.start), rewritten, removal: how },
  };
}
