// Gives Codex's own sandbox our rules. Its model can name any shell, so ours could not be put around that.
import { dirname } from 'node:path';
import { droppedVariables } from '../../core/sandbox/credentials.ts';
import { type Access, accessTo, effectiveRules, isWithin, type PathRule, type SandboxRules } from '../../core/sandbox/rules.ts';
import { realPath } from '../../storage/folder-record.ts';
import { lstatOf, pathsIn } from '../../system/files.ts';

const PROFILE = 'tx-run';
const ACCESS: Record<Access, string> = { hidden: 'none', read: 'read', write: 'write' };

type Value = string | boolean | string[];

/** A JSON string is also a TOML one, once DEL is escaped. */
const toml = (value: Value): string => JSON.stringify(value).replaceAll('\x7f', '\\u007f');

export const setting = (key: string, value: Value): string[] => ['-c', `${key}=${toml(value)}`];

/** A key with a dot in it can only be given within its table. */
export const tableSetting = (key: string, entries: [string, Value][]): string[] => [
  '-c',
  `${key}={${entries.map(([name, value]) => `${toml(name)}=${toml(value)}`).join(',')}}`,
];

/** Codex starts itself again inside the sandbox, from its package if npm has installed it. */
function ownFiles(program: string, paths: readonly PathRule[]): PathRule[] {
  const real = realPath(program) ?? program;
  const folder = /^.*?\/node_modules(?=\/)/.exec(real)?.[0] ?? dirname(real);
  return accessTo(paths, folder) === 'hidden' ? [[folder, 'read']] : [];
}

/**
 * Codex's command fails if a path that it hides is deleted just as it starts, and these folders come and go all night. They are met one
 * by one only beside a reviewer's read-only folders. They hold nothing that its own do not, but for the other tasks' work.
 */
const OF_ANOTHER_TASK = /\/tx\/[\da-f]+\/(worktrees|python)\/(run-|review-|landing\.)[^/]*$/;

/** Within a folder that it hides, Codex can show again only what is writable. Around anything else, the entries are hidden one by one. */
function hiddenAround(rules: readonly PathRule[], path: string): PathRule[] {
  if (accessTo(rules, path) !== 'hidden' || lstatOf(path)?.isSymbolicLink()) return [];
  const hasReadOnly = rules.some(
    ([below, access]) => access === 'read' && isWithin(path, below) && accessTo(rules, dirname(below)) === 'hidden',
  );
  if (hasReadOnly) return pathsIn(path).flatMap((entry) => hiddenAround(rules, entry));
  return OF_ANOTHER_TASK.test(path) ? [] : [[path, 'hidden']];
}

export function profileSettings(program: string, { paths, hasNetwork }: SandboxRules): string[] {
  // Without the network Codex refuses every connection, and a hidden socket that goes just as a command starts would fail that.
  const isNeeded = ([path, access]: PathRule): boolean => hasNetwork || access !== 'hidden' || !lstatOf(path)?.isSocket();
  const wanted = [...paths.filter(isNeeded), ...ownFiles(program, paths)];
  const spelledOut = wanted.flatMap((rule) => (rule[1] === 'hidden' ? hiddenAround(wanted, rule[0]) : [rule]));
  // Codex would take these characters for a pattern.
  const rules: PathRule[] = [
    [':root', 'read'],
    ...effectiveRules(spelledOut).filter(([path, access]) => access !== 'hidden' || !/[*?[\]]/.test(path)),
  ];
  return [
    ...setting('default_permissions', PROFILE),
    ...tableSetting(
      `permissions.${PROFILE}.filesystem`,
      rules.map(([path, access]) => [path, ACCESS[access]]),
    ),
    ...setting(`permissions.${PROFILE}.network.enabled`, hasNetwork),
  ];
}

export function environmentSettings({ variables, keptVariables }: SandboxRules, env: Record<string, string>): string[] {
  return [
    ...setting('shell_environment_policy.exclude', [...droppedVariables(env, keptVariables), 'TMUX*', 'GIT_CONFIG_*']),
    ...Object.entries(variables).flatMap(([name, value]) => setting(`shell_environment_policy.set.${name}`, value)),
    // A snapshot of the person's shell has all that their start-up files export.
    ...setting('features.shell_snapshot', false),
  ];
}
