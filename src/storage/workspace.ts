// Finds which workspace a folder belongs to, and where everything about it is kept.
import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { onWindows, UserError } from '../core/errors.ts';
import { attempt, listDirectory, lstatOf, makeFolder, statOf, writeAtomic } from '../system/files.ts';
import { gitFolderOfWorktree } from '../system/git-files.ts';
import { locate, movedFrom, realPath } from './folder-record.ts';

export { digest } from '../system/files.ts';

export interface Workspace {
  root: string;
  /** The environment of this process, or a demo's. Nothing below reads `process.env`. */
  env: NodeJS.ProcessEnv;
  config: string;
  userConfig: string;
  meshes: string;
  /** This is `.ai/tx`, which agents can write and we do not trust. */
  shared: string;
  messages: string;
  stateFiles: string;
  /** This folder is under the user's state folder, out of a sandboxed agent's reach. */
  private: string;
  lock: string;
}

/** Returns the main checkout, if `folder` is a linked worktree that this checkout knows of. */
function mainCheckoutOf(folder: string): string | undefined {
  const admin = gitFolderOfWorktree(folder);
  if (!admin || basename(dirname(admin)) !== 'worktrees' || basename(resolve(admin, '../..')) !== '.git') return undefined;
  return realPath(resolve(admin, '../../..'));
}

/** Returns the top of the checkout that a folder lies in. */
export function nearestCheckout(folder: string): string | undefined {
  if (lstatOf(join(folder, '.git'))) return folder;
  return folder === dirname(folder) ? undefined : nearestCheckout(dirname(folder));
}

/** Returns the nearest folder upward with `.ai/tx`, `.tx` or `.git`; a linked worktree means its main checkout. */
export function nearestRoot(start: string): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (['.ai/tx', '.tx', '.git'].some((name) => lstatOf(join(folder, name)))) return mainCheckoutOf(folder) ?? folder;
    if (folder === dirname(folder)) return undefined;
  }
}

export function openWorkspace(cwd: string, env: NodeJS.ProcessEnv): Workspace {
  if (process.platform === 'win32') throw onWindows();
  const xdg = (variable: string, fallback: string): string => {
    const value = env[variable];
    return value && isAbsolute(value) ? value : join(env.HOME ?? homedir(), fallback);
  };
  const stateFolder = join(xdg('XDG_STATE_HOME', '.local/state'), 'tx');
  const given = resolve(cwd, env.TX_ROOT ?? '');
  // An agent keeps the TX_ROOT that it was started with, while its own folder moves with the project.
  const start = realPath(given) ?? (env.TX_ROOT && movedFrom(stateFolder, given, cwd));
  if (!start || !statOf(start)?.isDirectory()) {
    const remedy = env.TX_ROOT ? 'Correct TX_ROOT, or unset it.' : 'Change to your project first.';
    throw new UserError('not-found', `The folder ${env.TX_ROOT || cwd} does not exist.`, remedy);
  }
  const { root, key } = locate(stateFolder, env.TX_ROOT ? start : (nearestRoot(start) ?? start));
  return {
    root,
    env,
    config: join(root, '.tx/config.json'),
    userConfig: join(xdg('XDG_CONFIG_HOME', '.config'), 'tx/config.json'),
    meshes: join(root, 'meshes'),
    shared: join(root, '.ai/tx'),
    messages: join(root, '.ai/tx/msgs'),
    stateFiles: join(root, '.ai/tx/state/agents'),
    private: join(stateFolder, key),
    // The lock is not under TMPDIR, as an editor and a shell must agree on its path, and a socket's path is limited to about 100 bytes.
    lock: `/tmp/tx-${process.getuid?.()}/${key}`,
  };
}

/** Returns the paths of a folder's files whose names fit `pattern`, in the order of their names. */
export const filesIn = (folder: string, pattern: RegExp): string[] =>
  listDirectory(folder)
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => join(folder, name));

/** Makes a folder under `.ai/tx`, which ignores itself in git. */
export function makeSharedFolder(workspace: Workspace, folder: string): void {
  makeFolder(workspace.root, folder);
  const ignore = join(workspace.shared, '.gitignore');
  if (!lstatOf(ignore)) writeAtomic(ignore, '*\n');
}

/** Returns the tmux server that a plain `tmux` would reach from this environment, unless TX_TMUX_SOCKET names another. */
export function tmuxSocket(env: NodeJS.ProcessEnv): string {
  const given = env.TX_TMUX_SOCKET || env.TMUX?.replace(/,\d+,-?\d+$/, '');
  const path = given ? resolve(given) : join(env.TMUX_TMPDIR || '/tmp', `tmux-${process.getuid?.()}`, 'default');
  // One server must have one name, or its agents would be adopted twice.
  const real = (folder: string): string => attempt(() => realpathSync(folder)) ?? join(real(dirname(folder)), basename(folder));
  return real(path);
}
