// Keeps the ledger's copy of each board and the store in step. Decisions use the copy, so they go on during an outage.
import { isDeepStrictEqual } from 'node:util';
import { type Board, boardsAfter, EMPTY_BOARD, restoring } from '../core/coordination/board.ts';
import { type CoordinationContext, coordinatorRecord, isOurs, updateCoordinator } from '../core/coordination/coordinator.ts';
import { reconcile } from '../core/coordination/retries.ts';
import { messageOf } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Store } from './store.ts';

/** Writes are kept small, because a script blocks Redis for as long as it runs. */
const CHANGES_PER_WRITE = 200;
const SCAN_INTERVAL_MS = 2000;
const COORDINATOR_LIMIT = 200;

const isSameBoard = (a: Board, b: Board): boolean => isDeepStrictEqual({ ack: undefined, ...a }, { ack: undefined, ...b });

export type StoreSyncDeps = Pick<Runtime, 'log' | 'problems' | 'records' | 'ledger'>;

export class StoreSync {
  /** Why the store cannot be used just now. */
  outage: string | undefined;
  heartbeats: ReadonlyMap<string, string> = new Map();
  /** When the store last came back from an outage or lost its data. A heartbeat that was missing before then does not count. */
  steadySince = Date.now();
  #scannedAt = 0;

  constructor(
    private readonly deps: StoreSyncDeps,
    readonly store: Store,
    private readonly context: () => CoordinationContext,
  ) {}

  /** Does what `run` does, and also makes a record for each coordinator of another tool that has a heartbeat in the store. */
  async runAndDiscover(): Promise<void> {
    const ids = await this.#scan();
    await this.run(ids);
    for (const id of ids) {
      const heartbeat = this.heartbeats.get(id);
      // A heartbeat that names a host comes from another supervisor, which shows its own coordinators.
      if (heartbeat !== undefined && !parseObject(heartbeat)?.host) coordinatorRecord(this.context(), id);
    }
  }

  /** Reads the board of every known coordinator and of `moreIds`, and then writes the changes that wait. It never rejects. */
  async run(moreIds: readonly string[] = []): Promise<void> {
    await this.guarded(async () => {
      const knownIds = this.deps.records.coordinators().map(({ id }) => id);
      const applied = await this.#read([...new Set([...knownIds, ...moreIds])]);
      await this.#write(applied);
    }, true);
  }

  /**
   * Runs work on the store, and records a failure as an outage. Only a whole round of reading and writing ends an outage, as a
   * Redis that is full can still be read.
   */
  async guarded(work: () => Promise<void>, successEndsOutage = false): Promise<void> {
    const { log, problems } = this.deps;
    const wasDown = this.outage !== undefined;
    try {
      await work();
      if (successEndsOutage) this.outage = undefined;
    } catch (error) {
      this.outage = messageOf(error);
    }
    if (wasDown) this.steadySince = Date.now();
    if (wasDown && this.outage === undefined) log('info', 'coordination', 'The store can be reached again.');
    problems.set('store', 'coordination', this.outage && `${this.outage} Supervision goes on, and writes wait on disk.`);
  }

  /** Returns some of the ids that have a heartbeat, or none if no scan is due. */
  async #scan(): Promise<string[]> {
    const isDue = Date.now() - this.#scannedAt > SCAN_INTERVAL_MS;
    if (this.outage || !isDue || this.deps.records.coordinators().length >= COORDINATOR_LIMIT) return [];
    this.#scannedAt = Date.now();
    let ids: string[] = [];
    await this.guarded(async () => {
      ids = await this.store.discover();
    });
    return ids.slice(0, COORDINATOR_LIMIT);
  }

  async #write(appliedAtRead: number): Promise<void> {
    const { records, ledger } = this.deps;
    if (records.outbox().length === 0) return;
    // A change that the ledger could lose must not reach the store, or its number could be given twice.
    const stored = ledger.store({ durable: true });
    if (!stored) return;
    const changes = records.outbox();
    let applied = appliedAtRead;
    for (let start = 0; start < changes.length; start += CHANGES_PER_WRITE) {
      const batch = changes.slice(start, start + CHANGES_PER_WRITE);
      const written = await this.store.write(records.writer.id, applied, batch);
      if (!written) return;
      applied = batch.at(-1)?.number ?? applied;
      records.markApplied(applied);
    }
  }

  /** Brings the ledger's boards up to date, and returns the number of the last of our changes that the store has. */
  async #read(ids: string[]): Promise<number> {
    const { records, log, problems } = this.deps;
    const { applied, boards, heartbeats, repairs } = await this.store.read(records.writer.id, ids);
    const context = this.context();
    const hasLostData = applied < records.writer.applied;
    this.heartbeats = heartbeats;
    for (const text of repairs) problems.report('coordination', text);
    records.markApplied(applied);

    const known = records.coordinators().filter(({ id }) => boards.has(id));
    // A store that has none of our changes could lose its data unnoticed, so it is sent a change that does nothing.
    const hasNoneOfOurs = applied === 0 && known.length > 0 && records.outbox().length === 0;
    if (hasLostData || hasNoneOfOurs) records.queueChange({ kind: 'hello' }, context.now);
    if (hasLostData) {
      log('warn', 'coordination', 'The store is behind the ledger, and is restored from it.');
      this.steadySince = context.now;
      const found = boardsAfter(boards, records.outbox());
      for (const each of known)
        for (const change of restoring(each.id, each.board, found.get(each.id) ?? EMPTY_BOARD, isOurs(each)))
          records.queueChange(change, context.now);
    }
    const projected = boardsAfter(boards, records.outbox());
    for (const coordinator of known) {
      const board = projected.get(coordinator.id) ?? EMPTY_BOARD;
      if (!isSameBoard(board, coordinator.board)) updateCoordinator(context, coordinator.id, { board });
      if (isOurs(coordinator)) reconcile(context, coordinator.id, hasLostData);
    }
    return applied;
  }
}
