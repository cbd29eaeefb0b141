// How supervision stays cheap in a large fleet. A small one is followed as closely as it can be.
import type { Policy } from '../policy.ts';
import type { Agent } from './agent.ts';
import type { Facts } from './facts.ts';

/** Longer than anything that an observer waits out before it believes a screen. */
const STILL_FOR_MS = 10_000;
/** How many resting agents each look checks all the same, for the rare change that neither draws nor touches a file. */
export const ROUNDS_PER_LOOK = 20;
const LEISURE_PER_TURN_MS = 150;

/** Whether a look can pass it over for as long as its pane, its files and its record stay as they are. */
export function mayRest(agent: Agent, facts: Facts, stillForMs: number): boolean {
  const waits = ['ready', 'blocked', 'error', 'suspended', 'killed'].includes(agent.state);
  return waits && !facts.turnOpen && stillForMs >= STILL_FOR_MS;
}

/** How long news from inside a running turn may wait, so that it comes to about seven reads a second in all. */
export const progressDelayMs = (working: number, policy: Policy): number =>
  Math.min(policy.lookIntervalMs, Math.max(0, working - 1) * LEISURE_PER_TURN_MS);
