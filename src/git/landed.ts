// Reads a run's branch, and finds out which of its commits another branch has, be it by a merge, a pick, a rebase or a squash.
import { type BranchCommit, isUndone, revertedBy, taskOf, tasksNamedIn } from '../core/landing/branch-commits.ts';
import { filesChanged } from './changes.ts';
import { entriesOf, linesOf, type Setting } from './git.ts';
import type { Repository } from './repository.ts';

/** Work is looked for in this many of the commits that have changed its files, and in the latest. */
const SEARCHED_COMMITS = 10;
const SEARCHED_FILES = 50;

/** These commits are on no branch, and are only compared. */
const ANY_AUTHOR: Setting[] = [
  ['user.name', 'tx'],
  ['user.email', 'tx@localhost'],
];

async function log({ git }: Repository, args: string[]): Promise<BranchCommit[]> {
  const plain = ['-z', '--no-show-signature', '--encoding=UTF-8', '--ignore-missing', '--format=%H %P%n%an <%ae>%n%B'];
  return entriesOf(await git.run(['log', ...plain, ...args, '--'])).map((entry) => {
    const [hashes = '', author = '', ...message] = entry.split('\n');
    const [commit = '', parent = ''] = hashes.split(' ');
    return { commit, parent, author, message: message.join('\n') };
  });
}

/** Returns the commits of `tip` that none of `others` has, oldest first and without merges. */
export const commitsOf = (repository: Repository, tip: string, others: readonly string[]): Promise<BranchCommit[]> =>
  log(repository, ['--reverse', '--topo-order', '--min-parents=1', '--max-parents=1', tip, '--not', ...others]);

/** It leaves out those that git no longer has. */
export const commitsNamed = async (repository: Repository, commits: readonly string[]): Promise<BranchCommit[]> =>
  commits.length === 0 ? [] : log(repository, ['--no-walk=unsorted', ...commits]);

export const hasMerges = async ({ git }: Repository, tip: string, other: string): Promise<boolean> =>
  (await git.line(['rev-list', '-1', '--merges', tip, '--not', other])) !== '';

/** Returns the latest commit that all of these have, if git still has them. */
export async function commonAncestorOf({ git }: Repository, commits: readonly string[]): Promise<string | undefined> {
  const { ok, output } = await git.try(['merge-base', '--octopus', ...commits]);
  return ok ? output : undefined;
}

/** Whether merging `commit` into `holder` would change nothing. It needs git 2.38, and an older one says no. */
async function addsNothing(repository: Repository, holder: string, commit: string): Promise<boolean> {
  const merged = await repository.git.try(['merge-tree', '--write-tree', holder, commit]);
  return merged.ok && merged.output === (await repository.treeOf(holder));
}

async function hasChangeOf(repository: Repository, holder: string, { commit, parent }: BranchCommit): Promise<boolean> {
  const args = ['commit-tree', '--no-gpg-sign', '-p', parent, '-m', 'compared', `${holder}^{tree}`];
  return addsNothing(repository, await repository.git.line(args, { settings: ANY_AUTHOR }), commit);
}

/** Returns the commits of `range` that could have brought the change from `before` to `after`. */
async function possibleHolders(repository: Repository, range: string[], before: string, after: string): Promise<string[]> {
  const paths = (await filesChanged(repository, before, after)).slice(0, SEARCHED_FILES).map(({ path }) => `:(literal)${path}`);
  const found = paths.length === 0 ? [] : linesOf(await repository.git.run(['rev-list', '--reverse', ...range, '--', ...paths]));
  return [...new Set([...found.slice(-1), ...found.slice(0, SEARCHED_COMMITS)])];
}

interface Search {
  /** The commits of one branch, oldest first. */
  commits: readonly BranchCommit[];
  /** A commit from before all of them. An earlier task may have had the same id, so nothing before it counts. */
  since: string | undefined;
  /** With this, a commit is known only by its hash and by its trailer. */
  isQuick?: boolean;
}

/** Returns the commits of the branch that `each` has come with: itself if it was picked, or all up to it if they were squashed. */
async function foundByFiles(repository: Repository, range: string[], each: BranchCommit): Promise<string[]> {
  for (const holder of await possibleHolders(repository, range, each.parent, each.commit)) {
    // A squash has only the outcome of several commits, which an earlier one's change need not fit.
    if (await addsNothing(repository, holder, each.commit))
      return linesOf(await repository.git.run(['rev-list', each.commit, `^${holder}`]));
    if (await hasChangeOf(repository, holder, each)) return [each.commit];
  }
  return [];
}

/** Returns those of the commits whose work `tip` has. Work that a revert of ours has undone there since does not count. */
export async function commitsLandedIn(repository: Repository, tip: string, search: Search): Promise<Set<string>> {
  const { commits, since, isQuick } = search;
  if (commits.length === 0) return new Set();
  const hashes = commits.map(({ commit }) => commit);
  const apart = new Set(linesOf(await repository.git.run(['rev-list', ...hashes, '--not', tip])));
  const landed = new Set(hashes.filter((commit) => !apart.has(commit)));
  const rangeAfter = (commit = since): string[] => (commit === undefined ? [tip] : [tip, `^${commit}`]);
  const named = tasksNamedIn(
    await log(repository, ['--reverse', '--extended-regexp', '--grep=Tx-(Task|Reverts): ', ...rangeAfter()]),
  );
  const ofTask = (task: string): BranchCommit[] => commits.filter((each) => taskOf(each) === task);
  const landByTrailer = (task: string, own: BranchCommit[]): void => {
    for (const { commit } of own.slice(0, named.get(task)?.count)) landed.add(commit);
  };
  // A task that was rejected and came back has commits from before and after, which only their files can tell apart.
  const cameBack = (task: string): boolean => new Set(ofTask(task).map((each) => isUndone(commits, each))).size > 1;
  for (const task of named.keys()) if (!cameBack(task)) landByTrailer(task, ofTask(task));
  const hasNothingNew = !isQuick && since !== undefined && (await repository.isAncestor(tip, since));
  for (const each of isQuick ? [] : commits.toReversed()) {
    if (landed.has(each.commit)) continue;
    const [reverted] = revertedBy(each);
    const isReverted = reverted !== undefined && (named.get(reverted)?.count === 0 || (await hasChangeOf(repository, tip, each)));
    const found =
      reverted || hasNothingNew ? [] : await foundByFiles(repository, rangeAfter(named.get(taskOf(each) ?? '')?.revert), each);
    for (const commit of isReverted ? [each.commit] : found) if (hashes.includes(commit)) landed.add(commit);
  }
  for (const task of [...named.keys()].filter(cameBack))
    if (!ofTask(task).some(({ commit }) => landed.has(commit)))
      landByTrailer(
        task,
        ofTask(task).filter((each) => !isUndone(commits, each)),
      );
  return landed;
}

/** `work` is a commit that was made of two trees, and is on no branch. `since` is where its worktree's branch has left `tip`. */
export async function hasWorkByDay(
  repository: Repository,
  tip: string,
  work: BranchCommit,
  since: string | undefined,
): Promise<boolean> {
  if (await hasChangeOf(repository, tip, work)) return true;
  return since !== undefined && (await commitsLandedIn(repository, tip, { commits: [work], since, isQuick: true })).size > 0;
}

export interface BranchTip {
  branch: string;
  tip: string;
  isCurrent: boolean;
}

/** Returns the branches: the one that is checked out, and then the latest first. */
export async function branchTips({ git }: Repository): Promise<BranchTip[]> {
  const format = '--format=%(HEAD)%(objectname) %(refname:lstrip=2)';
  const tips = linesOf(await git.run(['for-each-ref', '--sort=-committerdate', format, 'refs/heads'])).map((line) => {
    const [tip = '', branch = ''] = line.slice(1).split(' ');
    return { branch, tip, isCurrent: line.startsWith('*') };
  });
  return tips.sort((a, b) => Number(b.isCurrent) - Number(a.isCurrent));
}
