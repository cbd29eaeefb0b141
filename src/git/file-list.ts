// Lists a worktree's files from the disk. Settings, attributes and flags in the index can each hide a change from git's own lists.
import { lstatSync, readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDependencyFolder } from '../core/worktrees/generated.ts';
import { TimeSlice } from '../system/time-slice.ts';

/** A text for each file, by its path, that changes whenever the file does. No program can set the time of change that is in it. */
export type Stamps = Map<string, string>;

export interface FileList {
  stamps: Stamps;
  /** The folders that have a `.git` of their own. */
  repositories: string[];
  /** The folders of dependencies and caches that were not looked into. */
  dependencyFolders: string[];
}

export function stampAt(path: string | Buffer): string | undefined {
  const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined;
  return [stats.ino, stats.size, stats.ctimeNs].map((number) => number.toString(36)).join(' ');
}

/** Returns the folders around a path, from the innermost. */
export function foldersAround(path: string): string[] {
  const parent = dirname(path);
  return parent === '.' ? [] : [parent, ...foldersAround(parent)];
}

export function foldersOf(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) if (!folders.has(dirname(path))) for (const folder of foldersAround(path)) folders.add(folder);
  return folders;
}

/** Returns the paths of the files that are new, changed or gone. */
export const changedBetween = (before: Stamps, after: Stamps): string[] => [
  ...[...after].flatMap(([path, stamp]) => (before.get(path) === stamp ? [] : path)),
  ...[...before.keys()].filter((path) => !after.has(path)),
];

/** A file's name need not be UTF-8, so while walking each character of a path stands for one byte. */
const bytesOf = (path: string): Buffer => Buffer.from(path, 'latin1');

/** `mayPassOver` is given folders that look like those of dependencies, and returns the ones that need not be listed. */
export async function listFiles(root: string, mayPassOver: (folders: string[]) => Promise<string[]>): Promise<FileList> {
  const list: FileList = { stamps: new Map(), repositories: [], dependencyFolders: [] };
  const prefix = Buffer.from(`${root}/`).toString('latin1');
  const slice = new TimeSlice();
  const doubtful = new Map<string, string>();

  async function walk(folder: string, isWanted: boolean): Promise<void> {
    const entries = readdirSync(bytesOf(prefix + folder), { encoding: 'latin1', withFileTypes: true });
    const names = entries.map(({ name }) => name);
    const path = bytesOf(folder).toString().replace(/\/$/, '');
    if (!isWanted && isDependencyFolder(path, names)) return void doubtful.set(path, folder);
    if (folder !== '' && names.includes('.git')) list.repositories.push(path);
    for (const entry of entries.filter(({ name }) => name !== '.git')) {
      if (slice.isUsedUp) await slice.renew();
      const inner = folder + entry.name;
      const stamp = entry.isDirectory() ? await walk(`${inner}/`, false) : stampAt(bytesOf(prefix + inner));
      if (stamp) list.stamps.set(bytesOf(inner).toString(), stamp);
    }
  }

  await walk('', true);
  while (doubtful.size > 0) {
    const round = new Map(doubtful);
    doubtful.clear();
    const passedOver = new Set(await mayPassOver([...round.keys()]));
    list.dependencyFolders.push(...passedOver);
    for (const [path, folder] of round) if (!passedOver.has(path)) await walk(folder, true);
  }
  return list;
}
