// Ends a task without a result: takes it from its agent, and tells whoever waits for it.
import type { Agent } from '../agent/agent.ts';
import { withTaskCancelled, withTurnToStop } from '../agent/transitions/work.ts';
import { isElsewhere, isService, PERSON } from '../messages/address.ts';
import { type LedgerState, withState } from '../messages/message.ts';
import { type MessageContext, newDelivery, queueDelivery, tellAgent } from '../messages/queueing.ts';
import { agentAwaiting } from './queueing.ts';
import type { Task, TaskCause } from './task.ts';
import { withStatus } from './transitions.ts';

/** Withdraws the task's own delivery, and any news of its check, if they have not been typed. */
export function withdrawMessages({ records, now }: Pick<MessageContext, 'records' | 'now'>, task: Task, why: string): void {
  const own = records.delivery(task.id) ?? [];
  const about = task.agent === undefined ? [] : records.pendingFor(task.agent).filter(({ aboutTask }) => aboutTask === task.id);
  for (const delivery of [own, about].flat())
    if (['queued', 'held', 'failed'].includes(delivery.state)) records.putDelivery(withState(delivery, 'discarded', now, why));
}

export function holderOf(records: LedgerState, task: Task): Agent | undefined {
  const agent = task.agent === undefined ? undefined : records.agent(task.agent);
  return agent?.task?.id === task.id ? agent : undefined;
}

/** A coordinator and a review loop are not told, because they read the task's record. */
function tellRequester(context: MessageContext, task: Task, status: string, why: string): void {
  const { records } = context;
  const waiter = agentAwaiting(records, task.id);
  if (waiter) {
    const isTold = records.pendingFor(waiter.id).some(({ answers }) => answers === task.id);
    const text = `Task ${task.id}, which you gave to ${task.agent}, will not be finished: ${why}.`;
    if (!isTold) tellAgent(context, waiter.id, text, task.id);
  } else if (isElsewhere(task.requester) && !isService(task.requester)) {
    const body = `Task ${task.id} will not be finished: ${why}.`;
    const header = { id: `tx${records.nextSequence()}`, from: task.agent ?? task.from, type: 'task-complete', status };
    const report = { ...header, inReplyTo: task.id, headline: body, body, vouched: false };
    queueDelivery(context, newDelivery(context, report, task.requester), undefined);
  }
}

/** `why` is a clause, such as "the user cancelled it". */
function abandon(context: MessageContext, task: Task, status: 'failed' | 'cancelled', why: string, cause?: TaskCause): void {
  const { records, now } = context;
  const detail = `${why.charAt(0).toUpperCase()}${why.slice(1)}.`;
  records.putTask(withStatus(task, status, now, { cause, detail }));
  withdrawMessages(context, task, detail);
  const holder = holderOf(records, task);
  if (holder) records.putAgent(withTaskCancelled(holder));
  tellRequester(context, task, status, why);
}

export const failTask = (context: MessageContext, task: Task, cause: TaskCause, why: string): void =>
  abandon(context, task, 'failed', why, cause);

/** Has an agent's turn interrupted, and tells it afterwards that the task which it was working on is off. */
export function callOff(context: Pick<MessageContext, 'records' | 'now'>, agentId: string, taskId: string): void {
  const { records, now } = context;
  const agent = records.agent(agentId);
  if (!agent) return;
  records.putAgent(withTurnToStop(agent, now));
  const text = `Task ${taskId} is cancelled. Do no more work on it, end any command that you have left running for it, and do not report on it. Just say that you have stopped.`;
  records.putDelivery({ ...tellAgent(context, agentId, text), aboutTask: taskId });
}

/** Tells the person that a command has outlived a task which was called off. */
export function tellOfLeftCommand(context: Pick<MessageContext, 'records' | 'now'>, agentId: string, taskId: string): void {
  const { records, now } = context;
  const headline = `A command still runs in the background, and may be from task ${taskId}, which has ended.`;
  const body = `${headline} To end it, open the agent's terminal: tx attach ${agentId}`;
  const message = { id: `tx${records.nextSequence()}`, from: agentId, type: 'update', headline, body, vouched: false };
  const delivery = { ...newDelivery(context, message, PERSON), recipient: PERSON };
  records.putDelivery({ ...withState(delivery, 'delivered', now, 'shown to the person'), unread: true });
}

/** Cancels a task. Returns whether its agent was in the middle of a turn on it, which is then interrupted. */
export function cancelTask(context: MessageContext, task: Task, why: string): boolean {
  const holder = holderOf(context.records, task);
  abandon(context, task, 'cancelled', why);
  // An agent that has reported is only finishing its answer.
  const isAtWork = holder !== undefined && !holder.ended && holder.closedAt === undefined && task.status === 'active';
  if (isAtWork) callOff(context, holder.id, task.id);
  return isAtWork;
}

/** Deals with the tasks that waited for an agent which has been stopped. Returns those about which the person must choose. */
export function holdTasksOf(context: MessageContext, agentId: string): Task[] {
  const { records, now } = context;
  const waiting = records.tasks().filter(({ agent, status }) => agent === agentId && status === 'queued');
  const detail = `${agentId} was stopped before it began this task.`;
  for (const task of waiting) {
    if (isService(task.requester)) {
      cancelTask(context, task, 'its agent was stopped');
    } else {
      withdrawMessages(context, task, detail);
      records.putTask(withStatus(task, 'queued', now, { cause: 'agent-stopped', detail }));
    }
  }
  return waiting.filter(({ requester }) => !isService(requester));
}
