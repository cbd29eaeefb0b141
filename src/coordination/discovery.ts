// Finds the coordinators of other tools, by the heartbeats that they write to the store.
import { type CoordinationContext, coordinatorRecord } from '../core/coordination/coordinator.ts';
import { parseObject } from '../core/json.ts';
import type { StoreSync } from './store-sync.ts';

const SCAN_INTERVAL_MS = 2000;
const COORDINATOR_LIMIT = 200;

export class CoordinatorDiscovery {
  #scannedAt = 0;

  constructor(private readonly context: () => CoordinationContext) {}

  /** Returns some of the ids that have a heartbeat, or none if no scan is due. */
  async scan(sync: StoreSync): Promise<string[]> {
    const isDue = Date.now() - this.#scannedAt > SCAN_INTERVAL_MS;
    if (sync.outage || !isDue || this.context().records.coordinators().length >= COORDINATOR_LIMIT) return [];
    this.#scannedAt = Date.now();
    let ids: string[] = [];
    await sync.guarded(async () => {
      ids = await sync.store.discover();
    });
    return ids.slice(0, COORDINATOR_LIMIT);
  }

  /**
   * Makes a record for each of the ids, once `sync` has read their heartbeats. A heartbeat that names a host is left out,
   * because it comes from another supervisor, which shows its own coordinators.
   */
  record(sync: StoreSync, ids: readonly string[]): void {
    for (const id of ids) {
      const heartbeat = sync.heartbeats.get(id);
      if (heartbeat !== undefined && !parseObject(heartbeat)?.host) coordinatorRecord(this.context(), id);
    }
  }
}
