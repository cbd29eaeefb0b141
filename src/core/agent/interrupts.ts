// Tells who has stepped into an agent's turn: we, or a person.
import type { Agent } from './agent.ts';
import type { Facts } from './facts.ts';
import type { Turn } from './transcript.ts';

/** Both CLIs end a turn within a second of the key. A turn that outlasts this has not taken it. */
export const INTERRUPT_WAIT_MS = 10_000;
/** Empty turns follow each other so fast that our key can land in one that began after we had looked. */
export const KEY_TRAVEL_MS = 2000;

export const interruptedByUs = ({ interruptedAt, since }: Agent, turn: Turn | undefined): boolean =>
  interruptedAt !== undefined && interruptedAt >= (turn?.startedAt ?? since) - (turn?.isEmpty ? KEY_TRAVEL_MS : 0);

/** Whether a person has put a prompt of their own into the latest turn, or ended it, since the task began. */
export function personIsIn(agent: Agent, { turn }: Facts): boolean {
  if (!agent.task || !turn) return false;
  const lastFromUs = Math.max(agent.task.startedAt, agent.nudgedAt ?? 0);
  if (turn.personAt !== undefined && turn.personAt > lastFromUs) return true;
  const endedAt = turn.endedAt ?? Infinity;
  const endedByUs = interruptedByUs(agent, turn) && (turn.endedAt ?? 0) < (agent.interruptedAt ?? 0) + INTERRUPT_WAIT_MS;
  return turn.outcome === 'interrupted' && !endedByUs && endedAt > lastFromUs;
}
