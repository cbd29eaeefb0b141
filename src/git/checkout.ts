// The person's own checkout, in which a landing makes one change: it fast-forwards the branch.
import { readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { UserError } from '../core/errors.ts';
import { listed } from '../core/landing/plan.ts';
import { oneLine } from '../core/text.ts';
import { realPath } from '../storage/folder-record.ts';
import { isWorktreeFolder } from '../storage/worktree-folders.ts';
import { attempt, findProgram, lstatOf } from '../system/files.ts';
import { filesChanged } from './changes.ts';
import { foldersAround } from './file-list.ts';
import { asInput, entriesOf, Git, type GitResult, runGit } from './git.ts';
import type { Repository } from './repository.ts';
import { entriesOfIndex, entriesOfTree, isStoredAs, readContent, SUBMODULE_MODE } from './trees.ts';
import type { Worktree } from './worktree.ts';

const COMMIT_HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg', 'post-commit'];

const UNFINISHED = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  BISECT_START: 'bisect',
};

export interface Hooks {
  /** It is the checkout's, so no hook that a task has written is in it. */
  folder: string;
  /** The hooks that run for a commit, with their texts. */
  scripts: { name: string; text: string }[];
}

export class Checkout {
  readonly #git: Git;

  private constructor(
    readonly repository: Repository,
    readonly folder: string,
  ) {
    this.#git = new Git(folder, repository.env);
  }

  /** A person may stand in a worktree of their own, which has another branch than the workspace's checkout. */
  static async at(repository: Repository, cwd: string | undefined): Promise<Checkout> {
    const isOfRepository = cwd !== undefined && (await repository.pathFromTop(cwd)) !== undefined;
    const top = isOfRepository ? realPath(await new Git(cwd, repository.env).line(['rev-parse', '--show-toplevel'])) : undefined;
    return new Checkout(repository, top && !isWorktreeFolder(repository.workspace, top) ? top : repository.checkout);
  }

  /** Returns the branch that is checked out, or says why nothing can be landed on it just now. */
  async branch(): Promise<{ branch: string; head: string }> {
    const gitFolder = await this.#git.line(['rev-parse', '--absolute-git-dir']);
    const [, unfinished] = Object.entries(UNFINISHED).find(([name]) => lstatOf(join(gitFolder, name))) ?? [];
    if (unfinished)
      throw new UserError('refused', `A ${unfinished} is under way in your checkout.`, 'Finish or abort it, and land again.');
    const { ok, output } = await this.#git.try(['symbolic-ref', '--quiet', 'HEAD']);
    if (!ok)
      throw new UserError('refused', 'HEAD is detached, so there is no branch to land on.', 'Switch to one with "git switch".');
    const branch = output.replace(/^refs\/heads\//, '');
    const head = await this.repository.tipOf(branch);
    if (!head) throw new UserError('refused', `${branch} has no commit yet.`, 'Switch to the branch that is to get the work.');
    return { branch, head };
  }

  async hooks(): Promise<Hooks> {
    // Our own commands switch the hooks off through the environment, which is the scope `command`.
    const args = ['config', '-z', '--show-scope', '--type=path', '--get-all', 'core.hooksPath'];
    const entries = (await this.#git.try(args)).stdout.split('\0');
    const configured = entries.findLast((_, index) => index % 2 === 1 && entries[index - 1] !== 'command');
    const folder = configured ? resolve(this.folder, configured) : join(this.repository.gitFolder, 'hooks');
    // Husky's hooks are in a folder "_", and each runs its namesake beside that folder, if there is one.
    const written = basename(folder) === '_' ? dirname(folder) : folder;
    const scripts = COMMIT_HOOKS.filter((name) => findProgram(name, folder)).flatMap((name) => {
      const text = attempt(() => readFileSync(join(written, name), 'utf8'));
      return text === undefined && lstatOf(join(folder, 'h')) ? [] : { name, text: text ?? '' };
    });
    return { folder, scripts };
  }

  /**
   * Returns the person's uncommitted files that the move from `head` to `tip` would overwrite. Those that are as `tip` has them
   * already, as after a git that was cut off, are `same`.
   */
  async #filesMet(head: string, tip: string): Promise<{ inTheWay: string[]; same: string[] }> {
    const changed = await filesChanged(this.repository, head, tip);
    const status = ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', '--untracked-files=no'];
    const dirty = new Map(
      entriesOf(await this.#git.run([...status, '--ignore-submodules=all'])).map((line) => [line.slice(3), line]),
    );
    const [wanted, index] = await Promise.all([entriesOfTree(this.#git, tip), entriesOfIndex(this.#git)]);
    const met = { inTheWay: [] as string[], same: [] as string[] };
    for (const { path, change } of changed) {
      const entry = wanted.get(path);
      const found = lstatOf(join(this.folder, path));
      const isOwnFile = (folder: string): boolean =>
        !index.has(folder) && lstatOf(join(this.folder, folder))?.isDirectory() === false;
      if (change === 'added') met.inTheWay.push(...foldersAround(path).filter(isOwnFile));
      if (!dirty.has(path) && !(change === 'added' && found && !found.isDirectory())) continue;
      if (entry?.mode === SUBMODULE_MODE) continue;
      const content = await readContent(join(this.folder, path)).catch(() => undefined);
      const hasOtherStaged = /^\S/.test(dirty.get(path) ?? '') && index.get(path)?.objectId !== entry?.objectId;
      const isSame = !hasOtherStaged && (content ? isStoredAs(content, entry) : !entry && !found);
      met[isSame ? 'same' : 'inTheWay'].push(path);
    }
    return met;
  }

  async refuseFilesInTheWay(head: string, tip: string): Promise<string[]> {
    const { inTheWay, same } = await this.#filesMet(head, tip);
    if (inTheWay.length === 0) return same;
    const problem = `Landing would overwrite what you have not committed in ${listed([...new Set(inTheWay)])}. Nothing has moved.`;
    throw new UserError('refused', problem, 'Commit, stash or move that, and land again.');
  }

  /** git runs in a process group of its own, so it finishes this even if we are killed. */
  async fastForward(branch: string, head: string, tip: string): Promise<void> {
    const same = await this.refuseFilesInTheWay(head, tip);
    const now = await this.branch();
    if (now.branch !== branch || now.head !== head) {
      const what = now.branch === branch ? `${branch} has moved` : `You have switched to ${now.branch}`;
      throw new UserError('refused', `${what} while the work was being checked, so nothing was landed.`, 'Land again.');
    }
    const failed = ({ output }: GitResult): UserError =>
      new UserError('failed', `git could not fast-forward ${branch}, which has not moved: ${oneLine(output, 800)}`);
    if (same.length > 0) {
      const staged = await this.#git.try(['update-index', '--add', '--remove', '-z', '--stdin'], { input: asInput(same) });
      if (!staged.ok) throw failed(staged);
    }
    const plain = ['--quiet', '--no-stat', '--no-autostash', '--no-overwrite-ignore', '--no-verify-signatures'];
    const merged = await this.#git.try(['merge', '--ff-only', ...plain, tip], {
      settings: [[`branch.${branch}.mergeOptions`, '']],
      env: { GIT_REFLOG_ACTION: 'tx land' },
    });
    if (merged.ok || (await this.repository.tipOf(branch)) === tip) return;
    // git changes the files before the branch, which may then turn out to be locked.
    if (/cannot lock ref|update_ref failed/.test(merged.output)) await this.#git.try(['read-tree', '-m', '-u', tip, head]);
    throw failed(merged);
  }
}

/**
 * Commits the files of a worktree's HEAD on `parent` as the person would, with their hooks and their signing. Returns the commit,
 * or all that was printed if git has refused.
 */
export async function commitAsPerson(
  worktree: Worktree,
  { parent, message, author, hooks }: { parent: string; message: string; author?: string; hooks: Hooks },
  { env, signal }: { env: NodeJS.ProcessEnv; signal: AbortSignal },
): Promise<{ commit: string } | { refusal: string }> {
  await worktree.resetIndex('HEAD');
  await worktree.git.run(['update-ref', '--no-deref', 'HEAD', parent]);
  const args = ['commit', '--quiet', '--cleanup=whitespace', '--file=-', ...(author ? [`--author=${author}`] : [])];
  const { ok, output, stdout } = await runGit(worktree.folder, args, {
    env,
    signal,
    input: message,
    keepsTerminal: true,
    settings: [
      ['core.hooksPath', hooks.folder],
      ['i18n.commitEncoding', 'UTF-8'],
    ],
  });
  return ok ? { commit: await worktree.git.line(['rev-parse', 'HEAD']) } : { refusal: `${stdout}${output}` };
}
