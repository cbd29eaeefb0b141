// Reads the ledger without changing anything, so any process may.
import { readFileSync } from 'node:fs';
import type * as z from 'zod';
import { UserError } from '../core/errors.ts';
import { type Json, parseObject } from '../core/json.ts';
import { DEFAULT_POLICY } from '../core/policy.ts';
import { TimeSlice } from '../system/time-slice.ts';
import { LEDGER_VERSION, ledgerPath } from './ledger-file.ts';
import { type Changes, changesSchema, headerSchema, outlineOf } from './ledger-format.ts';
import { addTaskRecords } from './ledger-migration.ts';
import { textOf } from './own-texts.ts';
import { LedgerTables } from './records.ts';
import { withPhases } from './work-migration.ts';
import type { Workspace } from './workspace.ts';

const NEWLINE = 10;
/** Most tables have a few rows, which would not repay the time that compiling takes. One with this many may have thousands. */
const ROWS_WORTH_COMPILING = 20;
const FIRST_VERSION_WITH_TASKS = 3;
const FIRST_VERSION_WITH_PHASES = 6;

export interface Contents {
  records: LedgerTables;
  damaged: boolean;
  version: number | undefined;
  /** The size up to the last newline. What follows is a write that was cut short, and was never acted on. */
  bytes: number;
  /** About the size that the ledger would have with each row once. */
  compactBytes: number;
}

/** Work that may be paused wherever it yields. */
type Steps<T> = Generator<undefined, T>;

function linesOf(content: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  let start = 0;
  for (let end = content.indexOf(NEWLINE); end >= 0; end = content.indexOf(NEWLINE, start)) {
    lines.push(content.subarray(start, end));
    start = end + 1;
  }
  return lines;
}

/** Returns a schema that checks the same, and is quicker on many rows. */
type Compiler = <T extends z.ZodType>(schema: T) => T;

/** Returns a function that checks one row against the schema of its table alone. */
function rowChecker(compile: Compiler | undefined): (table: string, key: string, row: unknown) => Changes | undefined {
  const schemas: Record<string, z.ZodType> = { ...changesSchema.shape };
  const counts = new Map<string, number>();
  return (table, key, row) => {
    const count = (counts.get(table) ?? 0) + 1;
    counts.set(table, count);
    const schema = schemas[table];
    if (schema && compile && count === ROWS_WORTH_COMPILING) schemas[table] = compile(schema);
    const rows = schema?.safeParse([[key, row]]).data;
    return rows ? { [table]: rows } : undefined;
  };
}

type LineParser = (line: Buffer) => Json | undefined;

interface LatestRow {
  changes: Changes;
  /** Rows keep the order in which they were first put, since they were last removed. */
  rank: number;
  removed: boolean;
}

/**
 * Reads from the end, so that the many rows that a later line has replaced are neither checked nor kept. `share` is how much
 * of the ledger is not such rows. Returns undefined if any line is damaged, or if there are none.
 */
function* readLatest(
  lines: readonly Buffer[],
  parse: LineParser,
  compile?: Compiler,
): Steps<{ records: LedgerTables; share: number } | undefined> {
  const check = rowChecker(compile);
  const latest = new Map<string, LatestRow>();
  let rank = 0;
  let totalBytes = 0;
  let liveBytes = 0;
  let sequence: number | undefined;
  for (const line of lines.toReversed()) {
    const outline = outlineOf(parse(line));
    if (!outline) return undefined;
    sequence ??= outline.sequence;
    totalBytes += line.length;
    for (const [table, key, row] of outline.rows.toReversed()) {
      let known = latest.get(`${table} ${key}`);
      if (!known) {
        const changes = check(table, key, row);
        if (!changes) return undefined;
        known = { changes, rank, removed: false };
        latest.set(`${table} ${key}`, known);
        if (row !== null) liveBytes += line.length / outline.rows.length;
        // One line can have thousands of rows.
        yield;
      }
      known.removed ||= row === null;
      if (known.removed) continue;
      rank -= 1;
      known.rank = rank;
    }
    yield;
  }
  const records = new LedgerTables();
  for (const { changes } of [...latest.values()].sort((a, b) => a.rank - b.rank)) {
    records.apply(changes);
    yield;
  }
  records.apply({ sequence });
  return totalBytes > 0 ? { records, share: liveBytes / totalBytes } : undefined;
}

function* readUndamagedLines(lines: readonly Buffer[], parse: LineParser): Steps<LedgerTables> {
  const records = new LedgerTables();
  for (const line of lines) {
    records.apply(changesSchema.safeParse(parse(line)).data ?? {});
    yield;
  }
  return records;
}

function* read(workspace: Workspace, compile?: Compiler): Steps<Contents> {
  const path = ledgerPath(workspace);
  const content = readFileSync(path);
  const [header, ...lines] = linesOf(content);
  const bytes = content.lastIndexOf(NEWLINE) + 1;
  const version = headerSchema.safeParse(parseObject(header?.toString() ?? '')).data?.version;
  if (version !== undefined && version > LEDGER_VERSION)
    throw new UserError('refused', `${path} was written by a newer TX Squirrel (format ${version}).`, 'Update this one.');
  // A ledger whose header is damaged may be of any version.
  const parse = (line: Buffer): Json | undefined =>
    (version ?? 0) < FIRST_VERSION_WITH_PHASES ? withPhases(parseObject(line.toString())) : parseObject(line.toString());
  const intact = yield* readLatest(lines, parse, compile);
  const records = intact?.records ?? (yield* readUndamagedLines(lines, parse));
  if (version !== undefined && version < FIRST_VERSION_WITH_TASKS)
    addTaskRecords(records, (delivery) => textOf(workspace, delivery, DEFAULT_POLICY.maxMessageBytes));
  records.markStored();
  return { records, damaged: !intact || version === undefined, version, bytes, compactBytes: bytes * (intact?.share ?? 1) };
}

export function readLedger(workspace: Workspace): Contents {
  const steps = read(workspace);
  let step = steps.next();
  while (!step.done) step = steps.next();
  return step.value;
}

/** Reads the ledger without stalling a process that has other things to do. The ledger of 500 agents can take half a second. */
export async function readLedgerInTurns(workspace: Workspace, compile: Compiler): Promise<Contents> {
  const steps = read(workspace, compile);
  const slice = new TimeSlice();
  for (let step = steps.next(); ; step = steps.next()) {
    if (slice.isUsedUp || step.done) await slice.renew();
    if (step.done) return step.value;
  }
}
