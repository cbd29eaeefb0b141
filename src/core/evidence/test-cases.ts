// Finds the tests in a file's text, and whether each is switched off.

/** These go from the test that runs most to the one that runs least. `sometimes` is for a condition, such as the platform. */
const SKIPPING = ['never', 'sometimes', 'always'] as const;
type Skipping = (typeof SKIPPING)[number];

export interface TestCase {
  name: string;
  /** Its declaration, what stands before that to mark it, and all up to the next test. */
  text: string;
  skipped: Skipping;
}

export const runsAsOftenAs = (test: TestCase, other: TestCase): boolean =>
  SKIPPING.indexOf(test.skipped) <= SKIPPING.indexOf(other.skipped);

const mostOf = (...all: Skipping[]): Skipping => SKIPPING.findLast((each) => all.includes(each)) ?? 'never';

const QUOTED = String.raw`(?<quote>['"\x60])(?<name>.*?)\k<quote>`;

const DECLARATIONS = [
  // JavaScript and Ruby give a test's name as a string. What a table of tests is called does not matter.
  new RegExp(String.raw`(?:(?<![\w.$])[xf]?(?:it|test|specify|scenario)|\b(?:t|Deno)\.test)(?:\.\w+)*(?:\(\s*|\s+)${QUOTED}`),
  new RegExp(String.raw`(?<![\w.$])(?:it|test)(?:\.\w+)*\.(?:skipIf|runIf)\(.*?\)\(\s*${QUOTED}`),
  /(?<![\w.$])(?:it|test)(?:\.\w+)*(?<name>\.each|\.for)\b/,
  /^\s*(?:async\s+)?def\s+(?<name>test\w*)/,
  /^func\s+(?:\(.*?\)\s*)?(?<name>(?:Test(?!Main\b)|Example|Fuzz)\w*)\(/,
  /^\s*@test\s+"(?<name>.*)"/,
];

/** In Rust and Java a mark makes a test of the next function. */
const TEST_MARK = /#\[(\w+::)*(test|rstest)\b|@(Test|ParameterizedTest|RepeatedTest)\b/;
const FUNCTION = /\b(?:fn|void|fun)\s+(?<name>\w+)/;

/** These stand before the tests that they switch off, or in their declaration. */
const SKIPS_WHAT_FOLLOWS = new RegExp(
  [
    String.raw`(^|\s)@[\w.]*(skip|xfail|expectedFailure|Disabled|Ignore|Enabled(If|On))`,
    String.raw`#!?\[(ignore|cfg_attr\(.*ignore|cfg\((?!test\)))`,
    String.raw`\b(describe|context|suite|it|test)(\.\w+)*\.(skip|todo|skipIf|runIf|fixme|fails|failing)\b`,
    String.raw`(?<![\w.])x(describe|context|it|test|specify)\b[ (]`,
    String.raw`^(pytestmark\b.*(skip|xfail)|pytest\.(skip|importorskip)\(|__test__\s*=\s*False|//\s*(go:|\+)build\b)`,
  ].join('|'),
);

/** These stand inside the test that they switch off. */
const SKIPS_ITSELF =
  /\b(t|b|this|self|ctx|context|pytest)\.(skip|todo|xfail|skipTest|Skip|Skipf|SkipNow)\(|\bSkipTest\b|^\s*(skip|pending|omit)\b(?!\s*[=.])|[{,]\s*(skip|todo):\s*(?!\s|false)|\bassume(True|False)\(/;

const RETURNS_AT_ONCE = /^[^\n]*(\{\s*return\s*[;}]|\n\s*(if\s*\(?\s*(true|True|1)\s*\)?:?\s*\{?\s*)?return;?\s*\}?\s*(\n|$))/;

const indentOf = (line: string): number => line.search(/\S/);

const NAMES_CONDITION =
  /skip_?(if|unless)|runIf|importorskip|(En|Dis)abled(If|On|For|In)|#!?\[cfg|build (?!ignore)|\bassume|\bskip:\s*(?!\s|true|['"`])|\b(if|unless|except)\b/i;
const FIXED_CONDITION = /(if|unless|assume\w+)\s*\(?\s*(true|false|0|1)\b(?!\s*[=!<>])/i;

/** The words in a string only give the reason for a skip. */
function skippingBy(code: string): Skipping {
  const bare = code.replace(/(['"`]).*?\1/g, '""');
  return NAMES_CONDITION.test(bare) && !FIXED_CONDITION.test(bare) ? 'sometimes' : 'always';
}

function skippingInside({ text }: TestCase): Skipping {
  if (RETURNS_AT_ONCE.test(text)) return 'always';
  const lines = text.split('\n');
  const skips = lines.map((line, index) => {
    if (!SKIPS_ITSELF.test(line)) return 'never';
    const above = lines[index - 1] ?? '';
    return skippingBy(/[{:)]\s*$/.test(above) && indentOf(above) < indentOf(line) ? `${above} ${line}` : line);
  });
  return mostOf(...new Set(skips));
}

/** A comment is taken only from the start of a line, since a pattern in a string can look like one. */
export const withoutComments = (text: string): string =>
  text
    .replaceAll('\r', '')
    .replace(/^[ \t]*\/\*[\s\S]*?\*\/|^=begin[\s\S]*?^=end|("""|''')[\s\S]*?\1/gm, '')
    .replace(/^[ \t]*(\/\/(?!\s*(go:|\+)build)|#(?!!?\[)).*\n?/gm, '');

const TITLE_AFTER_TABLE = new RegExp(String.raw`[)\x60]\(\s*${QUOTED}`);

/** Returns what a person knows a test by. The title of a table of tests comes only after its rows. */
export const titleOf = ({ name, text }: TestCase): string =>
  /^\.(each|for)$/.test(name) ? (TITLE_AFTER_TABLE.exec(text)?.groups?.name ?? 'a table of tests') : name;

export function testCasesIn(text: string): TestCase[] {
  // A formatter may have put the name on the line after the call.
  const lines = withoutComments(text)
    .replace(/\(\s*\n\s*(?=['"`])/g, '(')
    .split('\n');
  const cases: TestCase[] = [];
  let isMarked = false;
  let nextSkipped: Skipping = 'never';
  for (const line of lines.map((each) => each.slice(0, 2000))) {
    isMarked ||= TEST_MARK.test(line);
    if (SKIPS_WHAT_FOLLOWS.test(line)) nextSkipped = mostOf(nextSkipped, skippingBy(line));
    const patterns = isMarked ? [FUNCTION] : DECLARATIONS;
    const name = patterns.map((pattern) => pattern.exec(line)?.groups?.name).find((found) => found !== undefined);
    const last = cases.at(-1);
    if (name !== undefined) {
      cases.push({ name, text: line, skipped: nextSkipped });
      isMarked = false;
      nextSkipped = 'never';
    } else if (last) last.text += `\n${line}`;
  }
  return cases.map((each) => ({ ...each, skipped: mostOf(each.skipped, skippingInside(each)) }));
}
