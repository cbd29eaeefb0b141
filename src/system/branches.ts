// Finds which git branch a folder is on. It reads git's own file, as starting git for each agent at each look would cost too much.
import { dirname, join } from 'node:path';
import { oneLine } from '../core/text.ts';
import { lstatOf } from './files.ts';
import { gitFolderPointedAt, readLine } from './git-files.ts';

const KEPT_FOR_MS = 5000;

/** A detached HEAD gives the start of its commit's id. A repository that keeps its references in a table has `.invalid` there. */
function branchOf(folder: string): string | undefined {
  const marker = join(folder, '.git');
  if (!lstatOf(marker)) return folder === dirname(folder) ? undefined : branchOf(dirname(folder));
  const head = readLine(join(gitFolderPointedAt(folder) ?? marker, 'HEAD')) ?? '';
  const [, branch, commit] = /^ref: refs\/heads\/(?!\.invalid$)(.+)|^([0-9a-f]{7})[0-9a-f]+$/.exec(head) ?? [];
  return branch === undefined ? commit : oneLine(branch, 100);
}

export class Branches {
  readonly #known = new Map<string, string | undefined>();
  #readAt = 0;

  of(folder: string | undefined, now: number): string | undefined {
    if (!folder) return undefined;
    if (Math.abs(now - this.#readAt) > KEPT_FOR_MS) this.forget(now);
    if (!this.#known.has(folder)) this.#known.set(folder, branchOf(folder));
    return this.#known.get(folder);
  }

  forget(now: number): void {
    this.#known.clear();
    this.#readAt = now;
  }
}
