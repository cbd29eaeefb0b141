// The life of an intent: noted, pasted, and closed one way or another.
import type { Agent, Intent } from '../agent/agent.ts';
import { withFault } from '../agent/transitions/recovery.ts';
import { withIntentClosed, withIntentOpened, withIntentPasted } from '../agent/transitions/typing.ts';
import { type Delivery, withState } from './message.ts';
import { backOffMs, type IntentVerdict, MAX_ATTEMPTS } from './outbox.ts';
import { markArrived } from './protocol.ts';
import { failDelivery, type MessageContext } from './queueing.ts';

export function openIntent(
  { records, now }: MessageContext,
  agent: Agent,
  what: Pick<Intent, 'id' | 'kind' | 'text' | 'marks' | 'token' | 'mayGoElsewhere'>,
): Intent {
  const intent = { ...what, at: now, birth: agent.process?.birth ?? '', pasted: false, resubmitted: false, turnSeen: false };
  records.putAgent(withIntentOpened(agent, intent));
  const delivery = what.kind === 'message' ? records.delivery(what.id) : undefined;
  if (delivery) records.putDelivery(withState(delivery, 'sent', now));
  return intent;
}

function giveUp(context: MessageContext, delivery: Delivery, reason: string): void {
  failDelivery(context, delivery, reason);
  const agent = delivery.recipient === undefined ? undefined : context.records.agent(delivery.recipient);
  const detail = `Message ${delivery.id}: ${reason}`;
  if (agent && !agent.fault) context.records.putAgent(withFault(agent, { reason: 'undeliverable', at: context.now, detail }));
}

/** An attempt that provably delivered nothing. The next comes later and later, and the last makes a dead letter. */
export function failAttempt(context: MessageContext, id: string, random: number): void {
  const before = context.records.delivery(id);
  if (!before) return;
  const delivery = { ...before, attempts: before.attempts + 1 };
  if (delivery.attempts >= MAX_ATTEMPTS)
    return giveUp(context, delivery, `${MAX_ATTEMPTS} attempts to type it failed; "tx logs" says why.`);
  const retryAt = context.now + backOffMs(delivery.attempts, random);
  context.records.putDelivery({ ...withState(delivery, 'held', context.now, 'send-failed'), retryAt });
}

export type Closing = Exclude<IntentVerdict, { kind: 'wait' | 'look' | 'submit' }> | { kind: 'delivered' };

export function closeIntent(context: MessageContext, agent: Agent, fate: Closing, random: number): void {
  const { records, now } = context;
  const { intent } = agent;
  if (!intent) return;
  const arrived = fate.kind === 'delivered' || fate.kind === 'unconfirmed';
  if (arrived) records.putAgent(withIntentPasted(agent));
  const delivery = intent.kind === 'message' ? records.delivery(intent.id) : undefined;
  if (delivery && arrived) markArrived(records, delivery, fate.kind, now);
  else if (delivery && fate.kind === 'failed') giveUp(context, delivery, fate.reason);
  else if (delivery && fate.kind === 'again' && fate.counts) failAttempt(context, delivery.id, random);
  else if (delivery) records.putDelivery(withState(delivery, 'queued', now));

  const latest = records.agent(agent.id) ?? agent;
  records.putAgent(withIntentClosed(latest, arrived ? now : undefined));
}
