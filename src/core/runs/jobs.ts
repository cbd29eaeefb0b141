// Decides which of a run's slow steps are due. The ledger has no record of one that is running, so after a kill it is due again.
import { checkDueAt } from '../tasks/checks.ts';
import { isHeldByRun, lastReportOf } from '../tasks/task.ts';
import { hasNothingLeft } from './advance.ts';
import { needsRestoring } from './agents.ts';
import { currentReview } from './review.ts';
import { isTaken, mayMerge, type Run, type RunState, type RunTask } from './run.ts';

type TaskJobKind = 'prepare' | 'restore' | 'check' | 'review' | 'merge' | 'close';
type BranchJobKind = 'land' | 'verify' | 'tidy';

/** A running job whose key is no longer among those that are due is ended. */
export type Job = { key: string } & ({ kind: TaskJobKind; task: string } | { kind: BranchJobKind; task?: undefined });

/** Only one job at a time uses the run's branch and the worktree for merging. */
export const usesBranch = ({ kind, task }: Job): boolean => task === undefined || kind === 'merge';

const jobOf = (kind: TaskJobKind, task: RunTask): Job => ({
  kind,
  task: task.id,
  key: `${kind} ${task.id} ${lastReportOf(task)?.id}`,
});

function taskJobKind(records: RunState, run: Run, task: RunTask): TaskJobKind | undefined {
  if (task.run.stage === 'closing') return 'close';
  if (!isHeldByRun(task)) return undefined;
  if (task.run.stage === 'preparing') return 'prepare';
  if (needsRestoring(records, task)) return 'restore';
  if (task.status === 'merging') return mayMerge(run) && run.isTipChecked ? 'merge' : undefined;
  if (task.status !== 'checking' || currentReview(task)) return undefined;
  return task.attempts.at(-1)?.check ? 'review' : 'check';
}

function branchJobKind(records: RunState, run: Run): BranchJobKind | undefined {
  if (hasNothingLeft(records, run)) return run.hasMergeWorktree ? 'tidy' : undefined;
  if (run.landing) return mayMerge(run) ? 'land' : undefined;
  return !run.isTipChecked && (run.status === 'starting' || mayMerge(run)) ? 'verify' : undefined;
}

/** Returns the jobs that are wanted, each with the time from which it may start. Tasks are merged in the order of their passing. */
export function jobsOf(records: RunState, run: Run): (Job & { dueAt: number })[] {
  if (run.pauseCause === 'disk-full') return [];
  const ofBranch = branchJobKind(records, run);
  const ofTasks = records
    .tasks()
    .filter(isTaken)
    .sort((a, b) => a.since - b.since)
    .flatMap((task) => {
      const kind = taskJobKind(records, run, task);
      const isHeldUp = run.landing !== undefined && (kind === 'merge' || task.id === run.landing.task);
      const dueAt = isHeldUp ? Infinity : kind === 'check' ? (checkDueAt(records, task) ?? Infinity) : 0;
      return kind ? { ...jobOf(kind, task), dueAt } : [];
    });
  return [...(ofBranch ? [{ kind: ofBranch, key: ofBranch, dueAt: 0 }] : []), ...ofTasks];
}
