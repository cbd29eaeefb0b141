// The events that listeners get when an agent changes state.
import type { Agent } from './agent.ts';
import type { Reason, State } from './states.ts';

export const AGENT_EVENTS = ['agent:state:changed', 'agent:distracted', 'agent:error', 'agent:recovered'] as const;

export interface AgentEvent {
  type: (typeof AGENT_EVENTS)[number];
  agentId: string;
  oldState: State | null;
  newState: State;
  reason: Reason | null;
  note?: string;
  distractionCount: number;
  timestamp: number;
}

const HEALTHY: readonly State[] = ['working', 'ready', 'completing', 'blocked'];

/** Returns the events that the change from one record of an agent to the next amounts to. */
export function eventsBetween(before: Agent | undefined, after: Agent): AgentEvent[] {
  if (before?.history === after.history) return [];
  const last = before?.history.at(-1);
  // A new agent may come with the history of an earlier one that had its id, and that raises no events.
  const from = last ? after.history.lastIndexOf(last) + 1 : after.history.findLastIndex((move) => move.to === 'spawned');
  return after.history.slice(Math.max(from, 0)).flatMap((move) => {
    if (move.aside) return [];
    const types: AgentEvent['type'][] = ['agent:state:changed'];
    if (move.from !== move.to && move.to === 'distracted') types.push('agent:distracted');
    if (move.to === 'error') types.push('agent:error');
    if ((move.from === 'distracted' || move.from === 'error') && HEALTHY.includes(move.to)) types.push('agent:recovered');
    const facts = { agentId: after.id, oldState: move.from, newState: move.to, reason: move.reason ?? null, note: move.note };
    return types.map((type) => ({ type, ...facts, distractionCount: after.distractionCount, timestamp: move.at }));
  });
}
