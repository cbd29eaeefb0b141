// Lists a worktree's files from the disk. Settings, attributes and flags in the index can each hide a change from git's own lists.
import { lstatSync, readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDependencyFolder } from '../core/worktrees/generated.ts';
import { TimeSlice } from '../system/time-slice.ts';
import { folderText, Stamps } from './stamps.ts';

export interface FileList {
  stamps: Stamps;
  /** The folders that have a `.git` of their own. */
  repositories: string[];
  /** The folders of dependencies and caches that were not looked into. */
  dependencyFolders: string[];
}

/** The clock is read only once for this many names and stamps, as that too takes time. */
const CLOCK_EVERY = 128;
const EXACT = { bigint: true, throwIfNoEntry: false } as const;

export function stampAt(path: string | Buffer): string | undefined {
  const stats = lstatSync(path, EXACT);
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return undefined;
  return `${stats.ino.toString(32)} ${stats.size.toString(32)} ${stats.ctimeNs.toString(32)}`;
}

/** Returns the folders around a path, from the innermost. */
export function foldersAround(path: string): string[] {
  const parent = dirname(path);
  return parent === '.' ? [] : [parent, ...foldersAround(parent)];
}

export function foldersOf(paths: Iterable<string>): Set<string> {
  const folders = new Set<string>();
  let last = '';
  for (const path of paths) {
    const parent = path.slice(0, path.lastIndexOf('/') + 1);
    if (parent !== last) for (const folder of foldersAround(path)) folders.add(folder);
    last = parent;
  }
  return folders;
}

/** A file's name need not be UTF-8, so while walking each character of a path stands for one byte. */
const bytesOf = (path: string): Buffer => Buffer.from(path, 'latin1');
const NOT_ASCII = /[\x80-\xff]/;
const decoded = (text: string): string => (NOT_ASCII.test(text) ? bytesOf(text).toString() : text);

/** `mayPassOver` is given folders that look like those of dependencies, and returns the ones that need not be listed. */
export async function listFiles(root: string, mayPassOver: (folders: string[]) => Promise<string[]>): Promise<FileList> {
  const list: FileList = { stamps: new Stamps(), repositories: [], dependencyFolders: [] };
  const prefix = Buffer.from(`${root}/`).toString('latin1');
  const slice = new TimeSlice();
  const doubtful = new Map<string, string>();

  async function walk(folder: string, isWanted: boolean): Promise<void> {
    const entries = readdirSync(bytesOf(prefix + folder), { encoding: 'latin1', withFileTypes: true });
    const names = entries.map(({ name }) => name);
    const path = decoded(folder).replace(/\/$/, '');
    if (!isWanted && isDependencyFolder(path, names)) return void doubtful.set(path, folder);
    if (folder !== '' && names.includes('.git')) list.repositories.push(path);
    const absolute = prefix + folder;
    // Node takes a text faster than bytes.
    const isAscii = !NOT_ASCII.test(absolute + names.join(''));
    const files: string[] = [];
    const folders: string[] = [];
    for (const entry of entries) {
      const { name } = entry;
      if (name === '.git') continue;
      if (entry.isDirectory()) {
        folders.push(`${folder}${name}/`);
        continue;
      }
      const stamp = stampAt(isAscii ? absolute + name : bytesOf(absolute + name));
      if (stamp) files.push(name, stamp);
      if (files.length % CLOCK_EVERY === 0 && slice.isUsedUp) await slice.renew();
    }
    if (files.length > 0) list.stamps.addFolder(decoded(folder), decoded(folderText(files)));
    if (slice.isUsedUp) await slice.renew();
    for (const inner of folders) await walk(inner, false);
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
