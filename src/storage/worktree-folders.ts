// Where worktrees lie, and what is kept of them. They are outside the checkout, where no tool takes its files for theirs.
import { basename, dirname, join, relative } from 'node:path';
import { digest, isInside, listDirectory, lstatOf } from '../system/files.ts';
import { realPath } from './folder-record.ts';
import type { Workspace } from './workspace.ts';

/** git gives a worktree's path without links, and a home folder is often reached through one. */
const privateFolder = (workspace: Workspace, name: string): string =>
  join(realPath(workspace.private) ?? workspace.private, name);

/** New worktrees are made in the first. The second has those that release 40b99d3 made, until their work is finished. */
const worktreeHomes = (workspace: Workspace): [string, string] => [
  privateFolder(workspace, 'worktrees'),
  join(workspace.shared, 'worktrees'),
];

/** Returns where the worktree of this name is, or else where it would be made. */
export function worktreeFolder(workspace: Workspace, name: string): string {
  const [home, earlierHome] = worktreeHomes(workspace);
  return join(lstatOf(join(earlierHome, name)) ? earlierHome : home, name);
}

export const worktreeFolders = (workspace: Workspace): string[] =>
  worktreeHomes(workspace).flatMap((home) =>
    listDirectory(home).flatMap((name) => (name.startsWith('.') ? [] : join(home, name))),
  );

export const isWorktreeFolder = (workspace: Workspace, folder: string): boolean =>
  worktreeHomes(workspace).includes(dirname(folder));

/** A folder in the workspace is stored as a path from its root, so that it follows when the project is moved. */
export const storedFolder = ({ root }: Workspace, folder: string): string =>
  isInside(root, folder) ? relative(root, folder) : folder;

/** The virtual environment that stands in for the person's own in a worktree. */
export const pythonFolderOf = (workspace: Workspace, worktree: string): string =>
  join(privateFolder(workspace, 'python'), basename(worktree));

export const preparationFileOf = (workspace: Workspace, worktree: string): string =>
  join(privateFolder(workspace, 'preparations'), `${basename(worktree)}.json`);

/** It has the home folder and the scripts of the sandbox in which a folder's commands run. */
export const sandboxFolderOf = (workspace: Workspace, folder: string): string =>
  join(privateFolder(workspace, 'sandboxes'), basename(folder));

/** Linux shows this to a sandbox as /tmp. Elsewhere its own path must be short enough for the sockets that programs make there. */
export const temporaryFolderOf = (workspace: Workspace, folder: string): string =>
  process.platform === 'linux'
    ? join(sandboxFolderOf(workspace, folder), 'tmp')
    : `${workspace.lock}-${digest(basename(folder), 8)}`;

/** Files that an agent wrote and that no commit has are copied into a folder below this one. We never delete it. */
export const keptFilesHome = (workspace: Workspace): string => privateFolder(workspace, 'kept');
