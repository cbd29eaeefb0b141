// Keeps the ledger's copy of each board and the store in step. Decisions use the copy, so they go on during an outage.
import { isDeepStrictEqual } from 'node:util';
import { type Board, boardsAfter, EMPTY_BOARD, restoring } from '../core/coordination/board.ts';
import { type CoordinationContext, isOurs, updateCoordinator } from '../core/coordination/coordinator.ts';
import { reconcile } from '../core/coordination/retries.ts';
import { messageOf } from '../core/errors.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Store } from './store.ts';

/** A script holds Redis for as long as it runs. */
const BATCH = 200;

const same = (a: Board, b: Board): boolean => isDeepStrictEqual({ ack: undefined, ...a }, { ack: undefined, ...b });

export type SyncDeps = Pick<Runtime, 'log' | 'problems' | 'records' | 'ledger'>;

export class Sync {
  /** Why the store cannot be used just now. */
  outage: string | undefined;
  heartbeats: ReadonlyMap<string, string> = new Map();
  /** When the store last came back, or forgot. Nobody's silence before then counts. */
  steadySince = Date.now();

  constructor(
    private readonly deps: SyncDeps,
    readonly store: Store,
    private readonly context: () => CoordinationContext,
  ) {}

  /** Reads every board that we know of, and `more`; then writes what is waiting. Never rejects. */
  async run(more: readonly string[] = []): Promise<void> {
    await this.guarded(async () => {
      const { records } = this.deps;
      const applied = await this.#read([...new Set([...records.coordinators().map(({ id }) => id), ...more])]);
      // A change that the ledger could lose must not reach the store, or its number could be given twice.
      if (records.outbox().length === 0 || !this.deps.ledger.store({ durable: true })) return;
      for (let [known, rest] = [applied, records.outbox()]; rest.length > 0; rest = rest.slice(BATCH)) {
        const batch = rest.slice(0, BATCH);
        if (!(await this.store.write(records.writer.id, known, batch))) return;
        records.markApplied((known = batch.at(-1)?.number ?? known));
      }
    }, true);
  }

  /** Only a whole round of reading and writing ends an outage, as a Redis that is full can still be read. */
  async guarded(work: () => Promise<void>, proves = false): Promise<void> {
    const before = this.outage;
    try {
      await work();
      if (proves) this.outage = undefined;
    } catch (error) {
      this.outage = messageOf(error);
    }
    if (before !== undefined) this.steadySince = Date.now();
    if (before !== undefined && this.outage === undefined)
      this.deps.log('info', 'coordination', 'The store can be reached again.');
    this.deps.problems.set(
      'store',
      'coordination',
      this.outage && `${this.outage} Supervision goes on, and writes wait on disk.`,
    );
  }

  async #read(ids: string[]): Promise<number> {
    const { records } = this.deps;
    const { applied, boards, heartbeats, complaints } = await this.store.read(records.writer.id, ids);
    const context = this.context();
    const lost = applied < records.writer.applied;
    this.heartbeats = heartbeats;
    for (const text of complaints) this.deps.problems.report('coordination', text);
    records.markApplied(applied);

    const known = records.coordinators().filter(({ id }) => boards.has(id));
    const uncounted = applied === 0 && known.length > 0 && records.outbox().length === 0;
    if (lost || uncounted) records.queueChange({ kind: 'hello' }, context.now);
    if (lost) {
      this.deps.log('warn', 'coordination', 'The store is behind the ledger, and is restored from it.');
      this.steadySince = context.now;
      const found = boardsAfter(boards, records.outbox());
      for (const each of known)
        for (const change of restoring(each.id, each.board, found.get(each.id) ?? EMPTY_BOARD, isOurs(each)))
          records.queueChange(change, context.now);
    }
    const projected = boardsAfter(boards, records.outbox());
    for (const coordinator of known) {
      const board = projected.get(coordinator.id) ?? EMPTY_BOARD;
      if (!same(board, coordinator.board)) updateCoordinator(context, coordinator.id, { board });
      if (isOurs(coordinator)) reconcile(context, coordinator.id, lost);
    }
    return applied;
  }
}
