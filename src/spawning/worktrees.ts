// Gives an agent a git worktree of its own, and removes it again only when no work would be lost.
import { join } from 'node:path';
import { UserError } from '../core/errors.ts';
import type { ActionResult } from '../core/requests.ts';
import { inheritable } from '../adapters/environment.ts';
import { makeSharedFolder, nearestRoot, type Workspace } from '../storage/workspace.ts';
import { refuseLinks, statOf } from '../system/files.ts';
import { git } from '../system/git.ts';

/** Makes the agent's worktree, or finds the one that an earlier run left with work in it. */
export async function addWorktree(workspace: Workspace, session: string): Promise<{ cwd: string; branch: string }> {
  const folder = join(workspace.shared, 'worktrees');
  const cwd = join(folder, session);
  const branch = `tx/${session}`;
  const run = (...args: string[]) => git(workspace.root, args, inheritable(workspace.env));
  if (!(await run('rev-parse', '--verify', 'HEAD')).ok) {
    throw new UserError(
      'refused',
      `${workspace.root} is not a git repository with a commit.`,
      'Make a first commit, or leave out --worktree.',
    );
  }
  makeSharedFolder(workspace, folder);
  refuseLinks(workspace.root, cwd);
  if (statOf(join(cwd, '.git'))) return { cwd, branch };
  const exists = (await run('rev-parse', '--verify', `refs/heads/${branch}`)).ok;
  const added = await run('worktree', 'add', ...(exists ? ['--force', cwd, branch] : ['-b', branch, cwd]));
  if (!added.ok)
    throw new UserError('failed', `git could not add a worktree: ${added.output}`, 'Mend that, or leave out --worktree.');
  return { cwd, branch };
}

/** Says whether anything is left of a worktree: its folder, or the branch from which that can be made again. */
export async function worktreeRemains(workspace: Workspace, cwd: string, branch: string): Promise<boolean> {
  if (statOf(cwd)) return true;
  return (await git(workspace.root, ['rev-parse', '--verify', `refs/heads/${branch}`], inheritable(workspace.env))).ok;
}

/** Removes a worktree only if it has no `users`, and all its work is in the main checkout's HEAD. It says what it did. */
export async function retireWorktree(
  workspace: Workspace,
  cwd: string,
  branch: string,
  users: () => string[],
): Promise<ActionResult> {
  const run = (folder: string, ...args: string[]) => git(folder, args, inheritable(workspace.env));
  const kept = (why: string): ActionResult => ({
    text: `Its worktree ${cwd} (branch ${branch}) is kept: ${why}.`,
    keptWorktree: true,
  });
  if (!statOf(cwd)) return { text: '' };
  if (!statOf(join(cwd, '.git')) || nearestRoot(cwd) !== workspace.root) return kept('it no longer belongs to this repository');

  const changes = await run(cwd, 'status', '--porcelain', '--untracked-files=normal');
  if (!changes.ok || changes.output) return kept('it has uncommitted changes');
  // The agent may have moved to another branch, or to none.
  for (const commit of [(await run(cwd, 'rev-parse', 'HEAD')).output, branch]) {
    if (!(await run(workspace.root, 'merge-base', '--is-ancestor', commit, 'HEAD')).ok) return kept('it has unmerged commits');
  }
  // This is asked last, since an agent may have been started there while git was answering.
  if (users().length > 0) return kept(`it is in use by ${users().join(', ')}`);
  const removed = await run(workspace.root, 'worktree', 'remove', cwd);
  if (!removed.ok) return kept(removed.output);
  await run(workspace.root, 'branch', '-d', branch);
  return { text: 'Its worktree had no unmerged work, and was removed.' };
}
