// Reads Codex's own settings, as one process has them. They are never written.
import { dirname, join, resolve } from 'node:path';
import { parse } from 'smol-toml';
import type { Json } from '../../core/json.ts';
import { attempt, readBounded, statOf } from '../../system/files.ts';
import { object } from '../json.ts';
import type { CommandLine } from './command-line.ts';

const SYSTEM_CONFIG = '/etc/codex/config.toml';
const LIMIT_BYTES = 1024 * 1024;

/** Codex does not start on a file that it cannot read, so such a file says nothing about one that runs. */
const readLayer = (path: string): Json =>
  attempt(() => parse(readBounded(path, LIMIT_BYTES, { follow: true })?.toString() ?? '')) ?? {};

/** The value of `-c` is TOML, or else a string without its quotes. */
function overrideLayer(override: string): Json {
  const [key = '', value = ''] = override.split(/=(.*)/s);
  return attempt(() => parse(override)) ?? attempt(() => parse(`${key}=${JSON.stringify(value.trim())}`)) ?? {};
}

const foldersUpFrom = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];

/** A trusted project has settings of its own, in each folder from the working one up to the repository's root. */
function projectLayers(cwd: string, home: string, own: readonly Json[]): Json[] {
  const folders = foldersUpFrom(cwd);
  const trustLevels = folders.map((folder) => settingOf(own, 'projects', folder, 'trust_level'));
  if (trustLevels.find((level) => level !== undefined) !== 'trusted') return [];
  const root = folders.findIndex((folder) => statOf(join(folder, '.git')));
  return folders
    .slice(0, Math.max(root, 0) + 1)
    .map((folder) => join(folder, '.codex'))
    .filter((folder) => folder !== home)
    .map((folder) => readLayer(join(folder, 'config.toml')));
}

export const homeOf = (env: Readonly<Record<string, string>>, cwd: string): string =>
  resolve(cwd, env.CODEX_HOME ?? join(env.HOME ?? '/', '.codex'));

/** Returns every layer of settings, with the one that wins first. */
export function readSettings(
  home: string,
  cwd: string,
  { overrides = [], profile, folder = '.' }: Partial<CommandLine> = {},
): Json[] {
  const profiles = profile === undefined ? [] : [join(home, `${profile}.config.toml`)];
  const own = [...profiles, join(home, 'config.toml'), SYSTEM_CONFIG].map(readLayer);
  return [...overrides.map(overrideLayer).reverse(), ...projectLayers(resolve(cwd, folder), home, own), ...own];
}

export function settingOf(layers: readonly Json[], ...path: string[]): unknown {
  const values = layers.map((layer) => path.reduce<unknown>((table, name) => object(table)[name], layer));
  return values.find((value) => value !== undefined);
}
