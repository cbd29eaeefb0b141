// In a wide pane, Claude Code draws a panel of changed files to the right of the conversation and its dialogs.
import { widthOf } from '../../core/width.ts';

const BORDER = '│';
/** The panel leaves the conversation at least this many columns. */
const NARROWEST = 40;
const SHORTEST = 5;
/** Programs disagree about the width of some emoji. */
const SLACK_COLUMNS = 3;
/** No pane is wider. */
const WIDEST = 1000;

/** Where a line has the border's sign, as an index into its text and as a column of the pane. */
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

/** The part left of a border in this column, for as many lines from the top as have one. */
function leftOf(column: number, lines: readonly string[]): string[] {
  const left: string[] = [];
  const distance = (border: { column: number }): number => Math.abs(border.column - column);
  for (const line of lines) {
    const [nearest] = bordersIn(line).sort((a, b) => distance(a) - distance(b));
    if (!nearest || distance(nearest) > SLACK_COLUMNS) break;
    left.push(line.slice(0, nearest.index).trimEnd());
  }
  return left;
}

/** The panel's border runs from the top of the screen to the composer, or to the foot of a dialog. */
export function withoutPanel(lines: readonly string[]): readonly string[] {
  // The panel's first line is empty but for the sign that closes it, so its border is the last on that line.
  const border = bordersIn(lines[0] ?? '').at(-1);
  const left = border && border.column >= NARROWEST ? leftOf(border.column, lines) : [];
  return left.length >= SHORTEST ? [...left, ...lines.slice(left.length)] : lines;
}
