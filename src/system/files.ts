// Reads and writes files that other programs may change, replace or delete at any moment.
import { createHash, randomBytes } from 'node:crypto';
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { codeOf, UserError } from '../core/errors.ts';
import * as fs from 'node:fs';

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, X_OK } = fs.constants;

export const randomHex = (bytes: number): string => randomBytes(bytes).toString('hex');

export const digest = (content: string | Buffer, length: number): string =>
  createHash('sha256').update(content).digest('hex').slice(0, length);

/** Returns undefined if `read` throws. It is for things that may be gone by now, such as a process or a log. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export const statOf = (path: string): fs.Stats | undefined => attempt(() => fs.statSync(path, { throwIfNoEntry: false }));
export const lstatOf = (path: string): fs.Stats | undefined => attempt(() => fs.lstatSync(path, { throwIfNoEntry: false }));
export const listDirectory = (path: string): string[] => attempt(() => fs.readdirSync(path)) ?? [];

export const pathsIn = (folder: string): string[] => listDirectory(folder).map((name) => join(folder, name));

/** Returns a text that changes whenever the file does. */
export const stampOf = (stats: fs.Stats | undefined): string => (stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}` : '');

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

const linkRefused = (path: string): UserError =>
  new UserError('refused', `${path} is a symbolic link, which could lead outside the workspace.`, 'Put the real thing there.');

/** Refuses a path on which anything below `root` is a symbolic link. */
export function refuseLinks(root: string, path: string): void {
  if (!isInside(root, path)) return;
  for (let at = resolve(path); at !== resolve(root); at = dirname(at)) if (lstatOf(at)?.isSymbolicLink()) throw linkRefused(at);
}

/** Makes a folder in the workspace, but never the workspace itself, which its owner may have deleted. */
export function makeFolder(root: string, path: string): void {
  refuseLinks(root, path);
  fs.statSync(root);
  fs.mkdirSync(path, { recursive: true });
}

/** Reads a regular file that someone else controls. Returns undefined if it does not exist. */
export function readBounded(path: string, limitBytes: number, { follow = false } = {}): Buffer | undefined {
  let file: number;
  try {
    // Without O_NONBLOCK, a named pipe in the file's place would hang the whole extension host.
    file = fs.openSync(path, O_RDONLY | O_NONBLOCK | (follow ? 0 : O_NOFOLLOW));
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw codeOf(error) === 'ELOOP' ? linkRefused(path) : error;
  }
  try {
    const stats = fs.fstatSync(file);
    if (!stats.isFile()) throw new UserError('refused', `${path} is not a regular file.`, 'Put a file there, or remove it.');
    if (stats.size > limitBytes) {
      throw new UserError('refused', `${path} has ${stats.size} bytes, over the limit of ${limitBytes}.`, 'Make it shorter.');
    }
    return fs.readFileSync(file);
  } finally {
    fs.closeSync(file);
  }
}

interface WriteOptions {
  mode?: number;
  /** Whether the file must survive a power cut, at the price of two flushes. */
  durable?: boolean;
  /** Whether to fail with EEXIST instead of replacing a file. */
  exclusive?: boolean;
}

/** Writes a file so that a reader sees the old content or the new, never a part. */
export function writeAtomic(path: string, text: string, { mode = 0o644, durable, exclusive }: WriteOptions = {}): void {
  const temporary = join(dirname(path), `.${basename(path).slice(0, 40)}.${randomHex(4)}.tmp`);
  try {
    fs.writeFileSync(temporary, text, { mode, flag: 'wx', flush: durable });
    if (exclusive) fs.linkSync(temporary, path);
    else fs.renameSync(temporary, path);
  } catch (error) {
    attempt(() => fs.unlinkSync(temporary));
    throw error;
  }
  if (exclusive) fs.rmSync(temporary, { force: true });
  if (durable) flushFolder(dirname(path));
}

/** Makes a rename survive a power cut, where the system allows that. */
export function flushFolder(path: string): void {
  const folder = attempt(() => fs.openSync(path, 'r'));
  if (folder === undefined) return;
  attempt(() => fs.fsyncSync(folder));
  fs.closeSync(folder);
}

/** Keeps a damaged file beside its replacement, and returns its new path. */
export function setAside(path: string, now: number): string {
  const aside = `${path}.corrupt-${now}`;
  fs.renameSync(path, aside);
  return aside;
}

function isExecutable(path: string): boolean {
  try {
    fs.accessSync(path, X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Returns a PATH that has the folders of all of these, in their order. */
export const joinedPaths = (...paths: (string | undefined)[]): string =>
  [...new Set(paths.flatMap((path) => path?.split(delimiter) ?? []))].join(delimiter);

/** Relative entries of PATH are skipped, because they would let the workspace choose the program. */
export function findProgram(name: string, searchPath = ''): string | undefined {
  const candidates = name.includes('/') ? [name] : searchPath.split(delimiter).map((folder) => join(folder, name));
  return candidates.find((path) => isAbsolute(path) && statOf(path)?.isFile() && isExecutable(path));
}
