// Brings each task up to date with its delivery, its agent and the tasks that it waits for. Doing it twice changes nothing.
import { isElsewhere } from '../messages/address.ts';
import { isPending } from '../messages/message.ts';
import { failTask } from './abandoning.ts';
import { followApproval } from './checks.ts';
import { apply } from './effects.ts';
import { followPeriod } from './periods.ts';
import { isOnItsWay } from './queueing.ts';
import type { Reason } from './reason.ts';
import { causeOf, isDone, isIn, statusOf, type Task, type TaskContext, type TaskIn, type TaskState } from './task.ts';

/** The sender of a message that fails or is discarded has been told already, so only the record changes here. */
function followDelivery(context: TaskContext, task: TaskIn<'sent'>): void {
  const delivery = context.records.delivery(task.id);
  // A damaged ledger may have lost the message.
  if (!delivery) return apply(context, task, { kind: 'sent', agent: task.agent ?? '' });
  const { state, recipient, reason = '' } = delivery;
  if (state === 'failed')
    apply(context, task, { kind: 'not-sent', outcome: 'failed', why: { kind: 'undelivered', problem: reason } });
  else if (state === 'discarded') apply(context, task, { kind: 'not-sent', outcome: 'cancelled', why: { kind: 'discarded' } });
  else if (recipient !== undefined && !isPending(delivery) && isElsewhere(recipient))
    apply(context, task, { kind: 'arrived', agent: recipient });
  else if (recipient !== undefined && recipient !== task.agent) apply(context, task, { kind: 'addressed', agent: recipient });
}

/** A person can retry or discard a task's dead letter, as they can any other. */
function followDeadLetter(context: TaskContext, task: TaskIn<'ended'>): void {
  const { records } = context;
  if (isOnItsWay(records, task)) apply(context, task, { kind: 'message-retried' });
  else if (!task.dismissed && records.delivery(task.id)?.state === 'discarded') records.putTask({ ...task, dismissed: true });
}

/** Returns why a task cannot start, if one that it waits for has ended without being done. */
function obstacleOf(records: TaskState, { after }: Task): Reason | undefined {
  const earlier = after.flatMap((id) => records.task(id) ?? []).find((each) => isIn(each, 'ended') && !isDone(each));
  return earlier && { kind: 'earlier-task', task: earlier.id, outcome: statusOf(earlier) };
}

function followEarlierTasks(context: TaskContext, task: TaskIn<'waiting'>): void {
  const { records } = context;
  const why = obstacleOf(records, task);
  const isFree = !causeOf(task) && task.after.every((id) => isDone(records.task(id)));
  if (why) apply(context, task, { kind: 'not-sent', outcome: 'skipped', why });
  else if (isFree && task.agent !== undefined) apply(context, task, { kind: 'sent', agent: task.agent });
}

function advanceTask(context: TaskContext, task: Task): void {
  const { records } = context;
  if (isIn(task, 'waiting')) followEarlierTasks(context, task);
  else if (isIn(task, 'sent')) followDelivery(context, task);
  else if (isIn(task, 'verifying')) followApproval(context, task);
  else if (isIn(task, 'working')) {
    const wasHeld = task.periods.at(-1)?.agent === task.agent;
    if (wasHeld && records.agent(task.agent ?? '')?.task?.id !== task.id) failTask(context, task, { kind: 'not-held' });
  } else if (isIn(task, 'ended')) {
    if (causeOf(task) === 'undelivered') followDeadLetter(context, task);
    else if (statusOf(task) === 'skipped' && !obstacleOf(records, task)) apply(context, task, { kind: 'unblocked' });
  }
}

export function advanceTasks(context: TaskContext): void {
  const { records, now } = context;
  // One task's change can decide another's, so the round is repeated until it changes nothing.
  for (let seen: readonly Task[] | undefined; seen !== records.tasks();) {
    seen = records.tasks();
    for (const task of seen) {
      followPeriod(records, records.task(task.id) ?? task, now);
      advanceTask(context, records.task(task.id) ?? task);
    }
  }
}
