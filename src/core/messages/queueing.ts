// Puts one message on its way to one recipient, or fails it where everyone can see.
import { ambiguous, couldExist, PERSON, SUPERVISOR, templateAmong } from './address.ts';
import type { Agent, Chain } from '../agent/agent.ts';
import { type Book, type Delivery, type Message, unusedId, withState } from './message.ts';
import type { Policy } from '../policy.ts';
import { inlineOf } from './prompts.ts';
import { findRecipient, type Found, type MeshLookup, taker } from './recipients.ts';
import { oneLine } from '../text.ts';

const HOUR_MS = 3_600_000;

/** What every decision about mail needs. */
export interface Office {
  book: Book;
  meshOf: MeshLookup;
  policy: Policy;
  now: number;
  /** Why a message for an address with a colon cannot go there, if it cannot. */
  refuses?: (delivery: Delivery) => string | undefined;
}

export function draft({ book, now }: Pick<Office, 'book' | 'now'>, message: Message, to: string): Delivery {
  const { body, ...header } = message;
  const id = unusedId(book, message.id);
  const fresh = { state: 'queued', at: now, since: now, attempts: 0, opensTask: false } as const;
  return { ...header, ...fresh, id, to, inline: inlineOf(body), sequence: book.nextSequence() };
}

/** A word from the supervisor itself. It has no file, so it must be short enough to type. */
export function tell(office: Pick<Office, 'book' | 'now'>, agentId: string, text: string, answers?: string): Delivery {
  const id = `tx${office.book.nextSequence()}`;
  const message = { id, from: SUPERVISOR, type: 'update', headline: oneLine(text, 120), body: '', vouched: false };
  const inline = oneLine(text, 750).replace(/(^|\s)@/g, '$1(at)');
  const delivery = { ...draft(office, message, agentId), recipient: agentId, inline, answers };
  office.book.putDelivery(delivery);
  return delivery;
}

/** Makes a dead letter, and tells the sender so that it does not wait for ever. */
export function fail(office: Pick<Office, 'book' | 'now'>, delivery: Delivery, reason: string): void {
  office.book.putDelivery(withState(delivery, 'failed', office.now, reason));
  if (office.book.agent(delivery.from)) {
    const what = `Your message ${delivery.id}${delivery.to ? ` to ${oneLine(delivery.to, 80)}` : ''}`;
    tell(office, delivery.from, `${what} was not delivered. ${reason}`, delivery.id);
  }
}

function extend(chain: Chain | undefined, now: number): Chain {
  return chain && now - chain.since < HOUR_MS ? { hops: chain.hops + 1, since: chain.since } : { hops: 1, since: now };
}

/** Finds the recipient and queues the delivery. Returns it as it was stored. */
export function post(office: Office, unbound: Delivery, sender: Agent | undefined): Delivery {
  const { book, policy, now } = office;
  const found = findRecipient(book.agents(), unbound.to, sender, office.meshOf);
  const recipient = taker(found, unbound, office.meshOf);
  const refusal = found.kind === 'elsewhere' ? office.refuses?.(unbound) : undefined;
  const to = found.kind === 'absent' ? found.address : found.kind === 'agent' ? found.agent.id : unbound.to;
  const chain = unbound.vouched ? undefined : sender ? extend(sender.chain, now) : unbound.chain;
  const delivery = { ...unbound, to, recipient, chain };
  const depth = book.queueDepth(recipient, to);

  // A person can start whom they wrote to. An agent that names a stranger has made a mistake, unless naming one starts it.
  const mayAppear =
    !sender ||
    (policy.autoSpawn && to.includes('/') && !office.meshOf(templateAmong(book.agents(), to.split('/')[0] ?? '', office.meshOf)));

  if (found.kind === 'person') {
    book.putDelivery({ ...withState(delivery, 'delivered', now, 'shown to the person'), unread: true });
  } else if (refusal !== undefined) {
    fail(office, { ...delivery, recipient: undefined }, refusal);
  } else if (found.kind === 'ambiguous') {
    fail(office, delivery, ambiguous(to, found.matches).message);
  } else if (found.kind === 'absent' && !found.declared && !(mayAppear && couldExist(to))) {
    fail(office, delivery, `No agent or mesh is called "${oneLine(to, 80)}". Check the address with "tx state".`);
  } else if (depth >= policy.maxQueueDepth) {
    fail(office, delivery, `${depth} messages already wait for it (limits.queue_depth). Send it again later.`);
  } else if (chain && chain.hops > policy.maxExchangesPerHour) {
    // No bounce: one more turn is what this limit is there to prevent.
    const reason = `Agents exchanged ${policy.maxExchangesPerHour} messages in a row within an hour (limits.exchanges_per_hour). Retry it to let them go on.`;
    book.putDelivery(withState(delivery, 'failed', now, reason));
  } else {
    book.putDelivery(found.kind === 'absent' ? withState(delivery, 'held', now, 'not-running') : delivery);
    if (found.kind === 'agent' && delivery.vouched && !found.agent.enlisted) book.putAgent({ ...found.agent, enlisted: true });
  }
  return book.delivery(delivery.id) ?? delivery;
}

/** Gives the messages that waited for an agent to one that has appeared. */
export function bindWaiting(office: Office): void {
  const { book, now } = office;
  const foundAt = new Map<string, Found>();
  for (const delivery of book.pendingFor(undefined)) {
    const found = foundAt.get(delivery.to) ?? findRecipient(book.agents(), delivery.to, undefined, office.meshOf);
    foundAt.set(delivery.to, found);
    if (found.kind !== 'agent') continue;
    book.putDelivery({ ...withState(delivery, 'queued', now), recipient: taker(found, delivery, office.meshOf) });
    const agent = book.agent(found.agent.id);
    if (delivery.vouched && agent && !agent.enlisted) book.putAgent({ ...agent, enlisted: true });
  }
}

/** A person's Retry. It goes to the back of its lane, with a clean record. */
export function retry(office: Office, delivery: Delivery): Delivery {
  const again = { attempts: 0, retryAt: undefined, sequence: office.book.nextSequence(), vouched: true };
  return post(office, { ...withState(delivery, 'queued', office.now), ...again }, undefined);
}

export const wentToPerson = (delivery: Delivery): boolean => delivery.recipient === PERSON;
