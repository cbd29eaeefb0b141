import { closeSync, copyFileSync, fdatasyncSync, ftruncateSync, mkdirSync, openSync, writeSync } from 'node:fs';
import * as z from 'zod';
import { withIntentClosed } from '../core/agent/transitions/typing.ts';
import { isPending, withState } from '../core/messages/message.ts';
import { attempt, listDirectory, statOf, writeAtomic } from '../system/files.ts';
import { LedgerDraft, lineOf } from './ledger-draft.ts';
import { ensureLedger, isMessageName, LEDGER_VERSION, ledgerHeader, ledgerPath } from './ledger-file.ts';
import { type Contents, readLedgerInTurns } from './ledger-reader.ts';
import type { LedgerTables } from './records.ts';
import type { Workspace } from './workspace.ts';

const COMPACT_AFTER_BYTES = 1024 * 1024;

/** The next owner reads the whole ledger, so it may not grow to more than twice what it must hold. */
const limitFor = (compactBytes: number): number => Math.max(COMPACT_AFTER_BYTES, compactBytes * 2);

/** A lost line may have said that something was delivered. Nothing in doubt is sent again unless a person asks. */
function failDoubtfulDeliveries(records: LedgerTables, workspace: Workspace, now: number): void {
  for (const name of listDirectory(workspace.messages).filter(isMessageName))
    if (!records.files.has(name)) records.putFile(name, {});
  for (const agent of records.agents()) records.putAgent(withIntentClosed(agent));
  for (const delivery of records.deliveries().filter(isPending)) {
    records.putDelivery(withState(delivery, 'failed', now, 'The ledger was damaged, so it may or may not have arrived.'));
  }
}

/** The owner's handle on the private record of agents, tasks and deliveries. */
export class Ledger {
  readonly records: LedgerTables;
  /** Where the damaged ledger that this one was rebuilt from has been put. */
  readonly setAside: string | undefined;
  readonly #path: string;
  /** This is undefined when the file must be written anew. */
  #size: number | undefined;
  #limit = COMPACT_AFTER_BYTES;
  /** How many rows there were when the limit was set. */
  #rowsAtLimit: number;
  #draft: LedgerDraft | undefined;
  /** The last line was stored by a caller that did not need it to survive a power cut. */
  #unflushed = false;
  #closed = false;

  static async open(workspace: Workspace, now: number): Promise<Ledger> {
    ensureLedger(workspace);
    // The compiler is named only here, so that the commands which merely read the ledger need not load it.
    return new Ledger(workspace, await readLedgerInTurns(workspace, z.compile), now);
  }

  constructor(
    private readonly workspace: Workspace,
    { records, damaged, version, bytes, compactBytes }: Contents,
    now: number,
  ) {
    this.#path = ledgerPath(workspace);
    this.records = records;
    this.#rowsAtLimit = records.rowCount();
    if (damaged) {
      // It is copied and not moved, because with no ledger in place a `tx msg` would start an empty one.
      this.setAside = `${this.#path}.corrupt-${now}`;
      copyFileSync(this.#path, this.setAside);
      failDoubtfulDeliveries(records, workspace, now);
      this.#rewrite();
    } else if (version === LEDGER_VERSION) {
      // An older format has no size here, so it is written anew with the first change, and no older release drops what it gains.
      this.#size = bytes;
      this.#limit = limitFor(compactBytes);
    }
  }

  /** Stores all changes as one line. If that fails they stay in memory, and go with the next call. */
  store({ durable = false } = {}): void {
    const changes = this.records.unstored();
    if (!changes && !(durable && this.#unflushed) && !this.#draft?.outcome) return;
    if (this.#size === undefined || (statOf(this.#path)?.size ?? -1) < this.#size) {
      this.#rewrite();
      return;
    }
    this.#append(changes ? lineOf(changes) : '', this.#size, durable);
    this.#compact(this.#size);
  }

  /** Resolves once nothing is being written in the background. The ledger can still be stored to afterwards. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#draft?.written;
  }

  #compact(sizeBefore: number): void {
    let size = sizeBefore;
    const draft = this.#draft;
    if (draft?.outcome) {
      const compacted = attempt(() => draft.replace(sizeBefore));
      this.#draft = undefined;
      // After a failure, compacting is not tried again with every line.
      this.#limit = compacted === undefined ? size + COMPACT_AFTER_BYTES : limitFor(compacted);
      size = compacted ?? size;
      this.#size = size;
    }
    // Archiving shrinks what the ledger must hold, while the file hardly grows.
    const hasShrunk = size > COMPACT_AFTER_BYTES && this.records.rowCount() * 2 < this.#rowsAtLimit;
    if (this.#draft || this.#closed || (size <= this.#limit && !hasShrunk)) return;
    this.#rowsAtLimit = this.records.rowCount();
    this.#draft = new LedgerDraft(this.#path, size, ledgerHeader(this.workspace), [...this.records.everything()]);
  }

  #append(line: string, at: number, durable: boolean): void {
    const bytes = Buffer.from(line);
    const file = openSync(this.#path, 'r+');
    try {
      // Truncating drops the remains of a write that a crash or a full disk cut short.
      ftruncateSync(file, at);
      let written = 0;
      while (written < bytes.length) written += writeSync(file, bytes, written, bytes.length - written, at + written);
      if (durable) fdatasyncSync(file);
    } finally {
      closeSync(file);
    }
    this.#size = at + bytes.length;
    this.#unflushed = !durable;
    this.records.markStored();
  }

  /** Writes the whole ledger anew. Nothing can be added to one that is damaged, gone or of an older format until this is done. */
  #rewrite(): void {
    const text = ledgerHeader(this.workspace) + [...this.records.everything()].map(lineOf).join('');
    this.#draft = undefined;
    mkdirSync(this.workspace.private, { recursive: true, mode: 0o700 });
    writeAtomic(this.#path, text, { mode: 0o600, durable: true });
    this.#size = Buffer.byteLength(text);
    this.#limit = limitFor(this.#size);
    this.#rowsAtLimit = this.records.rowCount();
    this.#unflushed = false;
    this.records.markStored();
  }
}
