// Notes what a set-up has made of a worktree, and later makes the worktree just that again, with the files of another commit.
import { copyFileSync, mkdirSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { isTouchedBySetup, needsNewSetup, type SetupInputs } from '../core/work/setup-inputs.ts';
import { filesChanged } from '../git/changes.ts';
import { foldersOf } from '../git/file-list.ts';
import { FILE_TIME_STEP_MS } from '../git/file-record.ts';
import { asInput } from '../git/git.ts';
import { deleteFiles } from '../git/own-changes.ts';
import { setOwnConfig } from '../git/own-config.ts';
import { Repository } from '../git/repository.ts';
import { Worktree } from '../git/worktree.ts';
import { realPath } from '../storage/folder-record.ts';
import { pythonFolderOf, sandboxFolderOf, temporaryFolderOf } from '../storage/worktree-folders.ts';
import { isInside, lstatOf } from '../system/files.ts';
import { Listings } from './listings.ts';

/** Whatever runs in a worktree can write to these, so the next command could find there what the last has left. */
function foldersBeside({ repository: { workspace }, folder, gitFolder }: Worktree): string[] {
  const sandbox = sandboxFolderOf(workspace, folder);
  const temporary = temporaryFolderOf(workspace, folder);
  return [gitFolder, pythonFolderOf(workspace, folder), sandbox, ...(isInside(sandbox, temporary) ? [] : [temporary])];
}

/** We write these anew for each use. */
function rewrittenEntriesOf({ repository, folder, gitFolder, notesFolder, sandboxGitFolder }: Worktree): Map<string, RegExp> {
  return new Map([
    [gitFolder, /^(index|HEAD|commondir|logs)$/],
    [notesFolder, /^files\.json$/],
    [sandboxGitFolder, /^index$/],
    [sandboxFolderOf(repository.workspace, folder), /\.sh$/],
  ]);
}

const savedIndexOf = ({ notesFolder }: Worktree): string => join(notesFolder, 'prepared.index');

/** What a worktree was set up for. `settings` stands for all outside the commit that the set-up was given. */
export interface SetupOccasion {
  commit: string;
  settings: string;
}

export class PreparedWorktree {
  readonly #listings: Listings;
  /** The commit whose files the listings have. */
  #commit: string;

  private constructor(
    private readonly worktree: Worktree,
    private readonly occasion: SetupOccasion,
    private readonly inputs: SetupInputs,
  ) {
    const rewritten = rewrittenEntriesOf(worktree);
    this.#listings = new Listings((folder, name) => rewritten.get(folder)?.test(name) === true);
    this.#commit = occasion.commit;
  }

  /** Call this once the set-up has passed, and before anything else runs in the worktree. */
  static async note(worktree: Worktree, occasion: SetupOccasion, inputs: SetupInputs): Promise<PreparedWorktree> {
    const prepared = new PreparedWorktree(worktree, occasion, inputs);
    await prepared.#noteFolders(worktree, [worktree.folder, ...foldersBeside(worktree)]);
    return prepared;
  }

  async #noteFolders(worktree: Worktree, folders: Iterable<string>): Promise<void> {
    mkdirSync(worktree.notesFolder, { recursive: true });
    copyFileSync(join(worktree.gitFolder, 'index'), savedIndexOf(worktree));
    for (const folder of folders) if (lstatOf(folder)?.isDirectory()) await this.#listings.note(folder);
    await delay(FILE_TIME_STEP_MS);
  }

  /** Returns whether a new set-up would do just what this one has done. */
  async suits(repository: Repository, { commit, settings }: SetupOccasion): Promise<boolean> {
    if (settings !== this.occasion.settings) return false;
    return !needsNewSetup(this.inputs, await filesChanged(repository, this.occasion.commit, commit));
  }

  /** Deletes all that has been added. Returns the tracked files that are lost, or nothing if something of the set-up is. */
  async #clear(): Promise<string[] | undefined> {
    const { folder } = this.worktree;
    const own = await this.#listings.differencesIn(folder);
    if (own.lost.some((path) => path === folder || isTouchedBySetup(this.inputs, relative(folder, path)))) return undefined;
    const toDelete = [...own.added, ...own.lost];
    for (const beside of foldersBeside(this.worktree)) {
      const { added, lost } = await this.#listings.differencesIn(beside);
      if (lost.length > 0) return undefined;
      toDelete.push(...added);
    }
    const lostFiles = own.lost.flatMap((path) => this.#listings.filesAt(path)).map((path) => relative(folder, path));
    for (const path of toDelete) await rm(path, { recursive: true, force: true });
    for (const path of own.lost) this.#listings.forget(path);
    return lostFiles;
  }

  /**
   * Gives the worktree what a fresh one would have after its set-up, at a commit that it `suits`. Returns the paths that were written
   * or deleted. If it returns nothing or throws, the worktree is of no more use.
   */
  async resetTo(worktree: Worktree, commit: string): Promise<string[] | undefined> {
    const { repository, folder, gitFolder, git } = worktree;
    const lost = await this.#clear();
    if (!lost) return undefined;
    setOwnConfig(folder, false);
    for (const name of ['logs', 'index']) rmSync(join(gitFolder, name), { recursive: true, force: true });
    copyFileSync(savedIndexOf(worktree), join(gitFolder, 'index'));

    const changed = await filesChanged(repository, this.#commit, commit);
    const deleted = new Set(changed.flatMap(({ path, change }) => (change === 'deleted' ? path : [])));
    deleteFiles(
      worktree,
      changed.flatMap(({ path, change }) => (change === 'added' ? [] : path)),
    );
    const paths = [...new Set([...lost, ...changed.map(({ path }) => path)])];
    const written = paths.filter((path) => !deleted.has(path));
    await git.run(['read-tree', '--reset', commit]);
    if (written.length > 0) await git.run(['checkout-index', '--force', '--index', '-z', '--stdin'], { input: asInput(written) });
    await git.run(['update-ref', '--no-deref', 'HEAD', commit]);
    // The reflog would name the commit of the last use.
    rmSync(join(gitFolder, 'logs'), { recursive: true, force: true });
    worktree.copyIndexToSandbox();

    this.#commit = commit;
    // A folder that is no longer one is forgotten when the one around it is noted, so the outer ones come first.
    const around = ['', ...[...foldersOf(paths)].sort()].map((path) => join(folder, path));
    await this.#noteFolders(worktree, [...around.filter((path) => realPath(path) === path), worktree.notesFolder]);
    return paths;
  }
}
