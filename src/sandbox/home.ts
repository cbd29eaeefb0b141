// The home folder of a sandbox. Tools write their caches there, and find links to what they have installed for the person.
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { withoutCredentials } from '../core/sandbox/credentials.ts';
import { accessTo, isWithin, type PathRule } from '../core/sandbox/rules.ts';
import { DOWNLOAD_CACHES, PACKAGE_FOLDERS, placeOf, SETTINGS_FILES, TOOL_FOLDERS } from '../core/sandbox/tools.ts';
import { attempt, listDirectory, lstatOf, readBounded, statOf } from '../system/files.ts';
import { rulesFor } from './paths.ts';

type Environment = Record<string, string>;

const DOWNLOADS = '.downloads';
/** A login shell reads the system's profile, which may set a PATH of its own. */
const PROFILE = 'PATH=${TX_PATH:-$PATH}\n';

/** Returns the person's caches, which a set-up may add to, and the variables that lead to them. */
export function cachesForInstalling(own: string, home: string, env: Environment) {
  const caches = [...PACKAGE_FOLDERS, ...DOWNLOAD_CACHES.map(({ folder, entry }) => join(folder, entry))];
  return {
    paths: rulesFor(
      caches.map((path) => placeOf(path, home, env)),
      'write',
    ),
    variables: Object.fromEntries(DOWNLOAD_CACHES.map(({ variable }) => [variable, join(own, DOWNLOADS, variable)])),
  };
}

/** Returns each link's path in the sandbox's home, and where it leads. */
function linksFor(home: string, env: Environment, rules: readonly PathRule[], ours: string): [string, string][] {
  const shown = rules.flatMap(([path, access]) =>
    access !== 'hidden' && isWithin(home, path) && !isWithin(ours, path) ? relative(home, path) : [],
  );
  const entries = listDirectory(home).filter((name) =>
    rulesFor([join(home, name)], 'read').some(([path]) => accessTo(rules, path) !== 'hidden'),
  );
  return [
    ...[...PACKAGE_FOLDERS, ...TOOL_FOLDERS].map((path): [string, string] => [path, placeOf(path, home, env)]),
    ...DOWNLOAD_CACHES.map(({ variable, folder, entry }): [string, string] => [
      join(DOWNLOADS, variable, entry),
      placeOf(join(folder, entry), home, env),
    ]),
    ...[...shown, ...entries].map((path): [string, string] => [path, join(home, path)]),
  ];
}

/** It is filled once, before any command has run in it. Afterwards a link in it could lead our own writing anywhere. */
export function makeHome(own: string, home: string, env: Environment, rules: readonly PathRule[], ours: string): void {
  if (lstatOf(own)) return;
  const draft = `${own}.new`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  const linked: string[] = [];
  const add = (path: string, make: (file: string) => void): void => {
    if (linked.some((link) => isWithin(link, path)) || lstatOf(join(draft, path))) return;
    mkdirSync(dirname(join(draft, path)), { recursive: true });
    make(join(draft, path));
  };
  for (const [path, target] of linksFor(home, env, rules, ours).filter(([, each]) => statOf(each)))
    add(path, (file) => {
      symlinkSync(target, file);
      linked.push(path);
    });
  for (const path of SETTINGS_FILES) {
    const text = attempt(() => readBounded(placeOf(path, home, env), 1e6, { follow: true })?.toString());
    if (text !== undefined) add(path, (file) => writeFileSync(file, withoutCredentials(text)));
  }
  add('.profile', (file) => writeFileSync(file, PROFILE));
  renameSync(draft, own);
}
