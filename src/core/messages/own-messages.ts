// Messages that the supervisor writes itself, and messages whose recipient is not one of our agents.
import { oneLine } from '../text.ts';
import { type Delivery, type Message, withState } from './message.ts';
import { type MessageContext, newDelivery, queueDelivery } from './queueing.ts';

export interface OwnMessageContext extends MessageContext {
  /** Stores a message's text, and returns its file. */
  storeText(id: string, text: string): string;
  /** A message's whole text, as far as it can still be read. */
  readText(delivery: Pick<Delivery, 'inline' | 'file' | 'headline'>): string;
}

export type OwnMessage = Pick<Message, 'from' | 'type' | 'body'> & { to: string } & Partial<
    Pick<Message, 'status' | 'requester' | 'headline'>
  >;

/** Stores the text of one of the supervisor's own messages, and returns the message. */
export function ownMessage(context: OwnMessageContext, own: OwnMessage): Message {
  const id = `tx${context.records.nextSequence()}`;
  const headline = oneLine(own.body.split('\n', 1)[0] ?? '', 120);
  return { headline, ...own, id, file: context.storeText(id, own.body), vouched: false };
}

export const sendOwnMessage = (context: OwnMessageContext, own: OwnMessage): Delivery =>
  queueDelivery(context, newDelivery(context, ownMessage(context, own), own.to), undefined);

/** Records that a message has reached its recipient, which is a part of the supervisor. */
export const markTakenIn = ({ records, now }: MessageContext, delivery: Delivery): void =>
  records.putDelivery(withState(delivery, 'delivered', now));
