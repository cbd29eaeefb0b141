// A flicker is an agent that shows as idle and then as active again within a window.

export interface LaneHistory {
  identity: string;
  lastState: 'active' | 'idle';
  lastSeenAt: number | null;
  missingTicks: number;
  transitionCount: number;
  transitions: LaneChange[];
  flickerCount: number;
  flickers: { idleAt: number; activeAt: number; deltaMs: number }[];
}

export interface LaneChange {
  ts: number;
  identity: string;
  from: 'active' | 'idle';
  to: 'active' | 'idle';
  missing?: true;
}

const IDENTITY_KEYS = ['identity', 'sessionPath', 'sessionId', 'id', 'pid'];

function identityOf(agent: Record<string, unknown>): string | undefined {
  const value = IDENTITY_KEYS.map((key) => agent[key]).find((found) => typeof found === 'string' || typeof found === 'number');
  return value === undefined ? undefined : String(value);
}

/** Adds one poll to `lanes`, and returns what changed. Agents start idle, `error` is active, and a missing agent is idle. */
export function notePoll(
  lanes: Map<string, LaneHistory>,
  agents: Record<string, unknown>[],
  ts: number,
  windowMs: number,
): LaneChange[] {
  const seen = new Map(agents.map((agent) => [identityOf(agent), agent.state === 'active' || agent.state === 'error']));
  for (const identity of seen.keys()) {
    if (identity === undefined || lanes.has(identity)) continue;
    lanes.set(identity, {
      identity,
      lastState: 'idle',
      lastSeenAt: null,
      missingTicks: 0,
      transitionCount: 0,
      transitions: [],
      flickerCount: 0,
      flickers: [],
    });
  }
  const changes: LaneChange[] = [];
  for (const lane of lanes.values()) {
    const missing = !seen.has(lane.identity);
    if (missing) lane.missingTicks += 1;
    else lane.lastSeenAt = ts;
    const to = seen.get(lane.identity) ? 'active' : 'idle';
    if (to === lane.lastState) continue;
    const idleAt = to === 'active' ? lane.transitions.at(-1)?.ts : undefined;
    if (idleAt !== undefined && ts - idleAt <= windowMs) {
      lane.flickers.push({ idleAt, activeAt: ts, deltaMs: ts - idleAt });
      lane.flickerCount += 1;
    }
    const change: LaneChange = { ts, identity: lane.identity, from: lane.lastState, to, ...(missing && { missing }) };
    lane.transitions.push(change);
    lane.transitionCount += 1;
    lane.lastState = to;
    changes.push(change);
  }
  return changes;
}
