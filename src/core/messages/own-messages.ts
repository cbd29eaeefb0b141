// Messages that the supervisor writes itself, and messages whose recipient is not one of our agents.
import { oneLine } from '../text.ts';
import { type Delivery, type Message, withState } from './message.ts';
import { type MessageContext, newDelivery, queueDelivery } from './queueing.ts';

export interface OwnMessageContext extends MessageContext {
  /** Stores a message's text, and returns its file. */
  storeText(id: string, text: string): string;
  /** A message's whole text, as far as it can still be read. */
  readText(delivery: Delivery): string;
}

export type OwnMessage = Pick<Message, 'from' | 'type' | 'body'> & { to: string } & Partial<
    Pick<Delivery, 'status' | 'inReplyTo' | 'answers' | 'headline'>
  >;

/** A task that is sent this way is reported on to its sender, whatever the mesh's routes say. */
export function sendOwnMessage(context: OwnMessageContext, own: OwnMessage): Delivery {
  const id = `tx${context.records.nextSequence()}`;
  const opensTask = own.type === 'task';
  const message = {
    headline: oneLine(own.body.split('\n', 1)[0] ?? '', 120),
    ...own,
    id,
    file: context.storeText(id, own.body),
    requester: opensTask ? own.from : undefined,
    vouched: false,
  };
  return queueDelivery(context, { ...newDelivery(context, message, own.to), opensTask }, undefined);
}

/** Records that a message has reached its recipient, which is a part of the supervisor. */
export const markTakenIn = ({ records, now }: MessageContext, delivery: Delivery): void =>
  records.putDelivery(withState(delivery, 'delivered', now));

/** Whether a task that we gave to an agent can no longer be reported on. */
export function isAbandoned({ records }: MessageContext, agentId: string, taskId: string): boolean {
  const agent = records.agent(agentId);
  const state = records.delivery(taskId)?.state;
  return !agent || agent.ended === 'stopped' || state === undefined || state === 'failed' || state === 'discarded';
}

export const succeeded = (status = 'complete'): boolean => /^(completed?|done|approved)$/.test(status);
