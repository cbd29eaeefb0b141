// Which private folder is a workspace's. It is found by the workspace's path, and still after that has been renamed or respelled.
import { realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseObject } from '../core/json.ts';
import { attempt, digest, listDirectory, readBounded, statOf, writeAtomic } from '../system/files.ts';
import { readRange } from '../system/tail.ts';

const VERSION = 1;
const LIMIT_BYTES = 64 * 1024;
const HEADER_BYTES = 8192;
const KEY_PATTERN = /^[0-9a-f]{12}$/;

/** Where a workspace was when it was last supervised. */
export interface FolderRecord {
  /** The name of its private folder. */
  key: string;
  root: string;
  identity?: string;
  /** Where its last supervisor saw it go. */
  seenAt?: string;
  /** Its earlier roots, which the agents that were started there still have as TX_ROOT. */
  former: string[];
  /** The agents' processes that were running when it was last moved. */
  ranBefore: string[];
}

/** The system's own call gives the letter case that is on the disk, where Node's keeps the one that was typed. */
export const realPath = (path: string): string | undefined => attempt(() => realpathSync.native(path));

/**
 * Returns an identity that a renamed folder keeps, and a copy does not. Inode numbers are used again, so there is none on a
 * disk without birth times.
 */
export function identityOf(folder: string): string | undefined {
  const stats = attempt(() => statSync(folder, { bigint: true }));
  return stats?.isDirectory() && stats.birthtimeNs > 0n ? `${stats.ino}-${stats.birthtimeNs}` : undefined;
}

function isSameFolder(one: string, other: string): boolean {
  const first = statOf(one);
  const second = statOf(other);
  return first !== undefined && first.ino === second?.ino && first.dev === second.dev;
}

const ledgerIn = (stateFolder: string, key: string): string => join(stateFolder, key, 'ledger.jsonl');

const stringsIn = (value: unknown): string[] => (Array.isArray(value) ? value.filter((item) => typeof item === 'string') : []);

/** Where there is no record yet, the ledger's first line has the root. */
export function readFolderRecord(stateFolder: string, key: string): FolderRecord | undefined {
  const text =
    attempt(() => readBounded(join(stateFolder, key, 'folder.json'), LIMIT_BYTES)?.toString()) ??
    attempt(() => readRange(ledgerIn(stateFolder, key), 0, HEADER_BYTES).toString().split('\n')[0]);
  const { root, identity, seenAt, former, ranBefore } = parseObject(text ?? '') ?? {};
  if (typeof root !== 'string') return undefined;
  return {
    key,
    root,
    identity: typeof identity === 'string' ? identity : undefined,
    seenAt: typeof seenAt === 'string' ? seenAt : undefined,
    former: stringsIn(former),
    ranBefore: stringsIn(ranBefore),
  };
}

export function writeFolderRecord(stateFolder: string, { key, ...fields }: FolderRecord): void {
  const text = `${JSON.stringify({ version: VERSION, ...fields })}\n`;
  writeAtomic(join(stateFolder, key, 'folder.json'), text, { mode: 0o600, durable: true });
}

/** Returns every record. The one whose ledger was written last comes first. */
export function allFolderRecords(stateFolder: string): FolderRecord[] {
  const keys = listDirectory(stateFolder).filter((name) => KEY_PATTERN.test(name));
  const writtenAt = new Map(keys.map((key) => [key, statOf(ledgerIn(stateFolder, key))?.mtimeMs ?? 0]));
  keys.sort((a, b) => (writtenAt.get(b) ?? 0) - (writtenAt.get(a) ?? 0));
  return keys.flatMap((key) => readFolderRecord(stateFolder, key) ?? []);
}

/** Finds where the recorded folder is now: at its root, where it was seen to go, beside its root, or at or above `hint`. */
export function whereIs({ root, identity, seenAt }: FolderRecord, hint = '/'): string | undefined {
  if (identity === undefined) return undefined;
  if (identityOf(root) === identity) return realPath(root);
  const candidates = listDirectory(dirname(root)).map((name) => join(dirname(root), name));
  if (seenAt !== undefined) candidates.unshift(seenAt);
  for (let folder = hint; folder !== dirname(folder); folder = dirname(folder)) candidates.push(folder);
  const found = candidates.find((folder) => identityOf(folder) === identity);
  return found && realPath(found);
}

/** Returns the present root of the workspace that was once at `root`, if it can be found. */
export function movedFrom(stateFolder: string, root: string, hint: string): string | undefined {
  const record = allFolderRecords(stateFolder).find((each) => each.root === root || each.former.includes(root));
  return record && whereIs(record, hint);
}

/** Returns the one root and the one key of the folder at `path`, by whichever name it is reached. */
export function locate(stateFolder: string, path: string): { root: string; key: string } {
  const identity = identityOf(path);
  const isOurs = (record: FolderRecord): boolean => identity !== undefined && record.identity === identity;
  const usual = readFolderRecord(stateFolder, digest(path, 12));
  if (usual?.root === path && isOurs(usual)) return { root: path, key: usual.key };

  const records = allFolderRecords(stateFolder);
  // A folder that has taken another's place carries its work on, as a restored backup should, unless the other still exists.
  const wasReplacedByPath = (record: FolderRecord): boolean => isSameFolder(record.root, path) && whereIs(record) === undefined;
  const record = records.find(isOurs) ?? records.find(wasReplacedByPath);
  if (record) return { root: (isSameFolder(record.root, path) && realPath(record.root)) || path, key: record.key };

  // A workspace that has moved away keeps the key of its first path.
  let key = digest(path, 12);
  while (records.some((other) => other.key === key && (other.identity !== undefined || other.former.length > 0)))
    key = digest(key, 12);
  return { root: path, key };
}
