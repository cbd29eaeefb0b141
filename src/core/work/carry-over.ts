// What it means for the tasks of earlier runs that their work has been put on top of the person's branch.
import { apply } from './effects.ts';
import { withNote } from './run-transitions.ts';
import { type Run, type RunContext, withWork } from './run.ts';
import { isDone } from './task.ts';

/** A task whose work no longer fits goes back into the backlog, where an agent goes on from that work. */
export function takeCarriedWork(context: RunContext, given: Run, rescue = ''): Run {
  const { records } = context;
  let run: Run = { ...given, carryOver: undefined };
  for (const { commit, task: id, changes, why } of given.carryOver?.outcome ?? []) {
    const found = records.task(id ?? '');
    const task = found?.run && isDone(found) ? { ...found, run: found.run } : undefined;
    if (why) run = withNote(run, { kind: 'not-carried', commit, task: id, why, isQueued: task !== undefined, rescue });
    if (task && why) {
      const unmerged = withWork({ ...task, isReviewed: undefined }, { merged: undefined, landedOn: undefined });
      apply(context, unmerged, { kind: 'put-back', why: { kind: 'not-carried', why } });
    } else if (task && changes) {
      records.putTask(withWork({ ...task, changes: { ...changes, branch: task.run.branch } }, { merged: changes.after }));
    }
  }
  return run;
}
