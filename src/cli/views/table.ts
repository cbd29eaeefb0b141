// Draws the tables that `tx` prints.
import { oneLine } from '../../core/text.ts';
import { widthOf } from '../../system/width.ts';

export type Colour = 'red' | 'green' | 'yellow' | 'blue' | 'dim' | 'bold';
export type Cell = string | { text: string; colour: Colour };

const CODES: Record<Colour, number> = { red: 31, green: 32, yellow: 33, blue: 34, dim: 2, bold: 1 };

const wantsColour = (): boolean => process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';

export const paint = (text: string, colour: Colour | undefined): string =>
  colour && wantsColour() ? `\x1b[${CODES[colour]}m${text}\x1b[0m` : text;

/** Every cell passes through here, so no agent's text can reach the terminal as anything but text. */
function textOf(cell: Cell): string {
  const text = typeof cell === 'string' ? cell : cell.text;
  return (text.startsWith('  ') ? '  ' : '') + oneLine(text, 300);
}

function fit(text: string, width: number): string {
  const characters = Array.from(text);
  while (widthOf(characters.join('')) > width) characters.splice(-2, 2, '…');
  return characters.join('') + ' '.repeat(width - widthOf(characters.join('')));
}

/** Each group of rows lies under a rule. In a terminal the widest columns give way; into a pipe nothing is cut. */
export function table(head: string[], groups: Cell[][][]): string {
  const rows = [head, ...groups.flat()];
  const widths = head.map((_, column) => rows.reduce((widest, row) => Math.max(widest, widthOf(textOf(row[column] ?? ''))), 0));
  const room = (process.stdout.isTTY ? process.stdout.columns || Infinity : Infinity) - 3 * widths.length - 1;
  while (widths.reduce((sum, width) => sum + width) > room && Math.max(...widths) > 6) {
    const widest = Math.max(...widths);
    widths[widths.lastIndexOf(widest)] = widest - 1;
  }
  const rule = (left: string, middle: string, right: string): string =>
    left + widths.map((width) => '─'.repeat(width + 2)).join(middle) + right;
  const line = (row: Cell[]): string => {
    const cells = widths.map((width, column) => {
      const cell = row[column] ?? '';
      return paint(fit(textOf(cell), width), typeof cell === 'string' ? undefined : cell.colour);
    });
    return `│ ${cells.join(' │ ')} │`;
  };
  const body = groups.flatMap((group) => [rule('├', '┼', '┤'), ...group.map(line)]);
  return [rule('┌', '┬', '┐'), line(head.map((text) => ({ text, colour: 'bold' }))), ...body, rule('└', '┴', '┘')].join('\n');
}
