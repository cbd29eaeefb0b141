// Lists the worktrees and branches that agents have left, and removes those whose work is all in another branch.
import { join } from 'node:path';
import type { Leftover } from '../core/requests.ts';
import { listDirectory, lstatOf } from '../system/files.ts';
import { OWN_BRANCH_PREFIX, type Repository, worktreesFolder } from './repository.ts';
import { hasUncommittedChanges } from './worktrees.ts';

/** A squashed branch is looked for in this many of the latest branches, and in this many commits of each. */
const SEARCHED_BRANCHES = 10;
const SEARCHED_COMMITS = 30;

const linesOf = (stdout: string): string[] => stdout.split('\n').filter(Boolean);

async function branchesOf(repository: Repository, ...filters: string[]): Promise<string[]> {
  return linesOf(
    await repository.run('for-each-ref', '--sort=-committerdate', '--format=%(refname:lstrip=2)', ...filters, 'refs/heads'),
  );
}

const isOthers = (branch: string): boolean => !branch.startsWith(OWN_BRANCH_PREFIX);

/** After a squash, some commit has all of the branch's work, so merging the branch into it changes nothing. It needs git 2.38. */
async function wasSquashedInto(repository: Repository, commit: string, branch: string): Promise<boolean> {
  const target = `refs/heads/${branch}`;
  const [file] = (await repository.try('diff', '--name-only', '-z', '--no-renames', `${target}...${commit}`)).stdout.split('\0');
  if (!file) return false;
  const range = ['--reverse', '--format=%H %T', '--no-show-signature', `${commit}..${target}`, '--', `:(literal)${file}`];
  const candidates = linesOf(await repository.run('log', ...range));
  for (const line of new Set([...candidates.slice(-1), ...candidates.slice(0, SEARCHED_COMMITS)])) {
    const [candidate = '', tree] = line.split(' ');
    const merged = await repository.try('merge-tree', '--write-tree', candidate, commit);
    if (merged.ok && merged.output === tree) return true;
  }
  return false;
}

/** Returns the words for where a commit's work is, or undefined if no branch but ours has it. */
async function whereMerged(repository: Repository, commit: string): Promise<string | undefined> {
  const holder = (await branchesOf(repository, '--contains', commit)).find(isOthers);
  if (holder !== undefined) return `its work is in ${holder}`;
  for (const branch of (await branchesOf(repository)).filter(isOthers).slice(0, SEARCHED_BRANCHES))
    if (await wasSquashedInto(repository, commit, branch)) return `its work was squashed into ${branch}`;
  return undefined;
}

/** Returns who works in a folder. */
export type UsersOf = (folder: string) => string[];

/** `name` is that of the folder, and of the branch without its prefix. Either may be missing. */
async function cleanOne(repository: Repository, name: string, usersOf: UsersOf, remove: readonly string[]): Promise<Leftover> {
  const folder = join(worktreesFolder(repository.workspace), name);
  const branch = `${OWN_BRANCH_PREFIX}${name}`;
  const tip = await repository.tipOf(branch);
  const hasFolder = lstatOf(folder) !== undefined;
  const found = { name: branch, worktree: hasFolder ? folder : null, branch: tip === undefined ? null : branch };
  const kept = (why: string): Leftover => ({ ...found, isFinished: false, isRemoved: false, why });
  const inUse = (): Leftover | undefined =>
    usersOf(folder).length > 0 ? kept(`it is in use by ${usersOf(folder).join(', ')}`) : undefined;
  const used = inUse();
  if (used) return used;

  const worktree = hasFolder ? await repository.openWorktree(folder).catch(() => undefined) : undefined;
  if (hasFolder && !worktree) return kept('its folder no longer belongs to this repository');
  if (worktree && (await hasUncommittedChanges(worktree))) return kept('it has uncommitted changes');
  const checkout = await repository.checkoutOf(branch);
  if (checkout !== undefined && checkout !== folder) return kept(`it is checked out in ${checkout}`);
  // The agent may have moved to another branch, or to none.
  const head = worktree && (await worktree.run(['rev-parse', 'HEAD'])).trim();
  let why = '';
  for (const commit of new Set([head, tip].filter((each) => each !== undefined))) {
    const where = await whereMerged(repository, commit);
    if (where === undefined) return kept('it has unmerged commits');
    why = where;
  }
  if (!remove.includes(branch)) return { ...found, isFinished: true, isRemoved: false, why };

  // An agent may have been started there while git was answering.
  const usedNow = inUse();
  if (usedNow) return usedNow;
  const removed = hasFolder || checkout !== undefined ? await repository.removeCleanWorktree(folder) : undefined;
  if (removed && !removed.ok) return kept(removed.output);
  if (tip !== undefined && !(await repository.deleteBranch(branch, tip))) return kept('its branch could not be deleted');
  return { ...found, isFinished: true, isRemoved: true, why };
}

/** Lists all, and removes those in `remove` that are still finished. */
export async function clean(repository: Repository, usersOf: UsersOf, remove: readonly string[]): Promise<Leftover[]> {
  if (!(await repository.commitOf('HEAD'))) return [];
  const ofBranches = (await branchesOf(repository))
    .filter((branch) => !isOthers(branch))
    .map((branch) => branch.slice(OWN_BRANCH_PREFIX.length));
  const ofFolders = listDirectory(worktreesFolder(repository.workspace)).filter((name) => !name.startsWith('.'));
  const leftovers: Leftover[] = [];
  // A name with a slash is none that we give.
  for (const name of [...new Set([...ofFolders, ...ofBranches])].filter((each) => !each.includes('/')).sort())
    leftovers.push(await cleanOne(repository, name, usersOf, remove));
  return leftovers;
}
