// Finds changed assertions in tests that stand inside source files. Those cannot be put back and run, as a file of tests can.
import type { ChangedText } from './changed-text.ts';
import type { Weakness } from './findings.ts';
import { testCasesIn } from './test-cases.ts';

/** It ends with its statement, or with its block. */
const RUST_ASSERTION = /\bassert\w*!\s*\([^]{0,2000}?\)\s*(?=[;}])/g;
const RUST_DOC_LINE = /^[ \t]*\/\/[/!](.*)/gm;
/** An example of Python's doctest, with the lines that it is to print. */
const PYTHON_EXAMPLE = /^[ \t]*>>> .*(?:\n[ \t]*\.\.\..*)*(?:\n[ \t]*(?!>>>|\.\.\.|"{3}|'{3})\S.*)+/gm;

/** A formatter changes spaces, and the comma after a last argument. */
const withoutLayout = (code: string): string => code.replace(/\s+|("{3}|'{3})$/g, '').replace(/,(?=[)\]}])/g, '');

function assertionsIn(path: string, text = ''): string[] {
  if (path.endsWith('.py')) return (text.match(PYTHON_EXAMPLE) ?? []).map(withoutLayout);
  if (!path.endsWith('.rs')) return [];
  const examples = [...text.matchAll(RUST_DOC_LINE)].map(([, line]) => line).join('\n');
  const tests = testCasesIn(text).map((test) => test.text);
  return [examples, ...tests].flatMap((code) => code.match(RUST_ASSERTION) ?? []).map(withoutLayout);
}

/** An assertion that has moved to another of the changed files is not changed. */
export function changedAssertions(
  sources: readonly ChangedText[],
  tests: readonly ChangedText[],
): (Weakness & { path: string })[] {
  const kept = new Set([...sources, ...tests].flatMap(({ path, after }) => assertionsIn(path, after)));
  return sources
    .filter(({ path, before }) => assertionsIn(path, before).some((assertion) => !kept.has(assertion)))
    .map(({ path }) => ({ kind: 'changed-assertions', path }));
}
