// Sorts the files of a piece of work into tests, parts of the check, what is no work, and the rest. It reads git, and runs nothing.
import { type ChangedText, foldersAbove, nameOf } from '../../core/evidence/changed-text.ts';
import { type Reach, reachOf } from '../../core/evidence/check-reach.ts';
import { changedCheckFiles } from '../../core/evidence/check-settings.ts';
import { junkAmong, rightsAmong } from '../../core/evidence/extras.ts';
import type { Extra, Weakness } from '../../core/evidence/findings.ts';
import { fewerTestsIn, lostTests } from '../../core/evidence/lost-tests.ts';
import { isCode, isTestPath, mayBeTestData, mayBeTestHelper } from '../../core/evidence/test-paths.ts';
import { isDependencyList } from '../../core/work/setup-advice.ts';
import { type ComparedFile, comparedFiles, filesThatMention, textsAt } from '../../git/comparing.ts';
import type { Repository } from '../../git/repository.ts';

/** Each such file costs a search of the whole repository. */
const MOST_SEARCHES = 10;

export interface WorkToSort {
  base: string;
  commit: string;
  commands: string[];
  folder: string;
  hasSetup: boolean;
  testPaths: readonly string[];
}

export interface SortedWork {
  files: ComparedFile[];
  tests: ComparedFile[];
  /** The new tests without which the rest of the work, or the check's command, would name a file that is not there. */
  neededTests: ComparedFile[];
  extras: Extra[];
  weaknesses: Weakness[];
  /** By how many the tests have become fewer, as when two are joined. */
  fewerTests: number;
}

type ReadFile = ComparedFile & ChangedText;

async function withTexts(repository: Repository, { base, commit }: WorkToSort, files: ComparedFile[]): Promise<ReadFile[]> {
  const paths = files.map(({ path }) => path);
  const [before, after] = [await textsAt(repository, base, paths), await textsAt(repository, commit, paths)];
  return files.map((file) => ({ ...file, before: before.get(file.path), after: after.get(file.path) }));
}

async function reachAtBase(
  repository: Repository,
  { base, commands, folder }: WorkToSort,
  files: ComparedFile[],
): Promise<Reach> {
  const texts = new Map<string, string | undefined>();
  const otherFolders = [...new Set(files.flatMap(({ path }) => foldersAbove(path)))];
  for (;;) {
    const reach = reachOf({ commands, folder, otherFolders, texts });
    if (reach.unread.size === 0) return reach;
    for (const [path, text] of await textsAt(repository, base, [...reach.unread])) texts.set(path, text);
  }
}

/** Data is the product itself in work that changes no code, so only then is it never taken for the tests'. */
async function namedOnlyByTests(repository: Repository, base: string, files: ReadFile[], reach: Reach): Promise<string[]> {
  const changesCode = files.some(({ path }) => isCode(path) && !isTestPath(path));
  const doubtful = files.filter(
    ({ path, change, before }) =>
      change !== 'added' &&
      !isTestPath(path) &&
      !isDependencyList(path) &&
      ((changesCode && mayBeTestData(path)) || mayBeTestHelper(path, before)),
  );
  const found: string[] = [];
  for (const { path } of doubtful.slice(0, MOST_SEARCHES)) {
    const name = isCode(path) ? nameOf(path).replace(/\.\w+$/, '') : nameOf(path);
    const users = (await filesThatMention(repository, base, name)).filter((user) => user !== path && isCode(user));
    if (users.length > 0 && users.every((user) => isTestPath(user) || reach.scripts.has(user))) found.push(path);
  }
  return found;
}

export async function sortWork(repository: Repository, work: WorkToSort): Promise<SortedWork> {
  const { base, commit, testPaths } = work;
  const files = await comparedFiles(repository, base, commit);
  const junk = junkAmong(files);
  const rest = files.filter(
    ({ path }) => !junk.some((each) => each.kind === 'generated' && `${path}/`.startsWith(`${each.path}/`)),
  );
  const read = await withTexts(repository, work, rest);
  const reach = await reachAtBase(repository, work, rest);
  const configured = testPaths.length > 0 ? await comparedFiles(repository, base, commit, testPaths) : [];
  const others = new Set([...configured.map(({ path }) => path), ...(await namedOnlyByTests(repository, base, read, reach))]);
  const isTest = ({ path }: ReadFile): boolean => isTestPath(path) || others.has(path);
  const [tests, sources] = [read.filter(isTest), read.filter((file) => !isTest(file))];
  const added = rest.filter(({ change }) => change === 'added').map(({ path }) => path);
  return {
    files,
    tests,
    neededTests: tests.filter((test) => test.change === 'added' && isNeeded(test.path, sources, reach)),
    extras: [...junk, ...rightsAmong(read)],
    weaknesses: [...changedCheckFiles(read, { ...work, reach, added }), ...lostTests(tests, sources)],
    fewerTests: fewerTestsIn(read.filter(({ path }) => isCode(path))),
  };
}

/** A Rust module is named without its ending, as in `mod tests;`. */
function isNeeded(path: string, sources: readonly ReadFile[], reach: Reach): boolean {
  const name = path.endsWith('.rs') ? `mod ${nameOf(path.replace(/(\/mod)?\.rs$/, ''))};` : nameOf(path);
  const names = ({ before = '', after = '' }: ReadFile): boolean =>
    (after.includes(name) || after.includes(path)) && !before.includes(name);
  return reach.named.has(path) || sources.some((source) => !source.path.endsWith('.md') && names(source));
}
