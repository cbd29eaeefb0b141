// Ends a task without a result, and stops the turn that is still at work on it.
import { withTurnToStop } from '../agent/transitions/work.ts';
import { PERSON } from '../messages/address.ts';
import { withState } from '../messages/message.ts';
import { type MessageContext, newDelivery, tellAgent } from '../messages/queueing.ts';
import { apply, holderOf } from './effects.ts';
import type { CANCELLERS, Reason } from './reason.ts';
import { causeOf, isIn, type OpenTask, statusOf, type Task, type TaskContext } from './task.ts';

export const failTask = (context: TaskContext, task: OpenTask, why: Reason): void =>
  apply(context, task, { kind: 'abandoned', outcome: 'failed', why });

/** Has an agent's turn interrupted, and tells it afterwards that the task which it was working on is off. */
export function callOff(context: Pick<MessageContext, 'records' | 'now'>, agentId: string, taskId: string): void {
  const { records, now } = context;
  const agent = records.agent(agentId);
  if (!agent) return;
  records.putAgent(withTurnToStop(agent, now));
  const text = `Task ${taskId} is cancelled. Do no more work on it, end any command that you have left running for it, and do not report on it. Just say that you have stopped.`;
  records.putDelivery({ ...tellAgent(context, agentId, text), aboutTask: taskId });
}

export const isCalledOff = (task: Task | undefined): boolean =>
  task !== undefined && (statusOf(task) === 'cancelled' || causeOf(task) === 'budget');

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
export function cancelTask(context: TaskContext, task: Task, by: (typeof CANCELLERS)[number]): boolean {
  const holder = holderOf(context.records, task);
  apply(context, task, { kind: 'abandoned', outcome: 'cancelled', why: { kind: 'cancelled', by } });
  // An agent that has reported is only finishing its answer.
  const isAtWork = holder !== undefined && !holder.ended && holder.closedAt === undefined && isIn(task, 'working');
  if (isAtWork) callOff(context, holder.id, task.id);
  return isAtWork;
}

/** Deals with the tasks that waited for an agent which has been stopped. Returns those about which the person must choose. */
export function holdTasksOf(context: TaskContext, agentId: string): Task[] {
  const waiting = context.records.tasks().filter((task) => isIn(task, 'waiting', 'sent'));
  const own = waiting.filter(({ agent }) => agent === agentId);
  for (const task of own) {
    if (task.owner.kind === 'agent') apply(context, task, { kind: 'agent-stopped' });
    else cancelTask(context, task, 'agent-stop');
  }
  return own.filter(({ owner }) => owner.kind === 'agent');
}
