// The commits of a run's branch: whose work each is, and which of them a person's branch still lacks.

export interface BranchCommit {
  commit: string;
  parent: string;
  message: string;
  /** This is as `git commit --author` takes it. */
  author: string;
}

/** A squash has the messages of all its commits, which `git merge --squash` indents. */
const MARK = /^[ \t]*Tx-Task: (\S+)(?:\s+Tx-Revision: (\d+))?/gm;

/** Returns a mark for each piece of work that a message names. A task's work gets another mark with each revision. */
export const marksIn = (message: string): string[] =>
  Array.from(message.matchAll(MARK), ([, task, revision = 0]) => `${task} ${revision}`);

export const taskOf = ({ message }: Pick<BranchCommit, 'message'>): string | undefined => marksIn(message).at(-1)?.split(' ')[0];

export const revertedBy = ({ message }: Pick<BranchCommit, 'message'>): string | undefined =>
  /^This reverts commit ([0-9a-f]{40,64})\b/m.exec(message)?.[1];

/**
 * Returns the commits that are still to be landed. Work that was reverted before it had landed is left out together with its
 * revert, and so is that of a task which is no longer done.
 */
export function commitsToLand(
  commits: readonly BranchCommit[],
  landed: ReadonlySet<string>,
  isWithdrawn: (task: string) => boolean,
): BranchCommit[] {
  const left = new Map(commits.filter(({ commit }) => !landed.has(commit)).map((each) => [each.commit, each]));
  for (const each of commits.toReversed())
    if (left.has(each.commit) && left.delete(revertedBy(each) ?? '')) left.delete(each.commit);
  return [...left.values()].filter((each) => revertedBy(each) !== undefined || !isWithdrawn(taskOf(each) ?? ''));
}
