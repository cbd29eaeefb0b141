// Messages that the supervisor writes itself, and messages whose recipient is not one of our agents.
import { type Delivery, type Message, withState } from './message.ts';
import { draft, type Office, post } from './queueing.ts';
import { oneLine } from '../text.ts';

export interface Post extends Office {
  /** Stores a message's text, and returns its file. */
  keep(id: string, text: string): string;
  /** A message's whole text, as far as it can still be read. */
  textOf(delivery: Delivery): string;
}

export type Letter = Pick<Message, 'from' | 'type' | 'body'> & { to: string } & Partial<
    Pick<Delivery, 'status' | 'inReplyTo' | 'answers' | 'headline'>
  >;

/** A task that is sent this way is reported on to its sender, whatever the mesh's routes say. */
export function write(office: Post, letter: Letter): Delivery {
  const id = `tx${office.book.nextSequence()}`;
  const opensTask = letter.type === 'task';
  const message = {
    headline: oneLine(letter.body.split('\n', 1)[0] ?? '', 120),
    ...letter,
    id,
    file: office.keep(id, letter.body),
    requester: opensTask ? letter.from : undefined,
    vouched: false,
  };
  return post(office, { ...draft(office, message, letter.to), opensTask }, undefined);
}

/** Its addressee, a part of the supervisor, has it. */
export const takeIn = ({ book, now }: Office, delivery: Delivery): void =>
  book.putDelivery(withState(delivery, 'delivered', now));

/** Whether a task that we gave to an agent can no longer be reported on. */
export function isAbandoned({ book }: Office, agentId: string, taskId: string): boolean {
  const [agent, state] = [book.agent(agentId), book.delivery(taskId)?.state];
  return !agent || agent.ended === 'stopped' || state === undefined || state === 'failed' || state === 'discarded';
}

export const succeeded = (status = 'complete'): boolean => /^(completed?|done|approved)$/.test(status);
