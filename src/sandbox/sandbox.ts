// Makes the sandbox of one folder, as a script that runs its arguments confined. Checks, set-ups and agents' shells all use it.
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { DROPPED_VARIABLE, LOOPBACK_URL, URL_WITH_PASSWORD } from '../core/sandbox/credentials.ts';
import type { Openings, PathRule, SandboxRules } from '../core/sandbox/rules.ts';
import { shellWord } from '../core/text.ts';
import { realPath } from '../storage/folder-record.ts';
import type { Workspace } from '../storage/workspace.ts';
import { sandboxFolderOf, temporaryFolderOf } from '../storage/worktree-folders.ts';
import { digest, findProgram, writeAtomic } from '../system/files.ts';
import { bubblewrapLines, findBubblewrap, type StandIn } from './bubblewrap.ts';
import { cachesForInstalling, makeHome } from './home.ts';
import { macosLines } from './macos.ts';
import { isOpened, pathRules, rulesFor } from './paths.ts';

/** The PATH of a command can lead into its worktree, so no program that runs before the sandbox is taken from there. */
const SYSTEM_PATH = '/usr/bin:/bin:/run/current-system/sw/bin';

/** Only Linux can give a command its own loopback and its own processes. */
export const SANDBOX_HAS_NAMESPACES = process.platform === 'linux';

export interface SandboxRequest {
  workspace: Workspace;
  /** The folder that the commands work in. Those of one folder share a home and a temporary folder. */
  folder: string;
  env: Record<string, string>;
  openings: Openings;
  paths: PathRule[];
  standIns?: StandIn[];
  variables?: Record<string, string>;
  /** With this it has the network, and may add to the package managers' caches. */
  mayInstall?: boolean;
}

export interface Sandbox {
  rules: SandboxRules;
  script: string;
}

/** A CLI adds variables of its own to those that we know of, so the script looks at the names that it really gets. */
function environmentLines({ variables, keptVariables }: SandboxRules): string[] {
  const isKept = `index(" ${keptVariables.join(' ')} ", " " name " ")`;
  const hasPassword = `ENVIRON[name] ~ "${URL_WITH_PASSWORD}" && ENVIRON[name] !~ "${LOOPBACK_URL}"`;
  const isDropped = `name ~ /^[A-Za-z_][A-Za-z0-9_]*$/ && (toupper(name) ~ /${DROPPED_VARIABLE}/ || (${hasPassword})) && !${isKept}`;
  const awk = findProgram('awk', SYSTEM_PATH) ?? '/usr/bin/awk';
  return [
    `names=$(${awk} ${shellWord(`BEGIN { for (name in ENVIRON) if (${isDropped}) print name }`)}) || exit 126`,
    'unset names $names',
    ...Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}`),
  ];
}

export async function openSandbox(request: SandboxRequest): Promise<Sandbox> {
  const { workspace, folder, env, openings, mayInstall = false } = request;
  const own = sandboxFolderOf(workspace, folder);
  const ownHome = join(own, 'home');
  const temporary = temporaryFolderOf(workspace, folder);
  for (const each of [own, temporary]) mkdirSync(each, { recursive: true, mode: 0o700 });
  const temporaryFolder = realPath(temporary) ?? temporary;
  const home = realPath(env.HOME ?? homedir()) ?? '/nonexistent';
  const caches = mayInstall ? cachesForInstalling(ownHome, home, env) : undefined;
  const ownPaths: PathRule[] = [...request.paths, ...(caches?.paths ?? []), [ownHome, 'write'], [temporaryFolder, 'write']];
  const paths = pathRules({ workspace, home, env, openings, own: ownPaths });
  const [[ours] = ['/nonexistent']] = rulesFor([dirname(workspace.private)], 'hidden');
  // Later commands get this home too. A link to a cache that is hidden from them would keep a tool from making its own.
  const isForAll = ([path]: PathRule): boolean => isOpened(openings, path) || !caches?.paths.some(([cache]) => cache === path);
  makeHome(ownHome, home, env, paths.filter(isForAll), ours);

  const given = { ...caches?.variables, ...request.variables };
  // Also where the person has opened their home, its settings are hidden, and git fails on one that it cannot read.
  const variables = { ...given, HOME: ownHome, TMPDIR: temporaryFolder, TX_PATH: given.PATH ?? env.PATH ?? '' };
  const rules = {
    paths,
    hasNetwork: mayInstall || openings.network,
    temporaryFolder,
    variables,
    keptVariables: openings.keptVariables,
  };
  const confining = SANDBOX_HAS_NAMESPACES
    ? bubblewrapLines(findBubblewrap(workspace.env.PATH), rules, request.standIns ?? [])
    : await macosLines(rules);
  const text = `${['#!/bin/sh', ...environmentLines(rules), ...confining].join('\n')}\n`;
  const script = join(own, `${digest(text, 12)}.sh`);
  writeAtomic(script, text, { mode: 0o700 });
  return { rules, script };
}
