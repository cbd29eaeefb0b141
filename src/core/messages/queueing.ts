// Puts one message on its way to one recipient, or fails it where everyone can see.
import type { Agent, Chain } from '../agent/agent.ts';
import { asEnlisted } from '../agent/transitions/work.ts';
import type { Policy } from '../policy.ts';
import { oneLine } from '../text.ts';
import { ambiguous, couldExist, PERSON, SUPERVISOR, templateAmong } from './address.ts';
import { type Delivery, type LedgerState, type Message, unusedId, withState } from './message.ts';
import { inlineOf } from './prompts.ts';
import { actualRecipient, findRecipient, type FoundRecipient, type MeshLookup } from './recipients.ts';

const HOUR_MS = 3_600_000;

/** What every decision about messages needs. */
export interface MessageContext {
  records: LedgerState;
  meshOf: MeshLookup;
  policy: Policy;
  now: number;
  /** Returns why a message for another machine or for a part of the supervisor cannot go there, if it cannot. */
  refuses?: (delivery: Delivery) => string | undefined;
}

export function newDelivery({ records, now }: Pick<MessageContext, 'records' | 'now'>, message: Message, to: string): Delivery {
  const { body, ...header } = message;
  const id = unusedId(records, message.id);
  const initial = { state: 'queued', at: now, since: now, attempts: 0, opensTask: false } as const;
  return { ...header, ...initial, id, to, inline: inlineOf(body), sequence: records.nextSequence() };
}

/** Queues a message from the supervisor itself. The message has no file, so it must be short enough to type. */
export function tellAgent(
  context: Pick<MessageContext, 'records' | 'now'>,
  agentId: string,
  text: string,
  answers?: string,
): Delivery {
  const id = `tx${context.records.nextSequence()}`;
  const message = { id, from: SUPERVISOR, type: 'update', headline: oneLine(text, 120), body: '', vouched: false };
  const inline = oneLine(text, 750).replace(/(^|\s)@/g, '$1(at)');
  const delivery = { ...newDelivery(context, message, agentId), recipient: agentId, inline, answers };
  context.records.putDelivery(delivery);
  return delivery;
}

/** Makes a dead letter, and tells the sender so that it does not wait for ever. */
export function failDelivery(context: Pick<MessageContext, 'records' | 'now'>, delivery: Delivery, reason: string): void {
  context.records.putDelivery(withState(delivery, 'failed', context.now, reason));
  if (context.records.agent(delivery.from)) {
    const what = `Your message ${delivery.id}${delivery.to ? ` to ${oneLine(delivery.to, 80)}` : ''}`;
    tellAgent(context, delivery.from, `${what} was not delivered. ${reason}`, delivery.id);
  }
}

/** Counts one more message in a run of messages between agents. The count starts again after an hour. */
function extendChain(chain: Chain | undefined, now: number): Chain {
  return chain && now - chain.since < HOUR_MS ? { hops: chain.hops + 1, since: chain.since } : { hops: 1, since: now };
}

/** A person's message ends a chain, and an agent's message extends its sender's. */
function chainOf(delivery: Delivery, sender: Agent | undefined, now: number): Chain | undefined {
  if (delivery.vouched) return undefined;
  return sender ? extendChain(sender.chain, now) : delivery.chain;
}

/** Returns the recipient's full address where one was found, and otherwise the address as it was written. */
function fullAddress(found: FoundRecipient, written: string): string {
  if (found.kind === 'absent') return found.address;
  return found.kind === 'agent' ? found.agent.id : written;
}

/** Finds the recipient and queues the delivery. Returns the delivery as it was stored. */
export function queueDelivery(context: MessageContext, unbound: Delivery, sender: Agent | undefined): Delivery {
  const { records, policy, now } = context;
  const found = findRecipient(records.agents(), unbound.to, sender, context.meshOf);
  const recipient = actualRecipient(found, unbound, context.meshOf);
  const refusal = found.kind === 'elsewhere' ? context.refuses?.(unbound) : undefined;
  const to = fullAddress(found, unbound.to);
  const chain = chainOf(unbound, sender, now);
  const delivery = { ...unbound, to, recipient, chain };
  const depth = records.queueDepth(recipient, to);

  // A person may go on to start the agent that they wrote to. An agent that names an unknown one has made a mistake, unless
  // the message itself will have that agent spawned.
  const mayAppear =
    !sender ||
    (policy.autoSpawn &&
      to.includes('/') &&
      !context.meshOf(templateAmong(records.agents(), to.split('/')[0] ?? '', context.meshOf)));

  if (found.kind === 'person') {
    records.putDelivery({ ...withState(delivery, 'delivered', now, 'shown to the person'), unread: true });
  } else if (refusal !== undefined) {
    failDelivery(context, { ...delivery, recipient: undefined }, refusal);
  } else if (found.kind === 'ambiguous') {
    failDelivery(context, delivery, ambiguous(to, found.matches).message);
  } else if (found.kind === 'absent' && !found.declared && !(mayAppear && couldExist(to))) {
    failDelivery(context, delivery, `No agent or mesh is called "${oneLine(to, 80)}". Check the address with "tx state".`);
  } else if (depth >= policy.maxQueueDepth) {
    failDelivery(context, delivery, `${depth} messages already wait for it (limits.queue_depth). Send it again later.`);
  } else if (chain && chain.hops > policy.maxExchangesPerHour) {
    // The sender is not told, because one more turn is what this limit is there to prevent.
    const reason = `Agents exchanged ${policy.maxExchangesPerHour} messages in a row within an hour (limits.exchanges_per_hour). Retry it to let them go on.`;
    records.putDelivery(withState(delivery, 'failed', now, reason));
  } else {
    records.putDelivery(found.kind === 'absent' ? withState(delivery, 'held', now, 'not-running') : delivery);
    if (found.kind === 'agent' && delivery.vouched && !found.agent.enlisted) records.putAgent(asEnlisted(found.agent));
  }
  return records.delivery(delivery.id) ?? delivery;
}

/** Gives the messages that waited for an agent to one that has appeared. */
export function assignWaitingMessages(context: MessageContext): void {
  const { records, now } = context;
  const foundAt = new Map<string, FoundRecipient>();
  for (const delivery of records.pendingFor(undefined)) {
    const found = foundAt.get(delivery.to) ?? findRecipient(records.agents(), delivery.to, undefined, context.meshOf);
    foundAt.set(delivery.to, found);
    if (found.kind !== 'agent') continue;
    records.putDelivery({ ...withState(delivery, 'queued', now), recipient: actualRecipient(found, delivery, context.meshOf) });
    const agent = records.agent(found.agent.id);
    if (delivery.vouched && agent && !agent.enlisted) records.putAgent(asEnlisted(agent));
  }
}

/** Carries out a person's Retry. The message goes to the back of its queue, and its attempts are counted from zero. */
export function retryDelivery(context: MessageContext, delivery: Delivery): Delivery {
  const again = { attempts: 0, retryAt: undefined, sequence: context.records.nextSequence(), vouched: true, wasRetried: true };
  return queueDelivery(context, { ...withState(delivery, 'queued', context.now), ...again }, undefined);
}

export const wentToPerson = (delivery: Delivery): boolean => delivery.recipient === PERSON;
