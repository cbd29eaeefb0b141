// What git has stored of a commit's files, and how that compares with a file on the disk.
import { createHash } from 'node:crypto';
import { lstat, readFile, readlink } from 'node:fs/promises';
import { entriesOf, type Git, type GitOptions } from './git.ts';

export const LINK_MODE = '120000';
export const SUBMODULE_MODE = '160000';

export interface Entry {
  mode: string;
  objectId: string;
}

export type Entries = ReadonlyMap<string, Entry>;

export interface Content {
  mode: string;
  /** For a link, this is where it leads. */
  bytes: Buffer;
}

function parsed(stdout: string): Entries {
  const entries = new Map<string, Entry>();
  for (const line of entriesOf(stdout)) {
    const tab = line.indexOf('\t');
    const [mode = '', second = '', third = ''] = line.slice(0, tab).split(' ');
    // A tree's line has a type before the id, and an index's has a stage after it.
    entries.set(line.slice(tab + 1), { mode, objectId: second.length > third.length ? second : third });
  }
  return entries;
}

export const entriesOfTree = async (git: Git, commit: string): Promise<Entries> =>
  parsed(await git.run(['ls-tree', '-r', '-z', '--full-tree', commit]));

export const entriesOfIndex = async (git: Git, options?: GitOptions): Promise<Entries> =>
  parsed(await git.run(['ls-files', '-z', '--stage'], options));

export function hasContent(objectId: string, bytes: Buffer): boolean {
  const hash = createHash(objectId.length === 40 ? 'sha1' : 'sha256');
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex') === objectId;
}

export async function readContent(path: string): Promise<Content> {
  const stats = await lstat(path);
  if (stats.isSymbolicLink()) return { mode: LINK_MODE, bytes: await readlink(path, 'buffer') };
  return { mode: stats.mode & 0o100 ? '100755' : '100644', bytes: await readFile(path) };
}

export const isStoredAs = ({ mode, bytes }: Content, entry: Entry | undefined): boolean =>
  entry?.mode === mode && hasContent(entry.objectId, bytes);
