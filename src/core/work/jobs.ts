// Decides which slow steps are due. The ledger has no record of one that is running, so after a kill it is due again.
import { checkDueAt, mayRun } from './checks.ts';
import { mergeQueueOf, nextStepOf } from './merge-queue.ts';
import { hasNothingLeft } from './queue.ts';
import { needsRestoring } from './run-agents.ts';
import { currentReview } from './run-review.ts';
import { hasRunWorktree, isInRun, mayMerge, type Run, type RunState, type RunTask, tasksToReject } from './run.ts';
import { candidateOf, isDone, isIn, lastReportOf, phaseOf, type Task } from './task.ts';
import { wantsTrial } from './trials.ts';

type MergeJobKind = 'stack' | 'check-merged' | 'recheck-merged' | 'merge' | 'refuse';
type TaskJobKind =
  'save' | 'locate' | 'prepare' | 'restore' | 'trial' | 'capture' | 'check' | 'examine' | 'review' | MergeJobKind | 'close';
type BranchJobKind = 'land' | 'remove' | 'verify' | 'tidy';

/** A running job whose key is no longer among those that are due is ended. */
export type Job = { key: string; runsCheck: boolean } & (
  { kind: TaskJobKind; task: string } | { kind: BranchJobKind; task?: undefined }
);

/** Only one job at a time uses the run's branch and the worktree for merging. */
const usesBranch = ({ kind, task }: Job): boolean => task === undefined || kind === 'merge';

/** A capture waits for the same turn as its check, which then follows it at once. */
const WITH_CHECK: Job['kind'][] = ['trial', 'capture', 'check', 'examine', 'check-merged', 'recheck-merged', 'remove', 'verify'];

/** A revision's merge checks the commits that it makes anew, and a task is blamed for a failed check only once the branch has passed. */
function runsCheck(run: Run | undefined, task: Task, kind: TaskJobKind): boolean {
  if (kind === 'merge') return task.run?.merged !== undefined;
  return kind === 'refuse'
    ? run?.merges?.some((merge) => merge.task === task.id && merge.checked) === true
    : WITH_CHECK.includes(kind);
}

export function mayStart(job: Job, running: readonly Job[], maxRunningChecks: number): boolean {
  const isInTheWay = (other: Job): boolean =>
    (usesBranch(other) && usesBranch(job)) || (other.task !== undefined && other.task === job.task);
  const runningChecks = running.filter((other) => other.runsCheck).length;
  return !running.some(isInTheWay) && !(job.runsCheck && runningChecks >= maxRunningChecks);
}

/** A worktree whose work could not be saved is left as it is. */
const mustBeSaved = ({ run }: RunTask): boolean =>
  run.hasUnsavedWork === true && !run.kept?.some(({ kind }) => kind === 'worktree');

function runTaskJobKind(records: RunState, run: Run, task: RunTask): TaskJobKind | undefined {
  if (!isInRun(task)) return mustBeSaved(task) ? 'save' : 'close';
  if (needsRestoring(records, task)) return 'restore';
  if (wantsTrial(task)) return 'trial';
  const phase = phaseOf(task);
  switch (phase.is) {
    case 'preparing':
      if (task.run.hasUnsavedWork) return 'save';
      if (phase.start) return 'prepare';
      // A rejection is about to change the commit that it would start from.
      return tasksToReject(records).length > 0 ? undefined : 'locate';
    case 'verifying':
      if (!candidateOf(task)?.work) return 'capture';
      // While the branch itself fails, a check could say nothing about the task.
      if (run.pauseCause === 'check-fails') return undefined;
      // Work that is partly outside its commit has a verdict already, and a check of the rest would say nothing.
      return candidateOf(task)?.verdicts.some(({ gate, outcome }) => gate !== 'check' || outcome === 'passed')
        ? 'examine'
        : 'check';
    case 'reviewing':
      return currentReview(task) ? undefined : 'review';
    default:
      return undefined;
  }
}

function taskJobKind(records: RunState, task: Task): TaskJobKind | undefined {
  const run = records.run();
  if (run && hasRunWorktree(task)) return run.pauseCause === 'disk-full' ? undefined : runTaskJobKind(records, run, task);
  if (wantsTrial(task)) return 'trial';
  return isIn(task, 'verifying') && mayRun(records, task) ? 'check' : undefined;
}

function branchJobKind(records: RunState): BranchJobKind | undefined {
  const run = records.run();
  if (!run || run.pauseCause === 'disk-full') return undefined;
  if (hasNothingLeft(records, run)) return run.hasMergeWorktree ? 'tidy' : undefined;
  // A pause holds up no rejection, which may be just what mends the branch.
  const isRejecting = tasksToReject(records).length > 0 && (run.status !== 'starting' || run.limit !== undefined);
  if (run.landing) return mayMerge(run) || isRejecting ? 'land' : undefined;
  // A task that has just been merged still has its own branch, which may be needed for its work.
  if (isRejecting) return records.tasks().some((task) => isDone(task) && hasRunWorktree(task)) ? undefined : 'remove';
  return !run.isTipChecked && (run.status === 'starting' || mayMerge(run)) ? 'verify' : undefined;
}

function dueAtOf(records: RunState, task: Task, kind: TaskJobKind): number {
  const landing = records.run()?.landing;
  // A rejection is about to change the commit that all merges lie on.
  if (isIn(task, 'merging') && kind !== 'trial' && tasksToReject(records).length > 0) return Infinity;
  if (landing && (kind === 'merge' || task.id === landing.task)) return Infinity;
  return kind === 'capture' || kind === 'check' ? (checkDueAt(records, task) ?? Infinity) : 0;
}

/** Returns the jobs that are wanted, each with the time from which it may start. The task that has waited longest goes first. */
export function jobsOf(records: RunState): (Job & { dueAt: number })[] {
  const run = records.run();
  const queue = run && mayMerge(run) ? mergeQueueOf(records, run) : undefined;
  const ofTasks = records
    .tasks()
    .filter((task) => hasRunWorktree(task) || isIn(task, 'verifying') || wantsTrial(task))
    .sort((a, b) => a.since - b.since)
    .flatMap((task) => {
      const ofMerge = queue && nextStepOf(queue, task);
      const kind = taskJobKind(records, task) ?? ofMerge?.kind;
      if (!kind) return [];
      const commit = kind === ofMerge?.kind ? ofMerge.commit : undefined;
      const key = [kind, task.id, lastReportOf(task)?.id, task.check?.command, task.run?.id, task.trials?.at(-1), commit].join(
        ' ',
      );
      return { kind, task: task.id, key, runsCheck: runsCheck(run, task, kind), dueAt: dueAtOf(records, task, kind) };
    });
  const kind = branchJobKind(records);
  return [...(kind ? [{ kind, key: `${kind} ${run?.id}`, runsCheck: WITH_CHECK.includes(kind), dueAt: 0 }] : []), ...ofTasks];
}
