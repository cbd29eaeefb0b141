// How a message is known again once its file has been reformatted, renamed, copied or restored.
import { appendFileSync, readFileSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { wordsOf } from '../core/messages/same-words.ts';
import { attempt, stampOf, statOf } from '../system/files.ts';
import type { ParsedMessage } from './message-file.ts';
import { digest, type Workspace } from './workspace.ts';

const ARCHIVE_HEADER = '{"format":"tx-fingerprints","version":1}';

const fingerprintOf = (...parts: unknown[]): string => digest(JSON.stringify(parts), 16);

/**
 * This fingerprint changes with a message's id, headline and body, but not with the fields that agents edit once they have
 * dealt with it.
 */
export const wordsPrintOf = ({ alias, headline, body }: ParsedMessage): string =>
  fingerprintOf(alias, wordsOf(headline), wordsOf(body));

/** Two files that share any of these fingerprints hold one message. They share the first only if they say the same. */
export function fingerprintsOf(name: string, stats: Stats, text: string, parsed: ParsedMessage | undefined): string[] {
  const words = wordsOf(text);
  const { whole, alias, timestamp, from, to, type } = parsed ?? {};
  // `tx` never writes one id and time twice, so those settle it whatever has been done to the rest.
  if (whole && alias && timestamp) return [fingerprintOf(words), fingerprintOf(alias, timestamp, from, to, type)];
  if (alias ?? timestamp) return [fingerprintOf(words)];
  // With no id or time, "Carry on" in a second file is a second message. A file that is renamed keeps its inode and time.
  return [fingerprintOf(words, name), fingerprintOf(words, stats.ino, stats.mtimeMs)];
}

const archivePath = (workspace: Workspace): string => join(workspace.private, 'archive-fingerprints.txt');

/** Each fingerprint begins its own line, so that a write that was cut short spoils no other. */
export function archiveFingerprints(workspace: Workspace, fingerprints: readonly string[]): void {
  if (fingerprints.length === 0) return;
  const header = statOf(archivePath(workspace))?.size ? '' : ARCHIVE_HEADER;
  appendFileSync(archivePath(workspace), header + fingerprints.map((line) => `\n${line}`).join(''), { mode: 0o600 });
}

/** The fingerprints of the messages that have left the ledger. They are not read until a file arrives. */
export class ArchivedFingerprints {
  #stamp = '';
  #all = new Set<string>();

  constructor(private readonly workspace: Workspace) {}

  has(fingerprint: string): boolean {
    const path = archivePath(this.workspace);
    const stamp = stampOf(statOf(path));
    if (stamp !== this.#stamp) this.#all = new Set(attempt(() => readFileSync(path, 'utf8').split('\n')));
    this.#stamp = stamp;
    return this.#all.has(fingerprint);
  }
}
