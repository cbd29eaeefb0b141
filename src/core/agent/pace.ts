// How supervision stays cheap in a large fleet. A small one is followed as closely as it can be.
import type { Policy } from '../policy.ts';
import type { Agent } from './agent.ts';
import type { Facts } from './facts.ts';

/** This is longer than any time for which an observer waits before it believes a screen. */
const UNCHANGED_FOR_MS = 10_000;
/** How many skipped agents each look checks all the same, for the rare change that neither draws nor touches a file. */
export const ROUNDS_PER_LOOK = 20;
const DELAY_PER_OPEN_TURN_MS = 150;

/** Whether a look can skip the agent for as long as its pane, its files and its record stay as they are. */
export function mayRest(agent: Agent, facts: Facts, unchangedForMs: number): boolean {
  const waits = ['ready', 'blocked', 'error', 'suspended', 'killed'].includes(agent.state);
  return waits && !facts.turnOpen && unchangedForMs >= UNCHANGED_FOR_MS;
}

/** Returns how long progress inside a running turn may go unread, so that all agents together cost about seven reads a second. */
export const progressDelayMs = (working: number, policy: Policy): number =>
  Math.min(policy.lookIntervalMs, Math.max(0, working - 1) * DELAY_PER_OPEN_TURN_MS);
