// Turns a captured screen into styled cells, and cells back into what a terminal draws.

export interface Cell {
  text: string;
  width: number;
  /** These are the parameters of the escape sequence that styles it. */
  style: string;
  hasCursor?: boolean;
}

export type Row = Cell[];

export const BLANK: Cell = { text: ' ', width: 1, style: '' };

interface Style {
  foreground: string;
  background: string;
  attributes: string[];
}

const PLAIN: Style = { foreground: '', background: '', attributes: [] };
const TAB_STOP = 8;

/** tmux ends an attribute by resetting them all, so no other code takes one away. */
function restyled(before: Style, parameters: string): Style {
  let style = before;
  for (const [code] of (parameters || '0').matchAll(/[345]8;5;\d+|[345]8;2(?:;\d+){3}|[\d:]+/g)) {
    if (code === '0') style = PLAIN;
    else if (/^[39]\d/.test(code)) style = { ...style, foreground: code === '39' ? '' : code };
    else if (/^(4|10)\d/.test(code)) style = { ...style, background: code === '49' ? '' : code };
    else if (!/^5[89]/.test(code) && !style.attributes.includes(code))
      style = { ...style, attributes: [...style.attributes, code] };
  }
  return style;
}

export const widthOfRow = (row: Row): number => row.reduce((sum, { width }) => sum + width, 0);

/** Reads the output of `capture-pane -e`. Only text and styles are kept, so an agent cannot command the person's terminal. */
export function parseRows(ansi: string, widthOf: (text: string) => number): Row[] {
  const characters = new Intl.Segmenter();
  let style = PLAIN;
  const lines = ansi.replace(/\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)/g, '').split('\n');
  return lines.map((line) => {
    const row: Row = [];
    for (const [index, part] of line.split(/\x1b\[([\d;:]*)m/).entries()) {
      if (index % 2 === 1) {
        style = restyled(style, part);
        continue;
      }
      const codes = [...style.attributes, style.foreground, style.background].filter(Boolean).join(';');
      // Finding where characters end is slow, and most of a screen is letters and lines that need none of it.
      const isSimple = /^[ -~\u2500-\u259f]*$/.test(part);
      for (const text of isSimple ? part : Array.from(characters.segment(part), ({ segment }) => segment)) {
        if (text === '\t') row.push(...Array<Cell>(TAB_STOP - (widthOfRow(row) % TAB_STOP)).fill({ ...BLANK, style: codes }));
        else if (!/\p{Cc}/u.test(text)) row.push({ text, width: isSimple ? 1 : widthOf(text), style: codes });
      }
    }
    return row;
  });
}

/** Marks the cell in this column, so that the cursor stays with it when the row is squeezed or wrapped. */
export function withCursor(row: Row, column: number): Row {
  const padded = [...row, ...Array<Cell>(Math.max(0, column + 1 - widthOfRow(row))).fill(BLANK)];
  let end = 0;
  return padded.map((cell) => {
    const start = end;
    end += cell.width;
    return start <= column && column < end ? { ...cell, hasCursor: true } : cell;
  });
}

export const drawRow = (row: Row): string =>
  `${row.map(({ text, style }, at) => (style === row[at - 1]?.style ? text : `\x1b[0${style && `;${style}`}m${text}`)).join('')}\x1b[0m`;
