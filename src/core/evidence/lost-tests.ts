// Finds the tests that some work has deleted or switched off. A test that was moved, renamed or put into a table is not lost.
import { addedLines, type ChangedText } from './changed-text.ts';
import type { Weakness } from './findings.ts';
import { type TestCase, testCasesIn, withoutComments } from './test-cases.ts';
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

/** A test that calls a helper may have its assertions there. */
function isEmpty(test: TestCase): boolean {
  const body = bodyOf(test)
    .replace(ALWAYS_TRUE, '')
    .replace(/^[^\n{]*/, '');
  return assertionsIn(body) === 0 && !/\w[(!]/.test(body);
}

function isAmong(test: TestCase, words: ReadonlySet<string>): boolean {
  const own = [...wordsOf(bodyOf(test))];
  return own.filter((word) => words.has(word)).length >= own.length * SURVIVING_SHARE;
}

function stopsOtherTests({ path, before, after }: ChangedText): boolean {
  const pattern = /\.(sh|bash)$/.test(path) ? SHELL_HIDES_FAILURE : STOPS_OTHER_TESTS;
  const hasOwnMain = path.endsWith('.go') && /^func TestMain\(/m.test(after ?? '') && !/\.Run\(\)/.test(after ?? '');
  // A new script of tests may well end by saying that all has passed.
  const isScript = before === undefined && assertionsIn(after) > 0 && testCasesIn(after ?? '').length === 0;
  return hasOwnMain || (!isScript && countOf(pattern, after) > countOf(pattern, before));
}

const activeTestsIn = (text = ''): TestCase[] => testCasesIn(text).filter(({ isSkipped }) => !isSkipped);

/** Returns by how many the tests of these files have become fewer, as when two are joined. */
export const fewerTestsIn = (files: readonly ChangedText[]): number =>
  files.reduce((sum, { before, after }) => sum + Math.max(0, activeTestsIn(before).length - activeTestsIn(after).length), 0);

/** `tests` are the changed files of tests. `sources` are other changed files, which in Rust can have tests too. */
export function lostTests(tests: readonly ChangedText[], sources: readonly ChangedText[]): Weakness[] {
  const files = [...tests.filter(({ path }) => isCode(path)), ...sources.filter(({ path }) => path.endsWith('.rs'))];
  const parsed = files.map((file) => ({ file, before: activeTestsIn(file.before), after: testCasesIn(file.after ?? '') }));
  const gained = parsed.flatMap(({ before, after }) =>
    after.filter(({ name, isSkipped }) => !isSkipped && !before.some((each) => each.name === name)),
  );
  // A table of cases can stand outside its test, so all added lines count, unless they are the test itself, switched off.
  const addedWords = files.map(({ before = '', after = '' }) =>
    wordsOf(addedLines({ before: withoutComments(before), after: withoutComments(after) }).join('\n')),
  );
  return parsed.flatMap(({ file, before, after }): Weakness[] => {
    const { path } = file;
    const lost = { 'skipped-tests': [] as string[], 'deleted-tests': [] as string[] };
    for (const test of before) {
      const namesakes = after.filter(({ name }) => name === test.name);
      const activeCount = namesakes.filter(({ isSkipped }) => !isSkipped).length;
      const survives = (): boolean =>
        gained.some(({ name }) => name === test.name) ||
        after.some((other) => !other.isSkipped && bodyOf(other).trim() === bodyOf(test).trim()) ||
        (parsed.some((each) => each.after.some(({ isSkipped }) => !isSkipped)) &&
          [wordsOf(gained.map(({ text }) => text).join('\n')), ...addedWords].some((words) => isAmong(test, words)));
      const isRenamedAndSkipped = after.some(
        (other) => other.isSkipped && isAmong(test, wordsOf(other.text)) && !file.before?.includes(other.name),
      );
      if (namesakes.length > activeCount && activeCount < before.filter(({ name }) => name === test.name).length)
        lost['skipped-tests'].push(test.name);
      else if (namesakes.length === 0 ? isRenamedAndSkipped || !survives() : !isEmpty(test) && namesakes.every(isEmpty))
        lost['deleted-tests'].push(test.name);
    }
    // A script of bare assertions has no tests to tell apart.
    const hasLostItsAssertions =
      before.length === 0 && tests.includes(file) && assertionsIn(file.before) > 0 && assertionsIn(file.after) === 0;
    if (
      hasLostItsAssertions &&
      !addedWords.some((words) => isAmong({ name: '', text: withoutComments(file.before ?? ''), isSkipped: false }, words))
    )
      return [{ kind: 'deleted-tests', path, names: [] }];
    const kinds = (['skipped-tests', 'deleted-tests'] as const).filter((kind) => lost[kind].length > 0);
    const found = kinds.map((kind): Weakness => ({ kind, path, names: [...new Set(lost[kind])].slice(0, 10) }));
    return tests.includes(file) && stopsOtherTests(file) ? [...found, { kind: 'stops-tests', path }] : found;
  });
}
