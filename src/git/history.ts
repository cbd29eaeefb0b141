// Finds out where a piece of work is now, also when a person has rebased, picked or squashed it.
import { entriesOf, linesOf } from './git.ts';
import { OWN_BRANCH_PREFIX, type Repository } from './repository.ts';
import { entriesOfTree } from './trees.ts';
import { filesChanged } from './changes.ts';

/** A squashed branch is looked for in this many of the latest branches, and in this many commits of each. */
const SEARCHED_BRANCHES = 10;
const SEARCHED_COMMITS = 30;

/** Returns the latest of the commits that changed a file, and then the earliest. */
async function commitsThatChanged(repository: Repository, path: string, range: string): Promise<string[]> {
  const commits = linesOf(await repository.git.run(['rev-list', '--reverse', range, '--', `:(literal)${path}`]));
  return [...new Set([...commits.slice(-1), ...commits.slice(0, SEARCHED_COMMITS)])];
}

/** After a squash, some commit has all of the branch's work, so merging the branch into it changes nothing. It needs git 2.38. */
async function wasSquashedInto(repository: Repository, commit: string, target: string): Promise<boolean> {
  const [file] = entriesOf(
    (await repository.git.try(['diff', '--name-only', '-z', '--no-renames', `${target}...${commit}`])).stdout,
  );
  for (const candidate of file === undefined ? [] : await commitsThatChanged(repository, file, `${commit}..${target}`)) {
    const merged = await repository.git.try(['merge-tree', '--write-tree', candidate, commit]);
    if (merged.ok && merged.output === (await repository.treeOf(candidate))) return true;
  }
  return false;
}

/** Returns the branch of the person's that has a commit's work, if one has. */
export async function whereMerged(
  repository: Repository,
  commit: string,
): Promise<{ branch: string; isSquashed: boolean } | undefined> {
  const isPersons = (branch: string): boolean => !branch.startsWith(OWN_BRANCH_PREFIX);
  const holder = (await repository.branches(commit)).find(isPersons);
  if (holder !== undefined) return { branch: holder, isSquashed: false };
  for (const branch of (await repository.branches()).filter(isPersons).slice(0, SEARCHED_BRANCHES))
    if (await wasSquashedInto(repository, commit, `refs/heads/${branch}`)) return { branch, isSquashed: true };
  return undefined;
}

/** Returns the latest commit before `tip`, or `tip` itself, whose message has this line. */
export async function commitWithLine(repository: Repository, line: string, tip: string): Promise<string | undefined> {
  const pattern = `^${line.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`;
  return (await repository.git.line(['rev-list', '-1', '--extended-regexp', `--grep=${pattern}`, tip])) || undefined;
}

/** Returns a line for each commit of a branch, or git's complaint. */
export async function summaryOf(repository: Repository, branch: string): Promise<string> {
  return (await repository.git.try(['log', '--oneline', branch])).output;
}

export async function mergeBaseOf(repository: Repository, one: string, other: string): Promise<string | undefined> {
  const { ok, output } = await repository.git.try(['merge-base', one, other]);
  return ok ? output : undefined;
}

/** Whether each file that was written between two trees has been so in some commit before `tip`, or in `tip` itself. */
async function hasHadFiles(repository: Repository, tip: string, before: string, after: string): Promise<boolean> {
  const written = await entriesOfTree(repository.git, after);
  for (const { path } of (await filesChanged(repository, before, after)).slice(0, SEARCHED_COMMITS)) {
    const objectId = written.get(path)?.objectId;
    const args = ['log', '-1', '--format=%H', '--no-patch', `--find-object=${objectId}`, tip, '--', `:(literal)${path}`];
    const isThere =
      objectId === undefined ? (await repository.pathsIn(tip, [path])).length === 0 : await repository.git.line(args);
    if (!isThere) return false;
  }
  return true;
}

/**
 * Whether a task's work is in `tip`. `before` and `after` are commits or trees, and `trailer` is the line by which the task's commit
 * is known. Work that git no longer has is in no branch.
 */
export async function hasWorkOf(
  repository: Repository,
  tip: string,
  { before, after, trailer }: { before: string; after: string; trailer: string },
): Promise<boolean> {
  if ((await repository.isAncestor(after, tip)) || (await commitWithLine(repository, trailer, tip))) return true;
  if ((await repository.commitOf(after)) && (await wasSquashedInto(repository, after, tip))) return true;
  return hasHadFiles(repository, tip, before, after).catch(() => false);
}
