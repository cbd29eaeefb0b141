// Lists the worktrees and branches that agents have left, and removes those whose work is all in another branch.
import { basename } from 'node:path';
import { messageOf } from '../core/errors.ts';
import type { Leftover } from '../core/requests.ts';
import { type KeptFiles, keptWords } from '../core/worktrees/kept.ts';
import { whereMerged } from '../git/history.ts';
import { planRemoval } from '../git/removing.ts';
import { OWN_BRANCH_PREFIX, type Repository } from '../git/repository.ts';
import { Worktree } from '../git/worktree.ts';
import { worktreeFolder, worktreeFolders } from '../storage/worktree-folders.ts';
import { attempt, lstatOf } from '../system/files.ts';

export interface CleaningRules {
  /** Returns who works in a folder. */
  usersOf: (folder: string) => string[];
  /** Returns a clause that says where a commit's work is, or undefined if it is not merged. */
  placeOf: (commit: string) => Promise<string | undefined>;
  mayRemove: (branch: string) => boolean;
}

/** `name` is that of the branch without its prefix. The branch or the folder may be missing. */
export async function cleanOne(
  repository: Repository,
  name: string,
  rules: CleaningRules,
  folder = worktreeFolder(repository.workspace, name),
): Promise<Leftover & { kept?: KeptFiles }> {
  const branch = `${OWN_BRANCH_PREFIX}${name}`;
  const tip = await repository.tipOf(branch);
  const hasFolder = lstatOf(folder) !== undefined;
  const found = { name: branch, worktree: hasFolder ? folder : null, branch: tip === undefined ? null : branch };
  const stays = (why: string): Leftover => ({ ...found, isFinished: false, isRemoved: false, why });
  const inUse = (): Leftover | undefined =>
    rules.usersOf(folder).length > 0 ? stays(`it is in use by ${rules.usersOf(folder).join(', ')}`) : undefined;
  const used = inUse();
  if (used) return used;

  const worktree = hasFolder ? attempt(() => Worktree.open(repository, folder)) : undefined;
  if (hasFolder && !worktree) return stays('its folder no longer belongs to this repository');
  try {
    const removal = worktree && (await planRemoval(worktree));
    if (removal && !removal.isPossible) return stays(removal.why);
    const checkout = await repository.checkoutOf(branch);
    if (checkout !== undefined && checkout !== folder) return stays(`it is checked out in ${checkout}`);
    let why = '';
    for (const commit of new Set([...(removal?.commits ?? []), ...(tip === undefined ? [] : [tip])])) {
      const place = await rules.placeOf(commit);
      if (place === undefined) return stays(`it has unmerged commits${commit === tip ? '' : `, such as ${commit.slice(0, 12)}`}`);
      why = place;
    }
    if (!rules.mayRemove(branch)) return { ...found, isFinished: true, isRemoved: false, why };

    // An agent may have been started there while git was answering.
    const usedNow = inUse();
    if (usedNow) return usedNow;
    const kept = await removal?.remove();
    if (!removal && checkout !== undefined) await Worktree.discard(repository, folder);
    if (tip !== undefined && !(await repository.deleteBranch(branch, tip))) return stays('its branch could not be deleted');
    return { ...found, isFinished: true, isRemoved: true, why, kept };
  } catch (error) {
    return stays(messageOf(error).replace(/\.$/, ''));
  }
}

/** Returns the worktrees by their names. A run's worktree serves one task after another, and goes by the branch that it is on. */
async function foldersByName(repository: Repository): Promise<Map<string, string>> {
  const folders = new Map(worktreeFolders(repository.workspace).map((folder) => [basename(folder), folder]));
  for (const [name, folder] of Array.from(folders)) {
    const branch = await attempt(() => Worktree.open(repository, folder))?.branch();
    const ofBranch = branch?.startsWith(`${OWN_BRANCH_PREFIX}run-`) ? branch.slice(OWN_BRANCH_PREFIX.length) : name;
    if (!name.startsWith('run-') || folders.has(ofBranch)) continue;
    folders.delete(name);
    folders.set(ofBranch, folder);
  }
  return folders;
}

/** Lists all, and removes those in `remove` that are still finished. */
export async function clean(
  repository: Repository,
  usersOf: CleaningRules['usersOf'],
  remove: readonly string[],
): Promise<Leftover[]> {
  const ofBranches = (await repository.branches())
    .filter((branch) => branch.startsWith(OWN_BRANCH_PREFIX))
    .map((branch) => branch.slice(OWN_BRANCH_PREFIX.length));
  const folders = await foldersByName(repository);
  async function placeOf(commit: string): Promise<string | undefined> {
    const place = await whereMerged(repository, commit);
    return place && `its work ${place.isSquashed ? 'was squashed into' : 'is in'} ${place.branch}`;
  }
  const leftovers: Leftover[] = [];
  // A name with a slash is none that we give.
  for (const name of [...new Set([...folders.keys(), ...ofBranches])].filter((each) => !each.includes('/')).sort()) {
    const rules = { usersOf, placeOf, mayRemove: (each: string) => remove.includes(each) };
    const { kept, ...leftover } = await cleanOne(repository, name, rules, folders.get(name));
    leftovers.push(kept ? { ...leftover, why: `${leftover.why}. ${keptWords(kept).replace(/\.$/, '')}` } : leftover);
  }
  return leftovers;
}
