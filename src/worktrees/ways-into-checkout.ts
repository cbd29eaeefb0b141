// Finds the ways by which a check in a worktree would still reach the person's own copy of the code, and so prove nothing.
import { delimiter, dirname, isAbsolute, join, relative } from 'node:path';
import { parseObject } from '../core/json.ts';
import { listFiles } from '../git/file-list.ts';
import type { Repository } from '../git/repository.ts';
import type { Worktree } from '../git/worktree.ts';
import { realPath } from '../storage/folder-record.ts';
import { pythonFolderOf } from '../storage/worktree-folders.ts';
import { attempt, isInside, listDirectory, lstatOf, readBounded } from '../system/files.ts';
import { checkoutPathsIn } from './checkout-paths.ts';
import { pythonToStandInFor } from './environment.ts';
import { hasEditableInstall, type Python, sitesOfEnvironment } from './python.ts';

const INSTALL_INSTEAD = 'Have --setup install the dependencies in the worktree instead.';

/** Returns the entries of a folder of packages. npm has those of one owner in a folder whose name begins with "@". */
const packagesIn = (folder: string): string[] =>
  listDirectory(folder).flatMap((name) => (name.startsWith('@') ? packagesIn(join(folder, name)) : join(folder, name)));

async function linkToTrackedCode(repository: Repository, paths: readonly string[]): Promise<string | undefined> {
  const targets = new Map<string, string>();
  for (const path of paths) {
    const real = realPath(path);
    if (real !== undefined && isInside(repository.checkout, real)) targets.set(relative(repository.checkout, real), path);
  }
  const [tracked] = await repository.pathsIn('HEAD', [...targets.keys()]);
  return tracked === undefined ? undefined : `${targets.get(tracked)} leads to ${join(repository.checkout, tracked)}`;
}

const isEnvironment = (folder: string): boolean => ['pyvenv.cfg', 'conda-meta'].some((name) => lstatOf(join(folder, name)));

/** Returns a sentence and its remedy, if the check's own words lead into the checkout. */
export async function wayInCommand(repository: Repository, command: string, home = '~'): Promise<string | undefined> {
  const spelledOut = command.replace(/(?<=^|[\s='"])(~|\$HOME\b|\$\{HOME\})/g, () => home);
  const [tracked] = await repository.pathsIn('HEAD', checkoutPathsIn(repository, spelledOut));
  if (tracked !== undefined)
    return `The check names ${join(repository.checkout, tracked)}, so it would test your own copy and not the task's work. Use a relative path.`;
  const prefixes = [...spelledOut.matchAll(/(?<=^|[\s=])(\/[^\s'"]+)\/bin\/|["'](\/[^'"]+)\/bin\//g)];
  const editable = prefixes
    .map(([, bare, quoted]) => bare ?? quoted ?? '')
    .find((prefix) => isEnvironment(prefix) && hasEditableInstall(repository, prefix));
  return (
    editable &&
    `The check uses ${editable}, which has an editable install of your own copy. Activate that environment, and name the program without its folder.`
  );
}

/** pip notes in this file where a package came from. One that is not editable is a copy from the day of its install. */
async function staleInstall({ repository, folder }: Worktree, { sites }: Python): Promise<string | undefined> {
  const standIns = pythonFolderOf(repository.workspace, folder);
  const environments = [
    ...listDirectory(standIns).map((name) => join(standIns, name)),
    ...packagesIn(folder).filter(isEnvironment),
  ];
  const own = environments
    .flatMap(sitesOfEnvironment)
    .flatMap(listDirectory)
    .map((name) => name.split('-')[0]);
  for (const site of sites) {
    for (const name of listDirectory(site).filter((each) => each.endsWith('.dist-info') && !own.includes(each.split('-')[0]))) {
      const origin = attempt(() => readBounded(join(site, name, 'direct_url.json'), 1e6)?.toString()) ?? '';
      const url = attempt(() => decodeURIComponent(new URL(String(parseObject(origin)?.url)).pathname)) ?? '';
      const isCopy = origin.includes('"dir_info"') && !/"editable":\s*true/.test(origin);
      if (isCopy && checkoutPathsIn(repository, url).length > 0)
        return `${site} has a copy of ${url} installed, which the check would test in place of the task's work. Install it with "pip install -e", or give --setup 'pip install -e .'.`;
    }
    const link = await linkToTrackedCode(repository, packagesIn(site));
    if (link) return `${link}, so the check would test your own copy. Install it with "pip install -e" instead.`;
  }
  return undefined;
}

/** Returns a sentence and its remedy, if what the set-up has made, or what the person's environment names, leads into the checkout. */
export async function wayFromWorktree(worktree: Worktree, env: Record<string, string>): Promise<string | undefined> {
  const { repository } = worktree;
  const { stamps, dependencyFolders } = await listFiles(worktree.folder, async (folders) => folders);
  const inWorktree = (path: string): string => join(worktree.folder, path);
  const links = [...stamps.keys()].map(inWorktree).filter((path) => lstatOf(path)?.isSymbolicLink());
  const searched = [env.NODE_PATH, env.PYTHONPATH]
    .flatMap((value) => value?.split(delimiter) ?? [])
    .filter((path) => isAbsolute(path) && checkoutPathsIn(repository, path).length === 0);
  // Node looks for packages in each folder around the worktree too.
  for (let folder = dirname(worktree.folder); folder !== dirname(folder); folder = dirname(folder))
    searched.push(join(folder, 'node_modules'));
  const folders = [...links, ...dependencyFolders.map(inWorktree), ...searched];
  const sites = folders.filter(isEnvironment).flatMap(sitesOfEnvironment);
  const link = await linkToTrackedCode(repository, [...links, ...[...folders, ...sites].flatMap(packagesIn)]);
  if (link) return `${link}, so the check would test your own copy and not the task's work. ${INSTALL_INSTEAD}`;
  const editable = folders.find((folder) => isEnvironment(folder) && hasEditableInstall(repository, folder));
  if (editable) return `${editable} has an editable install of your own copy, which the check would test. ${INSTALL_INSTEAD}`;
  const python = await pythonToStandInFor(repository, env);
  return python && staleInstall(worktree, python);
}
