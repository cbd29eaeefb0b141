// Decides when an agent that has ended is dropped from the ledger.
import type { Agent } from './agent.ts';

const HOUR_MS = 3_600_000;
/**
 * How many dead agents that nothing could restore are kept. Without a limit, a fleet that turns over fast would be mostly
 * dead rows.
 */
const DEAD_LIMIT = 100;

/** A spawned agent is kept longest, as its record is what restores it after a reboot. */
const keptForMs = (agent: Agent): number =>
  agent.launch ? 7 * 24 * HOUR_MS : agent.state === 'error' || agent.wasLostWithServer ? 24 * HOUR_MS : HOUR_MS / 6;

/** Returns the dead agents that have been kept for long enough, and that nothing depends on. */
export function expiredAgents(
  records: { agents(): readonly Agent[]; pendingFor(id: string): readonly unknown[] },
  now: number,
): Agent[] {
  const hasOpenWork = ({ id, task, intent }: Agent): boolean => Boolean(task ?? intent) || records.pendingFor(id).length > 0;
  const dead = records.agents().filter((agent) => agent.ended && !hasOpenWork(agent));
  const unrestorable = dead.filter(({ launch, ended }) => !launch || ended === 'stopped').sort((a, b) => b.since - a.since);
  const surplus = new Set(unrestorable.slice(DEAD_LIMIT));
  return dead.filter((agent) => surplus.has(agent) || now - agent.since > keptForMs(agent));
}
