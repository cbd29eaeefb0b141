// Copies the files that an agent wrote, and that no commit has, to a folder that outlasts their worktree.
import { constants, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { isCacheFile, withinKeptLimit } from '../core/worktrees/generated.ts';
import type { KeptFiles } from '../core/worktrees/kept.ts';
import { keptFilesHome } from '../storage/worktree-folders.ts';
import { attempt, lstatOf } from '../system/files.ts';
import { foldersAround, foldersOf } from './file-list.ts';
import { type FileRecord, readRecord, writeRecord } from './file-record.ts';
import type { Survey } from './survey.ts';
import { readContent } from './trees.ts';
import type { Worktree } from './worktree.ts';

const NAMED_FILES = 20;

const keptFolderOf = (worktree: Worktree, { keptAs }: FileRecord): string =>
  join(keptFilesHome(worktree.repository.workspace), keptAs);

/** A later version of a file takes the place of the earlier, as it did in the worktree. */
export async function keepFiles(worktree: Worktree, record: FileRecord, paths: readonly string[]): Promise<void> {
  const folder = keptFolderOf(worktree, record);
  for (const path of paths) {
    const inTheWay = foldersAround(path).findLast((each) => lstatOf(join(folder, each))?.isDirectory() === false) ?? path;
    rmSync(join(folder, inTheWay), { recursive: true, force: true });
    const options = { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE };
    await cp(join(worktree.folder, path), join(folder, path), options);
  }
}

/** Keeps the ignored files of a survey as far as the bound allows, and notes the rest in the record. */
export async function keepIgnoredFiles(worktree: Worktree, record: FileRecord, { ignored, tracked }: Survey): Promise<void> {
  const trackedFolders = ignored.length > 0 ? foldersOf(tracked.keys()) : new Set();
  const files = ignored
    .filter((path) => !isCacheFile(path))
    .map((path) => ({
      path,
      size: lstatOf(join(worktree.folder, path))?.size ?? 0,
      group: foldersAround(path).findLast((folder) => !trackedFolders.has(folder)) ?? path,
    }));
  const kept = new Set(withinKeptLimit(files));
  await keepFiles(
    worktree,
    record,
    Array.from(kept, ({ path }) => path),
  );
  for (const file of files) if (!kept.has(file)) record.notKept.add(file.group);
}

/** A repository's `.git` is one entry. */
function filesBelow(folder: string, prefix = ''): string[] {
  const entries = attempt(() => readdirSync(join(folder, prefix), { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) =>
    entry.isDirectory() && entry.name !== '.git' ? filesBelow(folder, `${prefix}${entry.name}/`) : prefix + entry.name,
  );
}

export function dropKeptFiles(worktree: Worktree, record: FileRecord, paths: readonly string[]): void {
  const folder = keptFolderOf(worktree, record);
  for (const path of lstatOf(folder) ? paths : []) {
    if (lstatOf(join(folder, path))?.isDirectory() !== false) continue;
    rmSync(join(folder, path));
    // Only an empty folder can be removed in this way.
    for (const around of [...foldersAround(path), '']) attempt(() => rmdirSync(join(folder, around)));
  }
}

export function keptFilesOf(worktree: Worktree, record: FileRecord): KeptFiles | undefined {
  const folder = keptFolderOf(worktree, record);
  const files = filesBelow(folder).sort((a, b) => a.split('/').length - b.split('/').length || a.localeCompare(b));
  if (files.length === 0 && record.notKept.size === 0) return undefined;
  const notKept = [...record.notKept].slice(0, NAMED_FILES);
  return { kind: 'files', folder, files: files.slice(0, NAMED_FILES), count: files.length, notKept };
}

async function areAlike(one: string, other: string): Promise<boolean> {
  const [first, second] = await Promise.all([one, other].map((path) => readContent(path).catch(() => undefined)));
  return first !== undefined && second !== undefined && first.bytes.equals(second.bytes);
}

/**
 * Call this before the check runs in a `fresh` checkout of the work, and what it returns once the check has passed. A kept file
 * that the check has then made, or that is the same there, is the output of a build, and need not be kept.
 */
export function watchForBuildOutput(worktree: Worktree, fresh: Worktree): () => Promise<void> {
  const record = readRecord(worktree);
  const folder = keptFolderOf(worktree, record);
  const inFresh = (path: string): string => join(fresh.folder, path);
  const kept = filesBelow(folder);
  const missing = new Set([...kept, ...record.notKept].filter((path) => !lstatOf(inFresh(path))));
  const wasMade = (path: string): boolean => missing.has(path) && lstatOf(inFresh(path)) !== undefined;
  return async () => {
    for (const path of kept)
      if (wasMade(path) || (await areAlike(join(folder, path), inFresh(path)))) dropKeptFiles(worktree, record, [path]);
    const notKept = new Set([...record.notKept].filter((group) => !wasMade(group)));
    if (notKept.size < record.notKept.size) await writeRecord(worktree, { ...record, notKept });
  };
}
