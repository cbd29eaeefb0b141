// What each type of message does to its sender's and its recipient's tasks and waits.
import { isElsewhere, isPerson, isService, matching, PERSON, templateOfAgent } from './address.ts';
import { type Agent, forgiven, type Wait } from '../agent/agent.ts';
import { type Answered, answeredBy } from './answers.ts';
import { destinations } from '../mesh/mesh.ts';
import { type Book, type Delivery, isQuestion, type Message, withState } from './message.ts';
import { draft, fail, type Office, post, tell, wentToPerson } from './queueing.ts';
import { findRecipient, recipientId } from './recipients.ts';

const NEVER_A_HAND_OFF = new Set(['ask', 'ask-response', 'ask-human', 'update']);

const holdsTask = (book: Book, agent: Agent, id: string): boolean =>
  agent.task?.id === id || agent.intent?.id === id || (agent.task !== undefined && book.delivery(agent.task.id)?.alias === id);

/** The agent that a message claims to be from. A reply is from whoever got the message that it quotes. */
export function senderOf(book: Book, { from, inReplyTo }: Pick<Message, 'from' | 'inReplyTo'>): Agent | undefined {
  const quoted = inReplyTo === undefined ? undefined : book.delivery(inReplyTo);
  const replier = quoted?.recipient === undefined ? undefined : book.agent(quoted.recipient);
  if (from === '') return replier;
  if (isPerson(from)) return undefined;
  const claimed = matching(book.agents(), from);
  return claimed.length === 1 ? claimed[0] : claimed.find((agent) => agent.id === replier?.id);
}

function addWait(book: Book, senderId: string, delivery: Delivery, kind: Wait['kind'], now: number): void {
  const sender = book.agent(senderId);
  // A bounce ends the wait for a failed message, and nobody waits for the person to finish a task.
  if (!sender || delivery.recipient === senderId || (kind === 'delegated' && wentToPerson(delivery))) return;
  const wait = { id: delivery.id, alias: delivery.alias, kind, on: delivery.recipient ?? delivery.to, since: now };
  book.putAgent({ ...sender, awaits: [...sender.awaits, wait] });
}

export const awaiting = (book: Book, id: string): Agent | undefined =>
  book.agents().find((agent) => agent.awaits.some((wait) => wait.id === id));

function closeTask(book: Book, agent: Agent): void {
  book.putAgent({ ...forgiven(agent), task: undefined, completing: agent.closedAt === undefined });
}

const routesOf = ({ meshOf }: Office, sender: Agent, status: string): string[] =>
  destinations(meshOf(templateOfAgent(sender, meshOf)), sender.name, status);

/** One spelling for each recipient, whether or not it runs yet. Undefined if the address is ambiguous. */
function meaningOf({ book, meshOf }: Office, sender: Agent, address: string): string | undefined {
  const found = findRecipient(book.agents(), address, sender, meshOf);
  return found.kind === 'absent' ? found.address : recipientId(found);
}

/** The sender's task is over: it goes on along the routes, and whoever waits for it hears. */
function report(office: Office, message: Message, sender: Agent): void {
  const { book } = office;
  const task = sender.task;
  const status = message.status ?? 'complete';
  const routes = task && isService(task.requester) ? [] : routesOf(office, sender, status);
  const targets = message.to ? [message.to] : routes.length > 0 ? routes : [task?.requester ?? PERSON];
  const idOf = (address: string): string => meaningOf(office, sender, address) ?? address;
  const waiter = task && awaiting(book, task.id);
  const owed = waiter?.id ?? (task && isElsewhere(task.requester) ? task.requester : undefined);
  if (owed !== undefined && !targets.some((target) => idOf(target) === owed)) targets.push(owed);

  if (task) closeTask(book, sender);
  for (const target of targets) {
    const answers = idOf(target) === waiter?.id ? task?.id : undefined;
    const handsOff = routes.some((route) => idOf(route) === idOf(target));
    // The next agent answers to whoever asked in the first place. `core` is told, not put to work.
    const opensTask = handsOff && answers === undefined && idOf(target) !== 'core/core';
    const details = { status, inReplyTo: task?.id, requester: message.requester ?? (owed ? undefined : task?.requester) };
    post(office, { ...draft(office, { ...message, ...details }, target), opensTask, answers }, sender);
  }
}

function isHandOff(office: Office, { type, status, to }: Message, sender: Agent): boolean {
  if (NEVER_A_HAND_OFF.has(type) || status === undefined) return false;
  const routes = routesOf(office, sender, status);
  if (to === undefined) return routes.length > 0;
  const meant = meaningOf(office, sender, to) ?? to;
  return routes.some((route) => (meaningOf(office, sender, route) ?? route) === meant);
}

function send(office: Office, message: Message, to: string, sender: Agent | undefined): void {
  const { book, now } = office;
  const found = findRecipient(book.agents(), to, sender, office.meshOf);
  const mayAnswer = found.kind === 'agent' && message.type !== 'ask' && message.type !== 'task';
  const { answers, question }: Answered = mayAnswer ? answeredBy(book, message, found.agent, sender) : {};
  const delivery = post(office, { ...draft(office, message, to), opensTask: message.type === 'task', answers, question }, sender);

  const answered = found.kind === 'elsewhere' && message.vouched ? message.inReplyTo : answers;
  const shown = answered === undefined ? undefined : book.delivery(answered);
  if (shown?.unread) book.putDelivery({ ...shown, unread: false });
  if (sender && message.type === 'task') addWait(book, sender.id, delivery, 'delegated', now);
  if (sender && isQuestion(message)) addWait(book, sender.id, delivery, 'ask', now);
}

/** Takes in a new message. It always leaves at least one delivery, so that nothing is dropped unseen. */
export function accept(office: Office, claimed: Message): void {
  const { book, now } = office;
  const sender = senderOf(book, claimed);
  const message = { ...claimed, from: sender?.id ?? (claimed.from || PERSON) };
  const quoted = message.inReplyTo === undefined ? undefined : book.delivery(message.inReplyTo);

  if (sender && (message.type === 'task-complete' || isHandOff(office, message, sender))) {
    // A second `tx done` must not close the next task, nor hand the same work on twice.
    const stale = quoted?.opensTask === true && !holdsTask(book, sender, quoted.id);
    if (message.to === undefined && (stale || !sender.task)) {
      book.putDelivery(withState(draft(office, message, PERSON), 'discarded', now, `${sender.id} had no such task open.`));
    } else if (stale && message.to !== undefined) {
      send(office, message, message.to, sender);
    } else {
      report(office, message, sender);
    }
    return;
  }

  const to = message.type === 'ask-human' ? PERSON : (message.to ?? quoted?.from);
  if (to !== undefined) return send(office, message, to, sender);
  const reason = message.inReplyTo
    ? `It answers "${message.inReplyTo}", and no delivered message has that id.`
    : 'It names no recipient. Add a line such as "to: mesh/agent" to its front matter.';
  fail(office, { ...draft(office, message, ''), refused: true }, reason);
}

/** The log has it, or for a CLI without a log, it was typed. */
export function arrive(book: Book, delivery: Delivery, state: 'delivered' | 'unconfirmed', now: number): void {
  book.putDelivery(withState(delivery, state, now));
  const before = delivery.recipient === undefined ? undefined : book.agent(delivery.recipient);
  if (!before) return;
  const clears = delivery.opensTask || before.fault?.reason === 'undeliverable' || (delivery.vouched && before.fault);
  const agent = { ...(clears ? forgiven(before) : before), quietSince: now };
  if (delivery.chain || delivery.vouched) agent.chain = delivery.chain;
  agent.awaits = agent.awaits.filter((wait) => wait.id !== delivery.answers);
  if (delivery.opensTask) {
    const delegator = awaiting(book, delivery.id)?.id;
    const requester =
      delegator ?? delivery.requester ?? (book.agent(delivery.from) && delivery.type === 'task' ? delivery.from : PERSON);
    agent.task = { id: delivery.id, headline: delivery.headline, requester, startedAt: before.intent?.at ?? now };
    agent.completing = false;
  }
  book.putAgent(agent);
}

/** Closes the task without a result. An agent that waits for it is told. */
export function cancelTask(office: Office, agent: Agent, cause: string): void {
  const { task } = agent;
  if (!task) return;
  office.book.putAgent({ ...forgiven(agent), task: undefined, awaits: [] });
  const waiter = awaiting(office.book, task.id);
  if (waiter) tell(office, waiter.id, `Task ${task.id}, which you gave to ${agent.id}, will not be finished: ${cause}.`, task.id);
  if (waiter || !isElsewhere(task.requester)) return;
  const body = `Task ${task.id} will not be finished: ${cause}.`;
  const header = { id: `tx${office.book.nextSequence()}`, from: agent.id, type: 'task-complete', status: 'cancelled' };
  post(office, draft(office, { ...header, inReplyTo: task.id, headline: body, body, vouched: false }, task.requester), undefined);
}

/** A fresh conversation knows nothing of the open task, so the task goes back to the head of its lane. */
export function reopenTask({ book, now }: Pick<Office, 'book' | 'now'>, agent: Agent): void {
  const opened = agent.task && book.delivery(agent.task.id);
  if (opened) book.putDelivery({ ...withState(opened, 'queued', now), attempts: 0, retryAt: undefined, sequence: 0 });
  const task = opened ? undefined : agent.task;
  book.putAgent({ ...forgiven(agent), task, awaits: [], completing: false, conversation: undefined, log: undefined });
}

/** Gives up on a message that has not been typed. */
export function discard(office: Pick<Office, 'book' | 'now'>, delivery: Delivery): void {
  const { book, now } = office;
  book.putDelivery(delivery.unread ? { ...delivery, unread: false } : withState(delivery, 'discarded', now, delivery.reason));
  const waiter = awaiting(book, delivery.id);
  const told = waiter && book.pendingFor(waiter.id).some((other) => other.answers === delivery.id);
  if (waiter && !told)
    tell(office, waiter.id, `The user dismissed your message ${delivery.id}; it will get no answer.`, delivery.id);
}
