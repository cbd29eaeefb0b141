// What git has stored of a commit's files, and how that compares with a file on the disk.
import { createHash } from 'node:crypto';
import { lstat, mkdir, mkdtemp, readFile, readlink, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { ChangedFile } from '../core/work/changes.ts';
import type { Git, GitOptions } from './git.ts';

export const ABSENT_MODE = '000000';
export const LINK_MODE = '120000';
export const SUBMODULE_MODE = '160000';

export interface Entry {
  mode: string;
  objectId: string;
}

export interface ChangedEntry extends Pick<ChangedFile, 'path' | 'change'> {
  /** A side on which the file is absent has `ABSENT_MODE`. */
  was: Entry;
  is: Entry;
}

export interface Content {
  mode: string;
  /** For a link, this is where it leads. */
  bytes: Buffer;
}

/** A tree's line has a type before the id, and an index's has a stage after it. */
const LINE_START = /(\d+) (?:[a-z]+ )?(\w{40,})/y;

/** The files of a tree or an index, by their paths. Few of a large repository's are asked for, so a line is parsed only then. */
export class Entries {
  readonly #lineStarts = new Map<string, number>();
  readonly submodules: string[] = [];

  constructor(private readonly listing: string) {
    for (let start = 0, end = listing.indexOf('\0'); end >= 0; start = end + 1, end = listing.indexOf('\0', start)) {
      const path = listing.slice(listing.indexOf('\t', start) + 1, end);
      this.#lineStarts.set(path, start);
      if (listing.startsWith(SUBMODULE_MODE, start)) this.submodules.push(path);
    }
  }

  has(path: string): boolean {
    return this.#lineStarts.has(path);
  }

  get(path: string): Entry | undefined {
    const start = this.#lineStarts.get(path);
    if (start === undefined) return undefined;
    LINE_START.lastIndex = start;
    const [, mode = '', objectId = ''] = LINE_START.exec(this.listing) ?? [];
    return { mode, objectId };
  }

  keys(): string[] {
    return [...this.#lineStarts.keys()];
  }

  /** Returns those of `paths` that have no entry, and the entries that are not among them. */
  compareWith(paths: readonly string[]): { untracked: string[]; missing: string[] } {
    const isPresent = new Uint8Array(this.listing.length);
    const [untracked, missing]: [string[], string[]] = [[], []];
    for (const path of paths) {
      const start = this.#lineStarts.get(path);
      if (start === undefined) untracked.push(path);
      else isPresent[start] = 1;
    }
    this.#lineStarts.forEach((start, path) => isPresent[start] || missing.push(path));
    return { untracked, missing };
  }
}

export const entriesOfTree = async (git: Git, commit: string): Promise<Entries> =>
  new Entries(await git.run(['ls-tree', '-r', '-z', '--full-tree', commit]));

export const entriesOfIndex = async (git: Git, options?: GitOptions): Promise<Entries> =>
  new Entries(await git.run(['ls-files', '-z', '--stage'], options));

/** Parses what `diff-tree` and `diff-index` print under `-z` and `--no-renames`. */
export function changedEntriesIn(raw: string): ChangedEntry[] {
  const rows = raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) ([A-Z])\0([^\0]+)\0/g);
  return Array.from(rows, ([, oldMode = '', mode = '', oldId = '', objectId = '', letter, path = '']) => ({
    path,
    change: letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified',
    was: { mode: oldMode, objectId: oldId },
    is: { mode, objectId },
  }));
}

/** The paths that an index has and a commit lacks, and the other way round. */
export interface IndexChanges {
  added: Set<string>;
  removed: Set<string>;
}

/** It compares no file on the disk, so no setting or flag can hide a path from it. */
export async function indexChanges(git: Git, commit: string, options?: GitOptions): Promise<IndexChanges> {
  const plain = ['--cached', '-z', '--no-renames', '--ignore-submodules=none', '--ita-visible-in-index'];
  const raw = await git.run(['diff-index', ...plain, commit, '--'], options);
  const changes: IndexChanges = { added: new Set(), removed: new Set() };
  for (const { path, change, was } of changedEntriesIn(raw)) {
    if (change === 'deleted') changes.removed.add(path);
    else if (was.mode === ABSENT_MODE) changes.added.add(path);
  }
  return changes;
}

/** Gives `work` a temporary folder in `parent`, and the variables with which git uses an index there that begins with a commit's content. */
export async function withTemporaryIndex<T>(
  git: Git,
  parent: string,
  commit: string,
  work: (env: NodeJS.ProcessEnv, folder: string) => Promise<T>,
): Promise<T> {
  await mkdir(parent, { recursive: true });
  const folder = await mkdtemp(join(parent, 'index-'));
  try {
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    await git.run(['read-tree', commit], { env });
    return await work(env, folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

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
