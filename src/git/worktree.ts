// One worktree of ours: how it is made, opened and deleted. `removing.ts` decides whether it may be deleted.
import { copyFileSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UserError } from '../core/errors.ts';
import { realPath } from '../storage/folder-record.ts';
import { preparationFileOf, pythonFolderOf, sandboxFolderOf, temporaryFolderOf } from '../storage/worktree-folders.ts';
import { isInside, lstatOf, refuseLinks } from '../system/files.ts';
import { gitFolderOfWorktree } from '../system/git-files.ts';
import { Git, type Setting } from './git.ts';
import { inTurn, type Repository } from './repository.ts';
import { withTemporaryIndex } from './trees.ts';

/** With other values, git would give a worktree less than a fresh clone has, or would overlook what is done in it. */
const WHOLE_FILES: Setting[] = [
  ['core.sparseCheckout', 'false'],
  ['core.ignoreStat', 'false'],
  ['core.fileMode', 'true'],
  ['core.symlinks', 'true'],
  ['core.safecrlf', 'false'],
  ['core.splitIndex', 'false'],
  ['core.logAllRefUpdates', 'true'],
];

/** Go makes the folders of its packages read-only, and only root can delete from those. */
async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(async () => {
    const { execa } = await import('execa');
    await execa('/bin/chmod', ['-R', 'u+rwX', folder], { reject: false });
    await remove();
  });
}

export class Worktree {
  readonly git: Git;

  private constructor(
    readonly repository: Repository,
    readonly folder: string,
    /** This folder, below the repository's git folder, has the worktree's HEAD and index. */
    readonly gitFolder: string,
  ) {
    const places = { GIT_DIR: gitFolder, GIT_COMMON_DIR: repository.gitFolder, GIT_WORK_TREE: folder };
    this.git = new Git(folder, { ...repository.git.env, ...places }, WHOLE_FILES);
  }

  /** An agent can delete its worktree's pointer, or point it at a repository whose settings name programs. */
  static open(repository: Repository, folder: string): Worktree {
    const gitFolder = gitFolderOfWorktree(folder);
    if (!gitFolder || realPath(dirname(gitFolder)) !== join(repository.gitFolder, 'worktrees'))
      throw new UserError('failed', `${folder} is no worktree of this repository any more.`);
    return new Worktree(repository, folder, gitFolder);
  }

  /** Makes a worktree on no branch, whose index has the commit and whose folder has no file yet. */
  static async addEmpty(repository: Repository, folder: string, commit: string): Promise<Worktree> {
    if (isInside(repository.checkout, folder) && !isInside(repository.workspace.shared, folder))
      throw new UserError(
        'refused',
        `Worktrees would lie inside your checkout, in ${dirname(folder)}, where a check could find your own files.`,
        'Set XDG_STATE_HOME to a folder outside it.',
      );
    refuseLinks(repository.workspace.root, folder);
    mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
    const args = ['worktree', 'add', '--quiet', '--no-checkout', '--detach', folder, commit];
    await inTurn(() => repository.git.run(args, { settings: WHOLE_FILES }));
    const worktree = Worktree.open(repository, folder);
    await worktree.git.run(['read-tree', commit]);
    return worktree;
  }

  /** Makes a worktree that is on no branch, and has what a fresh clone of the commit would. */
  static async add(repository: Repository, folder: string, commit: string, signal?: AbortSignal): Promise<Worktree> {
    const worktree = await Worktree.addEmpty(repository, folder, commit);
    await worktree.git.run(['checkout-index', '--all', '--force', '--index'], { signal });
    return worktree;
  }

  /** Deletes a worktree with all that is in it, also one that is half made or half deleted. */
  static async discard(repository: Repository, folder: string): Promise<void> {
    refuseLinks(repository.workspace.root, folder);
    const besideIt = [pythonFolderOf, sandboxFolderOf, temporaryFolderOf, preparationFileOf].map((folderOf) =>
      folderOf(repository.workspace, folder),
    );
    for (const each of [folder, ...besideIt]) await removeFolder(each);
    // `git worktree prune` would also drop the person's own worktrees, if their disk is not mounted just now.
    await inTurn(() => repository.git.try(['worktree', 'remove', '--force', '--force', folder]));
  }

  get name(): string {
    return basename(this.folder);
  }

  /** What we note about the worktree lies here, where git deletes it together with the worktree. */
  get notesFolder(): string {
    return join(this.gitFolder, 'tx');
  }

  /** In a sandbox, git finds this folder in the place of the worktree's git folder. */
  get sandboxGitFolder(): string {
    return join(this.notesFolder, 'sandbox');
  }

  /** Returns the variables with which git reads the index that the agent has last changed, in its sandbox or outside one. */
  agentsIndex(): NodeJS.ProcessEnv {
    const inSandbox = lstatOf(join(this.sandboxGitFolder, 'index'));
    const isLater = inSandbox?.isFile() && inSandbox.mtimeMs > (lstatOf(join(this.gitFolder, 'index'))?.mtimeMs ?? 0);
    return isLater ? { GIT_INDEX_FILE: join(this.sandboxGitFolder, 'index') } : {};
  }

  /** The copy is renamed into place, since the sandbox may have put a link there. */
  copyIndexToSandbox(): void {
    if (!lstatOf(this.sandboxGitFolder)) return;
    const copy = join(this.notesFolder, 'index.copy');
    copyFileSync(join(this.gitFolder, 'index'), copy);
    for (const name of ['index', 'index.lock']) rmSync(join(this.sandboxGitFolder, name), { recursive: true, force: true });
    renameSync(copy, join(this.sandboxGitFolder, 'index'));
  }

  /** Returns undefined on a branch that has no commit yet. */
  async head(): Promise<string | undefined> {
    const { ok, output } = await this.git.try(['rev-parse', '--verify', '--quiet', 'HEAD']);
    return ok ? output : undefined;
  }

  /** Returns undefined if it is on no branch. */
  async branch(): Promise<string | undefined> {
    return /^refs\/heads\/(.+)/.exec((await this.git.try(['symbolic-ref', '--quiet', 'HEAD'])).output)?.[1];
  }

  async isOnBranch(branch: string): Promise<boolean> {
    return (await this.branch()) === branch;
  }

  /** Has a branch point at a commit, and checks that branch out, whatever has been checked out meanwhile. It changes no file. */
  async pointBranchAt(branch: string, commit: string): Promise<void> {
    await this.git.run(['update-ref', '-m', 'tx', `refs/heads/${branch}`, commit]);
    await this.git.run(['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  }

  /** Gives the index a commit's content. Nobody else runs git here just now, so a lock is one that a killed git has left. */
  async resetIndex(commit: string): Promise<void> {
    rmSync(join(this.gitFolder, 'index.lock'), { force: true });
    await this.git.run(['reset', '--quiet', commit, '--']);
    this.copyIndexToSandbox();
  }

  withTemporaryIndex<T>(commit: string, work: (env: NodeJS.ProcessEnv, folder: string) => Promise<T>): Promise<T> {
    return withTemporaryIndex(this.git, this.notesFolder, commit, work);
  }
}
