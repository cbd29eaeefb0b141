// Keeps what runs in a worktree from changing the config and the hooks that it shares with the person's checkout.
//
// A worktree's file `commondir` names the folder in which git finds all that worktrees share. We point it at a folder of links to
// the real one's entries, in which the config and the hooks are the worktree's own. A variable such as GIT_CONFIG would also
// reach the repositories that a test makes, and would not stop an installer that writes hooks itself.
import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withoutCredentials } from '../core/sandbox/credentials.ts';
import { listDirectory, lstatOf, writeAtomic } from '../system/files.ts';
import { gitFolderOfWorktree, readLine } from '../system/git-files.ts';
import type { Worktree } from './worktree.ts';

const SHARED = '../..';
const OWN = 'tx/common';
const COPIED = ['config', 'info'];
/** git makes these when it first needs them, and they must then be the repository's. */
const MADE_LATER = ['packed-refs', 'shallow'];

function makeOwnFolder(gitFolder: string, own = join(gitFolder, OWN)): void {
  const shared = join(gitFolder, SHARED);
  mkdirSync(join(own, 'hooks'), { recursive: true });
  for (const name of new Set([...listDirectory(shared), ...MADE_LATER])) {
    if (lstatOf(join(own, name)) || name.endsWith('.lock')) continue;
    if (COPIED.includes(name)) cpSync(join(shared, name), join(own, name), { recursive: true, dereference: true });
    // The links are relative, so that they hold when the project is moved.
    else symlinkSync(join('../..', SHARED, name), join(own, name));
  }
}

/**
 * Returns the folder that a sandbox gets in the place of a worktree's git folder. It has its own index, config and new objects. It
 * is filled once, before any command can have put a link there.
 */
export function gitFolderForSandbox(worktree: Worktree): string {
  const { gitFolder, sandboxGitFolder, repository } = worktree;
  if (lstatOf(sandboxGitFolder)) return sandboxGitFolder;
  const draft = `${sandboxGitFolder}.new`;
  const own = join(draft, OWN);
  rmSync(draft, { recursive: true, force: true });
  for (const folder of [join(own, 'objects/info'), join(own, 'lfs'), join(gitFolder, 'modules')])
    mkdirSync(folder, { recursive: true });
  writeFileSync(join(own, 'objects/info/alternates'), `${join(repository.gitFolder, 'objects')}\n`);
  writeFileSync(join(own, 'config'), withoutCredentials(readFileSync(join(repository.gitFolder, 'config'), 'utf8')));
  makeOwnFolder(gitFolder, own);
  writeFileSync(join(draft, 'commondir'), `${OWN}\n`);
  renameSync(draft, sandboxGitFolder);
  worktree.copyIndexToSandbox();
  return sandboxGitFolder;
}

/** Returns whether the worktree had its own config before. A folder that is no worktree any more is left alone. */
export function setOwnConfig(folder: string, isOwn: boolean): boolean {
  const gitFolder = gitFolderOfWorktree(folder);
  if (!gitFolder) return false;
  const pointer = join(gitFolder, 'commondir');
  const wasOwn = readLine(pointer) === OWN;
  if (isOwn) makeOwnFolder(gitFolder);
  if (isOwn !== wasOwn) writeAtomic(pointer, `${isOwn ? OWN : SHARED}\n`);
  return wasOwn;
}

export async function withOwnConfig<T>(folder: string, work: () => Promise<T>): Promise<T> {
  const wasOwn = setOwnConfig(folder, true);
  try {
    return await work();
  } finally {
    if (!wasOwn) setOwnConfig(folder, false);
  }
}
