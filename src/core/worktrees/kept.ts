// The places in which work is kept that is not in a task's commit, and the words for them.
import { counted, oneLine } from '../text.ts';
import { KEPT_LIMIT } from './generated.ts';

export interface KeptFiles {
  kind: 'files';
  folder: string;
  /** Only the first are named, and `count` is that of all. */
  files: string[];
  count: number;
  /** The ignored files and folders that were past the bound. */
  notKept: string[];
}

export type Kept =
  | KeptFiles
  | { kind: 'left-behind' | 'after-report' | 'revision'; branch: string }
  | { kind: 'worktree'; folder: string; why: string };

/** A file that must not be committed as it is. `source` is the copied file whose value it has. */
export type Withheld = { path: string } & ({ why: 'secret'; source: string } | { why: 'link' });

/** Work that can neither be committed nor be copied, so that its worktree must stay. */
export interface StrandedWork {
  path: string;
  kind: 'submodule' | 'repository' | 'name';
  /** What git ignores keeps its worktree, but does not keep the rest of the work from being merged. */
  isIgnored: boolean;
}

/** Adds places to those that are known. A later word on a place replaces the earlier. */
export function withKept(known: readonly Kept[] = [], ...more: (Kept | undefined)[]): Kept[] | undefined {
  const all = [...known, ...more].filter((kept) => kept !== undefined);
  return all.length > 0
    ? [...new Map(all.map((kept) => ['branch' in kept ? kept.branch : kept.folder, kept])).values()]
    : undefined;
}

/** Returns a clause about the worktree. */
export function strandedWords({ path, kind }: StrandedWork): string {
  const name = oneLine(path, 150);
  if (kind === 'submodule') return `its submodule ${name} has edits or commits that exist nowhere else`;
  return kind === 'repository' ? `${name} in it is a repository of its own` : `the name of its file ${name} is not UTF-8`;
}

function filesWords({ folder, files, count, notKept }: KeptFiles): string {
  const more = count > files.length ? `, and ${count - files.length} more` : '';
  const bound = `${KEPT_LIMIT.files} files and ${KEPT_LIMIT.bytes / 1024 / 1024} MB`;
  const sentences = [
    count > 0 &&
      `${counted(count, 'file')} that no commit has ${count === 1 ? 'is' : 'are'} kept in ${folder}: ${files.join(', ')}${more}.`,
    notKept.length > 0 && `Ignored files past the bound of ${bound} were not kept, in: ${notKept.join(', ')}.`,
  ];
  return sentences.filter(Boolean).join(' ');
}

export function keptWords(kept: Kept): string {
  switch (kept.kind) {
    case 'files':
      return filesWords(kept);
    case 'left-behind':
      return `Its agent left commits behind, which are kept on ${kept.branch}.`;
    case 'after-report':
      return `What its agent wrote after it had reported is not merged, and is kept on ${kept.branch}.`;
    case 'revision':
      return `A revision that was not merged is kept on ${kept.branch}.`;
    case 'worktree':
      return `Its worktree ${kept.folder} is kept: ${kept.why.replace(/\.$/, '')}.`;
  }
}
