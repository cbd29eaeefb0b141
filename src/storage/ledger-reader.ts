// Reads the ledger without changing anything, so any process may.
import { readFileSync } from 'node:fs';
import { UserError } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import { Breath } from '../system/breath.ts';
import { LEDGER_VERSION, ledgerPath } from './ledger-file.ts';
import { changesSchema, headerSchema, outlineOf } from './ledger-format.ts';
import { Records } from './records.ts';
import type { Workspace } from './workspace.ts';

export interface Contents {
  records: Records;
  damaged: boolean;
  version: number | undefined;
  /** Up to the last newline. What follows is a write that was cut short, and was never acted on. */
  bytes: number;
  /** About what it would take with each row once. */
  compactBytes: number;
}

/** Work that may be paused wherever it yields. */
type Steps<T> = Generator<undefined, T>;

function* linesOf(bytes: Buffer, from: number): Generator<string> {
  for (let start = from, end; (end = bytes.indexOf('\n', start)) >= 0; start = end + 1) yield bytes.toString('utf8', start, end);
}

/** Checking a row costs more than parsing it, and most have been replaced by a later line. Undefined if anything is amiss. */
function* readLatest(lines: Iterable<string>): Steps<{ records: Records; share: number } | undefined> {
  const latest = new Map<string, { changes: object; weight: number }>();
  let [sequence, total, live] = [0, 0, 0];
  for (const line of lines) {
    const outline = outlineOf(parseObject(line));
    if (!outline) return undefined;
    sequence = outline.sequence ?? sequence;
    total += line.length;
    for (const [table, key, row] of outline.rows) {
      if (row === null) latest.delete(`${table} ${key}`);
      else latest.set(`${table} ${key}`, { changes: { [table]: [[key, row]] }, weight: line.length / outline.rows.length });
    }
    yield;
  }
  const records = new Records();
  for (const { changes, weight } of latest.values()) {
    const checked = changesSchema.safeParse(changes).data;
    if (!checked) return undefined;
    records.apply(checked);
    live += weight;
    yield;
  }
  records.apply({ sequence });
  return total > 0 ? { records, share: live / total } : undefined;
}

function* salvage(lines: Iterable<string>): Steps<Records> {
  const records = new Records();
  for (const line of lines) {
    records.apply(changesSchema.safeParse(parseObject(line)).data ?? {});
    yield;
  }
  return records;
}

function* read(workspace: Workspace): Steps<Contents> {
  const path = ledgerPath(workspace);
  const content = readFileSync(path);
  const [start, bytes] = [content.indexOf('\n') + 1, content.lastIndexOf('\n') + 1];
  const version = headerSchema.safeParse(parseObject(content.toString('utf8', 0, start))).data?.version;
  if (version !== undefined && version > LEDGER_VERSION)
    throw new UserError('refused', `${path} was written by a newer TX Squirrel (format ${version}).`, 'Update this one.');
  const sound = yield* readLatest(linesOf(content, start));
  const records = sound?.records ?? (yield* salvage(linesOf(content, start)));
  records.markStored();
  return { records, damaged: !sound || version === undefined, version, bytes, compactBytes: bytes * (sound?.share ?? 1) };
}

export function readLedger(workspace: Workspace): Contents {
  const steps = read(workspace);
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}

/** For a process that has other things to do. The ledger of 500 agents can take half a second. */
export async function readLedgerInTurns(workspace: Workspace): Promise<Contents> {
  const [steps, breath] = [read(workspace), new Breath()];
  for (let step = steps.next(); ; step = steps.next()) {
    if (step.done) return step.value;
    if (breath.due) await breath.take();
  }
}
