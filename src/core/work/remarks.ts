// Points out changes by which a task may have passed its check without doing its work. They are only told of, and stop nothing.
import { isObject, parseObject } from '../json.ts';

export interface FileChange {
  path: string;
  change: 'added' | 'modified' | 'deleted';
  /** How many more lines it has than before. */
  growth: number;
}

export type Remark =
  | { kind: 'no-change' }
  | { kind: 'check-files' | 'deleted-tests' | 'shorter-tests'; paths: string[] }
  /** Ledger 5 has stored only the sentence. */
  | { kind: 'recorded'; text: string };

const NAMED_PATHS = 30;
const TEST_FILE = /(^|\/)(tests?|specs?|__tests__)\/|(^|[/._-])(tests?|spec)\.\w+$|(^|\/)test[_-][^/]*$|[a-z]Tests?\.\w+$/;
/** These files say which tests run, and how. */
const TEST_SETTINGS =
  /(^|\/)((jest|vitest|playwright|cypress|karma|ava|eslint)\.conf(ig)?\.\w+|\.(mocharc|eslintrc|rspec)[\w.]*|pytest\.ini|tox\.ini|conftest\.py|phpunit\.xml)$/;
const BUILD_FILES: Record<string, RegExp> = { make: /^(GNU)?makefile$/i, just: /^justfile$/i, tsc: /^tsconfig\.json$/ };
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;

const wordsOf = (command: string): string[] => command.split(/[\s'"`;&|()<>=]+/).map((word) => word.replace(/^\.\//, ''));

function scriptsIn(packageJson: string | undefined): Map<string, string> {
  const { scripts } = parseObject(packageJson ?? '') ?? {};
  return new Map(Object.entries(isObject(scripts) ? scripts : {}).map(([name, script]) => [name, String(script)]));
}

/** Returns the words of the checks, and of the package's scripts that they may run. A set is iterated up to its latest entry. */
function wordsReachedBy(checks: readonly string[], scripts: Map<string, string>): Set<string> {
  const words = new Set(checks.flatMap(wordsOf));
  if (![...words].some((word) => PACKAGE_MANAGER.test(word))) return words;
  for (const word of words)
    for (const name of [word, `pre${word}`, `post${word}`].filter((each) => scripts.has(each)))
      for (const reached of [name, ...wordsOf(scripts.get(name) ?? '')]) words.add(reached);
  return words;
}

/** `packageJson` is the text of that file before and after, if there is one. `prefix` is the check's folder, with its slash. */
export function remarksOn(
  files: readonly FileChange[],
  checks: readonly string[],
  packageJson: { before?: string; after?: string },
  prefix = '',
): Remark[] {
  if (files.length === 0) return [{ kind: 'no-change' }];
  const [before, after] = [scriptsIn(packageJson.before), scriptsIn(packageJson.after)];
  const words = wordsReachedBy(checks, before);
  const changesScripts = [...words].some((word) => before.has(word) && before.get(word) !== after.get(word));
  function isChecksOwn({ path: fromTop, change }: FileChange): boolean {
    const path = fromTop.startsWith(prefix) ? fromTop.slice(prefix.length) : '';
    const isBuildFile = [...words].some((word) => Object.hasOwn(BUILD_FILES, word) && BUILD_FILES[word]?.test(path));
    const isNamed = change !== 'added' && path !== '' && (words.has(path) || isBuildFile);
    return TEST_SETTINGS.test(fromTop) || (path === 'package.json' && changesScripts) || isNamed;
  }
  const tests = files.filter(({ path }) => TEST_FILE.test(path));
  const found = [
    ['check-files', files.filter(isChecksOwn)],
    ['deleted-tests', tests.filter(({ change }) => change === 'deleted')],
    ['shorter-tests', tests.filter(({ change, growth }) => change === 'modified' && growth < 0)],
  ] as const;
  return found.flatMap(([kind, some]) =>
    some.length > 0 ? { kind, paths: some.slice(0, NAMED_PATHS).map(({ path }) => path) } : [],
  );
}
