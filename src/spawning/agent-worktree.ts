// Gives a spawned agent a git worktree of its own, and removes it again only when no work would be lost.
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf, UserError } from '../core/errors.ts';
import type { ActionResult } from '../core/requests.ts';
import { failureWords } from '../core/work/check-output.ts';
import { type Preparation, preparationFor } from '../core/work/preparation.ts';
import { keptWords } from '../core/worktrees/kept.ts';
import { hasRecord } from '../git/file-record.ts';
import { addWorktree, leavingOut } from '../git/own-changes.ts';
import { ignoredAmong, OWN_BRANCH_PREFIX, Repository } from '../git/repository.ts';
import { Worktree } from '../git/worktree.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Workspace } from '../storage/workspace.ts';
import { worktreeFolder } from '../storage/worktree-folders.ts';
import { notePreparation } from '../storage/worktree-preparation.ts';
import { isInside, listDirectory, statOf } from '../system/files.ts';
import { cleanOne } from '../worktrees/cleaning.ts';
import { copyInto, filesToCopy, runSetup } from '../worktrees/preparing.ts';

/** This file, in the worktree's git folder, says that its set-up has passed. One that failed or was cut off runs again. */
const SET_UP_MARK = 'tx-set-up';

export type WorktreeDeps = Pick<Runtime, 'workspace' | 'records' | 'config' | 'secrets'>;

/** The agent commits by itself, so only git's ignoring a copied file keeps it out of a commit. */
async function refuseUnignored(worktree: Worktree, files: readonly string[]): Promise<void> {
  const ignored = await ignoredAmong(worktree.git, files);
  const exposed = files.find((file) => !ignored.has(file));
  if (exposed === undefined) return;
  const problem = `${exposed} was not copied into the worktree, because git does not ignore it there and an agent could commit it.`;
  throw new UserError('refused', problem, 'Add it to .git/info/exclude, or to a .gitignore that is committed.');
}

async function prepare(
  { config, secrets }: WorktreeDeps,
  worktree: Worktree,
  { copy, setup }: Preparation,
  env: Record<string, string>,
) {
  const { repository } = worktree;
  const cwd = repository.workspaceFolder;
  const files = (await filesToCopy(repository, cwd, copy)).filter((file) => !statOf(join(worktree.folder, file)));
  const mark = join(worktree.gitFolder, SET_UP_MARK);
  const command = statOf(mark) ? undefined : setup;
  if (files.length === 0 && command === undefined) return;
  await refuseUnignored(worktree, files);
  const ran = await leavingOut(worktree, async () => {
    await copyInto(worktree, files, secrets);
    const timeoutMs = config.policy.checkTimeoutMs;
    return command === undefined ? undefined : runSetup(worktree, { command, cwd, env, timeoutMs, hide: secrets.hide });
  });
  if (ran && ran.result.outcome !== 'passed')
    throw new UserError(
      'failed',
      `The set-up in ${worktree.folder} has failed: ${failureWords(ran.result)}.`,
      'Mend it, and spawn again.',
    );
  if (ran) writeFileSync(mark, '');
}

/** A worktree gets its branch and its record once its files are there, so one with neither was cut off before any agent saw it. */
async function usableWorktree(repository: Repository, folder: string, branch: string): Promise<Worktree | undefined> {
  if (listDirectory(folder).length === 0) return undefined;
  const worktree = Worktree.open(repository, folder);
  const isOfEarlierRelease = isInside(repository.workspace.shared, folder);
  return hasRecord(worktree) || isOfEarlierRelease || (await worktree.isOnBranch(branch)) ? worktree : undefined;
}

/** Makes the agent's worktree, or finds the one that an earlier start left with work in it. */
export async function worktreeFor(
  deps: WorktreeDeps,
  name: string,
  request: Preparation & { env?: NodeJS.ProcessEnv } = {},
): Promise<{ cwd: string; branch: string }> {
  const { workspace, records, config } = deps;
  const repository = await Repository.open(workspace, request.env);
  const branch = `${OWN_BRANCH_PREFIX}${name}`;
  const commit = (await repository.tipOf(branch)) ?? (await repository.commitOf('HEAD'));
  if (commit === undefined) {
    const problem = `${workspace.root} is not a git repository with a commit.`;
    throw new UserError('refused', problem, 'Make a first commit, or leave out --worktree.');
  }
  const preparation = preparationFor(records, config.refresh().policy, request);
  let worktree = await usableWorktree(repository, worktreeFolder(workspace, name), branch);
  if (!worktree) {
    await Worktree.discard(repository, worktreeFolder(workspace, name));
    worktree = await addWorktree(repository, worktreeFolder(workspace, name), { branch, base: commit, commit });
  }
  await prepare(deps, worktree, preparation, repository.env);
  notePreparation(workspace, worktree.folder, preparation);
  return { cwd: worktree.folder, branch };
}

/** Says whether anything is left of a worktree: its folder, or the branch from which that can be made again. */
export async function worktreeRemains(workspace: Workspace, cwd: string, branch: string): Promise<boolean> {
  if (statOf(cwd)) return true;
  const repository = await Repository.open(workspace).catch(() => undefined);
  return (await repository?.tipOf(branch)) !== undefined;
}

/** Removes a worktree only if it has no `users`, and all its work is in the main checkout's HEAD. It says what it did. */
export async function retireWorktree(
  workspace: Workspace,
  cwd: string,
  branch: string,
  users: () => string[],
): Promise<ActionResult> {
  if (!statOf(cwd)) return { text: '' };
  const stays = (why: string): ActionResult => ({
    text: `Its worktree ${cwd} (branch ${branch}) is kept: ${why}.`,
    keptWorktree: true,
  });
  try {
    const repository = await Repository.open(workspace);
    const placeOf = async (commit: string) => ((await repository.isAncestor(commit, 'HEAD')) ? 'its work is in HEAD' : undefined);
    const { isRemoved, why, kept } = await cleanOne(repository, basename(cwd), {
      usersOf: users,
      placeOf,
      mayRemove: () => true,
    });
    return isRemoved
      ? { text: `Its worktree had no unmerged work, and was removed. ${kept ? keptWords(kept) : ''}`.trim() }
      : stays(why);
  } catch (error) {
    return stays(messageOf(error).replace(/\.$/, ''));
  }
}
