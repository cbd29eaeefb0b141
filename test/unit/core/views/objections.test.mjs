import assert from 'node:assert/strict';
import { withEachChangeOnce } from '../../../../src/core/views/objections.ts';

describe('the objections to a task', () => {
  it("show each file's change once", () => {
    const test = '--- a/a.sql\n+++ b/a.sql\n@@ -1,2 +0,0 @@\n--- a comment\n-select 1;';
    const source = '--- a/b.js\n+++ b/b.js\n@@ -1 +1 @@\n-a\n+b';
    const objections = [`${test}\n`, test, `${test}\n${source}\n`, null].map((diff) => ({ diff }));
    assert.deepEqual(
      withEachChangeOnce(objections).map(({ diff }) => diff),
      [test, null, source, null],
    );
  });
});
