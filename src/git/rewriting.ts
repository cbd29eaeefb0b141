// What is needed to make a branch's commits anew. Nothing here moves a branch.
import { pathsOf } from '../core/worktrees/conflicts.ts';
import { commitWith, comparedFiles } from './comparing.ts';
import { linesOf } from './git.ts';
import { hasWorkOf } from './history.ts';
import { type AppliedWork, applyWork } from './merging.ts';
import { OWN_BRANCH_PREFIX, type Repository } from './repository.ts';

export const parentOf = (repository: Repository, commit: string): Promise<string> =>
  repository.git.line(['rev-parse', `${commit}^`]);

/** Returns `first` and the commits after it up to `tip`, oldest first. A merge stands for all that it has brought. */
export async function commitsFrom(repository: Repository, first: string, tip: string): Promise<string[]> {
  return linesOf(await repository.git.run(['rev-list', '--reverse', '--first-parent', `${first}^..${tip}`]));
}

const grepFor = (line: string): string[] => ['--extended-regexp', `--grep=^${line.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`];

/** Returns the latest commits up to `tip` whose messages have this line, oldest first. */
export async function commitsWithLine(repository: Repository, line: string, tip: string, count: number): Promise<string[]> {
  return linesOf(await repository.git.run(['rev-list', '--reverse', `--max-count=${count}`, ...grepFor(line), tip]));
}

/** A copy would lose a signature or a merge's other parent, and would garble a message that is not UTF-8. */
export async function canAllBeCopied(repository: Repository, commits: readonly string[]): Promise<boolean> {
  for (const commit of commits) {
    const [header = ''] = (await repository.git.run(['cat-file', 'commit', commit])).split('\n\n');
    if (/^(gpgsig|encoding)|^parent .*\nparent /m.test(header)) return false;
  }
  return true;
}

/** Puts a commit's change on `onto`, with its own message, author and dates. The same call always gives the same commit. */
export async function copyCommit(repository: Repository, commit: string, onto: string, scratch: string): Promise<AppliedWork> {
  const base = await parentOf(repository, commit);
  if (base === onto) return { commit, conflicts: [] };
  const applied = await applyWork(repository, { base, commit }, { onto, message: 'Copy', scratch });
  if (applied.conflicts.length > 0) return applied;
  const original = (await repository.git.try(['cat-file', 'commit', commit])).stdout;
  const rest = original.replace(/^tree .*\n(parent .*\n)*/, '').replace(/\n?$/, '\n');
  const input = `tree ${await repository.treeOf(applied.commit)}\nparent ${onto}\n${rest}`;
  return { commit: await repository.git.line(['hash-object', '-t', 'commit', '-w', '--stdin'], { input }), conflicts: [] };
}

async function withFilesOf(repository: Repository, commit: string, source: string, paths: readonly string[]): Promise<string> {
  const files = (await comparedFiles(repository, source, commit)).filter(({ path }) => paths.includes(path));
  return commitWith(repository, commit, files, 'was');
}

/** Undoes these commits on top of `onto`, the last first. A file in which that conflicts stays as it is, and `isWhole` is then false. */
export async function withoutCommits(
  repository: Repository,
  commits: readonly string[],
  onto: string,
  scratch: string,
): Promise<{ commit: string; isWhole: boolean }> {
  let commit = onto;
  let isWhole = true;
  for (const each of commits.toReversed()) {
    const undoing = { base: each, commit: await parentOf(repository, each) };
    const applied = await applyWork(repository, undoing, { onto: commit, message: 'Undo', scratch });
    const paths = pathsOf(applied.conflicts);
    isWhole &&= paths.length === 0;
    commit = paths.length === 0 ? applied.commit : await withFilesOf(repository, applied.commit, commit, paths);
  }
  return { commit, isWhole };
}

/** Returns a branch of the person's, a remote's branch or a tag that has this commit of `branch`, or a copy of it with its trailer. */
export async function holderOf(
  repository: Repository,
  branch: string,
  commit: string,
  trailer: string,
): Promise<string | undefined> {
  const { git } = repository;
  const refsWith = async (one: string): Promise<string[]> =>
    linesOf(await git.run(['for-each-ref', '--format=%(refname)', '--contains', one, 'refs/heads', 'refs/remotes', 'refs/tags']))
      .filter((ref) => ref !== `refs/heads/${branch}` && !ref.startsWith(`refs/heads/${OWN_BRANCH_PREFIX}`))
      .map((ref) => ref.replace(/^refs\/\w+\//, ''));
  const before = await parentOf(repository, commit);
  const others = [`--exclude=${branch}`, `--exclude=${OWN_BRANCH_PREFIX}*`, '--branches', '--remotes'];
  const copies = linesOf(await git.run(['rev-list', '--max-count=1', ...grepFor(trailer), ...others, '--not', before]));
  for (const each of [commit, ...copies]) {
    const [holder] = await refsWith(each);
    if (holder !== undefined) return holder;
  }
  // A squash leaves neither the commit nor its trailer, and is looked for only in the person's checkout.
  const head = await git.line(['rev-parse', '--abbrev-ref', 'HEAD']).catch(() => branch);
  return head !== branch && (await hasWorkOf(repository, 'HEAD', { before, after: commit, trailer })) ? head : undefined;
}
