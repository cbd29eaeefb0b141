// Finds what a task changed, by comparing a git tree from before it with one from after.
import type { ChangedFile, Changes } from '../core/tasks/task.ts';
import type { Repository } from '../spawning/repository.ts';

const LISTED_FILES = 200;

export async function filesChanged(repository: Repository, before: string, after: string): Promise<ChangedFile[]> {
  const listed = await repository.run('diff-tree', '-r', '-z', '--no-renames', '--name-status', before, after);
  return [...listed.matchAll(/([A-Z])\0([^\0]+)\0/g)].map(([, letter, path = '']) => ({
    path,
    change: letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified',
  }));
}

export const listedChanges = (files: ChangedFile[]): Pick<Changes, 'files' | 'count'> => ({
  files: files.slice(0, LISTED_FILES),
  count: files.length,
});
