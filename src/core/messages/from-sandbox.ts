// What an agent in a sandbox may say. It speaks only for itself and only to the person, as any other agent may have more rights.
import { PERSON } from './address.ts';
import type { Message } from './message.ts';

/** An agent asks with a message of this type for its check to be run. */
export const CHECK_REQUEST = 'check';

type Said = Pick<Message, 'type' | 'status' | 'inReplyTo' | 'confidence' | 'headline'>;

/** Returns the header that the supervisor gives to what it has found in an agent's outbox, whatever that file claims. */
export function headerFromOutbox(agent: string, { type, status, inReplyTo, confidence, headline }: Said) {
  const header = { from: agent, 'in-reply-to': inReplyTo, headline };
  if (type === 'task-complete') return { ...header, type, status, confidence: confidence?.toString() };
  if (type === CHECK_REQUEST) return { ...header, type };
  if (type === 'ask' || type === 'ask-human') return { ...header, type: 'ask-human', to: PERSON };
  return { ...header, type: type === 'ask-response' ? type : 'update', to: PERSON };
}
