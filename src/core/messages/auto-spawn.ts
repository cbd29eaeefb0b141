import type { Agent } from '../agent/agent.ts';
import { matching } from './address.ts';
import type { Delivery } from './message.ts';

/** A stop stands against whatever was waiting, and against other agents. Only a person's later message overrides it. */
export function wouldUndoStop(agents: readonly Agent[], { recipient, to, vouched, at }: Delivery): boolean {
  return matching(agents, recipient ?? to).some(({ ended, since }) => ended === 'stopped' && !(vouched && at > since));
}
