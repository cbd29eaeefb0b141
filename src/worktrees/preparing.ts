// Makes a new worktree fit to work in, and runs commands in it. It copies files that git does not track, and runs the set-up.
import { cpSync } from 'node:fs';
import { join, relative } from 'node:path';
import { UserError } from '../core/errors.ts';
import type { Openings } from '../core/sandbox/rules.ts';
import { withOwnConfig } from '../git/own-config.ts';
import type { Repository } from '../git/repository.ts';
import type { Worktree } from '../git/worktree.ts';
import type { Secrets } from '../runtime/secrets.ts';
import { placeInWorktree, type Purpose } from '../sandbox/places.ts';
import { openSandbox, SANDBOX_HAS_NAMESPACES, type SandboxRequest } from '../sandbox/sandbox.ts';
import { isInside, lstatOf, refuseLinks, statOf } from '../system/files.ts';
import { type JudgedCommand, runAndJudge, type ShellCommand } from '../system/shell-command.ts';
import { environmentIn } from './environment.ts';

/** Each is read for its values, and copied for every task and every merge. */
const COPY_LIMIT = 200;

/** Returns the untracked files of the checkout that these pathspecs mean. `folder` and the result are paths from its top. */
export async function filesToCopy(repository: Repository, folder: string, pathspecs: readonly string[] = []): Promise<string[]> {
  if (pathspecs.length === 0) return [];
  const isCopied = (file: string): boolean => !isInside(repository.workspace.shared, file) && statOf(file)?.isFile() === true;
  const files = (await repository.untrackedFiles(folder, pathspecs)).filter((file) => isCopied(join(repository.checkout, file)));
  if (files.length <= COPY_LIMIT) return files;
  const problem = `${files.length} files would be copied into each worktree, and the limit is ${COPY_LIMIT}.`;
  throw new UserError('refused', problem, 'Have the set-up command install large folders.');
}

/** A file that the worktree has already is left as it is. */
export async function copyInto({ repository, folder }: Worktree, files: readonly string[], secrets: Secrets): Promise<void> {
  const { checkout, workspace } = repository;
  const fromRoot = files.map((file) => relative(workspace.root, join(checkout, file)));
  await secrets.add(fromRoot, (values) => repository.textsIn('HEAD', values));
  for (const file of files) {
    refuseLinks(folder, join(folder, file));
    if (!lstatOf(join(folder, file))) cpSync(join(checkout, file), join(folder, file), { dereference: true });
  }
}

export interface Confinement {
  purpose: Purpose;
  openings: Openings;
}

export async function confined(command: ShellCommand, request: Omit<SandboxRequest, 'env'>): Promise<ShellCommand> {
  const { script } = await openSandbox({ ...request, env: command.env });
  return { ...command, sandbox: { script, endsProcesses: SANDBOX_HAS_NAMESPACES } };
}

/** Runs a set-up or a check so that it reaches neither the person's code nor their git settings. `cwd` is a path from the top. */
export async function runInWorktree(worktree: Worktree, given: ShellCommand, confinement?: Confinement): Promise<JudgedCommand> {
  const { repository, folder } = worktree;
  const command = { ...given, env: await environmentIn(repository, folder, given.env), cwd: join(folder, given.cwd) };
  const place = confinement && { ...placeInWorktree(worktree, confinement.purpose), openings: confinement.openings };
  return withOwnConfig(folder, async () => runAndJudge(place ? await confined(command, place) : command));
}

/** TX_ROOT lets the command copy something that git does not track. */
export function runSetup(worktree: Worktree, setup: ShellCommand, openings?: Openings): Promise<JudgedCommand> {
  const env = { ...setup.env, TX_ROOT: worktree.repository.workspace.root };
  return runInWorktree(worktree, { ...setup, env }, openings && { purpose: 'set-up', openings });
}
