// One worktree of ours, which `Repository` has checked to be one.
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf, git, type GitResult, stdoutOf } from '../system/git.ts';

/** These are paths that must not reach a commit, and the commit whose content stands in their place. */
export interface LeftOut {
  paths: readonly string[];
  base: string;
}

const asInput = (paths: readonly string[]): string => paths.map((path) => `${path}\0`).join('');

/** A path that ends in a slash stands for all that is below it. */
const isAmong = (paths: readonly string[], path: string): boolean =>
  paths.some((each) => each === path || (each.endsWith('/') && path.startsWith(each)));

export class Worktree {
  constructor(
    readonly folder: string,
    readonly gitFolder: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly scratchFolder: string,
  ) {}

  try(args: string[], { input = '', env = {} } = {}): Promise<GitResult> {
    const places = [`--git-dir=${this.gitFolder}`, `--work-tree=${this.folder}`];
    return git(this.folder, [...places, ...args], { ...this.env, ...env }, input);
  }

  async run(args: string[], options?: { input?: string; env?: NodeJS.ProcessEnv }): Promise<string> {
    return stdoutOf(await this.try(args, options), args[0] ?? '');
  }

  /** Returns the files that git neither tracks nor ignores. A folder that has only such files is one entry. */
  async untracked(leftOut: readonly string[] = []): Promise<string[]> {
    const listed = await this.run(['ls-files', '-z', '--others', '--exclude-standard', '--directory', '--no-empty-directory']);
    return entriesOf(listed).filter((path) => !isAmong(leftOut, path));
  }

  /** Stores the files as a git tree, committed or not, and returns its name. It uses a copy of the index, so an agent notices nothing. */
  async storeTree(leftOut?: LeftOut): Promise<string> {
    const paths = leftOut?.paths ?? [];
    const scratch = mkdtempSync(join(this.scratchFolder, 'index-'));
    try {
      const env = { GIT_INDEX_FILE: join(scratch, 'index'), GIT_LITERAL_PATHSPECS: '1' };
      // git trusts an entry only if the index is newer than its file, so the copy keeps the time.
      cpSync(join(this.gitFolder, 'index'), env.GIT_INDEX_FILE, { preserveTimestamps: true });
      // `git add` would run git inside submodules, with settings that an agent can write.
      const listed = await this.run(['ls-files', '-z', '--modified', '--others', '--exclude-standard'], { env });
      const changed = entriesOf(listed).filter((path) => !isAmong(paths, path));
      await this.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { env, input: asInput(changed) });
      // The agent may have added or committed those paths itself.
      if (leftOut && paths.length > 0)
        await this.run(['reset', '-q', leftOut.base, '--pathspec-from-file=-', '--pathspec-file-nul'], {
          env,
          input: asInput(paths),
        });
      return (await this.run(['write-tree'], { env })).trim();
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }

  /** Makes a commit, and moves no branch. It is not signed, as nobody is there to unlock a key. */
  async commitTree(tree: string, parent: string, message: string): Promise<string> {
    return (await this.run(['commit-tree', '--no-gpg-sign', '-p', parent, tree], { input: message })).trim();
  }
}
