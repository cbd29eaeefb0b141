// Who lives: the heartbeats that we keep for our coordinators, and those that we watch. Only our own clock is trusted.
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
import type { Sync } from './store-sync.ts';

/** A model takes a moment to answer `again` with another wait, and that is all one wait. */
const LINGER_MS = 15_000;
const BEAT_MS = 5000;
/** A pass that is this late means that the machine slept. */
const SLEPT_MS = 75_000;

interface Life extends Liveness {
  waitedAt?: number;
  /** The last heartbeat: when, and in what state or with what text. */
  beatAt?: number;
  beat?: string;
}

export class Heartbeats {
  readonly #lives = new Map<string, Life>();
  #takenAt = Date.now();
  #takenTick = performance.now();

  of({ id, diedAt }: Coordinator): Life {
    const life = this.#lives.get(id) ?? { aliveAt: diedAt === undefined ? Date.now() : 0, waiting: false };
    this.#lives.set(id, life);
    return life;
  }

  heardFrom(coordinator: Coordinator, { served = false } = {}): void {
    const life = this.of(coordinator);
    life.aliveAt = Date.now();
    if (served) life.waitedAt = undefined;
  }

  take(
    context: CoordinationContext,
    sync: Sync,
    isWaiting: (id: string) => boolean,
    factsOf: (agent: string) => Facts | undefined,
  ): void {
    const { records, now } = context;
    const tick = performance.now();
    // A sleep stops the monotonic clock, and a stopped process misses its passes.
    const slept = now - this.#takenAt > SLEPT_MS || Math.abs(now - this.#takenAt - (tick - this.#takenTick)) > BEAT_MS;
    [this.#takenAt, this.#takenTick] = [now, tick];
    for (const id of this.#lives.keys()) if (!records.coordinator(id)) this.#lives.delete(id);

    for (const coordinator of records.coordinators()) {
      const life = this.of(coordinator);
      const agent = agentOf(records, coordinator);
      const facts = (life.facts = agent && factsOf(agent.id));
      const inWait = isWaiting(coordinator.id);
      if (inWait) life.waitedAt = now;
      const movedOn =
        !agent || agent.ended || agent.closedAt !== undefined || (facts?.busyWith && !/coord|stdin/.test(facts.doing ?? ''));
      life.waiting = inWait || (!movedOn && now - (life.waitedAt ?? -Infinity) < LINGER_MS);

      const lives = agent ? !agent.ended && facts?.life !== 'paused' && agent.reason !== 'frozen' : inWait;
      if (lives || (slept && coordinator.diedAt === undefined)) life.aliveAt = now;
      if (!agent && !inWait && coordinator.movedTo === undefined) this.#watch(context, sync, coordinator, life);
    }
  }

  /** Writes the heartbeats that are due. */
  async beat(context: CoordinationContext, sync: Sync, host: string): Promise<void> {
    const { records, now, policy } = context;
    for (const coordinator of records.coordinators().filter((each) => isOurs(each) && each.begun)) {
      const life = this.of(coordinator);
      const state = isFinished(coordinator) ? 'complete' : life.waiting ? 'waiting' : 'working';
      const due = now - (life.beatAt ?? 0) >= Math.min(BEAT_MS, policy.heartbeatMs / 3) && life.aliveAt > (life.beatAt ?? 0);
      if (state === life.beat ? state === 'complete' || !due : coordinator.diedAt !== undefined) continue;
      [life.beatAt, life.beat] = [life.aliveAt, state];
      const text =
        state === 'complete' ? undefined : JSON.stringify({ coordinator: coordinator.id, state, timestamp: life.aliveAt, host });
      if (!sync.outage) await sync.guarded(() => sync.store.beat(coordinator.id, text, policy.heartbeatMs));
    }
  }

  /** A heartbeat in the store that we did not write means that someone else holds the id. */
  #watch(context: CoordinationContext, sync: Sync, coordinator: Coordinator, life: Life): void {
    const { now, policy } = context;
    const { id, holder, diedAt } = coordinator;
    const text = sync.outage ? undefined : sync.heartbeats.get(id);
    const isForeign =
      text !== undefined && (holder === 'script' ? diedAt !== undefined && !parseObject(text)?.host : holder !== 'agent');
    if (isForeign) {
      if (text !== life.beat) [life.beat, life.beatAt] = [text, now];
      // While its key lasts it lives, whatever lifetime its writer gave that.
      life.aliveAt = Math.max(life.aliveAt, life.beatAt ?? now, now - policy.heartbeatMs + 500);
      if (holder !== 'other') updateCoordinator(context, id, { holder: 'other', begun: true, leases: [] });
    } else if (holder === 'other' && diedAt === undefined) {
      life.aliveAt = Math.max(life.aliveAt, sync.outage ? now : sync.steadySince);
    }
  }
}
