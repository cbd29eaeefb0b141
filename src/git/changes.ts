// Finds what a task changed, by comparing a git tree from before it with one from after.
import type { ChangedFile, Changes } from '../core/work/changes.ts';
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

export async function changesBetween(
  repository: Repository,
  before: string,
  after: string,
): Promise<Required<Pick<Changes, 'before' | 'after' | 'files' | 'count' | 'lines'>>> {
  const files = await filesChanged(repository, before, after);
  const rows = [...(await repository.git.run([...EVERY_FILE, '--numstat', before, after])).matchAll(/(\d+)\t(\d+)\t[^\0]+\0/g)];
  const sumOf = (column: number): number => rows.reduce((sum, row) => sum + Number(row[column]), 0);
  return {
    before,
    after,
    files: files.slice(0, LISTED_FILES),
    count: files.length,
    lines: { added: sumOf(1), removed: sumOf(2) },
  };
}
