// The header of a person's reply, and the words for what has become of it.
import { PERSON } from '../messages/address.ts';
import { holdWords } from '../messages/outbox.ts';
import type { AgentView, MessageView } from './snapshot.ts';

/** A reply quotes what the person was shown, and is withdrawn once the agent has moved on from that. */
export function replyHeader({ id, question, awaits, replyTo }: AgentView): { to: string; type: string; 'in-reply-to'?: string } {
  return { to: id, type: question || awaits.includes(PERSON) ? 'ask-response' : 'update', 'in-reply-to': replyTo };
}

/** Returns why a message has not been typed yet, if it has not. */
export function waitingWords({ delivery, reason }: MessageView): string | undefined {
  if (delivery === 'held') return `Waiting: ${holdWords(reason ?? '')}.`;
  return delivery === 'queued' ? 'Waiting: an earlier message goes first.' : undefined;
}
