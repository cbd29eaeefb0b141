// The default store is one file in the private folder, which only the owner touches.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyChange, type Board, EMPTY_BOARD, type Numbered } from '../core/coordination/board.ts';
import { UserError } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import { boardSchema } from '../storage/coord-format.ts';
import { attempt, setAside, stampOf, statOf, writeAtomic } from '../system/files.ts';
import { LIFETIME_SECONDS, malformedQueueText, isRetryRequest, type StoreContents, type Store } from './store.ts';
import * as z from 'zod';

const VERSION = 1;

const fileSchema = z.object({
  version: z.literal(VERSION),
  applied: z.array(z.tuple([z.string(), z.number()])),
  boards: z.array(z.object({ id: z.string(), board: boardSchema, signalUntil: z.number(), ackUntil: z.number() })),
});
type FileContent = z.infer<typeof fileSchema>;
type Row = FileContent['boards'][number];

const unexpiredBoard = ({ board, signalUntil, ackUntil }: Row, now: number): Board => ({
  ...board,
  signalled: board.signalled && now < signalUntil,
  ack: now < ackUntil ? board.ack : undefined,
});

export class FileStore implements Store {
  readonly kind = 'files';
  readonly path: string;
  /** Heartbeats are kept in memory, because no other process would read them from the file. */
  readonly #heartbeats = new Map<string, { text: string; until: number }>();
  #loaded: { stamp: string; content: FileContent } | undefined;
  #repairs: string[] = [];

  constructor(folder: string) {
    this.path = join(folder, 'coordination.json');
  }

  async read(writer: string, ids: readonly string[]): Promise<StoreContents> {
    const { applied, boards } = this.#load();
    const now = Date.now();
    const boardOf = (row: Row | undefined): Board => (row ? unexpiredBoard(row, now) : EMPTY_BOARD);
    return {
      applied: new Map(applied).get(writer) ?? 0,
      boards: new Map(ids.map((id) => [id, boardOf(boards.find((row) => row.id === id))])),
      heartbeats: new Map(
        [...this.#heartbeats].flatMap(([id, { text, until }]) => (until > now && ids.includes(id) ? [[id, text]] : [])),
      ),
      repairs: this.#repairs.splice(0),
    };
  }

  async write(writer: string, knownApplied: number, changes: readonly Numbered[]): Promise<boolean> {
    const content = this.#load();
    const now = Date.now();
    const applied = new Map(content.applied);
    const rows = new Map(content.boards.map((row) => [row.id, { ...row, board: unexpiredBoard(row, now) }]));
    if ((applied.get(writer) ?? 0) < knownApplied) return false;
    for (const change of changes.filter(({ number }) => number > (applied.get(writer) ?? 0))) {
      for (const [id, board] of applyChange((other) => rows.get(other)?.board ?? EMPTY_BOARD, change))
        rows.set(id, { id, signalUntil: 0, ackUntil: 0, ...rows.get(id), board });
      const row = 'id' in change ? rows.get(change.id) : undefined;
      if (row && change.kind === 'signal') row.signalUntil = now + LIFETIME_SECONDS.signal * 1000;
      if (row && change.kind === 'ack') row.ackUntil = now + LIFETIME_SECONDS.ack * 1000;
      applied.set(writer, change.number);
    }
    const isInUse = ({ board }: Row): boolean =>
      board.queue.length + board.leased.length > 0 || board.signalled || board.ack !== undefined;
    this.#save({ version: VERSION, applied: [...applied], boards: [...rows.values()].filter(isInUse) });
    return true;
  }

  async writeHeartbeat(id: string, text: string | undefined, lifetimeMs: number): Promise<void> {
    if (text === undefined) this.#heartbeats.delete(id);
    else this.#heartbeats.set(id, { text, until: Date.now() + lifetimeMs });
  }

  async discover(): Promise<string[]> {
    return [...this.#heartbeats].flatMap(([id, { until }]) => (until > Date.now() ? id : []));
  }

  /** The file is not flushed to disk, because the ledger is, and a store that is behind is restored from the ledger. */
  #save(content: FileContent): void {
    writeAtomic(this.path, `${JSON.stringify(content)}\n`, { mode: 0o600 });
    this.#loaded = { stamp: stampOf(statOf(this.path)), content };
  }

  #load(): FileContent {
    const stamp = stampOf(statOf(this.path));
    if (this.#loaded?.stamp === stamp) return this.#loaded.content;
    const fields = stamp ? parseObject(readFileSync(this.path, 'utf8')) : undefined;
    if (typeof fields?.version === 'number' && fields.version > VERSION)
      throw new UserError(
        'refused',
        `${this.path} was written by a newer TX Squirrel (format ${fields.version}).`,
        'Update this one.',
      );
    const found = fileSchema.safeParse(fields).data;
    if (stamp && !found) {
      const asidePath = setAside(this.path, Date.now());
      this.#repairs.push(`${this.path} was corrupt. It was set aside as ${asidePath}, and rebuilt.`);
    }
    const content = found ?? { version: VERSION, applied: [], boards: [] };
    this.#loaded = { stamp: found ? stamp : '', content };
    let changed = false;
    for (const row of content.boards) if (this.#setAsideMalformed(row)) changed = true;
    if (changed) attempt(() => this.#save(content));
    return content;
  }

  /** Moves a board's malformed entries to a file of their own. Returns whether there were any. */
  #setAsideMalformed(row: Row): boolean {
    const isValid = (entry: string): boolean => isRetryRequest(Buffer.from(entry));
    const { queue, leased } = row.board;
    const invalid = [...queue, ...leased].filter((entry) => !isValid(entry));
    if (invalid.length === 0) return false;
    const asidePath = `${this.path}.malformed`;
    appendFileSync(asidePath, invalid.map((entry) => `${JSON.stringify({ coordinator: row.id, entry })}\n`).join(''), {
      mode: 0o600,
    });
    row.board = { ...row.board, queue: queue.filter(isValid), leased: leased.filter(isValid) };
    this.#repairs.push(malformedQueueText(invalid.length, row.id, asidePath));
    return true;
  }
}
