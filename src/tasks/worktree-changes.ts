// Finds what a task changed in a worktree, committed or not, by comparing a git tree from before it with one from after.
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { inheritable } from '../adapters/environment.ts';
import type { ChangedFile } from '../core/tasks/task.ts';
import { nearestRoot, type Workspace } from '../storage/workspace.ts';
import { statOf } from '../system/files.ts';
import { git } from '../system/git.ts';

async function mustRun(cwd: string, args: string[], env: NodeJS.ProcessEnv, input?: string): Promise<string> {
  const { ok, output, stdout } = await git(cwd, args, env, input);
  if (!ok) throw new Error(`git ${args[0]} failed: ${output}`);
  return stdout;
}

/** Stores the worktree's files as a git tree, and returns its name. It uses a copy of the index, so the agent notices nothing. */
export async function storeTree(workspace: Workspace, worktree: string): Promise<string> {
  // An agent could point its worktree at a repository whose settings name programs.
  if (!statOf(join(worktree, '.git')) || nearestRoot(worktree) !== workspace.root)
    throw new Error(`${worktree} is no worktree of this repository`);
  const ownEnv = inheritable(workspace.env);
  const index = resolve(worktree, (await mustRun(worktree, ['rev-parse', '--git-path', 'index'], ownEnv)).trimEnd());
  const scratch = mkdtempSync(join(workspace.private, 'index-'));
  try {
    const env = { ...ownEnv, GIT_INDEX_FILE: join(scratch, 'index') };
    // git trusts an entry only if the index is newer than its file, so the copy keeps the time.
    cpSync(index, env.GIT_INDEX_FILE, { preserveTimestamps: true });
    // `git add` would run git inside submodules, with settings that an agent can write.
    const changed = await mustRun(worktree, ['ls-files', '-z', '--modified', '--others', '--exclude-standard'], env);
    await mustRun(worktree, ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], env, changed);
    return (await mustRun(worktree, ['write-tree'], env)).trim();
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

export async function filesChanged(workspace: Workspace, before: string, after: string): Promise<ChangedFile[]> {
  const args = ['diff-tree', '-r', '-z', '--no-renames', '--name-status', before, after];
  const listed = await mustRun(workspace.root, args, inheritable(workspace.env));
  return [...listed.matchAll(/([A-Z])\0([^\0]+)\0/g)].map(([, letter, path = '']) => ({
    path,
    change: letter === 'A' ? 'added' : letter === 'D' ? 'deleted' : 'modified',
  }));
}
