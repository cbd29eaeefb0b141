// What each type of message does to its sender's and its recipient's tasks and waits.
import { type Agent, TURN_QUESTION_PREFIX, type Wait } from '../agent/agent.ts';
import {
  withFreshConversation,
  withMessageArrived,
  withTaskOpened,
  withTaskReported,
  withWait,
} from '../agent/transitions/work.ts';
import { isElsewhere, isPerson, matching, PERSON } from '../messages/address.ts';
import { type Answered, answeredBy } from '../messages/answers.ts';
import { CHECK_REQUEST } from '../messages/from-sandbox.ts';
import { type Delivery, isQuestion, type Message, withState } from '../messages/message.ts';
import { failDelivery, newDelivery, queueDelivery, tellAgent, wentToPerson } from '../messages/queueing.ts';
import { findRecipient } from '../messages/recipients.ts';
import { hasMovedOn, replaceEarlierReplies, withdrawReply } from '../messages/replies.ts';
import { callOff } from './abandoning.ts';
import { isRoutedTo, passOn, routesOf } from './hand-offs.ts';
import { withPeriodBegun } from './periods.ts';
import { agentAwaiting, openTaskOf, queueTask, requesterOf, taskFieldsOf } from './queueing.ts';
import { takeRemoteReport, takeReport } from './reports.ts';
import { MAY_HAPPEN_IN, newTask, step } from './step.ts';
import { causeOf, isIn, type TaskContext, type TaskState } from './task.ts';
import { requestTrial } from './trials.ts';

const NEVER_A_HAND_OFF = new Set(['ask', 'ask-response', 'ask-human', 'update']);

const holdsTask = (records: TaskState, agent: Agent, id: string): boolean =>
  agent.task?.id === id || agent.intent?.id === id || (agent.task !== undefined && records.delivery(agent.task.id)?.alias === id);

/** Returns the agent that a message claims to be from. A reply is from whoever got the message that it quotes. */
export function senderOf(records: TaskState, { from, inReplyTo }: Pick<Message, 'from' | 'inReplyTo'>): Agent | undefined {
  const quoted = inReplyTo === undefined ? undefined : records.delivery(inReplyTo);
  const replier = quoted?.recipient === undefined ? undefined : records.agent(quoted.recipient);
  if (from === '') return replier;
  if (isPerson(from)) return undefined;
  const claimed = matching(records.agents(), from);
  return claimed.length === 1 ? claimed[0] : claimed.find((agent) => agent.id === replier?.id);
}

function addWait(records: TaskState, senderId: string, delivery: Delivery, kind: Wait['kind'], now: number): void {
  const sender = records.agent(senderId);
  // Nobody waits for the person to finish a task. The wait for a failed message is ended by the notice of its failure.
  if (!sender || delivery.recipient === senderId || (kind === 'delegated' && wentToPerson(delivery))) return;
  const wait = { id: delivery.id, alias: delivery.alias, kind, on: delivery.recipient ?? delivery.to, since: now };
  records.putAgent(withWait(sender, wait));
}

function isHandOff(context: TaskContext, { type, status, to }: Message, sender: Agent): boolean {
  if (NEVER_A_HAND_OFF.has(type) || status === undefined) return false;
  return to === undefined ? routesOf(context, sender, status).length > 0 : isRoutedTo(context, sender, status, to);
}

function send(context: TaskContext, message: Message, to: string, sender: Agent | undefined): void {
  const { records, now } = context;
  const found = findRecipient(records.agents(), to, sender, context.meshOf);
  const mayAnswer = found.kind === 'agent' && message.type !== 'ask' && message.type !== 'task';
  if (mayAnswer && message.vouched && message.inReplyTo !== undefined)
    replaceEarlierReplies(context, found.agent, message.inReplyTo);
  const { answers, question }: Answered = mayAnswer ? answeredBy(records, message, found.agent, sender) : {};
  const ofTurn = question?.id.startsWith(TURN_QUESTION_PREFIX) ? question.id : undefined;
  const unbound = { ...newDelivery(context, message, to), inReplyTo: message.inReplyTo ?? ofTurn, answers, question };
  if (found.kind === 'agent' && hasMovedOn(found.agent, unbound)) return withdrawReply(context, unbound);
  const delivery =
    message.type === 'task'
      ? queueTask(context, unbound, sender, { text: message.body, parent: sender?.task?.id })
      : queueDelivery(context, unbound, sender);
  const answered = found.kind === 'elsewhere' && message.vouched ? message.inReplyTo : answers;
  const shown = answered === undefined ? undefined : records.delivery(answered);
  if (shown?.unread) records.putDelivery({ ...shown, unread: false });
  if (sender && message.type === 'task') addWait(records, sender.id, delivery, 'delegated', now);
  if (sender && isQuestion(message)) addWait(records, sender.id, delivery, 'ask', now);
}

/** Takes in a new message. It always leaves at least one delivery, so that nothing is dropped unseen. */
export function acceptMessage(context: TaskContext, claimed: Message): void {
  const { records, now } = context;
  const sender = senderOf(records, claimed);
  const message = { ...claimed, from: sender?.id ?? (claimed.from || PERSON) };
  if (message.type === CHECK_REQUEST && message.to === undefined) return requestTrial(context, message, sender);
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
      const task = openTaskOf(records, sender);
      if (task && isIn(task, ...MAY_HAPPEN_IN.reported)) return takeReport(context, task, message);
      // Only a damaged ledger leaves an agent with a task that it cannot report on.
      if (task) records.putAgent(withTaskReported(sender));
      passOn(context, message, sender, undefined);
    }
    return;
  }
  if (message.type === 'task-complete' && isElsewhere(message.from)) takeRemoteReport(context, message);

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
export function markArrived(records: TaskState, delivery: Delivery, state: 'delivered' | 'unconfirmed', now: number): void {
  records.putDelivery(withState(delivery, state, now));
  const before = delivery.recipient === undefined ? undefined : records.agent(delivery.recipient);
  if (!before) return;
  const agent = withMessageArrived(before, delivery, now);
  if (!delivery.opensTask) {
    records.putAgent(agent);
    return;
  }
  const known = records.task(delivery.id) ?? newTask(taskFieldsOf(records, delivery, delivery.inline ?? delivery.headline), now);
  // A message that was given up for lost can still arrive.
  const isLate = isIn(known, 'ended') && causeOf(known) === 'undelivered';
  const task = isLate ? step(known, { kind: 'message-retried' }, now).task : known;
  // A task can be cancelled, or be put back into the backlog, between its paste and its receipt.
  if (!isIn(task, ...MAY_HAPPEN_IN.arrived) || task.owner.kind === 'backlog') {
    records.putAgent(agent);
    callOff({ records, now }, agent.id, task.id);
    return;
  }
  const startedAt = before.intent?.at ?? now;
  const requester = requesterOf(records, delivery);
  const arrived = step({ ...task, requester }, { kind: 'arrived', agent: agent.id }, startedAt).task;
  records.putTask(withPeriodBegun(arrived, agent, startedAt));
  records.putAgent(withTaskOpened(agent, { id: delivery.id, headline: delivery.headline, requester, startedAt }));
}

/** A fresh conversation knows nothing of the open task, so the task goes back to the head of its lane, unless it is being checked. */
export function reopenTask({ records, now }: Pick<TaskContext, 'records' | 'now'>, agent: Agent): void {
  const task = openTaskOf(records, agent);
  const working = task && isIn(task, 'working') ? task : undefined;
  const opened = working && records.delivery(working.id);
  if (working && opened) {
    records.putDelivery({ ...withState(opened, 'queued', now), attempts: 0, retryAt: undefined, sequence: 0 });
    records.putTask(step(working, { kind: 'forgotten' }, now).task);
  }
  records.putAgent(withFreshConversation(agent, { deliversTaskAgain: opened !== undefined }));
}

/** Gives up on a message that has not been typed. */
export function discardDelivery(context: Pick<TaskContext, 'records' | 'now'>, delivery: Delivery): void {
  const { records, now } = context;
  records.putDelivery(delivery.unread ? { ...delivery, unread: false } : withState(delivery, 'discarded', now, delivery.reason));
  const waiter = agentAwaiting(records, delivery.id);
  const told = waiter && records.pendingFor(waiter.id).some((other) => other.answers === delivery.id);
  if (waiter && !told)
    tellAgent(context, waiter.id, `The user dismissed your message ${delivery.id}; it will get no answer.`, delivery.id);
}
