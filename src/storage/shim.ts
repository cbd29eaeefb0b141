// Writes the small shell scripts through which agents and people run `tx`.
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { shellWord } from '../core/text.ts';
import { attempt, writeAtomic } from '../system/files.ts';
import { keepRelease, pruneReleases } from './release.ts';
import type { Workspace } from './workspace.ts';

/** A `tx` that began just before its shim was replaced has this long to load, and to mark its copy as in use. */
const STARTING_MS = 5000;

const NO_RUNTIME =
  'tx: The program that ran tx has moved, and there is no node on PATH. Open the project in your editor again, or install Node.';

const shimIn = (home: string): string => join(home, 'bin', 'tx');

/** Returns the path of the workspace's own `tx`. Agents may run it unasked, so it lies where they cannot change it. */
export const shimPath = (workspace: Workspace): string => shimIn(workspace.private);

/** Each revision of a snap has a folder of its own, and `current` leads to the one that is installed. */
export const lastingPath = (program: string): string => program.replace(/^(.*?\/snap\/[^/]+)\/x?\d+\//, '$1/current/');

/**
 * Writes a script that runs one of our bundles on this process's own runtime, which in a desktop editor is Electron. That can
 * move, as an AppImage's does at every start, and then the script takes Node from PATH. It skips relative entries of PATH,
 * which would let the workspace choose the program.
 */
export function writeShim(path: string, script: string, env: Record<string, string> = {}): void {
  const variables = Object.entries({ ...env, ELECTRON_RUN_AS_NODE: '1' }).map(([name, value]) => `${name}=${shellWord(value)}`);
  const lines = [
    '#!/bin/sh',
    `runtime=${shellWord(lastingPath(process.execPath))}`,
    '[ -x "$runtime" ] || runtime=$(',
    '  set -f; IFS=:',
    '  for folder in $PATH; do',
    '    [ "${folder#/}" != "$folder" ] && [ -x "$folder/node" ] && [ -f "$folder/node" ] && printf %s "$folder/node" && break',
    '  done',
    ')',
    `[ -n "$runtime" ] || { echo ${shellWord(NO_RUNTIME)} >&2; exit 1; }`,
    `${variables.join(' ')} exec "$runtime" ${shellWord(script)} "$@"`,
  ];
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeAtomic(path, `${lines.join('\n')}\n`, { mode: 0o755 });
}

/** Writes `bin/tx` below `home`, to run a copy of this release that is kept there too. Returns its path. */
export function installTx(home: string, script: string, env: Record<string, string> = {}): string {
  const path = shimIn(home);
  const prune = (): void =>
    attempt(() => {
      const shim = readFileSync(path, 'utf8');
      pruneReleases(home, (copy) => shim.includes(copy));
    });
  const kept = keepRelease(script, home);
  prune();
  writeShim(path, kept, env);
  setTimeout(prune, STARTING_MS).unref();
  return path;
}
