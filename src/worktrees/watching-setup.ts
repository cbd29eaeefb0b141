// Finds out which files a set-up has read or written, and which folders it has listed, by the times that the disk keeps.
//
// Linux and macOS move a time of access only while it is no later than the time of the last change, so it is first set back.
import { lstatSync, lutimesSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { SetupInputs } from '../core/work/setup-inputs.ts';
import { FILE_TIME_STEP_MS } from '../git/file-record.ts';
import { attempt, lstatOf } from '../system/files.ts';
import { readRange } from '../system/tail.ts';
import { TimeSlice } from '../system/time-slice.ts';

const SCRIPT_BYTES = 64 * 1024;
const MOST_SCRIPTS = 50;
/** It has no commands, and so many names that it would seem to mention every new file. */
const LOCK_FILE = /[.-]lock(\.\w+)?$/;

interface Watched {
  isFolder: boolean;
  atimeMs: number;
  ctimeMs: number;
}

/** Setting a time makes git read the file again, so few are set. */
function watch(path: string): Watched {
  let stats = lstatSync(path);
  if (stats.atimeMs > stats.mtimeMs || (stats.atimeMs === stats.mtimeMs && process.platform !== 'linux')) {
    lutimesSync(path, 0, stats.mtimeMs / 1000);
    stats = lstatSync(path);
  }
  return { isFolder: stats.isDirectory(), atimeMs: stats.atimeMs, ctimeMs: stats.ctimeMs };
}

/** A disk can be mounted so that it keeps no times of access, or none for folders. */
async function keepsTimesOfAccess(root: string): Promise<boolean> {
  const folder = mkdtempSync(join(root, '.tx-'));
  const file = join(folder, 'file');
  writeFileSync(file, 'text');
  const before = [file, folder].map((path) => ({ path, ...watch(path) }));
  await delay(FILE_TIME_STEP_MS);
  readFileSync(file);
  readdirSync(folder);
  const haveMoved = before.every(({ path, atimeMs }) => lstatSync(path).atimeMs !== atimeMs);
  rmSync(folder, { recursive: true });
  return haveMoved;
}

async function watchAll(root: string): Promise<Map<string, Watched>> {
  const watched = new Map<string, Watched>();
  const slice = new TimeSlice();
  async function visit(folder: string): Promise<void> {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      if (slice.isUsedUp) await slice.renew();
      const path = join(folder, entry.name);
      if (entry.isDirectory()) await visit(path);
      else watched.set(path, watch(`${root}/${path}`));
    }
    watched.set(folder, watch(join(root, folder)));
  }
  await visit('.');
  await delay(FILE_TIME_STEP_MS);
  return watched;
}

async function usesSince(root: string, watched: ReadonlyMap<string, Watched>) {
  const uses = { readFiles: new Set<string>(), folders: new Map<string, boolean>(), made: [] as string[] };
  const slice = new TimeSlice();
  for (const [path, { isFolder, atimeMs, ctimeMs }] of watched) {
    if (slice.isUsedUp) await slice.renew();
    const stats = lstatOf(`${root}/${path}`);
    const wasRead = stats?.atimeMs !== atimeMs;
    if (isFolder) uses.folders.set(path, wasRead);
    // Each git command reads the pointer to the git folder, which no commit has.
    else if (wasRead && path !== '.git') uses.readFiles.add(path);
    if (stats?.ctimeMs === ctimeMs) continue;
    if (!isFolder || !stats?.isDirectory()) uses.made.push(path);
    else for (const name of readdirSync(join(root, path))) if (!watched.has(join(path, name))) uses.made.push(join(path, name));
  }
  return uses;
}

function scriptsAmong(root: string, files: Iterable<string>): string {
  const scripts = [...files].filter((path) => !LOCK_FILE.test(path)).slice(0, MOST_SCRIPTS);
  return scripts.map((path) => attempt(() => readRange(join(root, path), 0, SCRIPT_BYTES)?.toString())).join('\n');
}

/** Call this before `copied` is put into a worktree and `command` runs there, and what it returns afterwards. */
export async function watchSetup(
  root: string,
  command: string | undefined,
  copied: readonly string[],
): Promise<() => Promise<SetupInputs>> {
  if (command === undefined) return async () => ({ folders: new Map(), made: copied, scripts: '' });
  const showsReads = await keepsTimesOfAccess(root);
  const watched = await watchAll(root);
  return async () => {
    const { readFiles, folders, made } = await usesSince(root, watched);
    return { readFiles: showsReads ? readFiles : undefined, folders, made, command, scripts: scriptsAmong(root, readFiles) };
  };
}
