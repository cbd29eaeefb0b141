// Makes a task's record, and puts the task on its way to its agent.
import type { Agent } from '../agent/agent.ts';
import type { Check } from '../check.ts';
import { isElsewhere, PERSON, templateAmong } from '../messages/address.ts';
import { type Delivery, isPending } from '../messages/message.ts';
import { queueDelivery, wentToPerson } from '../messages/queueing.ts';
import { newTask, step, type TaskFields } from './step.ts';
import type { Task, TaskContext, TaskState } from './task.ts';

/** Returns the check that the configs give to the tasks of this agent, or to tasks that have none yet. */
export function defaultCheckFor({ records, meshOf, policy }: TaskContext, address: string | undefined): Check | undefined {
  if (address === undefined) return policy.defaultCheck;
  const inReview = /^review:(.*)/.exec(address)?.[1];
  // Another machine has its own configs, and its own folder to run a command in.
  if (inReview === undefined && isElsewhere(address)) return undefined;
  const template = templateAmong(records.agents(), inReview ?? address.split('/')[0] ?? '', meshOf);
  return policy.meshChecks.has(template) ? policy.meshChecks.get(template) : policy.defaultCheck;
}

export const agentAwaiting = (records: TaskState, id: string): Agent | undefined =>
  records.agents().find((agent) => agent.awaits.some((wait) => wait.id === id));

export function requesterOf(records: TaskState, { id, from, type, requester }: Delivery): string {
  return agentAwaiting(records, id)?.id ?? requester ?? (records.agent(from) && type === 'task' ? from : PERSON);
}

export const taskFieldsOf = (records: TaskState, delivery: Delivery, text: string): TaskFields => ({
  id: delivery.id,
  headline: delivery.headline,
  text,
  file: delivery.file,
  from: delivery.from,
  requester: requesterOf(records, delivery),
  agent: delivery.recipient ?? delivery.to,
});

/** Queues a message that opens a task, and makes that task's record. Unless `more` names its check, it gets the default. */
export function queueTask(
  context: TaskContext,
  unbound: Delivery,
  sender: Agent | undefined,
  more: Pick<Task, 'text'> & Partial<TaskFields>,
): Delivery {
  const { records, now } = context;
  const delivery = queueDelivery(context, { ...unbound, opensTask: true }, sender);
  // Nobody supervises the person, so for them it is only a message.
  if (wentToPerson(delivery)) return delivery;
  const fields = taskFieldsOf(records, delivery, more.text);
  records.putTask(newTask({ ...fields, check: defaultCheckFor(context, fields.agent), ...more }, now, { isSent: true }));
  return delivery;
}

/** A message's file can be moved while it waits, and only its delivery follows that. */
export const fileOf = (records: TaskState, task: Task): string | undefined => records.delivery(task.id)?.file ?? task.file;

export function isOnItsWay(records: TaskState, { id }: Task): boolean {
  const delivery = records.delivery(id);
  return delivery !== undefined && isPending(delivery);
}

/** Returns the record of an agent's open task. A damaged ledger may have lost it, and then it is made from what the agent has. */
export function openTaskOf(records: TaskState, agent: Agent): Task | undefined {
  if (!agent.task) return undefined;
  const { id, headline, requester, startedAt } = agent.task;
  const known = records.task(id);
  if (known) return known;
  const { file, from = PERSON, inline = headline } = records.delivery(id) ?? {};
  const task = newTask({ id, headline, text: inline, file, from, requester }, startedAt);
  return step(task, { kind: 'arrived', agent: agent.id }, startedAt).task;
}
