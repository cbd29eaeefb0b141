// Makes a new worktree fit to work in: it copies files that git does not track, and runs the set-up command.
import { cpSync } from 'node:fs';
import { join, relative } from 'node:path';
import { UserError } from '../core/errors.ts';
import type { Workspace } from '../storage/workspace.ts';
import { lstatOf, refuseLinks, statOf } from '../system/files.ts';
import { entriesOf } from '../system/git.ts';
import { type JudgedCommand, runAndJudge, type ShellCommand } from '../system/shell-command.ts';
import type { Repository } from './repository.ts';
import type { Worktree } from './worktree.ts';

/** A run's record of each task lists them, so that none is committed. */
const COPY_LIMIT = 200;

/** Returns the files of the person's checkout that these pathspecs mean. Tracked files are left to git. */
export async function filesToCopy(repository: Repository, pathspecs: readonly string[] = []): Promise<string[]> {
  if (pathspecs.length === 0) return [];
  const { root, shared } = repository.workspace;
  const listed = await repository.run('ls-files', '-z', '--others', '--', ...pathspecs, `:(exclude)${relative(root, shared)}`);
  const files = entriesOf(listed).filter((file) => statOf(join(root, file))?.isFile());
  if (files.length <= COPY_LIMIT) return files;
  const problem = `${files.length} files would be copied into each worktree, and the limit is ${COPY_LIMIT}.`;
  throw new UserError('refused', problem, 'Have the set-up command install or link large folders.');
}

/** A file that the worktree has already is left as it is. */
export function copyInto({ folder }: Worktree, root: string, files: readonly string[]): void {
  for (const file of files) {
    refuseLinks(folder, join(folder, file));
    if (!lstatOf(join(folder, file))) cpSync(join(root, file), join(folder, file), { dereference: true });
  }
}

/** TX_ROOT lets the command link to something in the person's checkout. */
export const runSetup = ({ root }: Workspace, { folder }: Worktree, setup: Omit<ShellCommand, 'cwd'>): Promise<JudgedCommand> =>
  runAndJudge({ ...setup, cwd: folder, env: { ...setup.env, TX_ROOT: root } });
