// Finds the work in a repository inside a worktree: a submodule, or one that an agent or the set-up has made.
import { join } from 'node:path';
import { lstatOf } from '../system/files.ts';
import { foldersAround } from './file-list.ts';
import { Git } from './git.ts';
import { ignoredAmong } from './repository.ts';
import { entriesOfTree, isStoredAs, readContent, SUBMODULE_MODE } from './trees.ts';
import type { Worktree } from './worktree.ts';

export class InnerRepository {
  readonly #git: Git;

  /** An agent can write its settings, so only commands that run no filter are used, and none may fetch. */
  constructor(
    private readonly worktree: Worktree,
    readonly path: string,
  ) {
    const folder = join(worktree.folder, path);
    const env = { ...worktree.repository.git.env, GIT_DIR: join(folder, '.git'), GIT_WORK_TREE: folder, GIT_ALLOW_PROTOCOL: '' };
    this.#git = new Git(folder, env);
  }

  /** This is undefined for a submodule that is not checked out, and before the first commit. */
  async head(): Promise<string | undefined> {
    if (!lstatOf(join(this.#git.folder, '.git'))) return undefined;
    const { ok, output } = await this.#git.try(['rev-parse', '--verify', '--quiet', 'HEAD']);
    return ok ? output : undefined;
  }

  async hasRemote(): Promise<boolean> {
    return (await this.#git.try(['config', '--local', '--get-regexp', String.raw`^remote\..*\.url$`])).ok;
  }

  /** Whether it has commits, stashed ones too, that are neither on a remote nor among the ancestors of `known`. */
  async hasOwnCommits(known: readonly string[]): Promise<boolean> {
    const args = [
      'rev-list',
      '-1',
      '--ignore-missing',
      'HEAD',
      '--branches',
      '--reflog',
      '--not',
      '--remotes',
      ...known.filter(Boolean),
    ];
    const { ok, output } = await this.#git.try(args);
    return !ok || output !== '';
  }

  /** Sorts files that were written or deleted, by their paths in the worktree, into edits and files that it ignores. */
  async sort(head: string, paths: readonly string[]): Promise<{ edited: string[]; ignored: string[] }> {
    const found = { edited: [] as string[], ignored: [] as string[] };
    if (paths.length === 0) return found;
    const entries = await entriesOfTree(this.#git, head);
    const inner = (path: string): string => path.slice(this.path.length + 1);
    const isDeeper = (path: string): boolean =>
      foldersAround(inner(path)).some((folder) => entries.get(folder)?.mode === SUBMODULE_MODE);
    const ignored = await ignoredAmong(this.#git, paths.map(inner));
    for (const path of paths) {
      const file = join(this.worktree.folder, path);
      const entry = entries.get(inner(path));
      if (!lstatOf(file)) found.edited.push(...(entry ? [path] : []));
      else if (!entry && ignored.has(inner(path)) && !isDeeper(path)) found.ignored.push(path);
      else if (!isStoredAs(await readContent(file), entry)) found.edited.push(path);
    }
    return found;
  }
}
