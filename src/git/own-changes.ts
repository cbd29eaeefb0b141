// Keeps what we ourselves do in a worktree apart from its agent's work: the checkout, the set-up and a merge.
import { cpSync, rmdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isWithin } from '../core/sandbox/rules.ts';
import { attempt, lstatOf } from '../system/files.ts';
import { recordOf } from './capturing.ts';
import { filesChanged } from './changes.ts';
import { type FileList, foldersAround, stampAt } from './file-list.ts';
import { alteredCopyOf, emptyRecord, type FileRecord, readRecord, removeRecord, writeRecord } from './file-record.ts';
import { asInput } from './git.ts';
import { InnerRepository } from './inner-repositories.ts';
import { keepFiles } from './kept-files.ts';
import type { Repository } from './repository.ts';
import { listWorktree } from './survey.ts';
import { type Entries, entriesOfTree, isStoredAs, readContent, SUBMODULE_MODE } from './trees.ts';
import { Worktree } from './worktree.ts';

/** Where the work in a worktree stands: its commit, and the commit that this is on top of. */
export interface WorkPlace {
  branch: string;
  base: string;
  commit: string;
}

/** Makes an agent's worktree. The branch may be all that has earlier work, so it moves only once the files are there. */
export async function addWorktree(
  repository: Repository,
  folder: string,
  place: WorkPlace,
  signal?: AbortSignal,
): Promise<Worktree> {
  const worktree = await Worktree.add(repository, folder, place.commit, signal);
  const tracked = await entriesOfTree(worktree.git, place.commit);
  const { stamps } = await listWorktree(worktree, tracked.keys(), () => false);
  await worktree.pointBranchAt(place.branch, place.commit);
  await writeRecord(worktree, { ...recordFor(worktree, place), stamps });
  return worktree;
}

/** A worktree may serve one task after another, so kept files go by the name of the branch. */
const recordFor = (worktree: Worktree, { branch, base, commit }: WorkPlace): FileRecord =>
  emptyRecord(worktree, commit, base, basename(branch));

/**
 * Begins new work in a worktree that has been reset to `place`. `afterSetup` is its record from before any work, and the reset
 * has `written` some files since. This brings the stamps of that record up to date.
 */
export async function beginAgain(
  worktree: Worktree,
  place: WorkPlace,
  afterSetup: FileRecord,
  written: readonly string[],
): Promise<void> {
  for (const path of written)
    noteStamp(
      afterSetup,
      path,
      attempt(() => stampAt(join(worktree.folder, path))),
    );
  const { commit, base, keptAs } = recordFor(worktree, place);
  await worktree.pointBranchAt(place.branch, commit);
  await writeRecord(worktree, { ...afterSetup, commit, base, keptAs });
}

/** Ends the work in a worktree, all of which has been saved, and leaves its branch free to be moved or deleted. */
export async function endWork(worktree: Worktree, commit: string): Promise<void> {
  removeRecord(worktree);
  await worktree.git.run(['update-ref', '--no-deref', 'HEAD', commit]);
}

/** Gives a run's worktree of release 40b99d3 its record. `leftOut` is what that release has stored: files, and folders with a slash. */
export async function recordEarlierWorktree(worktree: Worktree, place: WorkPlace, leftOut: readonly string[]): Promise<void> {
  const record = emptyRecord(worktree, place.commit, place.base);
  const tracked = await entriesOfTree(worktree.git, place.commit);
  const isLeftOut = (path: string): boolean => leftOut.some((each) => `${path}/`.startsWith(each.replace(/\/?$/, '/')));
  const { stamps, dependencyFolders } = await listWorktree(worktree, tracked.keys(), isLeftOut);
  // Nothing tells which files in those folders are the agent's, so all of them will be kept.
  const files = new Set(stamps.keys().filter(isLeftOut));
  await writeRecord(worktree, { ...record, leftOut: files, dependencyFolders: new Set(dependencyFolders) });
}

async function noteInnerHeads(worktree: Worktree, record: FileRecord, paths: readonly string[]): Promise<void> {
  for (const path of paths) record.innerHeads.set(path, (await new InnerRepository(worktree, path).head()) ?? '');
}

function noteStamp(record: FileRecord, path: string, stamp: string | undefined): void {
  if (stamp === undefined) record.stamps.delete(path);
  else record.stamps.set(path, stamp);
}

async function noteAsOurs(
  worktree: Worktree,
  record: FileRecord,
  tracked: Entries,
  path: string,
  after: FileList,
): Promise<void> {
  const stamp = after.stamps.get(path);
  const file = join(worktree.folder, path);
  noteStamp(record, path, stamp);
  if (!tracked.has(path)) {
    if (stamp === undefined) record.leftOut.delete(path);
    else record.leftOut.add(path);
    return;
  }
  rmSync(alteredCopyOf(worktree, path), { force: true });
  record.altered.delete(path);
  if (stamp !== undefined && isStoredAs(await readContent(file), tracked.get(path))) return;
  record.altered.add(path);
  if (stamp !== undefined) cpSync(file, alteredCopyOf(worktree, path), { verbatimSymlinks: true });
}

/** Notes all that `change` does to a worktree's files as no part of the work. A file that has work in it already stays the agent's. */
export async function leavingOut<T>(worktree: Worktree, change: () => Promise<T>): Promise<T> {
  const record = await recordOf(worktree);
  const tracked = await entriesOfTree(worktree.git, record.commit);
  const before = await listWorktree(worktree, tracked.keys(), (folder) => record.dependencyFolders.has(folder));
  const result = await change();
  const after = await listWorktree(worktree, tracked.keys(), (folder) => !before.stamps.hasFilesIn(folder));
  for (const path of after.stamps.changedSince(before.stamps))
    if (before.stamps.get(path) === record.stamps.get(path)) await noteAsOurs(worktree, record, tracked, path, after);
  for (const folder of after.dependencyFolders) record.dependencyFolders.add(folder);
  const isOurs = (path: string): boolean => record.innerHeads.has(path) || !before.repositories.includes(path);
  await noteInnerHeads(worktree, record, after.repositories.filter(isOurs));
  await writeRecord(worktree, record);
  return result;
}

export function deleteFiles(worktree: Worktree, paths: readonly string[]): void {
  for (const path of paths) {
    if (lstatOf(join(worktree.folder, path))?.isDirectory() === false) rmSync(join(worktree.folder, path));
    // Only an empty folder can be removed in this way.
    for (const folder of [path, ...foldersAround(path)]) attempt(() => rmdirSync(join(worktree.folder, folder)));
  }
}

/**
 * Deletes these files and folders from a worktree, without that counting as work. Whatever the agent has written there, and no
 * commit has, is kept first.
 */
export async function takeOutOfWorktree(worktree: Worktree, places: readonly string[]): Promise<void> {
  if (!places.some((path) => lstatOf(join(worktree.folder, path)))) return;
  const record = readRecord(worktree);
  const tracked = await entriesOfTree(worktree.git, record.commit);
  const { stamps } = await listWorktree(worktree, tracked.keys(), (folder) => record.dependencyFolders.has(folder));
  // A link in the place of a folder around one of them would lead to the same.
  const isMeant = (path: string): boolean => places.some((place) => isWithin(place, path) || isWithin(path, place));
  const paths = stamps.keys().filter(isMeant);
  await keepFiles(
    worktree,
    record,
    paths.filter((path) => record.stamps.get(path) !== stamps.get(path)),
  );
  for (const path of paths) {
    record.stamps.delete(path);
    if (tracked.has(path)) record.altered.add(path);
  }
  await writeRecord(worktree, record);
  deleteFiles(worktree, paths);
  // Otherwise the agent would see them as deleted, and a tidy one would put them back.
  await worktree.git.try(['update-index', '--skip-worktree', '-z', '--stdin'], {
    input: asInput(paths.filter((path) => tracked.has(path))),
  });
  worktree.copyIndexToSandbox();
}

async function checkOutFiles(worktree: Worktree, commit: string, paths: readonly string[]): Promise<void> {
  if (paths.length === 0) return;
  await worktree.withTemporaryIndex(commit, (env) =>
    worktree.git.run(['checkout-index', '--force', '-z', '--stdin'], { env, input: asInput(paths) }),
  );
}

/** Gives a worktree, whose work has just been captured, the files of another commit. Its other files stay. */
export async function moveWorktree(worktree: Worktree, { branch, base, commit }: WorkPlace): Promise<void> {
  const record = readRecord(worktree);
  const tracked = await entriesOfTree(worktree.git, commit);
  const paths = (await filesChanged(worktree.repository, record.commit, commit)).map(({ path }) => path);
  deleteFiles(worktree, paths);
  // A submodule that is checked out stays as it is, until the set-up or the agent updates it.
  const isWanted = (path: string): boolean =>
    tracked.has(path) && !(tracked.get(path)?.mode === SUBMODULE_MODE && lstatOf(join(worktree.folder, path)));
  await checkOutFiles(worktree, commit, paths.filter(isWanted));
  await worktree.pointBranchAt(branch, commit);
  await worktree.resetIndex(commit);
  for (const path of paths) {
    record.altered.delete(path);
    noteStamp(record, path, stampAt(join(worktree.folder, path)));
  }
  await writeRecord(worktree, { ...record, base, commit });
}
