// A person's reply belongs to what they were shown, up to the moment at which it is typed.
import { type Agent, turnIdOf, TURN_QUESTION_PREFIX } from '../agent/agent.ts';
import { PERSON } from './address.ts';
import { type Delivery, type LedgerState, withState } from './message.ts';
import { failDelivery, type MessageContext } from './queueing.ts';

type Reply = Pick<Delivery, 'from' | 'inReplyTo' | 'answers'>;

const quotesTurn = ({ inReplyTo }: Reply): boolean => inReplyTo?.startsWith(TURN_QUESTION_PREFIX) === true;

/** Whether it is a person's reply to the end of a turn, or their answer to a question that was sent as a message. */
export const isReply = (delivery: Reply): boolean =>
  quotesTurn(delivery) || (delivery.from === PERSON && delivery.answers !== undefined);

/** A "Yes" that was meant for one question must not be taken for the answer to another. */
export function hasMovedOn(agent: Agent, reply: Reply): boolean {
  if (quotesTurn(reply)) return turnIdOf(agent) !== reply.inReplyTo;
  return isReply(reply) && !agent.awaits.some(({ id }) => id === reply.answers);
}

/** A CLI empties its prompt box a moment before it logs what was sent, so a draft that has just gone may have answered the question. */
const DRAFT_LOGGED_WITHIN_MS = 3000;

export const waitsForSentDraft = (delivery: Reply, draftGoneForMs: number): boolean =>
  isReply(delivery) && Math.abs(draftGoneForMs) < DRAFT_LOGGED_WITHIN_MS;

/** It becomes a failed message, which the person is told of, and which cannot be retried. */
export const withdrawReply = (context: MessageContext, reply: Delivery): void =>
  failDelivery(context, { ...reply, refused: true }, 'The agent has moved on from the question that this answers.');

const untyped = (records: LedgerState, agent: Agent): Delivery[] =>
  records.pendingFor(agent.id).filter(({ state }) => state !== 'sent');

export function withdrawOutdatedReplies(context: MessageContext, agent: Agent): void {
  for (const delivery of untyped(context.records, agent)) if (hasMovedOn(agent, delivery)) withdrawReply(context, delivery);
}

/** Gives up the replies that still wait and that quote the same as a new one. */
export function replaceEarlierReplies({ records, now }: MessageContext, agent: Agent, inReplyTo: string): void {
  for (const earlier of untyped(records, agent))
    if (isReply(earlier) && (earlier.answers ?? earlier.inReplyTo) === inReplyTo)
      records.putDelivery(withState(earlier, 'discarded', now, 'A later reply has taken its place.'));
}

/** Returns what a reply that is written now would quote. Of several questions, that is the oldest with no answer on its way. */
export function replyTargetOf(agent: Agent, pending: readonly Delivery[]): string | undefined {
  const asked = agent.awaits.filter(({ on, kind }) => on === PERSON && kind === 'ask').map(({ id }) => id);
  return asked.find((id) => !pending.some(({ answers }) => answers === id)) ?? asked.at(-1) ?? turnIdOf(agent);
}
