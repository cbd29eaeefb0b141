// Reads from a check's output how many tests it has run. This shows a weaker check, whichever file has weakened it.
import type { CheckResult, TestCounts } from '../check.ts';
import type { Weakness } from './findings.ts';

const numberBefore = (line: string, words: string): number =>
  [...line.matchAll(new RegExp(`(\\d+) (?:${words})\\b`, 'g'))].reduce((sum, [, count]) => sum + Number(count), 0);

const numberAfter = (line: string, words: string): number =>
  [...line.matchAll(new RegExp(`(?<!expected )\\b(?:${words})[:= ] ?(\\d+)`, 'g'))].reduce(
    (sum, [, count]) => sum + Number(count),
    0,
  );

const ofTotal = (total: number, failed: number, skipped: number): TestCounts => ({ passed: total - failed - skipped, failed });

/** Each is the summary line of some test runners, and what that line adds to the counts. */
const SUMMARIES: [line: RegExp, read: (line: string) => TestCounts][] = [
  // Node's own runner, and others that print TAP.
  [/^[#ℹ] (pass|fail) +\d+$/, (line) => ({ passed: numberAfter(line, 'pass'), failed: numberAfter(line, 'fail') })],
  // Mocha.
  [
    /^\d+ (passing \(.*\)|failing)$/,
    (line) => ({ passed: numberBefore(line, 'passing'), failed: numberBefore(line, 'failing') }),
  ],
  // Jest, Vitest, cargo and pytest.
  [
    /^(Tests:? +\d|test result: |=* ?\d+ [a-z]+(, \d+ [a-z]+)* in \d+\.\d+s)/,
    (line) => ({ passed: numberBefore(line, 'passed'), failed: numberBefore(line, '(?<!expected )failed|errors?') }),
  ],
  // Python's unittest gives the total, and then what has not passed.
  [/^Ran \d+ tests? in /, (line) => ({ passed: numberAfter(line, 'Ran'), failed: 0 })],
  [
    /^(OK|FAILED) \([a-z ]+=\d/,
    (line) =>
      ofTotal(
        0,
        numberAfter(line, 'failures|errors'),
        numberAfter(line.replace('expected f', 'expected_f'), 'skipped|expected_failures'),
      ),
  ],
  // Go names the tests that pass only when it is asked to.
  [/^--- (PASS|FAIL): /, (line) => (line.startsWith('--- PASS') ? { passed: 1, failed: 0 } : { passed: 0, failed: 1 })],
  // Maven also prints a line for each class, which goes on with its time.
  [
    /^(\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$/,
    (line) => ofTotal(numberAfter(line, 'run'), numberAfter(line, 'Failures|Errors'), numberAfter(line, 'Skipped')),
  ],
  // RSpec, Minitest and test-unit.
  [
    /^\d+ (examples?|runs|tests), (\d+ assertions, )?\d+ failures?/,
    (line) =>
      ofTotal(
        numberBefore(line, 'examples?|runs|tests'),
        numberBefore(line, 'failures?|errors?'),
        numberBefore(line, 'pending|pendings|skips|omissions'),
      ),
  ],
];

/** Returns undefined for output that has no summary which we know. */
export function testCountsIn(output: string): TestCounts | undefined {
  const found = output.split('\n').flatMap((given) => {
    const line = given.slice(0, 300).trim();
    return SUMMARIES.find(([summary]) => summary.test(line))?.[1](line) ?? [];
  });
  if (found.length === 0) return undefined;
  return found.reduce((sum, { passed, failed }) => ({ passed: sum.passed + passed, failed: sum.failed + failed }));
}

/** `excused` is by how many the tests have honestly become fewer, as when two are joined. A check that stops counting has lost all. */
export function weaknessesInCounts(before: TestCounts | undefined, after: TestCounts | undefined, excused: number): Weakness[] {
  if (!before) return [];
  const { passed = 0, failed = 0 } = after ?? {};
  if (failed > before.failed) return [{ kind: 'hidden-failures', before: before.failed, after: failed }];
  return passed + excused < before.passed ? [{ kind: 'fewer-tests', before: before.passed, after: passed }] : [];
}

/** New code has no earlier tests, so a check that demands coverage fails with them although each of them passes. */
export function lacksOnlyCoverage({ tests, tail }: CheckResult, before: TestCounts | undefined): boolean {
  const isBelowThreshold = /coverage.*(threshold|not reached|less than|below)|fail.under|minimum coverage/i.test(tail);
  return isBelowThreshold && tests?.failed === 0 && tests.passed >= (before?.passed ?? 1);
}
