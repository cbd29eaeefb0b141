// Decides how long a usage limit lasts, and when a menu that it has opened is closed.
import { type Clock, type Policy, recovers } from '../policy.ts';
import type { Agent } from './agent.ts';
import type { Facts } from './facts.ts';
import type { Turn } from './transcript.ts';

const UNKNOWN_RESET_MS = 15 * 60_000;
const LIMIT_MARGIN_MS = 3000;
/** Claude Code was seen to carry on about 75 s after the reset. */
const SELF_RESUME_MS = 3 * 60_000;
/** Outside a run, a person may be there who would rather pay or change the model. */
const PERSONS_CHOICE_MS = 5 * 60_000;

/** Returns the time at which a usage limit stops being a reason to wait. */
export function limitEndsAt(turn: Turn): number {
  const hitAt = turn.endedAt ?? turn.startedAt;
  const resetsAt = turn.resetsAt !== undefined && turn.resetsAt > hitAt ? turn.resetsAt : hitAt + UNKNOWN_RESET_MS;
  return resetsAt + (turn.resumesItself ? SELF_RESUME_MS : LIMIT_MARGIN_MS);
}

export const isLimited = (turn: Turn | undefined, now: number): turn is Turn =>
  turn?.outcome === 'limited' && now < limitEndsAt(turn);

/** Whether the menu of a usage limit shows, and we may close it. */
export const mayCloseLimitMenu = (agent: Agent, facts: Facts, policy: Policy): boolean =>
  facts.waitingChoice !== undefined && agent.enlisted && recovers(policy);

/** A key in a terminal that shows the pane gives the person their time anew. */
export const limitMenuClosesAt = (agent: Agent, facts: Facts, { awakeSince }: Clock): number =>
  agent.launch?.bounds ? 0 : Math.max(agent.since, facts.viewedAt ?? 0, awakeSince) + PERSONS_CHOICE_MS;
