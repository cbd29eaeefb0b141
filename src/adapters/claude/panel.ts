// In a wide pane, Claude Code draws a panel of changed files to the right of the conversation and its dialogs.
import { widthOf } from '../../system/width.ts';

const BORDER = '│';
const DIALOG_EDGE = /^─{3}[^│]*─│/;
/** The panel leaves the conversation at least this many columns. */
const NARROWEST = 40;
const SHORTEST = 5;
/** No pane is wider than this. */
const WIDEST = 1000;

/** Returns where a line has the border's sign, as an index into its text and as a column of the pane. */
function bordersIn(line: string): { index: number; column: number }[] {
  let index = -1;
  let column = -1;
  const before = line.slice(0, WIDEST).split(BORDER).slice(0, -1);
  return before.map((text) => {
    index += text.length + 1;
    column += widthOf(text) + 1;
    return { index, column };
  });
}

/** Programs disagree about the width of some emoji, so the border is the sign that is nearest to its column. */
function leftOf(column: number, line: string): string {
  const distance = (border: { column: number }): number => Math.abs(border.column - column);
  const [nearest] = bordersIn(line).sort((a, b) => distance(a) - distance(b));
  return line.slice(0, nearest?.index).trimEnd();
}

/** The panel's border runs from the top of the screen to the composer, or to the foot of a dialog. */
export function withoutPanel(lines: readonly string[]): readonly string[] {
  const end = lines.findIndex((line) => !line.includes(BORDER));
  const beside = end < 0 ? lines : lines.slice(0, end);
  // The upper edge of a dialog ends at the border. Failing that, the panel's first line has no other such sign after it.
  const edge = beside.findLast((line) => DIALOG_EDGE.test(line));
  const border = edge === undefined ? bordersIn(beside[0] ?? '').at(-1) : bordersIn(edge)[0];
  if (!border || border.column < NARROWEST || beside.length < SHORTEST) return lines;
  return [...beside.map((line) => leftOf(border.column, line)), ...lines.slice(beside.length)];
}
