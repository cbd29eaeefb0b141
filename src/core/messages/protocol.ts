// What each type of message does to its sender's and its recipient's tasks and waits.
import type { Agent, Wait } from '../agent/agent.ts';
import {
  withFreshConversation,
  withMessageArrived,
  withTaskCancelled,
  withTaskOpened,
  withTaskReported,
  withWait,
} from '../agent/transitions/work.ts';
import { destinations } from '../mesh/mesh.ts';
import { isElsewhere, isPerson, isService, matching, PERSON, templateOfAgent } from './address.ts';
import { type Answered, answeredBy } from './answers.ts';
import { type Delivery, isQuestion, type LedgerState, type Message, withState } from './message.ts';
import { failDelivery, type MessageContext, newDelivery, queueDelivery, tellAgent, wentToPerson } from './queueing.ts';
import { findRecipient, recipientId } from './recipients.ts';

const NEVER_A_HAND_OFF = new Set(['ask', 'ask-response', 'ask-human', 'update']);

const holdsTask = (records: LedgerState, agent: Agent, id: string): boolean =>
  agent.task?.id === id || agent.intent?.id === id || (agent.task !== undefined && records.delivery(agent.task.id)?.alias === id);

/** Returns the agent that a message claims to be from. A reply is from whoever got the message that it quotes. */
export function senderOf(records: LedgerState, { from, inReplyTo }: Pick<Message, 'from' | 'inReplyTo'>): Agent | undefined {
  const quoted = inReplyTo === undefined ? undefined : records.delivery(inReplyTo);
  const replier = quoted?.recipient === undefined ? undefined : records.agent(quoted.recipient);
  if (from === '') return replier;
  if (isPerson(from)) return undefined;
  const claimed = matching(records.agents(), from);
  return claimed.length === 1 ? claimed[0] : claimed.find((agent) => agent.id === replier?.id);
}

function addWait(records: LedgerState, senderId: string, delivery: Delivery, kind: Wait['kind'], now: number): void {
  const sender = records.agent(senderId);
  // Nobody waits for the person to finish a task. The wait for a failed message is ended by the notice of its failure.
  if (!sender || delivery.recipient === senderId || (kind === 'delegated' && wentToPerson(delivery))) return;
  const wait = { id: delivery.id, alias: delivery.alias, kind, on: delivery.recipient ?? delivery.to, since: now };
  records.putAgent(withWait(sender, wait));
}

export const agentAwaiting = (records: LedgerState, id: string): Agent | undefined =>
  records.agents().find((agent) => agent.awaits.some((wait) => wait.id === id));

const routesOf = ({ meshOf }: MessageContext, sender: Agent, status: string): string[] =>
  destinations(meshOf(templateOfAgent(sender, meshOf)), sender.name, status);

/** Returns one spelling for each recipient, whether or not it runs yet, or undefined if the address is ambiguous. */
function canonicalAddress({ records, meshOf }: MessageContext, sender: Agent, address: string): string | undefined {
  const found = findRecipient(records.agents(), address, sender, meshOf);
  return found.kind === 'absent' ? found.address : recipientId(found);
}

/** Closes the sender's task, and sends its report along the routes and to whoever waits for it. */
function routeReport(context: MessageContext, message: Message, sender: Agent): void {
  const { records } = context;
  const task = sender.task;
  const status = message.status ?? 'complete';
  const routes = task && isService(task.requester) ? [] : routesOf(context, sender, status);
  const targets = message.to ? [message.to] : routes.length > 0 ? routes : [task?.requester ?? PERSON];
  const idOf = (address: string): string => canonicalAddress(context, sender, address) ?? address;
  const waiter = task && agentAwaiting(records, task.id);
  const waitingAddress = waiter?.id ?? (task && isElsewhere(task.requester) ? task.requester : undefined);
  if (waitingAddress !== undefined && !targets.some((target) => idOf(target) === waitingAddress)) targets.push(waitingAddress);

  if (task) records.putAgent(withTaskReported(sender));
  for (const target of targets) {
    const answers = idOf(target) === waiter?.id ? task?.id : undefined;
    const handsOff = routes.some((route) => idOf(route) === idOf(target));
    // The next agent answers to whoever asked in the first place. `core` is told, not put to work.
    const opensTask = handsOff && answers === undefined && idOf(target) !== 'core/core';
    const details = {
      status,
      inReplyTo: task?.id,
      requester: message.requester ?? (waitingAddress ? undefined : task?.requester),
    };
    queueDelivery(context, { ...newDelivery(context, { ...message, ...details }, target), opensTask, answers }, sender);
  }
}

function isHandOff(context: MessageContext, { type, status, to }: Message, sender: Agent): boolean {
  if (NEVER_A_HAND_OFF.has(type) || status === undefined) return false;
  const routes = routesOf(context, sender, status);
  if (to === undefined) return routes.length > 0;
  const meant = canonicalAddress(context, sender, to) ?? to;
  return routes.some((route) => (canonicalAddress(context, sender, route) ?? route) === meant);
}

function send(context: MessageContext, message: Message, to: string, sender: Agent | undefined): void {
  const { records, now } = context;
  const found = findRecipient(records.agents(), to, sender, context.meshOf);
  const mayAnswer = found.kind === 'agent' && message.type !== 'ask' && message.type !== 'task';
  const { answers, question }: Answered = mayAnswer ? answeredBy(records, message, found.agent, sender) : {};
  const delivery = queueDelivery(
    context,
    { ...newDelivery(context, message, to), opensTask: message.type === 'task', answers, question },
    sender,
  );

  const answered = found.kind === 'elsewhere' && message.vouched ? message.inReplyTo : answers;
  const shown = answered === undefined ? undefined : records.delivery(answered);
  if (shown?.unread) records.putDelivery({ ...shown, unread: false });
  if (sender && message.type === 'task') addWait(records, sender.id, delivery, 'delegated', now);
  if (sender && isQuestion(message)) addWait(records, sender.id, delivery, 'ask', now);
}

/** Takes in a new message. It always leaves at least one delivery, so that nothing is dropped unseen. */
export function acceptMessage(context: MessageContext, claimed: Message): void {
  const { records, now } = context;
  const sender = senderOf(records, claimed);
  const message = { ...claimed, from: sender?.id ?? (claimed.from || PERSON) };
  const quoted = message.inReplyTo === undefined ? undefined : records.delivery(message.inReplyTo);

  if (sender && (message.type === 'task-complete' || isHandOff(context, message, sender))) {
    // A second `tx done` must not close the next task, nor hand the same work on twice.
    const stale = quoted?.opensTask === true && !holdsTask(records, sender, quoted.id);
    if (message.to === undefined && (stale || !sender.task)) {
      records.putDelivery(
        withState(newDelivery(context, message, PERSON), 'discarded', now, `${sender.id} had no such task open.`),
      );
    } else if (stale && message.to !== undefined) {
      send(context, message, message.to, sender);
    } else {
      routeReport(context, message, sender);
    }
    return;
  }

  const to = message.type === 'ask-human' ? PERSON : (message.to ?? quoted?.from);
  if (to !== undefined) {
    send(context, message, to, sender);
    return;
  }
  const reason = message.inReplyTo
    ? `It answers "${message.inReplyTo}", and no delivered message has that id.`
    : 'It names no recipient. Add a line such as "to: mesh/agent" to its front matter.';
  failDelivery(context, { ...newDelivery(context, message, ''), refused: true }, reason);
}

/** Records that a message is in its recipient's log or, for a CLI without a log, that it was typed. */
export function markArrived(records: LedgerState, delivery: Delivery, state: 'delivered' | 'unconfirmed', now: number): void {
  records.putDelivery(withState(delivery, state, now));
  const before = delivery.recipient === undefined ? undefined : records.agent(delivery.recipient);
  if (!before) return;
  const agent = withMessageArrived(before, delivery, now);
  if (!delivery.opensTask) {
    records.putAgent(agent);
    return;
  }
  const delegator = agentAwaiting(records, delivery.id)?.id;
  const requester =
    delegator ?? delivery.requester ?? (records.agent(delivery.from) && delivery.type === 'task' ? delivery.from : PERSON);
  const task = { id: delivery.id, headline: delivery.headline, requester, startedAt: before.intent?.at ?? now };
  records.putAgent(withTaskOpened(agent, task));
}

/** Closes the task without a result. An agent that waits for it is told. */
export function cancelTask(context: MessageContext, agent: Agent, cause: string): void {
  const { task } = agent;
  if (!task) return;
  context.records.putAgent(withTaskCancelled(agent));
  const waiter = agentAwaiting(context.records, task.id);
  if (waiter)
    tellAgent(context, waiter.id, `Task ${task.id}, which you gave to ${agent.id}, will not be finished: ${cause}.`, task.id);
  if (waiter || !isElsewhere(task.requester)) return;
  const body = `Task ${task.id} will not be finished: ${cause}.`;
  const header = { id: `tx${context.records.nextSequence()}`, from: agent.id, type: 'task-complete', status: 'cancelled' };
  queueDelivery(
    context,
    newDelivery(context, { ...header, inReplyTo: task.id, headline: body, body, vouched: false }, task.requester),
    undefined,
  );
}

/** A fresh conversation knows nothing of the open task, so the task goes back to the head of its lane. */
export function reopenTask({ records, now }: Pick<MessageContext, 'records' | 'now'>, agent: Agent): void {
  const opened = agent.task && records.delivery(agent.task.id);
  if (opened) records.putDelivery({ ...withState(opened, 'queued', now), attempts: 0, retryAt: undefined, sequence: 0 });
  records.putAgent(withFreshConversation(agent, { deliversTaskAgain: opened !== undefined }));
}

/** Gives up on a message that has not been typed. */
export function discardDelivery(context: Pick<MessageContext, 'records' | 'now'>, delivery: Delivery): void {
  const { records, now } = context;
  records.putDelivery(delivery.unread ? { ...delivery, unread: false } : withState(delivery, 'discarded', now, delivery.reason));
  const waiter = agentAwaiting(records, delivery.id);
  const told = waiter && records.pendingFor(waiter.id).some((other) => other.answers === delivery.id);
  if (waiter && !told)
    tellAgent(context, waiter.id, `The user dismissed your message ${delivery.id}; it will get no answer.`, delivery.id);
}
