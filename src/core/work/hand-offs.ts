// Passes an agent's report along its mesh's routes, and to whoever waits for it.
import type { Agent } from '../agent/agent.ts';
import { destinations } from '../mesh/mesh.ts';
import { isElsewhere, isService, PERSON, templateOfAgent } from '../messages/address.ts';
import { type Delivery, type Message, withState } from '../messages/message.ts';
import { newDelivery, queueDelivery } from '../messages/queueing.ts';
import { findRecipient, recipientId } from '../messages/recipients.ts';
import { agentAwaiting, queueTask, taskFieldsOf } from './queueing.ts';
import { newTask, step } from './step.ts';
import type { HandOff, Task, TaskContext } from './task.ts';

/** Returns one spelling for each recipient, whether or not it runs yet. An ambiguous address stays as it is. */
function canonicalAddress({ records, meshOf }: TaskContext, sender: Agent | undefined, address: string): string {
  const found = findRecipient(records.agents(), address, sender, meshOf);
  return (found.kind === 'absent' ? found.address : recipientId(found)) ?? address;
}

/** Returns the recipients that the sender's mesh names for this status. */
export function routesOf(context: TaskContext, sender: Agent, status: string): string[] {
  const { meshOf } = context;
  return destinations(meshOf(templateOfAgent(sender, meshOf)), sender.name, status);
}

export const isRoutedTo = (context: TaskContext, sender: Agent, status: string, to: string): boolean =>
  routesOf(context, sender, status).some(
    (route) => canonicalAddress(context, sender, route) === canonicalAddress(context, sender, to),
  );

export interface ReportTarget {
  address: string;
  /** The recipient with its full address. */
  id: string;
  /** Whether the recipient is an agent that the mesh's routes name. */
  isHandOff: boolean;
}

/** Works out who gets a report. A review loop reports with no sender, and an agent may report with no task. */
export function targetsOf(
  context: TaskContext,
  { to, status = 'complete' }: Pick<Message, 'to' | 'status'>,
  sender: Agent | undefined,
  task: Task | undefined,
): ReportTarget[] {
  const routes = !sender || (task && isService(task.requester)) ? [] : routesOf(context, sender, status);
  const idOf = (address: string): string => canonicalAddress(context, sender, address);
  const addresses = to ? [to] : routes.length > 0 ? [...routes] : [task?.requester ?? PERSON];
  const waiting = task && waitingAddressOf(context, task);
  if (waiting !== undefined && !addresses.some((address) => idOf(address) === waiting)) addresses.push(waiting);
  return addresses.map((address) => {
    const id = idOf(address);
    // `core` is told, not put to work.
    return { address, id, isHandOff: id !== PERSON && id !== 'core/core' && routes.some((route) => idOf(route) === id) };
  });
}

const waitingAddressOf = ({ records }: TaskContext, task: Task): string | undefined =>
  agentAwaiting(records, task.id)?.id ?? (isElsewhere(task.requester) ? task.requester : undefined);

function nextHandOff(task: Task, sender: string, recipient: string): HandOff {
  const { first, round, agentsInRound } = task.handOff ?? { first: task.id, round: 1, agentsInRound: [sender] };
  if (agentsInRound.includes(recipient)) return { first, round: round + 1, agentsInRound: [recipient] };
  return { first, round, agentsInRound: [...agentsInRound, recipient] };
}

/** Makes the next agent's task. Past the limit of rounds it goes to a person, whose Retry sends it on. */
function handOn(context: TaskContext, delivery: Delivery, text: string, sender: Agent, task: Task, recipient: string): void {
  const { records, policy, now } = context;
  const handOff = nextHandOff(task, sender.id, recipient);
  const first = records.task(handOff.first);
  // The check is for the agent that does the work. One that only reviews it could not mend a failure.
  const check = first?.agent === recipient ? first.check : undefined;
  const more = { text, parent: task.id, handOff, check, maxAttempts: first?.maxAttempts, tokenBudget: first?.tokenBudget };
  if (handOff.round <= policy.maxRounds) {
    queueTask(context, delivery, sender, more);
    return;
  }
  records.putDelivery({ ...withState(delivery, 'delivered', now, 'shown to the person'), recipient: PERSON });
  const next = newTask({ ...taskFieldsOf(records, delivery, text), ...more, agent: recipient }, now);
  const why = { kind: 'rounds', limit: policy.maxRounds, to: recipient } as const;
  records.putTask(step(next, { kind: 'not-sent', outcome: 'failed', why }, now).task);
}

/** Sends a report to each of its targets. `task` is the task that it has ended. */
export function passOn(context: TaskContext, message: Message, sender: Agent | undefined, task: Task | undefined): void {
  const { records } = context;
  const waiter = task && agentAwaiting(records, task.id);
  // The next agent answers to whoever asked in the first place.
  const requester = message.requester ?? (task && waitingAddressOf(context, task) === undefined ? task.requester : undefined);
  const report = { ...message, status: message.status ?? 'complete', inReplyTo: task?.id, requester };
  for (const { address, id, isHandOff } of targetsOf(context, message, sender, task)) {
    const answers = id === waiter?.id ? task?.id : undefined;
    const delivery = { ...newDelivery(context, report, address), answers };
    if (!isHandOff || answers !== undefined) queueDelivery(context, delivery, sender);
    else if (sender && task) handOn(context, delivery, message.body, sender, task, id);
    else queueTask(context, delivery, sender, { text: message.body, check: undefined });
  }
}
