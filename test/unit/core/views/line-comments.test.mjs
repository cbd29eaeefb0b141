import assert from 'node:assert/strict';
import { linesOf, placedIn, revisionText } from '../../../../src/core/views/line-comments.ts';

const aComment = (fields) => ({ path: 'cart.js', side: 'after', line: 2, quote: ['b'], text: 'Why?', writtenAt: 0, ...fields });

describe('a comment on lines', () => {
  for (const [name, fields, text, wanted] of [
    ['stays where its line still is', {}, 'b\nb\nb', [2, false]],
    ['follows its line when others come before it', {}, 'x\ny\na\nb\n', [4, false]],
    ['takes the nearest of two places', { line: 4 }, 'b\nx\nx\nx\nb', [5, false]],
    ['needs all of its lines together', { quote: ['b', 'c'] }, 'a\nb\nx\nb\nc', [4, false]],
    ['is found in a file with a byte order mark and CRLF', { line: 1 }, '\ufeffb\r\nc\r\n', [1, false]],
    ['stays, outdated, when its line has changed', {}, 'a\nB\nc', [2, true]],
    ['stays inside a file that has become shorter', { line: 9 }, 'a', [1, true]],
  ])
    it(name, () => {
      const { line, isOutdated } = placedIn(aComment(fields), linesOf(text));
      assert.deepEqual([line, isOutdated], wanted);
    });
});

describe('a revision', () => {
  it("has the person's words, and then each comment with its file and lines, in their order", () => {
    const comments = [
      aComment({ path: 'tax.js', side: 'before', text: 'Keep this.' }),
      aComment({ line: 10, quote: ['x', ''], text: 'Join\nthese \x1b[31m' }),
      aComment({ isOutdated: true }),
    ];
    assert.equal(
      revisionText(' Be brief. ', comments),
      `Be brief.

cart.js, line 2, in an earlier version:
> b
Why?

cart.js, lines 10-11:
> x
>
Join
these

tax.js, line 2, as it was before your change:
> b
Keep this.`,
    );
  });

  it('quotes only the start of a long selection, and names all of it', () => {
    const text = revisionText('', [aComment({ quote: Array(500).fill('x') })]);
    assert.match(text, /^cart\.js, lines 2-501:\n(> x\n){12}> …\nWhy\?$/);
  });
});
