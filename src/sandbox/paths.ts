// Works out which of this machine's paths a sandbox hides, and which of them it shows again.
import { readFileSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, relative } from 'node:path';
import { BUILT_IN_CLIS } from '../adapters/registry.ts';
import { CREDENTIAL_PATH_VARIABLES, isPrivateEntry } from '../core/sandbox/credentials.ts';
import { type Access, accessTo, effectiveRules, isWithin, type Openings, type PathRule } from '../core/sandbox/rules.ts';
import { PACKAGE_FOLDERS, placeOf, TOOL_FOLDERS, TOOL_PATH_VARIABLES } from '../core/sandbox/tools.ts';
import { realPath } from '../storage/folder-record.ts';
import { tmuxSocket, type Workspace } from '../storage/workspace.ts';
import { attempt, listDirectory, lstatOf, statOf } from '../system/files.ts';

type Environment = Record<string, string>;

/** Most sockets lie in these, tmux's and the supervisor's among them. A folder that is only read-only would not stop a connection. */
const SOCKET_FOLDERS = ['/tmp', '/run', '/var/run'];
/** These may be links into those folders. */
const SYSTEM_PATHS = ['/etc/resolv.conf', '/run/current-system'];

export const rulesFor = (paths: readonly string[], access: Access): PathRule[] =>
  paths.flatMap((path): PathRule[] => {
    const real = realPath(path);
    return real === undefined ? [] : [[real, access]];
  });

const pathsIn = (env: Environment, names: readonly string[]): string[] =>
  names.flatMap((name) => env[name]?.split(delimiter) ?? []).filter((path) => isAbsolute(path));

/** Returns the socket files at which programs listen just now. Only Linux has this list, and macOS's sandbox refuses them all. */
function listeningSockets(): string[] {
  const table = attempt(() => readFileSync('/proc/net/unix', 'utf8')) ?? '';
  return [...table.matchAll(/^\S+ \S+ \S+ 00010000 \S+ \S+ +\d+ (\/.*)$/gm)].map(([, path = '']) => path);
}

/** A private entry that is a link is hidden where it leads. In a home that the person has opened, each is hidden by itself. */
function credentialPaths(home: string, env: Environment, isHomeOpened: boolean): string[] {
  const entries = listDirectory(home).flatMap((name) => (isPrivateEntry(name) ? join(home, name) : []));
  const cliHomes = BUILT_IN_CLIS.flatMap(({ variables }) => variables).filter((name) => name !== 'HOME');
  const cargoCredentials = ['credentials', 'credentials.toml'].map((name) => placeOf(`.cargo/${name}`, home, env));
  return [
    ...entries.filter((path) => isHomeOpened || lstatOf(path)?.isSymbolicLink()),
    ...pathsIn(env, [...CREDENTIAL_PATH_VARIABLES, ...cliHomes]),
    ...cargoCredentials,
  ];
}

const withLibraries = (bin: string): string[] => [bin, join(bin, '../lib'), join(bin, '../libexec')];

/**
 * A program finds its libraries beside its folder. Where that is a private entry of the home, the rest of it may be a login. Where it
 * is a checkout, the rest is another project.
 */
function installationOf(folder: string, home: string, hidden: readonly PathRule[]): string[] {
  if (!['bin', '.bin'].includes(basename(folder))) return [folder];
  const parent = dirname(folder);
  const isPrivateInHome = dirname(parent) === home && isPrivateEntry(basename(parent));
  const mayBePrivate = isPrivateInHome || lstatOf(join(parent, '.git')) || hidden.some(([path]) => isWithin(parent, path));
  return mayBePrivate ? withLibraries(folder) : [parent];
}

/** People put a program on their PATH by a link to where they have unpacked it. */
function linkedPrograms(folder: string, home: string, hidden: readonly PathRule[]): string[] {
  const links = listDirectory(folder)
    .map((name) => join(folder, name))
    .filter((path) => lstatOf(path)?.isSymbolicLink());
  const programs = links.flatMap((link) => realPath(link) ?? []).filter((path) => isWithin(home, path) && statOf(path)?.isFile());
  return programs.flatMap((program) => {
    const bin = dirname(program);
    if (basename(bin) !== 'bin') return program;
    return isPrivateEntry(relative(home, program).split('/')[0] ?? '') ? withLibraries(bin) : installationOf(bin, home, hidden);
  });
}

function passesThrough(folders: readonly string[], path: string): boolean {
  const real = realPath(path);
  if (real !== undefined && folders.some((folder) => isWithin(folder, real))) return true;
  return dirname(path) !== path && passesThrough(folders, dirname(path));
}

export interface PathRequest {
  workspace: Workspace;
  /** The person's own home folder, without links. */
  home: string;
  env: Environment;
  openings: Openings;
  /** What this one sandbox hides, reads and writes beyond what all do. */
  own: PathRule[];
}

export const isOpened = ({ readable, writable }: Openings, path: string): boolean =>
  rulesFor([...readable, ...writable], 'read').some(([opened]) => isWithin(opened, path));

export function pathRules({ workspace, home, env, openings, own }: PathRequest): PathRule[] {
  const ownFolders = own.flatMap(([path, access]) => (access === 'write' ? path : []));
  const isHomeOpened = isOpened({ ...openings, writable: [...openings.writable, ...ownFolders] }, home);
  const secrets = [...SOCKET_FOLDERS, ...(isHomeOpened ? [] : [home]), ...credentialPaths(home, env, isHomeOpened)];
  const ours = [dirname(workspace.private), dirname(workspace.lock), dirname(workspace.userConfig), tmuxSocket(workspace.env)];
  const hidden = rulesFor([...secrets, ...ours], 'hidden').filter(([path]) => path !== '/');
  const rules = [...hidden, ...own];

  const roots = rules.filter(([, access]) => access === 'hidden');
  // A variable can lead into the work, where an agent could put a link to what is hidden, or to our `tx`, which has the ledger beside it.
  const unopened = [realPath(dirname(workspace.private)) ?? workspace.private, ...ownFolders];
  const namedBy = (variables: readonly string[]): string[] =>
    pathsIn(env, variables).filter((path) => !passesThrough(unopened, path));
  const programs = [...namedBy(['PATH']), dirname(process.execPath)];
  // The system's own folders have thousands of programs, and no link into a home.
  const isForOwnPrograms = (folder: string): boolean => isWithin(home, realPath(folder) ?? folder) || folder === '/usr/local/bin';
  const needed = [
    ...[...TOOL_FOLDERS, ...PACKAGE_FOLDERS].map((path) => placeOf(path, home, env)),
    ...programs.flatMap((folder) => installationOf(folder, home, roots)),
    ...programs.filter(isForOwnPrograms).flatMap((folder) => linkedPrograms(folder, home, roots)),
    ...namedBy(TOOL_PATH_VARIABLES),
    ...SYSTEM_PATHS,
  ];
  const shown = rulesFor(needed, 'read').filter(
    ([path]) => accessTo(rules, path) === 'hidden' && !roots.some(([root]) => root === path),
  );
  const opened = [...rulesFor(openings.readable, 'read'), ...rulesFor(openings.writable, 'write')];
  const sockets = rulesFor(listeningSockets(), 'hidden').filter(
    ([path]) =>
      accessTo([...rules, ...shown, ...opened], path) === 'read' && !isOpened(openings, path) && !isWithin('/dev', path),
  );
  return effectiveRules([...rules, ...shown, ...sockets, ...opened]);
}
