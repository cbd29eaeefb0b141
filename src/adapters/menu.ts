// The numbered choices at the foot of a dialog, which both CLIs draw alike and take by their digit.
import type { Menu } from '../core/agent/facts.ts';

const SELECTED = /^( *)[❯›] ([1-9])\. /;
const FOOTER_LINES = 3;

export interface Choices {
  /** The line of the first. */
  top: number;
  choices: Menu['choices'];
  selected: string;
}

/** Text above can imitate a choice, so these are the last, in one column, and numbered from 1 without a gap. */
export function readChoices(lines: readonly string[], joint = ' '): Choices | undefined {
  const at = lines.findLastIndex((line) => SELECTED.test(line));
  const [, indent, selected] = SELECTED.exec(lines[at] ?? '') ?? [];
  if (indent === undefined || selected === undefined) return undefined;
  const column = indent.length + 2;
  const keyOf = (line = ''): string | undefined =>
    /^[ ❯›]*$/.test(line.slice(0, column)) ? /^([1-9])\. /.exec(line.slice(column))?.[1] : undefined;
  const top = lines.findLastIndex((line, y) => y <= at && keyOf(line) === '1');
  const choices: Menu['choices'] = [];
  let y = top;
  for (; top >= 0 && y < lines.length; y += 1) {
    const [line = '', key, last] = [lines[y], keyOf(lines[y]), choices.at(-1)];
    if (key === String(choices.length + 1)) choices.push({ key, label: line.slice(column + 3).replace(/ {2,}/, ' · ') });
    else if (last && line.startsWith(' '.repeat(column + 3)))
      last.label += (last.label.includes(joint) ? ' ' : joint) + line.trim();
    else break;
  }
  const footer = lines.slice(y).filter((line) => line.trim() !== '');
  return y > at && choices.length > 1 && footer.length <= FOOTER_LINES ? { top, choices, selected } : undefined;
}

/** Without the margin and the empty lines. */
export function tidy(lines: readonly string[]): string[] {
  const filled = lines.filter((line) => line.trim() !== '');
  const margin = Math.min(...filled.map((line) => line.length - line.trimStart().length));
  return filled.map((line) => line.slice(margin));
}

/** Either CLI's way of saying that it has left some of the command out. */
export const isAbridged = (text: readonly string[]): boolean =>
  text.some((line) =>
    /(…|\.\.\.) *\+?\d+ (more )?lines?\b|\d (more )?lines? (hidden|truncated)|[↑↓] *(\d+ )?more|to (scroll|expand)\b/i.test(line),
  );
