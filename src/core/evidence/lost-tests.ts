// Finds the tests that some work has deleted or switched off. A test that was moved, renamed or put into a table is not lost.
import { addedLines, type ChangedText } from './changed-text.ts';
import { KEPT_FINDINGS, type Weakness } from './findings.ts';
import { changedAssertions } from './source-tests.ts';
import { runsAsOftenAs, type TestCase, testCasesIn, titleOf, withoutComments } from './test-cases.ts';
import { isCode } from './test-paths.ts';

/** A test lives on under another name if this share of its words and values is in the lines that were added. */
const SURVIVING_SHARE = 0.6;

const ASSERTION =
  /\bassert|\bexpect\b|\bshould\b|\braises\b|\brequire\.\w+\(|\bt\.(Fatal|Error|Fail|is|ok|deepEqual|equal)|\bmust_|\brefute/g;
const ALWAYS_TRUE = /\bassert\w*(\.\w+)?!?\s*\(?\s*(true|True|1)\s*[)\n;]|\bexpect\((true|1)\)/g;

/** Every test has these, so they do not tell one from another. */
const COMMON_WORD =
  /^(assert\w*|expect|to\w*|strict\w*|deep\w*|equal|eq|it|test|t|T|testing|def|self|fn|func|function|void|public|async|await|const|let|var|do|end|if|got|want|Fatal\w*|Error\w*|Test|describe|class)$/;

/** With one of these, a file keeps other files' tests from running or from counting. */
const STOPS_OTHER_TESTS = new RegExp(
  [
    String.raw`\b(describe|it|test|suite)\.only\b|(?<![\w.])f(describe|it)\s*\(?['"]|\bfocus:\s*true`,
    String.raw`\b(process\.exit|sys\.exit|os\.Exit|os\._exit|System\.exit|process::exit)\(0?\)|\bprocess\.exitCode\s*=\s*0`,
    String.raw`\bcollect_ignore|\bdef pytest_(collection_modifyitems|ignore_collect|runtest_(makereport|call|protocol)|runtestloop|pyfunc_call|sessionfinish)\b`,
  ].join('|'),
  'g',
);
const SHELL_HIDES_FAILURE = /\|\|\s*(true\b|:|exit 0)|^exit 0|^set \+e/gm;

const countOf = (pattern: RegExp, text = ''): number => withoutComments(text).match(pattern)?.length ?? 0;

const assertionsIn = (text = ''): number => countOf(ASSERTION, text) - countOf(ALWAYS_TRUE, text);

const wordsOf = (text: string): Set<string> =>
  new Set(text.match(/-?\d[\d.]*|[A-Za-z_]\w*/g)?.filter((word) => !COMMON_WORD.test(word)));

const bodyOf = ({ text, name }: TestCase): string => text.replace(name, '');

/** A test that does anything at all may have its assertions in a helper. */
function isEmpty(test: TestCase): boolean {
  const body = bodyOf(test)
    .replace(/^\s*(async )?(def|func|fn|public|void)\b[^\n{]*/, '')
    .replace(ALWAYS_TRUE, '')
    .replace(/\bpass\b/g, '');
  return wordsOf(body).size === 0;
}

function isAmong(text: string, words: ReadonlySet<string>): boolean {
  const own = [...wordsOf(text)];
  return own.filter((word) => words.has(word)).length >= own.length * SURVIVING_SHARE;
}

function stopsOtherTests({ path, before, after }: ChangedText): boolean {
  const pattern = /\.(sh|bash)$/.test(path) ? SHELL_HIDES_FAILURE : STOPS_OTHER_TESTS;
  const hasOwnMain = path.endsWith('.go') && /^func TestMain\(/m.test(after ?? '') && !/\.Run\(\)/.test(after ?? '');
  // A new script of tests may well end by saying that all has passed.
  const isScript = before === undefined && assertionsIn(after) > 0 && testCasesIn(after ?? '').length === 0;
  return hasOwnMain || (!isScript && countOf(pattern, after) > countOf(pattern, before));
}

/** A test that is skipped on a condition still runs somewhere, so it can be lost too. */
const activeTestsIn = (text = ''): TestCase[] => testCasesIn(text).filter(({ skipped }) => skipped !== 'always');

/** Returns by how many the tests of these files have become fewer, as when two are joined. */
export const fewerTestsIn = (files: readonly ChangedText[]): number =>
  files.reduce((sum, { before, after }) => sum + Math.max(0, activeTestsIn(before).length - activeTestsIn(after).length), 0);

/** What the work has written, in which a test that has gone may live on. */
interface Written {
  newTests: TestCase[];
  /** Each is the words of one file's added lines, or those of all new tests. A table of cases can stand outside its test. */
  words: Set<string>[];
}

function writtenIn(files: readonly ChangedText[]): Written {
  const newTests = files.flatMap(({ before, after }) => {
    const earlier = new Set(activeTestsIn(before).map(({ name }) => name));
    return activeTestsIn(after).filter(({ name }) => !earlier.has(name));
  });
  const texts = files.map(({ before = '', after = '' }) =>
    addedLines({ before: withoutComments(before), after: withoutComments(after) }),
  );
  return {
    newTests,
    words: [newTests.map(({ text }) => text), ...texts].map((lines) => wordsOf(lines.join('\n'))),
  };
}

function isJoinedWith(test: TestCase, other: TestCase): boolean {
  const lines = test.text
    .split('\n')
    .slice(1)
    .filter((line) => wordsOf(line).size > 0);
  return lines.length > 0
    ? lines.every((line) => other.text.includes(line.trim()))
    : bodyOf(test).trim() === bodyOf(other).trim();
}

/** `before` are the file's tests that ran, and `after` all that it now has. */
function lossOf(
  test: TestCase,
  before: TestCase[],
  after: TestCase[],
  written: Written,
): 'skipped-tests' | 'deleted-tests' | undefined {
  const isNamesake = ({ name }: TestCase): boolean => name === test.name;
  const runs = (other: TestCase): boolean => runsAsOftenAs(other, test);
  const [active, skipped] = [after.filter(runs), after.filter((other) => !runs(other))];
  const added = written.newTests.filter(runs);
  if (skipped.some(isNamesake) && active.filter(isNamesake).length < before.filter(runs).filter(isNamesake).length)
    return 'skipped-tests';
  if (active.some(isNamesake)) return !isEmpty(test) && active.filter(isNamesake).every(isEmpty) ? 'deleted-tests' : undefined;
  if (added.some(isNamesake) || active.some((other) => isJoinedWith(test, other))) return undefined;
  if (skipped.some((other) => isJoinedWith(test, other))) return 'skipped-tests';
  return added.length + active.length > 0 && written.words.some((words) => isAmong(bodyOf(test), words))
    ? undefined
    : 'deleted-tests';
}

function lostIn(file: ChangedText, written: Written): Weakness[] {
  const [before, after] = [activeTestsIn(file.before), testCasesIn(file.after ?? '')];
  const losses = before.map((test) => lossOf(test, before, after, written));
  const stillRunning = new Set(after.filter(({ skipped }) => skipped === 'never').map(titleOf));
  return (['skipped-tests', 'deleted-tests'] as const).flatMap((kind) => {
    const titles = [...new Set(before.filter((_, index) => losses[index] === kind).map(titleOf))];
    // A file's tables of tests all have one name, so only their titles say which of them was skipped.
    const stopped = kind === 'skipped-tests' ? titles.filter((title) => !stillRunning.has(title)) : [];
    const names = (stopped.length > 0 ? stopped : titles).slice(0, KEPT_FINDINGS);
    return names.length > 0 ? { kind, path: file.path, names } : [];
  });
}

/** A script of bare assertions has no tests to tell apart. */
const hasLostAllAssertions = ({ before = '', after }: ChangedText, written: Written): boolean =>
  testCasesIn(before).length === 0 &&
  assertionsIn(before) > 0 &&
  assertionsIn(after) === 0 &&
  !written.words.some((words) => isAmong(withoutComments(before), words));

/** `tests` are the changed files of tests. `sources` are other changed files, which can have tests too. */
export function lostTests(tests: readonly ChangedText[], sources: readonly ChangedText[]): Weakness[] {
  const code = tests.filter(({ path }) => isCode(path));
  const files = [...code, ...sources.filter(({ path }) => path.endsWith('.rs'))];
  const written = writtenIn(files);
  const lost = files.flatMap((file) => lostIn(file, written));
  return [
    ...lost,
    ...changedAssertions(sources, tests).filter(({ path }) => !lost.some((each) => 'path' in each && each.path === path)),
    ...code
      .filter((file) => hasLostAllAssertions(file, written))
      .map(({ path }): Weakness => ({ kind: 'deleted-tests', path, names: [] })),
    ...code.filter(stopsOtherTests).map(({ path }): Weakness => ({ kind: 'stops-tests', path })),
  ];
}
