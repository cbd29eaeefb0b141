// The journal behind the timeline. It is JSON Lines in files that each read alone, so that the oldest can simply be deleted.
import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Entry } from '../core/views/timeline.ts';
import { statOf } from '../system/files.ts';
import { Tail } from '../system/tail.ts';
import { filesIn, type Workspace } from './workspace.ts';

const VERSION = 1;
const HEADER = `${JSON.stringify({ format: 'tx-journal', version: VERSION })}\n`;
const HOUR_MS = 3_600_000;
const FILE_BYTES = 2 * 1024 * 1024;
export const JOURNAL_LIMITS = { ms: 25 * HOUR_MS, bytes: 48 * 1024 * 1024, files: 500 };

const folderOf = (workspace: Workspace): string => join(workspace.private, 'journal');

/** Lists the journal's files, oldest first. */
const filesOf = (workspace: Workspace): string[] => filesIn(folderOf(workspace), /^\d{13}\.jsonl$/);

export class JournalWriter {
  #file: { path: string; begunAt: number; bytes: number } | undefined;

  constructor(private readonly workspace: Workspace) {}

  /** `opening` gives the present state, which a new file must hold, as the file before it may be gone by the time it is read. */
  append(entries: readonly Entry[], now: number, opening: () => Entry[]): void {
    const lines = (list: readonly Entry[]): string => list.map((entry) => `${JSON.stringify(entry)}\n`).join('');
    let file = this.#file;
    // After a failure the last line may be cut short, so that file is not written to again.
    this.#file = undefined;
    let text = lines(entries);
    if (!file || file.bytes > FILE_BYTES || now - file.begunAt > HOUR_MS || !statOf(file.path)) {
      mkdirSync(folderOf(this.workspace), { recursive: true, mode: 0o700 });
      const number = this.#prune(now);
      const path = join(folderOf(this.workspace), `${String(number).padStart(13, '0')}.jsonl`);
      file = { path, begunAt: now, bytes: 0 };
      text = HEADER + text + lines(opening());
    }
    appendFileSync(file.path, text, { mode: 0o600 });
    this.#file = { ...file, bytes: file.bytes + Buffer.byteLength(text) };
  }

  /**
   * Deletes the files that are past the limits. Returns the number of the next file: the time, unless the clock has gone
   * back.
   */
  #prune(now: number): number {
    const files = filesOf(this.workspace).reverse();
    let bytes = FILE_BYTES;
    for (const [index, path] of files.entries()) {
      const { size = 0, mtimeMs = 0 } = statOf(path) ?? {};
      bytes += size;
      const over = bytes > JOURNAL_LIMITS.bytes || index >= JOURNAL_LIMITS.files - 1;
      if (over || now - mtimeMs > JOURNAL_LIMITS.ms) rmSync(path, { force: true });
    }
    return Math.max(now, Number(files[0]?.slice(-19, -6) ?? 0) + 1);
  }
}

/** Each read hands over the lines that are new since the last, unparsed and a file at a time. */
export class JournalReader {
  #tail: Tail | undefined;
  #readable = true;

  constructor(private readonly workspace: Workspace) {}

  async read(take: (lines: string[]) => unknown, { onlyLatest = false } = {}): Promise<void> {
    const files = filesOf(this.workspace).filter((each) => each >= (this.#tail?.path ?? ''));
    for (const path of onlyLatest ? files.slice(-1) : files) {
      if (path !== this.#tail?.path) {
        this.#tail = new Tail(path);
        this.#readable = true;
      }
      const lines: string[] = [];
      await this.#tail.read(({ text }) => {
        if (text.startsWith('{')) this.#readable = `${text}\n` === HEADER;
        else if (this.#readable) lines.push(text);
      });
      if (lines.length > 0) await take(lines);
    }
  }
}
