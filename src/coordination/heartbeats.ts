// Tracks which coordinators are alive, from the heartbeats that we write for ours and those that other tools write.
// Only our own clock is trusted, never a heartbeat's timestamp.
import type { Agent } from '../core/agent/agent.ts';
import type { Facts } from '../core/agent/facts.ts';
import type { Liveness } from '../core/coordination/between-waits.ts';
import {
  agentOf,
  type CoordinationContext,
  type Coordinator,
  isFinished,
  isOurs,
  updateCoordinator,
} from '../core/coordination/coordinator.ts';
import { parseObject } from '../core/json.ts';
import type { StoreSync } from './store-sync.ts';

/** A model takes a moment to answer `again` with another wait, so waits that are this close count as one. */
const BETWEEN_WAITS_MS = 15_000;
const HEARTBEAT_INTERVAL_MS = 5000;
/** A pass that is this late means that the machine slept. */
const LATE_PASS_MS = 75_000;
/** The two clocks drift this far apart between passes only if the machine slept. */
const CLOCK_DRIFT_MS = 5000;

interface TrackedLiveness extends Liveness {
  /** When the coordinator was last seen in a wait. */
  waitedAt?: number;
  lastHeartbeatAt?: number;
  /** The state in the last heartbeat that we wrote, or the whole text of the last one that another tool wrote. */
  lastHeartbeat?: string;
}

/** Tells whether an agent has ended, finished its turn or turned to other work, so that no further wait is to be expected. */
function hasLeftItsWait(agent: Agent | undefined, facts: Facts | undefined): boolean {
  if (!agent || agent.ended || agent.closedAt !== undefined) return true;
  return facts?.busyWith !== undefined && !facts.inCoordWait;
}

export class Heartbeats {
  readonly #liveness = new Map<string, TrackedLiveness>();
  #updatedAt = Date.now();
  #updatedAtMonotonic = performance.now();

  livenessOf({ id, diedAt }: Coordinator): TrackedLiveness {
    const liveness = this.#liveness.get(id) ?? { aliveAt: diedAt === undefined ? Date.now() : 0, waiting: false };
    this.#liveness.set(id, liveness);
    return liveness;
  }

  /** Notes a sign of life. A wait that was `served` has ended with an event, so the coordinator no longer counts as waiting. */
  heardFrom(coordinator: Coordinator, { served = false } = {}): void {
    const liveness = this.livenessOf(coordinator);
    liveness.aliveAt = Date.now();
    if (served) liveness.waitedAt = undefined;
  }

  /** Works out for each coordinator whether it is waiting, and when it was last alive. */
  update(
    context: CoordinationContext,
    sync: StoreSync,
    isWaiting: (id: string) => boolean,
    factsOf: (agent: string) => Facts | undefined,
  ): void {
    const { records, now } = context;
    const slept = this.#hasSleptSinceLastUpdate(now);
    for (const id of this.#liveness.keys()) if (!records.coordinator(id)) this.#liveness.delete(id);

    for (const coordinator of records.coordinators()) {
      const liveness = this.livenessOf(coordinator);
      const agent = agentOf(records, coordinator);
      const facts = agent && factsOf(agent.id);
      liveness.facts = facts;
      const inWait = isWaiting(coordinator.id);
      if (inWait) liveness.waitedAt = now;
      const waitedJustNow = now - (liveness.waitedAt ?? -Infinity) < BETWEEN_WAITS_MS;
      liveness.waiting = inWait || (waitedJustNow && !hasLeftItsWait(agent, facts));

      const isAlive = agent ? !agent.ended && facts?.life !== 'paused' && agent.reason !== 'frozen' : inWait;
      if (isAlive || (slept && coordinator.diedAt === undefined)) liveness.aliveAt = now;
      if (!agent && !inWait && coordinator.movedTo === undefined) this.#followForeign(context, sync, coordinator, liveness);
    }
  }

  /** Writes the heartbeats that are due, and removes that of a coordinator that has finished. */
  async writeDue(context: CoordinationContext, sync: StoreSync, host: string): Promise<void> {
    const { records, now, policy } = context;
    const intervalMs = Math.min(HEARTBEAT_INTERVAL_MS, policy.heartbeatMs / 3);
    for (const coordinator of records.coordinators().filter((each) => isOurs(each) && each.begun)) {
      const liveness = this.livenessOf(coordinator);
      const activity = liveness.waiting ? 'waiting' : 'working';
      const state = isFinished(coordinator) ? 'complete' : activity;
      const lastAt = liveness.lastHeartbeatAt ?? 0;
      const needsRenewal = state !== 'complete' && now - lastAt >= intervalMs && liveness.aliveAt > lastAt;
      const isDue = state === liveness.lastHeartbeat ? needsRenewal : coordinator.diedAt === undefined;
      if (!isDue) continue;
      liveness.lastHeartbeatAt = liveness.aliveAt;
      liveness.lastHeartbeat = state;
      const heartbeat = { coordinator: coordinator.id, state, timestamp: liveness.aliveAt, host };
      const text = state === 'complete' ? undefined : JSON.stringify(heartbeat);
      if (!sync.outage) await sync.guarded(() => sync.store.writeHeartbeat(coordinator.id, text, policy.heartbeatMs));
    }
  }

  /** A sleep stops the monotonic clock, and a stopped process misses its passes. Each call starts a new interval. */
  #hasSleptSinceLastUpdate(now: number): boolean {
    const nowMonotonic = performance.now();
    const elapsedMs = now - this.#updatedAt;
    const elapsedMonotonicMs = nowMonotonic - this.#updatedAtMonotonic;
    this.#updatedAt = now;
    this.#updatedAtMonotonic = nowMonotonic;
    return elapsedMs > LATE_PASS_MS || Math.abs(elapsedMs - elapsedMonotonicMs) > CLOCK_DRIFT_MS;
  }

  /** A heartbeat in the store that we did not write means that someone else holds the id. */
  #followForeign(context: CoordinationContext, sync: StoreSync, coordinator: Coordinator, liveness: TrackedLiveness): void {
    const { now, policy } = context;
    const { id, holder, diedAt } = coordinator;
    const text = sync.outage ? undefined : sync.heartbeats.get(id);
    const isForeign =
      text !== undefined && (holder === 'script' ? diedAt !== undefined && !parseObject(text)?.host : holder !== 'agent');
    if (isForeign) {
      if (text !== liveness.lastHeartbeat) {
        liveness.lastHeartbeat = text;
        liveness.lastHeartbeatAt = now;
      }
      // The coordinator counts as alive while its key lasts, whatever lifetime its writer gave the key.
      liveness.aliveAt = Math.max(liveness.aliveAt, liveness.lastHeartbeatAt ?? now, now - policy.heartbeatMs + 500);
      if (holder !== 'other') updateCoordinator(context, id, { holder: 'other', begun: true, leases: [] });
    } else if (holder === 'other' && diedAt === undefined) {
      liveness.aliveAt = Math.max(liveness.aliveAt, sync.outage ? now : sync.steadySince);
    }
  }
}
