// Holds a CLI's own tools for files to the paths of its sandbox. They run inside the CLI, and so outside that.
import { readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { type PathRule, toolMayUse } from '../core/sandbox/rules.ts';
import { attempt, lstatOf } from '../system/files.ts';

export const OUTSIDE_SANDBOX = 'That path is outside what this run may use. Keep to your own folder.';

const PATCHED_FILE = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

export const pathsInPatch = (patch: string): string[] => [...patch.matchAll(PATCHED_FILE)].map(([, path = '']) => path.trim());

/** Follows symbolic links, also on the way to a file that is yet to be made. A broken link leads nowhere that is allowed. */
const followed = (path: string): string =>
  lstatOf(path) ? (attempt(() => realpathSync.native(path)) ?? '/') : join(followed(dirname(path)), basename(path));

/** A tool may take ".." before or after it follows a link, so both places are returned. */
export function placesOf(cwd: string, path: string): string[] {
  const whole = path.startsWith('~') ? '/' : isAbsolute(path) ? path : `${cwd}/${path}`;
  return [followed(whole), followed(join(whole))];
}

export function sandboxAllows(
  rulesFile: string,
  cwd: string,
  paths: readonly string[],
  wanted: 'read' | 'write',
  more: PathRule[] = [],
): boolean {
  const rules = [...(JSON.parse(readFileSync(rulesFile, 'utf8')) as PathRule[]), ...more];
  return paths.flatMap((path) => placesOf(cwd, path)).every((path) => toolMayUse(rules, path, wanted));
}
