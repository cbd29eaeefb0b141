import type { Agent } from '../agent/agent.ts';
import { matching } from './address.ts';
import type { Delivery } from './message.ts';

/**
 * Whether starting the recipient would undo a stop. A stop outweighs earlier messages and other agents; only a person's
 * later message overrides it.
 */
export function wouldUndoStop(agents: readonly Agent[], { recipient, to, vouched, at }: Delivery): boolean {
  return matching(agents, recipient ?? to).some(({ ended, since }) => ended === 'stopped' && !(vouched && at > since));
}
