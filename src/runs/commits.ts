// The git commands by which a task's work is committed, and is put on top of other work.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { LeftOut, Worktree } from '../spawning/worktree.ts';
import { entriesOf, stdoutOf } from '../system/git.ts';

/** Nobody else runs git in the worktree just now, so a lock there is one that a killed git has left. */
const unlock = ({ gitFolder }: Worktree): void => rmSync(join(gitFolder, 'index.lock'), { force: true });

const treeOf = async (worktree: Worktree, commit: string): Promise<string> =>
  (await worktree.run(['rev-parse', `${commit}^{tree}`])).trim();

/** Returns `parent` itself if the tree is the same as that commit's. */
async function commitIfChanged(worktree: Worktree, tree: string, parent: string, message: string): Promise<string> {
  return tree === (await treeOf(worktree, parent)) ? parent : worktree.commitTree(tree, parent, message);
}

/** Has a branch point at a commit, and checks that branch out, whatever the agent has checked out meanwhile. It changes no file. */
async function pointBranchAt(worktree: Worktree, branch: string, commit: string): Promise<void> {
  unlock(worktree);
  await worktree.run(['update-ref', '-m', 'tx run', `refs/heads/${branch}`, commit]);
  await worktree.run(['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
}

/** Makes all of a worktree's work one commit on `leftOut.base`. The agent's own commits give way to it, as they may have a copied secret. */
export async function commitWork(worktree: Worktree, branch: string, leftOut: LeftOut, message: string): Promise<string> {
  const commit = await commitIfChanged(worktree, await worktree.storeTree(leftOut), leftOut.base, message);
  await pointBranchAt(worktree, branch, commit);
  await worktree.run(['reset', '-q']);
  return commit;
}

/** Gives the worktree a commit's files, and removes the others but for those that are ignored or `kept`. */
export async function restoreFiles(worktree: Worktree, commit: string, kept: readonly string[]): Promise<void> {
  await worktree.run(['read-tree', '--reset', '-u', commit]);
  const patterns = kept.map((path) => `--exclude=/${path.replace(/[\\*?[ ]/g, '\\$&')}`);
  await worktree.run(['clean', '-fdq', ...patterns]);
}

export async function checkOutOnBranch(
  worktree: Worktree,
  branch: string,
  commit: string,
  kept: readonly string[],
): Promise<void> {
  await pointBranchAt(worktree, branch, commit);
  await restoreFiles(worktree, commit, kept);
}

/** Makes a worktree what a fresh checkout of the commit would be, on no branch. */
export async function checkOutFresh(worktree: Worktree, commit: string): Promise<void> {
  unlock(worktree);
  await worktree.run(['update-ref', '--no-deref', 'HEAD', commit]);
  await worktree.run(['reset', '-q', '--hard']);
  await worktree.run(['clean', '-ffdxq']);
}

export interface AppliedWork {
  commit: string;
  conflicts: string[];
}

/**
 * Merges what has changed from `work.base` to `work.commit` into `onto`, which must be freshly checked out, on no branch. Returns the result as
 * one commit on `onto`, which is then checked out. With conflicts, that commit has their markers.
 */
export async function applyWork(
  worktree: Worktree,
  work: { base: string; commit: string },
  onto: string,
  message: string,
): Promise<AppliedWork> {
  if (work.commit === work.base) return { commit: onto, conflicts: [] };
  const squashed = await worktree.commitTree(`${work.commit}^{tree}`, work.base, message);
  // What rerere remembers is the person's own, and could resolve a conflict unseen.
  const picked = await worktree.try(['-c', 'rerere.enabled=false', 'cherry-pick', '--no-commit', '--no-gpg-sign', squashed]);
  const conflicts = picked.ok ? [] : entriesOf(await worktree.run(['diff', '--name-only', '-z', '--diff-filter=U']));
  if (conflicts.length === 0) stdoutOf(picked, 'cherry-pick');
  const tree = picked.ok ? (await worktree.run(['write-tree'])).trim() : await worktree.storeTree();
  const commit = await commitIfChanged(worktree, tree, onto, message);
  await worktree.run(['reset', '-q', commit, '--']);
  return { commit, conflicts };
}

/** Returns those of these files that have more of a conflict's markers than they had in `base`. */
export async function filesWithMarkers(
  worktree: Worktree,
  base: string,
  commit: string,
  files: readonly string[],
): Promise<string[]> {
  if (files.length === 0) return [];
  const args = ['diff-tree', '-r', '-z', '--name-only', '--diff-filter=AM', '-G^(<{7}|>{7}) ', base, commit, '--', ...files];
  return entriesOf(await worktree.run(args, { env: { GIT_LITERAL_PATHSPECS: '1' } }));
}
