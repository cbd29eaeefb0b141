// Shows an agent both sides of its conflicts, and finds out which of them it has yet to resolve.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Conflict, markerCount, sideFileOf, SIDES } from '../core/worktrees/conflicts.ts';
import { attempt, refuseLinks } from '../system/files.ts';
import { stampAt } from './file-list.ts';
import { readRecord, writeRecord } from './file-record.ts';
import { keepFiles } from './kept-files.ts';
import { leavingOut } from './own-changes.ts';
import type { Worktree } from './worktree.ts';

const stampOf = (worktree: Worktree, { paths }: Conflict): string =>
  paths.map((path) => attempt(() => stampAt(join(worktree.folder, path)))).join();

const hasSides = ({ yours }: Conflict): boolean => yours !== undefined;

async function writeSides(worktree: Worktree, conflict: Conflict): Promise<void> {
  const [path = ''] = conflict.paths;
  for (const side of SIDES) {
    const file = join(worktree.folder, sideFileOf(path, side));
    const { ok, bytes } = await worktree.git.try(['cat-file', '--filters', `--path=${path}`, conflict[side] ?? '']);
    refuseLinks(worktree.folder, file);
    if (!ok) continue;
    writeFileSync(file, bytes);
    // The task's commit now has the other side's version, so this is all that is left of its own.
    if (side === 'yours') await keepFiles(worktree, readRecord(worktree), [sideFileOf(path, side)]);
  }
}

/** Puts both versions beside each file that cannot show them. Returns the conflicts with a note of how their files now are. */
export async function showConflicts(worktree: Worktree, conflicts: readonly Conflict[]): Promise<Conflict[]> {
  if (conflicts.some(hasSides))
    await leavingOut(worktree, async () => {
      for (const conflict of conflicts.filter(hasSides)) await writeSides(worktree, conflict);
    });
  return conflicts.map((conflict) => ({ ...conflict, stamp: stampOf(worktree, conflict) }));
}

/** A file may have had lines like markers all along, as a page about git has. */
async function hasNewMarkers({ repository }: Worktree, path: string, base: string, commit: string): Promise<boolean> {
  const countAt = async (at: string): Promise<number> => markerCount((await repository.fileAt(at, path)) ?? '');
  const count = await countAt(commit);
  return count > 0 && count > (await countAt(base));
}

/** Returns the conflicts whose files the agent has not touched, and those that have markers in its commit. */
export async function unresolvedConflicts(
  worktree: Worktree,
  conflicts: readonly Conflict[],
  { base, commit }: { base: string; commit: string },
): Promise<Conflict[]> {
  const unresolved: Conflict[] = [];
  for (const conflict of conflicts) {
    const marked: string[] = [];
    for (const path of conflict.paths) if (await hasNewMarkers(worktree, path, base, commit)) marked.push(path);
    if (marked.length > 0) unresolved.push({ paths: marked, kind: 'markers' });
    else if (conflict.stamp === stampOf(worktree, conflict)) unresolved.push(conflict);
  }
  return unresolved;
}

/** A check must not find the two versions, since a fresh checkout does not have them. */
export async function removeSides(worktree: Worktree, conflicts: readonly Conflict[]): Promise<void> {
  const files = conflicts.filter(hasSides).flatMap(({ paths: [path = ''] }) => SIDES.map((side) => sideFileOf(path, side)));
  if (files.length === 0) return;
  const record = readRecord(worktree);
  for (const path of files.filter((each) => record.stamps.delete(each))) rmSync(join(worktree.folder, path), { force: true });
  await writeRecord(worktree, record);
}
