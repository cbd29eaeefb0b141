// Fits a pane's screen into a terminal of another size, so that the pane itself never has to change its own.
import { BLANK, type Cell, type Row, widthOfRow } from './cells.ts';

export interface Size {
  columns: number;
  rows: number;
}

/** A run of one of these characters is a gap, a rule or a frame, and says the same when it is shorter. */
const FILLER = /^[ \u2500-\u259f]$/;
const SHORTEST_RUN = 2;
/** Indentation has a meaning in code. Beyond this it only centres something. */
const KEPT_INDENT = 16;
const LONGEST_UNBROKEN_WORD = 24;

const isEmpty = ({ text, hasCursor }: Cell): boolean => text === ' ' && !hasCursor;

function runsOf(row: Row): Row[] {
  const runs: Row[] = [];
  for (const cell of row) {
    const run = runs.at(-1);
    const continues = run?.[0]?.text === cell.text && !run[0].hasCursor && !cell.hasCursor && FILLER.test(cell.text);
    if (continues) run.push(cell);
    else runs.push([cell]);
  }
  return runs;
}

/** Shortens the longest runs of filler until the row fits, or none is left to shorten. */
function squeezed(row: Row, columns: number): Row {
  const runs = runsOf(row);
  const spareIn = (run: Row): number => run.length - (run === runs[0] && run[0]?.text === ' ' ? KEPT_INDENT : SHORTEST_RUN);
  let excess = widthOfRow(row) - columns;
  for (const run of runs.filter((each) => spareIn(each) > 0).sort((a, b) => b.length - a.length)) {
    excess -= run.splice(1, Math.min(excess, spareIn(run))).length;
  }
  return runs.flat();
}

function wrapped(row: Row, columns: number): Row[] {
  const rows: Row[] = [];
  let current: Row = [];
  let width = 0;
  for (const cell of row) {
    if (width + cell.width > columns && current.length > 0) {
      const wordStart = current.findLastIndex(({ text }) => text === ' ') + 1;
      const keepsWord = wordStart > 0 && cell.text !== ' ' && current.length - wordStart < LONGEST_UNBROKEN_WORD;
      const carried = keepsWord ? current.splice(wordStart) : [];
      rows.push(current);
      current = carried;
      width = widthOfRow(carried);
    }
    current.push(cell);
    width += cell.width;
  }
  return [...rows, current];
}

function fitted(row: Row, columns: number): Row[] {
  if (widthOfRow(row) <= columns) return [row];
  const trimmed = row.slice(0, row.findLastIndex((cell) => !isEmpty(cell)) + 1);
  return widthOfRow(trimmed) <= columns ? [trimmed] : wrapped(squeezed(trimmed, columns), columns);
}

const isBlank = (row: Row | undefined): boolean => row?.every(isEmpty) ?? false;

/** Says at the end of the top row that the screen goes on above it, as what a dialog asks about may be there. */
function withMoreAbove([first = [], ...rest]: Row[], hidden: number, columns: number): Row[] {
  const note = ` ↑ ${hidden} more `.split('').map((text) => ({ text, width: 1, style: '7' }));
  const text = squeezed(first, Math.min(widthOfRow(first), columns - note.length));
  const gap = columns - note.length - widthOfRow(text);
  return [gap < 0 ? first : [...text, ...Array<Cell>(gap).fill(BLANK), ...note], ...rest];
}

export interface Fitted {
  rows: Row[];
  /** This is how far the view is scrolled back, which is less than was asked if there is nothing more above. */
  scrolledBack: number;
}

/**
 * Returns the rows to show. A CLI has its prompt box and its dialogs at the foot of what it draws, so a terminal that is too
 * short shows the foot, or the cursor if that is higher up.
 */
export function fit(history: Row[], screen: Row[], size: Size, scrolledBack: number): Fitted {
  const drawn = screen.slice(0, screen.findLastIndex((row) => !isBlank(row)) + 1).flatMap((row) => fitted(row, size.columns));
  const live = drawn.length > size.rows ? drawn.filter((row, at) => !(isBlank(row) && isBlank(drawn[at - 1]))) : drawn;
  const above = history.flatMap((row) => fitted(row, size.columns));
  const foot = Math.max(0, live.length - size.rows);
  const cursorRow = live.findIndex((row) => row.some(({ hasCursor }) => hasCursor));
  const rest = above.length + (cursorRow < 0 ? foot : Math.min(foot, cursorRow));
  const top = Math.max(0, Math.min(rest - scrolledBack, above.length + foot));
  const rows = [...above, ...live].slice(top, top + size.rows);
  return { rows: top > above.length ? withMoreAbove(rows, top - above.length, size.columns) : rows, scrolledBack: rest - top };
}
