// The life of an intent: noted, pasted, and closed one way or another.
import type { Agent, Intent } from '../agent/agent.ts';
import { withFault } from '../agent/transitions/recovery.ts';
import { withIntentClosed, withIntentOpened, withIntentPasted } from '../agent/transitions/typing.ts';
import { type Delivery, withState } from '../messages/message.ts';
import { backOffMs, type IntentVerdict, MAX_ATTEMPTS } from '../messages/outbox.ts';
import { failDelivery } from '../messages/queueing.ts';
import { markArrived } from './protocol.ts';
import { detailOf } from './reason-words.ts';
import { isIn, type TaskContext } from './task.ts';

export function openIntent(
  { records, now }: TaskContext,
  agent: Agent,
  fields: Pick<Intent, 'id' | 'kind' | 'text' | 'marks' | 'token' | 'mayGoElsewhere'>,
): Intent {
  const intent = { ...fields, at: now, birth: agent.process?.birth ?? '', pasted: false, resubmitted: false, turnSeen: false };
  records.putAgent(withIntentOpened(agent, intent));
  const delivery = fields.kind === 'message' ? records.delivery(fields.id) : undefined;
  if (delivery) records.putDelivery(withState(delivery, 'sent', now));
  return intent;
}

function giveUp(context: TaskContext, delivery: Delivery, reason: string): void {
  failDelivery(context, delivery, reason);
  const agent = delivery.recipient === undefined ? undefined : context.records.agent(delivery.recipient);
  const detail = `Message ${delivery.id}: ${reason}`;
  if (agent && !agent.fault) context.records.putAgent(withFault(agent, { reason: 'undeliverable', at: context.now, detail }));
}

/**
 * Records an attempt that provably delivered nothing. Each retry comes later than the one before, and the last failure fails
 * the message.
 */
export function failAttempt(context: TaskContext, id: string, random: number): void {
  const before = context.records.delivery(id);
  if (!before) return;
  const delivery = { ...before, attempts: before.attempts + 1 };
  if (delivery.attempts >= MAX_ATTEMPTS) {
    giveUp(context, delivery, `${MAX_ATTEMPTS} attempts to type it failed; "tx logs" says why.`);
    return;
  }
  const retryAt = context.now + backOffMs(delivery.attempts, random);
  context.records.putDelivery({ ...withState(delivery, 'held', context.now, 'send-failed'), retryAt });
}

export type Closing = Exclude<IntentVerdict, { kind: 'wait' | 'look' | 'submit' }> | { kind: 'delivered' };

export function closeIntent(context: TaskContext, agent: Agent, outcome: Closing, random: number): void {
  const { records, now } = context;
  const { intent } = agent;
  if (!intent) return;
  const arrived = outcome.kind === 'delivered' || outcome.kind === 'unconfirmed';
  if (arrived) records.putAgent(withIntentPasted(agent));
  const delivery = intent.kind === 'message' ? records.delivery(intent.id) : undefined;
  const task = delivery?.opensTask ? records.task(delivery.id) : undefined;
  if (delivery && arrived) markArrived(records, delivery, outcome.kind, now);
  else if (delivery && task && !isIn(task, 'sent')) records.putDelivery(withState(delivery, 'discarded', now, detailOf(task)));
  else if (delivery && outcome.kind === 'failed') giveUp(context, delivery, outcome.reason);
  else if (delivery && outcome.kind === 'again' && outcome.counts) failAttempt(context, delivery.id, random);
  else if (delivery) records.putDelivery(withState(delivery, 'queued', now));

  const latest = records.agent(agent.id) ?? agent;
  records.putAgent(withIntentClosed(latest, arrived ? now : undefined));
}
