// The workspace's git repository: its branches, and the list of its worktrees. Nothing here touches the person's checkout.
import { rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { inheritable } from '../adapters/environment.ts';
import { UserError } from '../core/errors.ts';
import { realPath } from '../storage/folder-record.ts';
import { makeSharedFolder, type Workspace } from '../storage/workspace.ts';
import { refuseLinks } from '../system/files.ts';
import { gitFolderOfWorktree } from '../system/git-files.ts';
import { git, type GitResult, stdoutOf } from '../system/git.ts';
import { Worktree } from './worktree.ts';

/** Every branch that we make for a worktree begins with this. */
export const OWN_BRANCH_PREFIX = 'tx/';
/** git sets these for its hooks. They would point our commands at the person's own index. */
const GIT_PLACES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;

export const worktreesFolder = (workspace: Workspace): string => join(workspace.shared, 'worktrees');

/** git fails on a worktree that another git is just adding or removing, so such commands take turns. */
let lastWorktreeCommand: Promise<unknown> = Promise.resolve();

function inTurn<T>(command: () => Promise<T>): Promise<T> {
  const result = lastWorktreeCommand.then(command);
  lastWorktreeCommand = result.catch(() => undefined);
  return result;
}

export class Repository {
  readonly env: Record<string, string>;
  #gitFolder: string | undefined;

  constructor(
    readonly workspace: Workspace,
    env: NodeJS.ProcessEnv = workspace.env,
  ) {
    this.env = Object.fromEntries(Object.entries(inheritable(env)).filter(([name]) => !GIT_PLACES.test(name)));
  }

  try(...args: string[]): Promise<GitResult> {
    return git(this.workspace.root, args, this.env);
  }

  async run(...args: string[]): Promise<string> {
    return stdoutOf(await this.try(...args), args[0] ?? '');
  }

  /** Returns the commit that a name such as `HEAD` stands for, or undefined if there is none. */
  async commitOf(name: string): Promise<string | undefined> {
    const { ok, output } = await this.try('rev-parse', '--verify', '--quiet', `${name}^{commit}`);
    return ok ? output : undefined;
  }

  tipOf(branch: string): Promise<string | undefined> {
    return this.commitOf(`refs/heads/${branch}`);
  }

  async isAncestor(commit: string, later: string): Promise<boolean> {
    return (await this.try('merge-base', '--is-ancestor', commit, later)).ok;
  }

  /** Moves a branch, but only from where the caller has last seen it. Without `from`, it must not exist yet. */
  async moveBranch(branch: string, to: string, from = ''): Promise<void> {
    await this.run('update-ref', '-m', 'tx run', `refs/heads/${branch}`, to, from);
  }

  /** Deletes a branch, unless it has moved from `tip` or is checked out. Returns whether it did. */
  async deleteBranch(branch: string, tip: string): Promise<boolean> {
    return !(await this.checkoutOf(branch)) && (await this.try('update-ref', '-d', `refs/heads/${branch}`, tip)).ok;
  }

  /** Returns the folder in which a branch is checked out, if it is. */
  async checkoutOf(branch: string): Promise<string | undefined> {
    const listed = await inTurn(() => this.run('worktree', 'list', '--porcelain'));
    const entry = listed.split('\n\n').find((lines) => lines.split('\n').includes(`branch refs/heads/${branch}`));
    return entry && /^worktree (.*)/.exec(entry)?.[1];
  }

  /** `args` are those of `git worktree add` that follow the folder. */
  async addWorktree(folder: string, ...args: string[]): Promise<Worktree> {
    makeSharedFolder(this.workspace, dirname(folder));
    refuseLinks(this.workspace.root, folder);
    await inTurn(() => this.run('worktree', 'add', '--quiet', folder, ...args));
    return this.openWorktree(folder);
  }

  /** Removes a worktree that has no changes and is not locked, as git itself judges that. */
  removeCleanWorktree(folder: string): Promise<GitResult> {
    return inTurn(() => this.try('worktree', 'remove', folder));
  }

  /** Removes a worktree with all that is in it, also one that is half made or half removed. */
  async discardWorktree(folder: string): Promise<void> {
    refuseLinks(this.workspace.root, folder);
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    // `git worktree prune` would also drop the person's own worktrees, if their disk is not mounted just now.
    await inTurn(() => this.try('worktree', 'remove', '--force', '--force', folder));
  }

  /**
   * An agent can point its worktree at a repository whose settings name programs. It can also delete the pointer, and git would
   * then act on the person's checkout, which lies around the worktree.
   */
  async openWorktree(folder: string): Promise<Worktree> {
    this.#gitFolder ??= realPath(resolve(this.workspace.root, (await this.run('rev-parse', '--git-common-dir')).trimEnd()));
    const gitFolder = gitFolderOfWorktree(folder);
    if (!gitFolder || realPath(dirname(gitFolder)) !== `${this.#gitFolder}/worktrees`)
      throw new UserError('failed', `${folder} is no worktree of this repository any more.`);
    return new Worktree(folder, gitFolder, this.env, this.workspace.private);
  }
}
