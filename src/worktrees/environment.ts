// The environment of all that runs in a worktree. Nothing in it leads to the person's own copy of the code.
import { dirname, join } from 'node:path';
import { withoutOuterGit } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';
import { realPath } from '../storage/folder-record.ts';
import { pythonFolderOf } from '../storage/worktree-folders.ts';
import { isInside, joinedPaths } from '../system/files.ts';
import { checkoutPathsIn, withPathsMoved } from './checkout-paths.ts';
import { findPython, hasEditableInstall, type Python, standInFor } from './python.ts';

type Environment = Record<string, string>;

/** Code is looked for in these, so even a folder that git does not track counts: it has what was built from the person's copy. */
const SEARCH_PATH = /^(\w*(?<!_)PATH|NODE_PATH|\w*LIBRARY_PATH|PKG_CONFIG_PATH|PERL5?LIB|RUBYLIB|GOWORK|GOBIN)$/;
/** These say where a tool keeps its settings and its login, which a worktree does not have. */
const TOOLS_OWN = /^(TX|GIT|XDG|DIRENV)_|(HOME|CONFIG_DIR|TMPDIR)$/;
/** With these all worktrees would build into one folder, and one could be tested with what another has built. */
const SHARED_BUILD = /^(CARGO_(BUILD_)?TARGET_DIR|UV_PROJECT_ENVIRONMENT)$/;

/** Returns the variables that lead to the code in the checkout, each with its paths there. */
export async function variablesIntoCheckout(repository: Repository, env: Environment): Promise<Map<string, string[]>> {
  const found = Object.entries(env).flatMap(([name, value]) =>
    TOOLS_OWN.test(name) ? [] : checkoutPathsIn(repository, value).map((path) => ({ name, path })),
  );
  const tracked = await repository.pathsIn('HEAD', [...new Set(found.map(({ path }) => path))]);
  const variables = new Map<string, string[]>();
  for (const { name, path } of found)
    if (SEARCH_PATH.test(name) || tracked.includes(path)) variables.set(name, [...(variables.get(name) ?? []), path]);
  return variables;
}

/** Returns the person's Python, if it would find the checkout's code, or if a set-up might install a worktree's code into it. */
export async function pythonToStandInFor(repository: Repository, env: Environment): Promise<Python | undefined> {
  const files = await repository.trackedFiles(['*.py', '*pyproject.toml']);
  const python = files.length > 0 || env.VIRTUAL_ENV ? await findPython(repository, env) : undefined;
  if (!python || isInside(pythonFolderOf(repository.workspace, ''), python.prefix)) return undefined;
  const isPackage = files.some((path) => /(^|\/)(pyproject\.toml|setup\.py)$/.test(path));
  const isInCheckout = isInside(repository.checkout, realPath(python.prefix) ?? python.prefix);
  return isPackage || isInCheckout || hasEditableInstall(repository, python.prefix, python.sites) ? python : undefined;
}

export async function environmentIn(repository: Repository, worktree: string, given: Environment): Promise<Environment> {
  const env = Object.fromEntries(Object.entries(withoutOuterGit(given)).filter(([name]) => !SHARED_BUILD.test(name)));
  const moved = (text: string, paths: readonly string[]): string =>
    withPathsMoved(repository, text, worktree, (path) => paths.includes(path));
  const variables = await variablesIntoCheckout(repository, env);
  const python = await pythonToStandInFor(repository, env);
  for (const [name, paths] of variables) env[name] = moved(env[name] ?? '', paths);
  if (!python) return env;

  const standIn = await standInFor(python, repository, worktree, given);
  const bin = dirname(python.program);
  // An environment that the set-up makes, where the person has theirs, comes first. Theirs stays for its other programs.
  const binInWorktree = moved(bin, variables.get('PATH') ?? []);
  const standInBin = join(standIn, 'bin');
  env.PATH = binInWorktree === bin ? joinedPaths(standInBin, env.PATH) : joinedPaths(binInWorktree, standInBin, bin, env.PATH);
  return given.VIRTUAL_ENV ? { ...env, VIRTUAL_ENV: standIn } : env;
}
