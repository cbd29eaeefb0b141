// The commits of a run's branch: whose work each is, and which of them a person's branch still lacks.

export interface BranchCommit {
  commit: string;
  parent: string;
  message: string;
  /** This is as `git commit --author` takes it. */
  author: string;
}

const trailersIn = (message: string, name: string): string[] =>
  // A squash has the messages of all its commits, which `git merge --squash` indents.
  Array.from(message.matchAll(new RegExp(`^[ \\t]*${name}: (\\S+)`, 'gm')), ([, task = '']) => task);

type HasMessage = Pick<BranchCommit, 'message'>;

export const taskOf = ({ message }: HasMessage): string | undefined => trailersIn(message, 'Tx-Task').at(-1);

/** Returns the rejected tasks that a commit undoes. */
export const revertedBy = ({ message }: HasMessage): string[] => trailersIn(message, 'Tx-Reverts');

/** Whether a later commit of the branch has undone this one's task. */
export const isUndone = (commits: readonly BranchCommit[], each: BranchCommit): boolean =>
  commits.slice(commits.indexOf(each) + 1).some((later) => revertedBy(later).includes(taskOf(each) ?? revertedBy(each)[0] ?? ''));

/** Returns, for each task that these commits name, its last revert and how many commits it has had since. */
export function tasksNamedIn(commits: readonly BranchCommit[]): Map<string, { count: number; revert?: string }> {
  const named = new Map<string, { count: number; revert?: string }>();
  for (const each of commits) {
    for (const task of trailersIn(each.message, 'Tx-Task'))
      named.set(task, { ...named.get(task), count: (named.get(task)?.count ?? 0) + 1 });
    for (const task of revertedBy(each)) named.set(task, { count: 0, revert: each.commit });
  }
  return named;
}

/** Returns the commits that are still to be landed. A revert is among them only if the work that it undoes has landed. */
export function commitsToLand(commits: readonly BranchCommit[], landed: ReadonlySet<string>): BranchCommit[] {
  const isToBeUndone = (task: string): boolean => {
    const own = commits.filter((each) => taskOf(each) === task);
    const undone = own.filter((each) => isUndone(commits, each));
    const hasLanded = ({ commit }: BranchCommit): boolean => landed.has(commit);
    // Work that is not among the commits lies under them, in the person's own history.
    return (undone.length === 0 || undone.some(hasLanded)) && !own.some((each) => !undone.includes(each) && hasLanded(each));
  };
  const isWanted = (each: BranchCommit): boolean => revertedBy(each).length === 0 || revertedBy(each).some(isToBeUndone);
  return commits.filter((each) => !landed.has(each.commit) && !isUndone(commits, each) && isWanted(each));
}
