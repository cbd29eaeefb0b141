// Finds what a task changed, by comparing a git tree from before it with one from after.
import type { ChangedFile, Changes } from '../core/work/changes.ts';
import type { Repository } from './repository.ts';
import { type ChangedEntry, changedEntriesIn } from './trees.ts';

const LISTED_FILES = 200;
const EVERY_FILE = ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none'];

export async function entriesChanged(
  { git }: Repository,
  before: string,
  after: string,
  pathspecs: readonly string[] = [],
): Promise<ChangedEntry[]> {
  if (before === after) return [];
  return changedEntriesIn(await git.run([...EVERY_FILE, before, after, '--', ...pathspecs]));
}

export async function filesChanged(repository: Repository, before: string, after: string): Promise<ChangedFile[]> {
  return (await entriesChanged(repository, before, after)).map(({ path, change }) => ({ path, change }));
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
