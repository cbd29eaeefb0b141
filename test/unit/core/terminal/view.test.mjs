import assert from 'node:assert/strict';
import { drawRow, parseRows, withCursor } from '../../../../src/core/terminal/cells.ts';
import { changesBetween, drawLines } from '../../../../src/core/terminal/drawing.ts';
import { fit } from '../../../../src/core/terminal/fitting.ts';
import { parseInput } from '../../../../src/core/terminal/input.ts';

const rowsOf = (ansi) => parseRows(ansi, (text) => (/\p{Script=Han}/u.test(text) ? 2 : 1));
const textOf = (row) => row.map(({ text, hasCursor }) => (hasCursor ? '▮' : text)).join('');

describe('a screen in a terminal of 12 by 3', () => {
  const cases = [
    { name: 'stays as it is if it fits', screen: 'a\n\nb\n\n\n', want: ['a', '', 'b'] },
    {
      name: 'has its frames and gaps shortened',
      screen: `╭${'─'.repeat(30)}╮\n│ hi${' '.repeat(27)}│`,
      want: ['╭──────────╮', '│ hi       │'],
    },
    { name: 'wraps between words, and loses none', screen: 'delete the old backups', want: ['delete the ', 'old backups'] },
    { name: 'keeps the indentation of code', screen: '    return value', want: ['    return ', 'value'] },
    { name: 'wraps wide characters whole', screen: 'a漢字漢字漢字', want: ['a漢字漢字漢', '字'] },
    { name: 'shows its foot, with tall gaps closed', screen: 'a\nb\n\n\n\n\nc', want: ['b  ↑ 1 more ', '', 'c'] },
    { name: 'shows a cursor above its foot', screen: '> \n1\n2\n3\n4', cursor: [2, 0], want: ['> ▮', '1', '2'] },
    { name: 'keeps the cursor with its text', screen: '> one two three', cursor: [16, 0], want: ['> one two ', 'three ▮'] },
    { name: 'scrolls no further than its history', history: 'x', screen: 'a\nb\nc\nd', back: 9, want: ['x', 'a', 'b'] },
    { name: 'has tabs as spaces, and no other controls', screen: 'a\tb\x07\x1b]52;c;eA==\x07', want: ['a       b'] },
  ];
  for (const { name, history, screen, cursor = [], back = 0, want } of cases) {
    it(name, () => {
      const rows = rowsOf(screen).map((row, at) => (at === cursor[1] ? withCursor(row, cursor[0]) : row));
      assert.deepEqual(fit(history ? rowsOf(history) : [], rows, { columns: 12, rows: 3 }, back).rows.map(textOf), want);
    });
  }

  it('gives each row the style that earlier rows left', () => {
    const [, row] = rowsOf('\x1b[1m\x1b[38;5;0m\x1b[42ma\nb\x1b[39mc\x1b[0md');
    assert.equal(drawRow(row), '\x1b[0;1;38;5;0;42mb\x1b[0;1;42mc\x1b[0md\x1b[0m');
  });

  it('is drawn again only where it has changed', () => {
    const drawn = (ansi) => drawLines(rowsOf(ansi), 3, false);
    assert.equal(changesBetween(drawn('same\nold'), drawn('same\nold')), '');
    assert.deepEqual(changesBetween(drawn('same\nold'), drawn('same\nnew')).match(/same|old|new/g), ['new']);
  });
});

describe("a terminal's input", () => {
  const keys = (text) => ({ kind: 'keys', text });
  const cases = [
    { name: 'passes Escape on at once', chunks: ['\x1b'], want: [keys('\x1b')] },
    {
      name: 'joins a paste, and obeys nothing in it',
      chunks: ['a\x1b[20', '0~x\x1c', '\ry\x1b[201~b'],
      want: [keys('a'), { kind: 'paste', text: 'x\x1c\ry' }, keys('b')],
    },
    {
      name: 'takes the wheel and drops clicks',
      chunks: ['\x1b[<0;3;4M\x1b[<64;', '3;4M'],
      want: [{ kind: 'wheel', isUp: true }],
    },
    {
      name: 'leaves Page Up to the agent, unless it has Shift',
      chunks: ['\x1b[5~\x1b[5;2~'],
      want: [keys('\x1b[5~'), { kind: 'page', isUp: true }],
    },
  ];
  for (const { name, chunks, want } of cases) {
    it(name, () => {
      let held = '';
      const inputs = chunks.flatMap((chunk) => {
        const parsed = parseInput(held + chunk);
        held = parsed.unfinished;
        return parsed.inputs;
      });
      assert.deepEqual(inputs, want);
    });
  }
});
