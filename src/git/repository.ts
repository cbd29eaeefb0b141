// The workspace's git repository: where it is, and its branches. Nothing here changes the person's checkout.
import { dirname, join, relative, resolve } from 'node:path';
import { Mutex } from 'async-mutex';
import { inheritable } from '../adapters/environment.ts';
import { UserError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { realPath } from '../storage/folder-record.ts';
import type { Workspace } from '../storage/workspace.ts';
import { attempt, listDirectory, readBounded } from '../system/files.ts';
import { readLine } from '../system/git-files.ts';
import { asInput, entriesOf, Git, linesOf, refuseOldGit, runGit, withoutOuterGit } from './git.ts';

/** Every branch that we make for a worktree begins with this. */
export const OWN_BRANCH_PREFIX = 'tx/';

const WHOLE_ID = /^([\da-f]{40}|[\da-f]{64})$/;

export interface Author {
  name: string;
  email: string;
}

/** git fails on a worktree that another git is just adding or removing, so such commands take turns. */
const worktreeCommands = new Mutex();

export const inTurn = <T>(command: () => Promise<T>): Promise<T> => worktreeCommands.runExclusive(command);

const identityOf = ({ name, email }: Author): Record<string, string> => ({
  GIT_AUTHOR_NAME: name,
  GIT_AUTHOR_EMAIL: email,
  GIT_COMMITTER_NAME: name,
  GIT_COMMITTER_EMAIL: email,
});

async function environmentOfGit(given: NodeJS.ProcessEnv, author?: Author): Promise<Record<string, string>> {
  const env = { ...withoutOuterGit(inheritable(given)), ...(author && identityOf(author)) };
  await refuseOldGit(env);
  return env;
}

/** Returns the branches that a rebase or a bisection in a worktree will move or go back to. git lists that worktree as detached. */
function branchesInUse(gitFolder: string): string[] {
  const files = ['rebase-merge/head-name', 'rebase-merge/update-refs', 'rebase-apply/head-name', 'BISECT_START'];
  const lines = files.flatMap((file) => linesOf(attempt(() => readBounded(join(gitFolder, file), 1e6)?.toString()) ?? ''));
  return lines.map((line) => line.replace(/^refs\/heads\//, ''));
}

export class Repository {
  readonly git: Git;

  private constructor(
    readonly workspace: Workspace,
    /** The top of the person's checkout. The workspace is that folder, or lies below it. */
    readonly checkout: string,
    /** The git folder that all worktrees share. */
    readonly gitFolder: string,
    readonly env: Record<string, string>,
    /** The tree of each commit that was named by its whole id. That never changes, so git is asked only once. */
    private readonly trees = new Map<string, string>(),
  ) {
    this.git = new Git(checkout, env);
  }

  /** `author` is the identity of the commits that are made through it, in place of the one that git would find. */
  static async open(workspace: Workspace, given = workspace.env, author?: Author): Promise<Repository> {
    const { root } = workspace;
    const env = await environmentOfGit(given, author);
    const { ok, output } = await runGit(root, ['rev-parse', '--show-toplevel', '--git-common-dir'], { env });
    const [checkout, gitFolder] = linesOf(output).map((path) => realPath(resolve(root, path)));
    if (ok && checkout && gitFolder) return new Repository(workspace, checkout, gitFolder, env);
    const problem = `${root} is not a git repository that can be used (${oneLine(output)}).`;
    throw new UserError('refused', problem, 'If it is none, run "git init", and commit your files.');
  }

  /** Opens it for another piece of work. That reads the settings anew, but starts no process to find the repository again. */
  async reopen(given: NodeJS.ProcessEnv, author?: Author): Promise<Repository> {
    return new Repository(this.workspace, this.checkout, this.gitFolder, await environmentOfGit(given, author), this.trees);
  }

  /** Makes the workspace a repository with one commit of these files. It is for the demo. */
  static async create(workspace: Workspace, author: Author, files: string[], message: string): Promise<void> {
    const git = new Git(workspace.root, withoutOuterGit(inheritable(workspace.env)));
    await git.run(['init', '--quiet']);
    await git.run(['config', 'user.name', author.name]);
    await git.run(['config', 'user.email', author.email]);
    await git.run(['add', ...files]);
    await git.run(['commit', '--quiet', '--message', message]);
  }

  /** The workspace's root, as a path from the top of the checkout. */
  get workspaceFolder(): string {
    return relative(this.checkout, this.workspace.root);
  }

  /** Returns a folder of any worktree of this repository as a path from that worktree's top. */
  async pathFromTop(folder: string): Promise<string | undefined> {
    const { ok, stdout } = await runGit(folder, ['rev-parse', '--git-common-dir', '--show-prefix'], { env: this.git.env });
    const [gitFolder = '', prefix = ''] = stdout.split('\n');
    return ok && realPath(resolve(folder, gitFolder)) === this.gitFolder ? prefix.replace(/\/$/, '') : undefined;
  }

  async author(): Promise<Author | undefined> {
    const { output } = await this.git.try(['var', 'GIT_AUTHOR_IDENT'], { settings: [['user.useConfigOnly', 'true']] });
    const [, name, email] = /^(.+) <(.+)> \d+ [+-]\d+$/.exec(output) ?? [];
    return name === undefined || email === undefined ? undefined : { name, email };
  }

  async hasUncommittedChanges(): Promise<boolean> {
    // Without the first option, `git status` would write the person's index.
    const { ok, output } = await this.git.try(['--no-optional-locks', 'status', '--porcelain', '--untracked-files=no']);
    return ok && output !== '';
  }

  async trackedFiles(pathspecs: readonly string[]): Promise<string[]> {
    return entriesOf(await this.git.run(['ls-files', '-z', '--', ...pathspecs]));
  }

  /** Returns the files of the checkout that git does not track and that these pathspecs mean, as paths from its top. */
  async untrackedFiles(folder: string, pathspecs: readonly string[]): Promise<string[]> {
    const args = ['-C', folder || '.', 'ls-files', '-z', '--others', '--full-name', '--', ...pathspecs];
    return entriesOf(await this.git.run(args));
  }

  /** Returns those of these paths that a commit has as a file or a folder. */
  async pathsIn(commit: string, paths: readonly string[]): Promise<string[]> {
    const usable = paths.filter((path) => !path.includes('\n'));
    if (usable.length === 0) return [];
    const input = usable.map((path) => `${commit}:${path}\n`).join('');
    const answers = linesOf(await this.git.run(['cat-file', '--batch-check=%(objecttype)'], { input }));
    return usable.filter((_, index) => !answers[index]?.endsWith(' missing'));
  }

  /** Returns those of these one-line texts that some file of a commit has. */
  async textsIn(commit: string, texts: readonly string[]): Promise<string[]> {
    if (texts.length === 0) return [];
    const plain = ['--no-line-number', '--no-column', '--no-color', '--no-textconv'];
    const args = ['grep', '--fixed-strings', '--only-matching', '--text', '-h', ...plain, '-f', '-', commit];
    const { stdout } = await this.git.try(args, { input: texts.join('\n') });
    return texts.filter((text) => stdout.includes(text));
  }

  /** Returns undefined if the commit or the tree has no such file. */
  async fileAt(commit: string, path: string): Promise<string | undefined> {
    const { ok, stdout } = await this.git.try(['cat-file', 'blob', `${commit}:${path}`]);
    return ok ? stdout : undefined;
  }

  /** Returns the commit that a name such as `HEAD` stands for, or undefined if there is none. */
  async commitOf(name: string): Promise<string | undefined> {
    const { ok, output } = await this.git.try(['rev-parse', '--verify', '--quiet', `${name}^{commit}`]);
    return ok ? output : undefined;
  }

  async treeOf(commit: string): Promise<string> {
    const tree = this.trees.get(commit) ?? (await this.git.line(['rev-parse', `${commit}^{tree}`]));
    if (WHOLE_ID.test(commit)) this.trees.set(commit, tree);
    return tree;
  }

  /** Makes a commit of a tree, unless `parent` has that tree already. It is not signed, as nobody is there to unlock a key. */
  async commitIfChanged(tree: string, parent: string, message: string): Promise<string> {
    if (tree === (await this.treeOf(parent))) return parent;
    const options = { input: message, settings: [['i18n.commitEncoding', 'UTF-8']] satisfies [string, string][] };
    return this.git.line(['commit-tree', '--no-gpg-sign', '-p', parent, tree], options);
  }

  async isAncestor(commit: string, later: string): Promise<boolean> {
    return (await this.git.try(['merge-base', '--is-ancestor', commit, later])).ok;
  }

  tipOf(branch: string): Promise<string | undefined> {
    return this.commitOf(`refs/heads/${branch}`);
  }

  /** Returns the branches, the latest first. With `containing`, it returns only those that have that commit. */
  async branches(containing?: string): Promise<string[]> {
    const filter = containing === undefined ? [] : ['--contains', containing];
    const args = ['for-each-ref', '--sort=-committerdate', '--format=%(refname:lstrip=2)', ...filter, 'refs/heads'];
    return linesOf(await this.git.run(args));
  }

  async isBranchName(name: string): Promise<boolean> {
    return !/^(-|HEAD$|@$|refs\/)/.test(name) && (await this.git.try(['check-ref-format', `refs/heads/${name}`])).ok;
  }

  /** Moves a branch, but only from where the caller has last seen it. Without `from`, it must not exist yet. */
  async moveBranch(branch: string, to: string, from = ''): Promise<void> {
    await this.git.run(['update-ref', '-m', 'tx run', `refs/heads/${branch}`, to, from]);
  }

  /** Gives a commit a branch named after it, so that it outlasts whatever else refers to it. Returns that branch. */
  async keepOnBranch(commit: string, prefix: string): Promise<string> {
    const branch = `${prefix}-at-${commit.slice(0, 7)}`;
    if (!(await this.tipOf(branch))) await this.moveBranch(branch, commit);
    return branch;
  }

  /** Deletes a branch, unless it has moved from `tip` or is checked out. Returns whether it did. */
  async deleteBranch(branch: string, tip: string): Promise<boolean> {
    return !(await this.checkoutOf(branch)) && (await this.git.try(['update-ref', '-d', `refs/heads/${branch}`, tip])).ok;
  }

  /** Returns the folder in which a branch is checked out, or is being rebased or bisected. */
  async checkoutOf(branch: string): Promise<string | undefined> {
    const listed = await inTurn(() => this.git.run(['worktree', 'list', '--porcelain']));
    const entries = listed.split('\n\n');
    const folderIn = (entry = ''): string | undefined => /^worktree (.*)/.exec(entry)?.[1];
    const entry = entries.find((lines) => lines.split('\n').includes(`branch refs/heads/${branch}`));
    if (entry) return folderIn(entry);
    if (branchesInUse(this.gitFolder).includes(branch)) return folderIn(entries[0]);
    const linked = listDirectory(join(this.gitFolder, 'worktrees')).map((name) => join(this.gitFolder, 'worktrees', name));
    const busy = linked.find((gitFolder) => branchesInUse(gitFolder).includes(branch));
    return busy && dirname(resolve(busy, readLine(join(busy, 'gitdir')) ?? ''));
  }
}

/** Returns those of these paths that the rules of a working tree ignore, whether or not its index has them. */
export async function ignoredAmong(git: Git, paths: readonly string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  // Without "./" a name that begins with a colon would be taken for a pattern.
  const input = asInput(paths.map((path) => `./${path}`));
  const { exitCode, output, stdout } = await git.try(['check-ignore', '--no-index', '-z', '--stdin'], { input });
  if (exitCode !== 0 && exitCode !== 1) throw new UserError('failed', `git check-ignore failed: ${oneLine(output, 400)}`);
  return new Set(entriesOf(stdout).map((path) => path.slice(2)));
}
