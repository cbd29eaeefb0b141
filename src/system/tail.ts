import { closeSync, openSync, readSync } from 'node:fs';
import { hasTooManyValues } from '../core/json.ts';
import { attempt, statOf } from './files.ts';
import { yieldToEventLoop } from './time-slice.ts';

/** Parsing a longer line would stall the extension host, so it is counted and skipped. */
export const LINE_LIMIT_BYTES = 4 * 1024 * 1024;
const HEAD_BYTES = 4096;
const CHUNK_BYTES = 256 * 1024;
const LAST_BYTES_KEPT = 64;
const NEWLINE = 10;

export interface Line {
  /** The whole line, or only its start if it is oversized. */
  text: string;
  oversized: boolean;
}

export function readRange(path: string, start: number, length: number): Buffer {
  const file = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, readSync(file, buffer, 0, length, start));
  } finally {
    closeSync(file);
  }
}

/** Follows a growing file line by line. Bytes are joined only at a newline, so no read can split a character. */
export class Tail {
  #position: number;
  #inode: number | undefined;
  /**
   * The last bytes read. If they change, the file was rewritten in place. They are not a Buffer, which would keep its 8 KB
   * pool alive.
   */
  #lastBytes = '';
  #modifiedAt = 0;
  #parts: Buffer[] = [];
  #lineBytes = 0;

  constructor(
    readonly path: string,
    start = 0,
  ) {
    this.#position = start;
  }

  /** Hands over each new complete line. After `replaced` or `missing`, this tail must not be read again. */
  async read(onLine: (line: Line) => void): Promise<'ok' | 'replaced' | 'missing'> {
    const stats = statOf(this.path);
    if (!stats?.isFile()) return 'missing';
    if (stats.size < this.#position) return 'replaced';
    this.#inode ??= stats.ino;
    if (stats.ino !== this.#inode) return 'replaced';
    if (stats.size === this.#position && stats.mtimeMs === this.#modifiedAt) return 'ok';
    this.#modifiedAt = stats.mtimeMs;

    do {
      const known = this.#lastBytes.length;
      const length = known + Math.min(CHUNK_BYTES, stats.size - this.#position);
      const bytes = attempt(() => readRange(this.path, this.#position - known, length));
      if (!bytes) return 'missing';
      if (bytes.length < length || bytes.toString('latin1', 0, known) !== this.#lastBytes) return 'replaced';
      this.#position += bytes.length - known;
      this.#lastBytes = bytes.subarray(-LAST_BYTES_KEPT).toString('latin1');
      this.#split(bytes.subarray(known), onLine);
      if (this.#position < stats.size) await yieldToEventLoop();
    } while (this.#position < stats.size);
    return 'ok';
  }

  /** Hands over a last line that has no newline. Call it only for a file that is known to be complete. */
  finish(onLine: (line: Line) => void): void {
    this.#split(Buffer.from('\n'), onLine);
  }

  #split(chunk: Buffer, onLine: (line: Line) => void): void {
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf(NEWLINE, start);
      const part = chunk.subarray(start, end < 0 ? undefined : end);
      this.#lineBytes += part.length;
      const oversized = this.#lineBytes > LINE_LIMIT_BYTES;
      this.#parts = oversized ? [Buffer.concat(this.#parts, HEAD_BYTES)] : [...this.#parts, part];
      if (end < 0) return;
      // Trimming also takes a byte-order mark and the CR of a CRLF.
      const text = Buffer.concat(this.#parts).toString().trim();
      this.#parts = [];
      this.#lineBytes = 0;
      start = end + 1;
      if (oversized || hasTooManyValues(text)) onLine({ text: text.slice(0, HEAD_BYTES), oversized: true });
      else if (text) onLine({ text, oversized });
    }
  }
}

/**
 * Returns the offset of the last line that `isStart` accepts, searching backwards over at most `limitBytes`. Without one, it
 * returns the earliest line start in that range. Oversized lines are not parsed, so they do not count.
 */
export async function findLastLine(path: string, isStart: (line: string) => boolean, limitBytes: number): Promise<number> {
  const size = statOf(path)?.size ?? 0;
  let earliest: number | undefined;
  let searchedBytes = 0;
  let parts: Buffer[] = [];
  let lineBytes = 0;
  for (let end = size; end > 0; end -= CHUNK_BYTES) {
    if (earliest !== undefined && searchedBytes >= limitBytes) return earliest;
    const start = Math.max(0, end - CHUNK_BYTES);
    let chunk = attempt(() => readRange(path, start, end - start)) ?? Buffer.alloc(0);
    for (let newline = chunk.lastIndexOf(NEWLINE); newline >= 0; newline = chunk.lastIndexOf(NEWLINE)) {
      const complete = earliest !== undefined && lineBytes <= LINE_LIMIT_BYTES;
      earliest = start + newline + 1;
      if (complete) searchedBytes += lineBytes + chunk.length - newline;
      const line = complete ? Buffer.concat([chunk.subarray(newline + 1), ...parts]).toString() : '';
      if (complete && !hasTooManyValues(line) && isStart(line)) return earliest;
      chunk = chunk.subarray(0, newline);
      parts = [];
      lineBytes = 0;
    }
    lineBytes += chunk.length;
    parts = lineBytes > LINE_LIMIT_BYTES ? [] : [chunk, ...parts];
    await yieldToEventLoop();
  }
  return 0;
}
