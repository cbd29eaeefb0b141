// How supervision stays cheap in a large fleet. A small one is followed as closely as it can be.
import type { Policy } from '../policy.ts';
import type { Agent } from './agent.ts';
import type { Facts } from './facts.ts';

/** This is longer than any time for which an observer waits before it believes a screen. */
const UNCHANGED_FOR_MS = 10_000;
const LOOKS_PER_ROUND = 20;
const LEAST_CHECKED = 5;
const DELAY_PER_OPEN_TURN_MS = 150;

/** Whether a look can skip the agent for as long as its pane, its files and its record stay as they are. */
export function mayRest(agent: Agent, facts: Facts, unchangedForMs: number): boolean {
  const waits = ['ready', 'blocked', 'error', 'suspended', 'killed'].includes(agent.state);
  return waits && !facts.turnOpen && unchangedForMs >= UNCHANGED_FOR_MS;
}

/**
 * Returns how many resting agents each look checks all the same, for the rare change that neither draws nor touches a file.
 * Without file watches no change to a file is heard of, so all are checked.
 */
export const restingToCheck = (resting: number, hasWatches: boolean): number =>
  hasWatches ? Math.max(LEAST_CHECKED, Math.ceil(resting / LOOKS_PER_ROUND)) : resting;

/** Returns how long progress inside a running turn may go unread, so that all agents together cost about seven reads a second. */
export const progressDelayMs = (working: number, policy: Policy): number =>
  Math.min(policy.lookIntervalMs, Math.max(0, working - 1) * DELAY_PER_OPEN_TURN_MS);
