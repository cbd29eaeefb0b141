// Gives a spawned agent a git worktree of its own, and removes it again only when no work would be lost.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../core/errors.ts';
import type { ActionResult } from '../core/requests.ts';
import { failureWords } from '../core/tasks/check-output.ts';
import { type Preparation, preparationFor } from '../core/tasks/preparation.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Workspace } from '../storage/workspace.ts';
import { refuseLinks, statOf } from '../system/files.ts';
import { entriesOf } from '../system/git.ts';
import { copyInto, filesToCopy, runSetup } from './preparing.ts';
import { OWN_BRANCH_PREFIX, Repository, worktreesFolder } from './repository.ts';
import type { Worktree } from './worktree.ts';

/** This file, in the worktree's git folder, says that its set-up has passed. One that failed or was cut off runs again. */
const SET_UP_MARK = 'tx-set-up';

export type WorktreeDeps = Pick<Runtime, 'workspace' | 'records' | 'config'>;

/** The agent commits by itself, so only git's ignoring a copied file keeps it out of a commit. */
async function refuseUnignored(worktree: Worktree, files: readonly string[]): Promise<void> {
  if (files.length === 0) return;
  const ignored = entriesOf((await worktree.try(['check-ignore', '-z', '--stdin'], { input: files.join('\0') })).stdout);
  const exposed = files.find((file) => !ignored.includes(file) && !statOf(join(worktree.folder, file)));
  if (exposed === undefined) return;
  const problem = `${exposed} was not copied into the worktree, because git does not ignore it there and an agent could commit it.`;
  throw new UserError('refused', problem, 'Add it to .git/info/exclude, or to a .gitignore that is committed.');
}

async function prepare(
  repository: Repository,
  worktree: Worktree,
  { copy, setup }: Preparation,
  timeoutMs: number,
): Promise<void> {
  const files = await filesToCopy(repository, copy);
  await refuseUnignored(worktree, files);
  copyInto(worktree, repository.workspace.root, files);
  const mark = join(worktree.gitFolder, SET_UP_MARK);
  if (setup === undefined || statOf(mark)) return;
  const { result } = await runSetup(repository.workspace, worktree, { command: setup, env: repository.env, timeoutMs });
  if (result.outcome !== 'passed')
    throw new UserError(
      'failed',
      `The set-up in ${worktree.folder} has failed: ${failureWords(result)}.`,
      'Mend it, and spawn again.',
    );
  writeFileSync(mark, '');
}

/** Makes the agent's worktree, or finds the one that an earlier start left with work in it. */
export async function addWorktree(
  { workspace, records, config }: WorktreeDeps,
  session: string,
  request: Preparation & { env?: NodeJS.ProcessEnv } = {},
): Promise<{ cwd: string; branch: string }> {
  const repository = new Repository(workspace, request.env);
  const cwd = join(worktreesFolder(workspace), session);
  const branch = `${OWN_BRANCH_PREFIX}${session}`;
  if (!(await repository.commitOf('HEAD'))) {
    throw new UserError(
      'refused',
      `${workspace.root} is not a git repository with a commit.`,
      'Make a first commit, or leave out --worktree.',
    );
  }
  const { policy } = config.refresh();
  const preparation = preparationFor(records, policy, request);
  refuseLinks(workspace.root, cwd);
  if (!statOf(join(cwd, '.git')))
    await repository.addWorktree(cwd, ...((await repository.tipOf(branch)) ? ['--force', branch] : ['-b', branch]));
  if (preparation.copy ?? preparation.setup)
    await prepare(repository, await repository.openWorktree(cwd), preparation, policy.checkTimeoutMs);
  return { cwd, branch };
}

/** Says whether anything is left of a worktree: its folder, or the branch from which that can be made again. */
export async function worktreeRemains(workspace: Workspace, cwd: string, branch: string): Promise<boolean> {
  return statOf(cwd) !== undefined || (await new Repository(workspace).tipOf(branch)) !== undefined;
}

export async function hasUncommittedChanges(worktree: Worktree): Promise<boolean> {
  const { ok, output } = await worktree.try(['status', '--porcelain', '--untracked-files=normal']);
  return !ok || output !== '';
}

/** Removes a worktree only if it has no `users`, and all its work is in the main checkout's HEAD. It says what it did. */
export async function retireWorktree(
  workspace: Workspace,
  cwd: string,
  branch: string,
  users: () => string[],
): Promise<ActionResult> {
  const repository = new Repository(workspace);
  const kept = (why: string): ActionResult => ({
    text: `Its worktree ${cwd} (branch ${branch}) is kept: ${why}.`,
    keptWorktree: true,
  });
  if (!statOf(cwd)) return { text: '' };
  const worktree = await repository.openWorktree(cwd).catch(() => undefined);
  if (!worktree) return kept('it no longer belongs to this repository');

  if (await hasUncommittedChanges(worktree)) return kept('it has uncommitted changes');
  // The agent may have moved to another branch, or to none.
  for (const commit of [(await worktree.try(['rev-parse', 'HEAD'])).output, branch]) {
    if (!(await repository.isAncestor(commit, 'HEAD'))) return kept('it has unmerged commits');
  }
  // This is asked last, since an agent may have been started there while git was answering.
  if (users().length > 0) return kept(`it is in use by ${users().join(', ')}`);
  const removed = await repository.removeCleanWorktree(cwd);
  if (!removed.ok) return kept(removed.output);
  await repository.try('branch', '-d', branch);
  return { text: 'Its worktree had no unmerged work, and was removed.' };
}
