// Finds out which files of one folder git tracks. Git is asked again only when its index has changed.
import { dirname, join } from 'node:path';
import { stampOf, statOf } from '../system/files.ts';
import { gitFolderPointedAt } from '../system/git-files.ts';
import { runGit } from './git.ts';

/** A lock that is older than this was left by a crash, or is held by a commit whose message is being written. */
const CHECKOUT_MS = 30_000;
const ENTRY = /^\d+ ([0-9a-f]+) \d\t(.*)$/s;

/** The id that git has for each file's content, by the file's name. */
export type Tracked = ReadonlyMap<string, string>;

function gitFolderOf(folder: string): string | undefined {
  const path = join(folder, '.git');
  const stats = statOf(path);
  if (!stats) return folder === dirname(folder) ? undefined : gitFolderOf(dirname(folder));
  return stats.isDirectory() ? path : gitFolderPointedAt(folder);
}

export class TrackedFiles {
  #known: { stamp: string; files: Tracked } | undefined;
  #asking = false;

  constructor(
    private readonly folder: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Returns undefined while git is being asked, or may be in the middle of a checkout, which writes the index last. */
  current(): Tracked | undefined {
    const gitFolder = gitFolderOf(this.folder);
    if (gitFolder === undefined) return new Map();
    const lock = statOf(join(gitFolder, 'index.lock'));
    if (lock && Math.abs(Date.now() - lock.mtimeMs) < CHECKOUT_MS) return undefined;
    const stamp = stampOf(statOf(join(gitFolder, 'index')));
    if (stamp === '') return new Map();
    if (stamp === this.#known?.stamp) return this.#known.files;
    if (!this.#asking) void this.#ask(stamp);
    return undefined;
  }

  async #ask(stamp: string): Promise<void> {
    this.#asking = true;
    // Variables such as GIT_DIR could point it at another repository. Where git cannot answer, nothing counts as tracked.
    const env = { PATH: this.env.PATH, HOME: this.env.HOME };
    const answer = await runGit(this.folder, ['ls-files', '--stage', '-z'], { env }).catch(() => undefined);
    const files = new Map<string, string>();
    for (const entry of answer?.ok ? answer.output.split('\0') : []) {
      const [, objectId, name] = ENTRY.exec(entry) ?? [];
      if (objectId && name) files.set(name, objectId);
    }
    this.#known = { stamp, files };
    this.#asking = false;
  }
}
