// Brings each task up to date with its delivery, its agent and the tasks that it waits for. Doing it twice changes nothing.
import { isElsewhere } from '../messages/address.ts';
import { type Delivery, isPending, type LedgerState } from '../messages/message.ts';
import type { MessageContext } from '../messages/queueing.ts';
import { failTask } from './abandoning.ts';
import { followApproval } from './checks.ts';
import { followPeriod } from './periods.ts';
import { isOnItsWay, sendToAgent } from './queueing.ts';
import { isOpen, type Task } from './task.ts';
import { asActive, asDismissed, asSent, withStatus } from './transitions.ts';

/** The sender of a message that fails or is discarded has been told already, so only the record changes here. */
function followDelivery({ records, now }: MessageContext, task: Task, delivery: Delivery): void {
  const { state, recipient, reason } = delivery;
  if (state === 'failed') {
    records.putTask(withStatus(task, 'failed', now, { cause: 'undelivered', detail: `It was not delivered. ${reason}` }));
  } else if (state === 'discarded') {
    records.putTask(withStatus(task, 'cancelled', now, { detail: 'Its message was discarded.' }));
  } else if (recipient !== undefined && !isPending(delivery) && isElsewhere(recipient)) {
    records.putTask(asActive(task, recipient, now));
  } else if (recipient !== undefined && recipient !== task.agent) {
    records.putTask({ ...task, agent: recipient });
  }
}

/** A person can retry or discard a task's dead letter, as they can any other. */
function followDeadLetter({ records, now }: MessageContext, task: Task): void {
  if (isOnItsWay(records, task)) records.putTask(asSent(task, now));
  else if (!task.dismissed && records.delivery(task.id)?.state === 'discarded') records.putTask(asDismissed(task));
}

/** Returns a task that this one waits for and that has ended without being done. */
const obstacleOf = (records: LedgerState, { after }: Task): Task | undefined =>
  after.flatMap((id) => records.task(id) ?? []).find((earlier) => !isOpen(earlier) && earlier.status !== 'done');

const unfinishedBefore = (records: LedgerState, { after }: Task): string[] =>
  after.filter((id) => records.task(id)?.status !== 'done');

function followEarlierTasks(context: MessageContext, task: Task): void {
  const { records, now } = context;
  const obstacle = obstacleOf(records, task);
  if (obstacle) {
    const detail = `It waits for task ${obstacle.id}, which ${obstacle.status === 'failed' ? 'has' : 'was'} ${obstacle.status}.`;
    if (task.status !== 'skipped') records.putTask(withStatus(task, 'skipped', now, { detail }));
  } else if (task.status === 'skipped') {
    records.putTask(withStatus(task, 'queued', now));
  } else if (task.agent !== undefined && !task.cause && unfinishedBefore(records, task).length === 0) {
    sendToAgent(context, task, task.agent);
  }
}

function advanceTask(context: MessageContext, task: Task): void {
  const { records } = context;
  const delivery = records.delivery(task.id);
  if (task.status === 'checking') followApproval(context, task);
  else if (task.cause === 'undelivered') followDeadLetter(context, task);
  else if (task.status === 'queued' && task.isSent && delivery) followDelivery(context, task, delivery);
  else if (task.status === 'queued' || task.status === 'skipped') followEarlierTasks(context, task);
  else if (
    task.status === 'active' &&
    task.periods.at(-1)?.agent === task.agent &&
    records.agent(task.agent ?? '')?.task?.id !== task.id
  )
    failTask(context, task, 'lost', `${task.agent} no longer has it`);
}

export function advanceTasks(context: MessageContext): void {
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
