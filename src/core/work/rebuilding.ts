// A run's branch that is made anew, without a rejected task or with a revised one, and what that means for the tasks' records.
import type { CheckResult } from '../check.ts';
import { withKept } from '../worktrees/kept.ts';
import { apply } from './effects.ts';
import { type Run, type RunContext, type RunState, type RunTask, withWork } from './run.ts';
import { ANY_PHASE, step } from './step.ts';
import { type Changes, isDone, isIn, type Task, type TaskContext } from './task.ts';

/** A task that stays on the branch, with other commits than before. `result` is the check of the last one. */
export interface Rewritten {
  task: string;
  commits: string[];
  changes: Changes;
  result: CheckResult;
}

/** A task that comes off the branch. All its work is in `commit`, which `branch` is given before the run's branch moves. */
export interface TakenOff {
  task: string;
  branch: string;
  base: string;
  commit: string;
  changes: Changes;
  /** The rejected task itself has none. */
  fault?: 'conflict' | 'check';
}

export interface Rebuilt {
  /** The branch is moved only from this commit. */
  from: string;
  /** The commit that takes the place of the one which the run started from. */
  start?: string;
  rewritten: Rewritten[];
  /** Only a rejection has this. `revert` is set if it adds a commit, and `isChecked` if the new tip has just passed the check. */
  removal?: { takenOff: TakenOff[]; revert?: { holder?: string }; isChecked: boolean };
}

export type RejectionObstacle =
  | { kind: 'checked-out'; folder: string }
  /** A commit that is no task's cannot do without the rejected work. */
  | { kind: 'needed-by-commit'; commit: string }
  | { kind: 'needed-by-revision'; task: string }
  | { kind: 'check-fails'; result: CheckResult }
  | { kind: 'problem'; problem: string };

export const mergedCommitsOf = ({ run }: Task): string[] => (run?.merged ? [...(run.mergedBefore ?? []), run.merged] : []);

function runTaskOf(records: RunState, id: string): RunTask | undefined {
  const task = records.task(id);
  return task?.run && { ...task, run: task.run };
}

/** Has each task's record name the commits that the branch now has. */
export function noteRewritten(context: RunContext, { branch }: Run, rewritten: readonly Rewritten[]): void {
  for (const { task: id, commits, changes, result } of rewritten) {
    const task = runTaskOf(context.records, id);
    if (!task) continue;
    const commit = commits.at(-1);
    const moved = withWork(task, { merged: commit, mergedBefore: commits.length > 1 ? commits.slice(0, -1) : undefined });
    const noted = isDone(task) ? { ...moved, changes } : withWork(moved, { mergedChanges: changes });
    const verdict = { gate: 'merged-check', outcome: 'passed', commit, branch, isAlone: false, result } as const;
    // Every phase allows this event, which only the compiler needs to be told.
    if (isIn(noted, ...ANY_PHASE)) apply(context, noted, { kind: 'checked-again', verdict });
  }
}

/** Rejects a task whose work is on no run's branch. */
export function markRejected(context: TaskContext, task: Task): void {
  if (isIn(task, 'held', 'ended')) apply(context, task, { kind: 'rejected', why: { kind: 'rejected' } });
}

/** Gives up a revision that was not merged, so that the record is again that of the merged work. What it has made stays on its branch. */
export function withoutRevision(task: RunTask, now: number): RunTask {
  if (isDone(task) || !isIn(task, 'waiting', 'held', 'ended')) return task;
  const { branch, base, commit = base, mergedChanges = task.changes } = task.run;
  const kept = withKept(task.run.kept, commit === base ? undefined : { kind: 'revision', branch });
  const earlier = { ...task, changes: mergedChanges, revision: undefined };
  return {
    ...step(earlier, { kind: 'revision-dropped', run: task.run.id }, now).task,
    run: { ...task.run, kept, mergedChanges: undefined },
  };
}

/** The run's branch has moved to `commit`, which lacks the work of these tasks. */
export function noteTakenOff(context: RunContext, run: Run, { takenOff, revert }: NonNullable<Rebuilt['removal']>): void {
  const { records, now } = context;
  const { task: rejected = '', commit: tip } = run.landing ?? {};
  const others = takenOff.map(({ task }) => task).filter((id) => id !== rejected);
  for (const [position, { task: id, branch, base, commit, changes, fault }] of takenOff.entries()) {
    const before = runTaskOf(records, id);
    if (!before) continue;
    const unmerged = { merged: undefined, mergedBefore: undefined, rejectionOrder: undefined, builtOn: undefined };
    const task = withWork(
      { ...withoutRevision(before, now), changes },
      { ...unmerged, branch, base, commit, conflicts: undefined },
    );
    if (!isIn(task, 'ended')) continue;
    const how = id === rejected ? { others, revert: revert && tip, holder: revert?.holder } : {};
    const why =
      fault && before.run.rejectionOrder === undefined
        ? ({ kind: 'taken-off', task: rejected, fault, position } as const)
        : ({ kind: 'rejected', branch: run.branch, ...how } as const);
    apply(context, task, { kind: 'taken-off', work: { run: task.run.id, base, commit }, why });
  }
}

export function noteNotRejected(records: RunState, id: string, notRejected: RejectionObstacle): void {
  const task = runTaskOf(records, id);
  if (task) records.putTask(withWork(task, { rejectionOrder: undefined, notRejected }));
}
