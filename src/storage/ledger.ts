import { closeSync, copyFileSync, fdatasyncSync, ftruncateSync, mkdirSync, openSync, readFileSync, writeSync } from 'node:fs';
import { UserError } from '../core/errors.ts';
import { isPending, withState } from '../core/message.ts';
import { attempt, listDirectory, statOf, writeAtomic } from '../system/files.ts';
import { ensureLedger, isMessageName, LEDGER_VERSION, ledgerHeader, ledgerPath } from './ledger-file.ts';
import { changesSchema, headerSchema } from './ledger-format.ts';
import { Records } from './records.ts';
import type { Workspace } from './workspace.ts';

const COMPACT_AFTER_BYTES = 1024 * 1024;

/** Reads without changing anything, so any process may. */
export function readLedger(workspace: Workspace): { records: Records; damaged: boolean; version?: number } {
  const path = ledgerPath(workspace);
  const records = new Records();
  // What follows the last newline is a write that was cut short, and was never acted on.
  const [first = '', ...lines] = readFileSync(path, 'utf8').split('\n').slice(0, -1);
  const header = headerSchema.safeParse(attempt(() => JSON.parse(first))).data;
  if (header && header.version > LEDGER_VERSION) {
    throw new UserError('refused', `${path} was written by a newer TX Squirrel (format ${header.version}).`, 'Update this one.');
  }
  let damaged = !header || lines.length === 0;
  for (const line of lines) {
    const changes = changesSchema.safeParse(attempt(() => JSON.parse(line))).data;
    if (changes) records.apply(changes);
    else damaged = true;
  }
  records.markStored();
  return { records, damaged, version: header?.version };
}

/** A lost line may have said that something was delivered. Nothing in doubt is sent again unless a person asks. */
function distrust(records: Records, workspace: Workspace, now: number): void {
  for (const name of listDirectory(workspace.messages).filter(isMessageName))
    if (!records.files.has(name)) records.putFile(name, {});
  for (const agent of records.agents()) records.putAgent({ ...agent, intent: undefined });
  for (const delivery of records.deliveries().filter(isPending)) {
    records.putDelivery(withState(delivery, 'failed', now, 'The ledger was damaged, so it may or may not have arrived.'));
  }
}

/** The owner's handle on the private record of agents, tasks and deliveries. */
export class Ledger {
  readonly records: Records;
  /** Where the damaged ledger that this one was rebuilt from has been put. */
  readonly setAside: string | undefined;
  readonly #path: string;
  /** Undefined when the file must be written anew. */
  #size: number | undefined;
  #compactedSize = 0;
  /** The last line was stored by a caller that did not need it to survive a power cut. */
  #unflushed = false;

  constructor(
    private readonly workspace: Workspace,
    now: number,
  ) {
    ensureLedger(workspace);
    this.#path = ledgerPath(workspace);
    const { records, damaged, version } = readLedger(workspace);
    this.records = records;
    if (damaged) {
      // A copy, because with no ledger in place a `tx msg` would start an empty one.
      this.setAside = `${this.#path}.corrupt-${now}`;
      copyFileSync(this.#path, this.setAside);
      distrust(records, workspace, now);
      this.#rewrite();
    } else if (version === LEDGER_VERSION) {
      // An older format only lacks tables. It is written anew with the first change, so that no older release drops them.
      this.#size = readFileSync(this.#path).lastIndexOf('\n') + 1;
      this.#compactedSize = this.#size / 4;
    }
  }

  /** Stores all changes as one line. If that fails they stay in memory, and go with the next call. */
  store({ durable = false } = {}): void {
    const changes = this.records.unstored();
    if (!changes && !(durable && this.#unflushed)) return;
    const tooLong = (this.#size ?? 0) > Math.max(COMPACT_AFTER_BYTES, this.#compactedSize * 4);
    if (this.#size === undefined || (statOf(this.#path)?.size ?? -1) < this.#size) this.#rewrite();
    else if (!tooLong || !attempt(() => this.#rewrite()))
      this.#append(changes ? `${JSON.stringify(changes)}\n` : '', this.#size, durable);
  }

  #append(line: string, at: number, durable: boolean): void {
    const bytes = Buffer.from(line);
    const file = openSync(this.#path, 'r+');
    try {
      // Drops the remains of a write that a crash or a full disk cut short.
      ftruncateSync(file, at);
      for (let done = 0; done < bytes.length;) done += writeSync(file, bytes, done, bytes.length - done, at + done);
      if (durable) fdatasyncSync(file);
    } finally {
      closeSync(file);
    }
    this.#size = at + bytes.length;
    this.#unflushed = !durable;
    this.records.markStored();
  }

  #rewrite(): true {
    const lines = [...this.records.everything()].map((changes) => `${JSON.stringify(changes)}\n`);
    const text = ledgerHeader(this.workspace) + lines.join('');
    mkdirSync(this.workspace.private, { recursive: true, mode: 0o700 });
    writeAtomic(this.#path, text, { mode: 0o600, durable: true });
    this.#size = this.#compactedSize = Buffer.byteLength(text);
    this.#unflushed = false;
    this.records.markStored();
    return true;
  }
}
