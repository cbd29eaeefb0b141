// Finds what a task changed, by comparing a git tree from before it with one from after.
import type { ChangedFile, Changes } from '../core/work/task.ts';
import type { Repository } from './repository.ts';

const LISTED_FILES = 200;
const EVERY_FILE = ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none'];

export async function filesChanged(repository: Repository, before: string, after: string): Promise<ChangedFile[]> {
  const listed = await repository.git.run([...EVERY_FILE, '--name-status', before, after]);
  return [...listed.matchAll(/([A-Z])\0([^\0]+)\0/g)].map(([, letter, path = '']) => ({
    path,
    change: letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified',
  }));
}

/** Returns how many more lines each text file has than before. */
export async function growthOfFiles(repository: Repository, before: string, after: string): Promise<Map<string, number>> {
  const counts = await repository.git.run([...EVERY_FILE, '--numstat', before, after]);
  const rows = [...counts.matchAll(/(\d+)\t(\d+)\t([^\0]+)\0/g)];
  return new Map(rows.map(([, added, removed, path = '']) => [path, Number(added) - Number(removed)]));
}

export const listedChanges = (files: ChangedFile[]): Pick<Changes, 'files' | 'count'> => ({
  files: files.slice(0, LISTED_FILES),
  count: files.length,
});
