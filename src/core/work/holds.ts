// Held tasks: what may be built on them, and how they come to be merged after all.
import { UserError } from '../errors.ts';
import { apply } from './effects.ts';
import { withoutRevision } from './rebuilding.ts';
import { asReopened } from './run-transitions.ts';
import { mayMerge, type Run, type RunContext, type RunState, withWork } from './run.ts';
import { candidateOf, causeOf, isDone, isIn, statusOf, type Task, type TaskContext, type TaskState } from './task.ts';

type Tasks = Pick<TaskState, 'task'>;

const tasksNamed = (records: Tasks, ids: readonly string[] = []): Task[] => ids.flatMap((id) => records.task(id) ?? []);

/** Returns the tasks whose work lies under this one's, and is not on the run's branch. */
const unmergedUnder = (records: Tasks, task: Task): Task[] =>
  tasksNamed(records, task.run?.builtOn).filter((each) => !isDone(each));

/** Work that is held only for its tests is probably what was asked for, so the night goes on from it. */
export function mayBeBuiltOn(records: Tasks, task: Task | undefined): boolean {
  const isHeldForTests = (each: Task): boolean =>
    isIn(each, 'held') && ['tests-changed', 'check-changed', 'earlier-held'].includes(causeOf(each) ?? '');
  return task !== undefined && [task, ...unmergedUnder(records, task)].every(isHeldForTests);
}

/** Returns the held tasks whose work a task must start from, each after those that it is built on. */
export function heldBefore(records: Tasks, { after }: Task): Task[] {
  const held = tasksNamed(records, after).filter((task) => !isDone(task));
  return [...new Set(held.flatMap((task) => [...unmergedUnder(records, task), task]))];
}

export const waitsForItsBase = (records: Tasks, task: Task): boolean => unmergedUnder(records, task).length > 0;

const isAcceptedInto = (run: Run, task: Task): boolean => task.run?.id === run.id && (isDone(task) || isIn(task, 'merging'));

/** Holds a task together with those that it is built on, and lets it go on with them. */
function followHold(context: RunContext, run: Run, task: Task): void {
  const { records } = context;
  if (isIn(task, 'merging')) {
    const earlier = unmergedUnder(records, task).find((each) => !isIn(each, 'merging'));
    if (earlier) apply(context, task, { kind: 'held', why: { kind: 'earlier-held', task: earlier.id } });
    // A run that must end and cannot merge has nobody to give this task back to.
    else if (candidateOf(task)?.wasHeld && run.limit && !mayMerge(run) && run.landing?.task !== task.id)
      apply(context, task, { kind: 'held', why: { kind: 'held', cause: 'not-merged' } });
  } else if (isIn(task, 'held') && causeOf(task) === 'earlier-held' && mayMerge(run)) {
    const under = tasksNamed(records, task.run?.builtOn);
    const isFree = under.every((each) => isDone(each) || isIn(each, 'merging'));
    if (isFree && under.some((each) => isAcceptedInto(run, each))) apply(context, task, { kind: 'accepted', run: run.id });
  }
}

/** A task that was about to start when one that it waits for was rejected does not. */
export function putBackDependants(context: RunContext): void {
  const { records } = context;
  for (const task of records.tasks()) {
    if (!isIn(task, 'preparing') || task.revision) continue;
    const rejected = tasksNamed(records, task.after).find((each) => statusOf(each) === 'rejected');
    if (rejected)
      apply(context, task, { kind: 'put-back', why: { kind: 'earlier-task', task: rejected.id, outcome: 'rejected' } });
  }
}

export function followHolds(context: RunContext, run: Run): void {
  const { records } = context;
  // One task's change can decide another's, so the round is repeated until it changes nothing.
  for (let seen: readonly Task[] | undefined; seen !== records.tasks();) {
    seen = records.tasks();
    for (const { id } of seen.filter((task) => isIn(task, 'held', 'merging'))) followHold(context, run, records.task(id) as Task);
  }
}

export function refuseAccepting(records: Tasks, task: Task): void {
  const { id } = task;
  const status = statusOf(task);
  if (task.run?.rejectionOrder !== undefined)
    throw new UserError('refused', `Task ${id} is being rejected.`, 'Wait until it is.');
  if (status !== 'held' && status !== 'done' && !(task.run?.merged && isIn(task, 'ended'))) {
    const remedy =
      status === 'failed'
        ? `To have it tried again: tx task retry ${id}`
        : status === 'rejected'
          ? `To undo that: tx task restore ${id}`
          : '';
    throw new UserError('refused', `Task ${id} is neither held nor done: its status is ${status}.`, remedy);
  }
  const earlier = status === 'held' ? unmergedUnder(records, task).find((each) => isIn(each, 'held')) : undefined;
  if (earlier)
    throw new UserError(
      'refused',
      `Task ${id} is built on ${earlier.id}, which is held.`,
      `Decide on that one first: tx task show ${earlier.id}`,
    );
}

/** The ledger's run must be the one into whose branch a held task is to go. */
export function acceptTask(context: TaskContext & { records: RunState }, task: Task): { text: string } {
  const { records, now } = context;
  const run = records.run();
  refuseAccepting(records, task);
  if (!run || !task.run || !isIn(task, 'held')) {
    const kept = task.run?.merged ? withoutRevision({ ...task, run: task.run }, now) : task;
    records.putTask({ ...kept, isReviewed: true });
    return {
      text: `Task ${task.id} ${isDone(task) ? 'is marked as reviewed' : 'stays as it was merged, without the revision'}.`,
    };
  }
  records.putRun(asReopened(run, now));
  // The person may want it without a task under it that has since been given up.
  const builtOn = task.run.builtOn?.filter((id) => tasksNamed(records, [id]).some((each) => isIn(each, 'merging')));
  apply(context, withWork({ ...task, run: task.run, isReviewed: true }, { builtOn }), { kind: 'accepted', run: run.id });
  return { text: `Task ${task.id} is checked again, and then merged into ${run.branch}.` };
}
