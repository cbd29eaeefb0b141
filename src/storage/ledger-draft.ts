// A compact copy of the ledger. It is written a little at a time while the ledger itself goes on, and then takes its place.
import { appendFileSync, renameSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { attempt, flushFolder, lstatOf } from '../system/files.ts';
import { readRange } from '../system/tail.ts';
import type { Changes } from './ledger-format.ts';

const PIECE_CHARACTERS = 64 * 1024;

export const lineOf = (changes: Changes): string => `${JSON.stringify(changes)}\n`;

export class LedgerDraft {
  /** This resolves once the draft is on disk, or has failed. */
  readonly written: Promise<void>;
  /** This is undefined until `written` has resolved. */
  outcome: { inode: number; bytes: number } | 'failed' | undefined;
  /** The path is always the same, so that owners who die leave no more than one draft behind. */
  readonly #path: string;

  /** `everything` is what the ledger's first `covers` bytes amount to. */
  constructor(
    private readonly ledger: string,
    private readonly covers: number,
    header: string,
    everything: readonly Changes[],
  ) {
    this.#path = `${ledger}.next`;
    this.written = this.#write(header, everything).catch(() => {
      this.outcome = 'failed';
      // On a full disk, the ledger itself needs the room.
      attempt(() => rmSync(this.#path));
    });
  }

  /**
   * Adds the lines up to `end` that have come since, replaces the ledger, and returns its new size. Only the lock's holder
   * may call this.
   */
  replace(end: number): number {
    const { outcome } = this;
    try {
      if (typeof outcome !== 'object' || lstatOf(this.#path)?.ino !== outcome.inode) throw new Error('The draft is not whole.');
      const newerLines = readRange(this.ledger, this.covers, end - this.covers);
      if (newerLines.length !== end - this.covers) throw new Error('The ledger has been cut short.');
      appendFileSync(this.#path, newerLines, { flush: true });
      renameSync(this.#path, this.ledger);
      flushFolder(dirname(this.ledger));
      return outcome.bytes + newerLines.length;
    } catch (error) {
      rmSync(this.#path, { force: true });
      throw error;
    }
  }

  async #write(header: string, everything: readonly Changes[]): Promise<void> {
    // The file is made anew, as an owner that is shutting down may still be writing to the last one.
    rmSync(this.#path, { force: true });
    const file = await open(this.#path, 'ax', 0o600);
    try {
      let piece = header;
      for (const changes of everything) {
        piece += lineOf(changes);
        if (piece.length < PIECE_CHARACTERS) continue;
        await file.appendFile(piece);
        piece = '';
      }
      await file.appendFile(piece);
      await file.sync();
      const { ino, size } = await file.stat();
      this.outcome = { inode: ino, bytes: size };
    } finally {
      await file.close();
    }
  }
}
