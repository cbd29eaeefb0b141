// Reads the small files by which a worktree and its repository point at each other. It starts no program.
import { realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { attempt, readBounded } from './files.ts';

export const readLine = (path: string): string | undefined => attempt(() => readBounded(path, 4096)?.toString().trim());

/** Returns the git folder that the file `.git` in this folder points at. */
export function gitFolderPointedAt(folder: string): string | undefined {
  const pointer = /^gitdir: (.*)$/.exec(readLine(join(folder, '.git')) ?? '')?.[1];
  return pointer ? resolve(folder, pointer) : undefined;
}

/** Returns the git folder of a linked worktree. Any folder can claim to be one, so that git folder must point back. */
export function gitFolderOfWorktree(folder: string): string | undefined {
  const gitFolder = gitFolderPointedAt(folder);
  const back = gitFolder && attempt(() => realpathSync.native(resolve(gitFolder, readLine(join(gitFolder, 'gitdir')) ?? '')));
  return back === join(folder, '.git') ? gitFolder : undefined;
}
