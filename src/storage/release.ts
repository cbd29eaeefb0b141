// An update deletes the folder of the release before it, while that release's agents and processes go on. They use a copy.
import { constants, copyFileSync, mkdirSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../core/errors.ts';
import { attempt, listDirectory, stampOf, statOf } from '../system/files.ts';
import { digest } from './workspace.ts';

declare global {
  /** Where this process looks for a part that has gone from its release's folder. The build gives each part a loader that reads this. */
  var txBundleFolders: string[] | undefined;
}

const COPIES_FOLDER = 'releases';
/** This folder has an empty file called `<copy>.<pid>` for each process that needs a copy. */
const IN_USE_FOLDER = 'releases-in-use';
const NOT_FOR_TX = /^(extension|engine|library)\b/;

const ownMarks = new Set<string>();
function bundleFolders(): string[] {
  globalThis.txBundleFolders ??= [];
  return globalThis.txBundleFolders;
}

const copyNamedBy = (entry: string): string => entry.split('.')[0] ?? '';

/** Returns the path of one of the bundles of `script`'s release: beside it, or in a copy if that folder has gone. */
export function bundlePath(script: string, name = basename(script)): string {
  const beside = join(dirname(script), name);
  return [beside, ...bundleFolders().map((folder) => join(folder, name))].find((path) => statOf(path)) ?? beside;
}

function markInUse(home: string, copy: string): void {
  const path = join(home, IN_USE_FOLDER, `${copy}.${process.pid}`);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, '');
  if (ownMarks.size === 0) process.once('exit', () => ownMarks.forEach((each) => attempt(() => rmSync(each))));
  ownMarks.add(path);
}

/**
 * If `script` is in a copy, keeps that copy from being pruned while this process lives. A sandbox may forbid it, which is no
 * error.
 */
export function holdRelease(script: string): void {
  const folder = dirname(script);
  if (basename(dirname(folder)) === COPIES_FOLDER) attempt(() => markInUse(dirname(dirname(folder)), basename(folder)));
}

/** A copy appears whole or not at all. */
function makeCopy(source: string, names: string[], copy: string): void {
  const draft = `${copy}.${process.pid}`;
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  try {
    for (const name of names) copyFileSync(join(source, name), join(draft, name), constants.COPYFILE_FICLONE);
    // Otherwise a package.json in the home folder would decide what kind of module these are.
    writeFileSync(join(draft, 'package.json'), '{ "type": "commonjs" }\n');
    if (!isWhole(copy, names)) rmSync(copy, { recursive: true, force: true });
    renameSync(draft, copy);
  } catch (error) {
    // Another window may have made the same copy meanwhile.
    if (!isWhole(copy, names)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

const isWhole = (copy: string, names: string[]): boolean => names.every((name) => statOf(join(copy, name))?.size);

/** Copies the release of `script` to below `home`, unless it is there, and marks it as in use. Returns the copy's `script`. */
export function keepRelease(script: string, home: string): string {
  const source = dirname(bundlePath(script));
  const names = listDirectory(source).filter((name) => name.endsWith('.js') && !NOT_FOR_TX.test(name));
  if (!names.includes(basename(script))) throw new Error(`${script} is gone. Start the present release.`);
  const isCopy = realpathSync(dirname(source)) === attempt(() => realpathSync(join(home, COPIES_FOLDER)));
  const stamps = names.map((name) => stampOf(statOf(join(source, name))));
  const copy = join(home, COPIES_FOLDER, isCopy ? basename(source) : digest([source, ...stamps].join('\n'), 12));
  markInUse(home, basename(copy));
  if (!isWhole(copy, names)) makeCopy(source, names, copy);
  if (!bundleFolders().includes(copy)) bundleFolders().unshift(copy);
  return join(copy, basename(script));
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Removes the copies below `home` that no living process uses and that are not `wanted`. */
export function pruneReleases(home: string, wanted: (copy: string) => boolean): void {
  // The copies are listed first, because a new one is marked as in use before it is made.
  const copies = listDirectory(join(home, COPIES_FOLDER));
  const inUse = new Set<string>();
  for (const entry of listDirectory(join(home, IN_USE_FOLDER))) {
    if (isRunning(Number(entry.split('.')[1]))) inUse.add(copyNamedBy(entry));
    else rmSync(join(home, IN_USE_FOLDER, entry), { force: true });
  }
  for (const entry of copies)
    if (!inUse.has(copyNamedBy(entry)) && !wanted(join(COPIES_FOLDER, entry)))
      rmSync(join(home, COPIES_FOLDER, entry), { recursive: true, force: true });
}
