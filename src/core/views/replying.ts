import { PERSON } from '../messages/address.ts';
import type { AgentView } from './snapshot.ts';

/** Returns the header of a person's reply. One to a question quotes it, and is refused if the agent has moved on. */
export function replyHeader({ id, question, awaits }: AgentView): { to: string; type: string; 'in-reply-to'?: string } {
  return { to: id, type: question || awaits.includes(PERSON) ? 'ask-response' : 'update', 'in-reply-to': question?.id };
}
