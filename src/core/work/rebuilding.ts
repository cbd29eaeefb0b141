// What it means for the tasks' records when a run's branch is made anew, without a rejected task or with a revised one.
import { withKept } from '../worktrees/kept.ts';
import { apply } from './effects.ts';
import type { Rebuilt, RejectionObstacle, Rewritten } from './rebuilt.ts';
import { type Run, type RunContext, type RunState, type RunTask, withWork } from './run.ts';
import { ANY_PHASE, step } from './step.ts';
import { isDone, isIn, phaseOf, type Task, type TaskContext } from './task.ts';

export const mergedCommitsOf = ({ run }: Task): string[] => (run?.merged ? [...(run.mergedBefore ?? []), run.merged] : []);

/** Whether an agent has begun to revise the task, on a commit that has its merged work. */
export function isBeingRevised(task: Task): boolean {
  const phase = phaseOf(task);
  return phase.is === 'preparing' ? phase.start !== undefined : !isIn(task, 'waiting', 'held', 'ended');
}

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
    if (!isIn(task, 'ended')) {
      // A revision that has just been asked for goes on from the work that is kept.
      records.putTask(withWork(task, { mergedChanges: undefined }));
      continue;
    }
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
