// The life of an intent: noted, pasted, and closed one way or another.
import type { Agent, Intent } from '../agent/agent.ts';
import { type Delivery, withState } from './message.ts';
import { backOffMs, type Fate, MAX_ATTEMPTS } from './outbox.ts';
import { fail, type Office } from './queueing.ts';
import { arrive } from './protocol.ts';

export function openIntent(
  { book, now }: Office,
  agent: Agent,
  what: Pick<Intent, 'id' | 'kind' | 'text' | 'marks' | 'token' | 'mayGoElsewhere'>,
): Intent {
  const intent = { ...what, at: now, birth: agent.process?.birth ?? '', pasted: false, resubmitted: false, turnSeen: false };
  book.putAgent({ ...agent, intent });
  const delivery = what.kind === 'message' ? book.delivery(what.id) : undefined;
  if (delivery) book.putDelivery(withState(delivery, 'sent', now));
  return intent;
}

/** Only a nudge that was really sent advances the ladder. */
export function markPasted({ book }: Office, agent: Agent): void {
  const { intent } = agent;
  if (!intent || intent.pasted) return;
  const ladder = intent.kind === 'nudge' && agent.task ? { nudges: agent.nudges + 1, nudgedAt: intent.at } : {};
  book.putAgent({ ...agent, ...ladder, intent: { ...intent, pasted: true }, lastTyped: intent.text });
}

function giveUp(office: Office, delivery: Delivery, reason: string): void {
  fail(office, delivery, reason);
  const agent = delivery.recipient === undefined ? undefined : office.book.agent(delivery.recipient);
  const detail = `Message ${delivery.id}: ${reason}`;
  if (agent && !agent.fault) office.book.putAgent({ ...agent, fault: { reason: 'undeliverable', at: office.now, detail } });
}

/** An attempt that provably delivered nothing. The next comes later and later, and the last makes a dead letter. */
export function failAttempt(office: Office, id: string, random: number): void {
  const before = office.book.delivery(id);
  if (!before) return;
  const delivery = { ...before, attempts: before.attempts + 1 };
  if (delivery.attempts >= MAX_ATTEMPTS)
    return giveUp(office, delivery, `${MAX_ATTEMPTS} attempts to type it failed; "tx logs" says why.`);
  const retryAt = office.now + backOffMs(delivery.attempts, random);
  office.book.putDelivery({ ...withState(delivery, 'held', office.now, 'send-failed'), retryAt });
}

export type Closing = Exclude<Fate, { kind: 'wait' | 'look' | 'submit' }> | { kind: 'delivered' };

export function closeIntent(office: Office, agent: Agent, fate: Closing, random: number): void {
  const { book, now } = office;
  const { intent } = agent;
  if (!intent) return;
  const arrived = fate.kind === 'delivered' || fate.kind === 'unconfirmed';
  if (arrived) markPasted(office, agent);
  const delivery = intent.kind === 'message' ? book.delivery(intent.id) : undefined;
  if (delivery && arrived) arrive(book, delivery, fate.kind, now);
  else if (delivery && fate.kind === 'failed') giveUp(office, delivery, fate.reason);
  else if (delivery && fate.kind === 'again' && fate.counts) failAttempt(office, delivery.id, random);
  else if (delivery) book.putDelivery(withState(delivery, 'queued', now));

  const latest = book.agent(agent.id) ?? agent;
  book.putAgent({ ...latest, intent: undefined, quietSince: arrived ? now : latest.quietSince });
}
