// Finds out which tests change while a task is worked on in a folder that is not a run's. It writes nothing there.
import { join } from 'node:path';
import { inheritable } from '../adapters/environment.ts';
import { isRunnerSettings } from '../core/evidence/check-settings.ts';
import { isTestPath } from '../core/evidence/test-paths.ts';
import type { TestsByDay } from '../core/work/task.ts';
import type { Workspace } from '../storage/workspace.ts';
import { lstatOf } from '../system/files.ts';
import { entriesOf, runGit, withoutOuterGit } from './git.ts';

/** A task is delivered only after this look, which must not keep it long. */
const TIME_LIMIT_MS = 10_000;
const MOST_FILES = 200;

async function read(workspace: Workspace, folder: string, args: string[]): Promise<string | undefined> {
  const options = { env: withoutOuterGit(inheritable(workspace.env)), timeLimitMs: TIME_LIMIT_MS };
  // A folder needs no git for its task to be checked.
  const result = await runGit(folder, ['--no-optional-locks', ...args], options).catch(() => undefined);
  return result?.ok ? result.stdout : undefined;
}

/** `list` returns the paths that git gives for these pathspecs. */
async function testsAmong(
  list: (pathspecs: readonly string[]) => Promise<string[]>,
  testPaths: readonly string[],
): Promise<string[]> {
  const usual = (await list([])).filter(
    (path) => (isTestPath(path) || isRunnerSettings(path)) && !/(__pycache__|node_modules)\//.test(path),
  );
  return [...new Set([...usual, ...(testPaths.length > 0 ? await list(testPaths) : [])])].slice(0, MOST_FILES);
}

/** Returns undefined outside a repository. */
export async function testsAsTheyAre(
  workspace: Workspace,
  folder: string,
  testPaths: readonly string[],
): Promise<TestsByDay | undefined> {
  const [top, head] = (await read(workspace, folder, ['rev-parse', '--show-toplevel', 'HEAD']))?.split('\n') ?? [];
  if (!top || !head) return undefined;
  const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--'];
  const uncommitted = await testsAmong(
    async (pathspecs) =>
      entriesOf((await read(workspace, folder, [...status, ...pathspecs])) ?? '').map((entry) => entry.slice(3)),
    testPaths,
  );
  const stampOf = (path: string): string => {
    const stats = lstatOf(join(top, path));
    return stats ? `${stats.size} ${stats.mtimeMs}` : 'deleted';
  };
  return { head, stamps: Object.fromEntries(uncommitted.map((path) => [path, stampOf(path)])) };
}

export async function testsChangedSince(
  workspace: Workspace,
  folder: string,
  testPaths: readonly string[],
  start: TestsByDay,
): Promise<string[]> {
  const now = await testsAsTheyAre(workspace, folder, testPaths);
  if (!now) return [];
  const diff = ['diff-tree', '-r', '-z', '--name-only', start.head, now.head, '--'];
  const committed = await testsAmong(
    async (pathspecs) => entriesOf((await read(workspace, folder, [...diff, ...pathspecs])) ?? ''),
    testPaths,
  );
  const written = Object.keys({ ...start.stamps, ...now.stamps }).filter((path) => start.stamps[path] !== now.stamps[path]);
  return [...new Set([...committed, ...written])].sort().slice(0, MOST_FILES);
}
