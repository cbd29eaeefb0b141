// What a person should know before a run starts, although it does not keep the run from starting.
import { join, relative, resolve } from 'node:path';
import { pathsNamedIn } from '../core/backlog/named-files.ts';
import type { RunSettings } from '../core/work/run.ts';
import type { Task } from '../core/work/task.ts';
import { sleepWarning } from '../core/sleep-warning.ts';
import { oneLine } from '../core/text.ts';
import type { Repository } from '../git/repository.ts';
import { isInside, lstatOf } from '../system/files.ts';
import { whyNotKeptAwake } from '../system/keep-awake.ts';
import { filesToCopy } from '../worktrees/preparing.ts';

/** Returns the files and folders of the checkout that a task names, as paths from its top. */
function filesNamedBy({ text }: Task, { checkout, gitFolder }: Repository, folder: string): string[] {
  const isOfCheckout = (path: string): boolean =>
    isInside(checkout, path) && !isInside(gitFolder, path) && lstatOf(path) !== undefined;
  const found = pathsNamedIn(text).flatMap(
    (path) => [resolve(checkout, folder, path), resolve(checkout, path)].find(isOfCheckout) ?? [],
  );
  return [...new Set(found.map((path) => relative(checkout, path)))];
}

async function untrackedFileWarnings(repository: Repository, settings: RunSettings, backlog: readonly Task[], start: string) {
  const named = new Map(backlog.map((task) => [task.id, filesNamedBy(task, repository, settings.check.folder ?? '')]));
  const copied = await filesToCopy(repository, settings.copyFolder ?? '', settings.copy);
  const present = new Set([...copied, ...(await repository.pathsIn(start, [...new Set([...named.values()].flat())]))]);
  const isCopiedFolder = (path: string): boolean => copied.some((file) => file.startsWith(join(path, '/')));
  return [...named].flatMap(([id, paths]) => {
    const missing = paths.filter((path) => !present.has(path) && !isCopiedFolder(path));
    const problem = `Task ${id} names ${oneLine(missing.join(', '), 200)}, which git does not track, so its agent will not find that.`;
    return missing.length > 0 ? `${problem} Commit it, or give --copy.` : [];
  });
}

export async function warningsAbout(
  repository: Repository,
  settings: RunSettings,
  backlog: readonly Task[],
  { head, start }: { head: string; start: string },
): Promise<string[]> {
  const { branch, copy, copyFolder = '' } = settings;
  const warnings: string[] = [];
  if (await repository.hasUncommittedChanges())
    warnings.push('Your checkout has uncommitted changes, which the run will not have.');
  if (!(await repository.isAncestor(head, start)))
    warnings.push(`${branch} exists already, and lacks commits that your HEAD has. The run goes on from ${branch}.`);
  for (const path of copy)
    if ((await filesToCopy(repository, copyFolder, [path])).length === 0)
      warnings.push(`Nothing is copied for ${path}: it does not exist, or git tracks it.`);
  const mayStop = sleepWarning(process.env, await whyNotKeptAwake(process.env));
  if (mayStop) warnings.push(mayStop);
  return [...warnings, ...(await untrackedFileWarnings(repository, settings, backlog, start))];
}
