// The escape sequences that put fitted rows on a person's terminal.
import { drawRow, type Row, widthOfRow } from './cells.ts';

/** This takes the alternate screen, stops wrapping, and asks for marked pastes and for the wheel. */
export const TAKE_TERMINAL = '\x1b[?1049h\x1b[?7l\x1b[?2004h\x1b[?1000h\x1b[?1006h';
export const RELEASE_TERMINAL = '\x1b[0m\x1b[?1l\x1b[?1006l\x1b[?1000l\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l';

/** Returns a sequence for each line of the terminal, and a last one for its cursor, so that only those that differ need be sent. */
export function drawLines(rows: Row[], height: number, usesApplicationKeys: boolean): string[] {
  const lines = Array.from({ length: height }, (_, at) => `\x1b[${at + 1}H\x1b[2K${drawRow(rows[at] ?? [])}`);
  const cursor = rows.flatMap((row, at) => {
    const cell = row.findIndex(({ hasCursor }) => hasCursor);
    return cell < 0 ? [] : `\x1b[${at + 1};${widthOfRow(row.slice(0, cell)) + 1}H\x1b[?25h`;
  });
  return [...lines, `\x1b[?1${usesApplicationKeys ? 'h' : 'l'}${cursor.join('')}`];
}

/** Returns what turns one drawing into the next, which is nothing if they are the same. */
export function changesBetween(before: readonly string[], after: readonly string[]): string {
  if (after.every((line, at) => line === before[at])) return '';
  return `\x1b[?25l${after.filter((line, at) => line !== before[at] || at === after.length - 1).join('')}`;
}
