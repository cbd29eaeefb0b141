// Reads the numbered choices at the foot of a dialog, which most CLIs draw alike and take by their digit.
import { basename } from 'node:path';
import type { Menu, Review } from '../core/agent/facts.ts';
import type { Proposal } from '../core/agent/proposals.ts';
import { oneLine } from '../core/text.ts';

const SELECTED = /^( *)[❯›] ([1-9])\. /;
const FOOTER_LINES = 3;

export interface Choices {
  /** The first choice is on this line. */
  top: number;
  choices: Menu['choices'];
  selected: string;
}

/** Text above can imitate a choice, so only the last choices count, and they must be in one column and numbered from 1 without a gap. */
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
    const line = lines[y] ?? '';
    const key = keyOf(line);
    const last = choices.at(-1);
    if (key === String(choices.length + 1)) choices.push({ key, label: line.slice(column + 3).replace(/ {2,}/, ' · ') });
    else if (last && line.startsWith(' '.repeat(column + 3)))
      last.label += (last.label.includes(joint) ? ' ' : joint) + line.trim();
    else break;
  }
  const footer = lines.slice(y).filter((line) => line.trim() !== '');
  return y > at && choices.length > 1 && footer.length <= FOOTER_LINES ? { top, choices, selected } : undefined;
}

/** Returns the lines without their common margin, and without the empty ones. */
export function trimmedLines(lines: readonly string[]): string[] {
  const filled = lines.filter((line) => line.trim() !== '');
  const margin = Math.min(...filled.map((line) => line.length - line.trimStart().length));
  return filled.map((line) => line.slice(margin));
}

/** Says whether the CLI has left some of the command out. */
export const isAbridged = (text: readonly string[]): boolean =>
  text.some((line) =>
    /(…|\.\.\.) *\+?\d+ (more )?lines?\b|\d (more )?lines? (hidden|truncated)|[↑↓] *(\d+ )?more|to (scroll|expand)\b/i.test(line),
  );

/** The screen wraps lines, numbers them and draws Markdown, which leaves the letters as they were. */
export const lettersOf = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, '');

export const onlyOne = <T>(candidates: readonly T[]): T | undefined => (candidates.length === 1 ? candidates[0] : undefined);

function subjectOf(proposal: Proposal): string {
  if (proposal.kind === 'edit') return `Edit ${proposal.files.map(({ path }) => basename(path)).join(', ')}`;
  return proposal.kind === 'plan'
    ? `Plan: ${oneLine(proposal.text.replace(/^\s*(#+ )?(Plan\b:?)?\s*/, '').split('\n')[0] ?? '', 120)}`
    : proposal.text;
}

export const reviewOf = (proposal: Proposal | undefined, text: string[], choices: Menu['choices']): Review | undefined =>
  proposal && { subject: subjectOf(proposal), text, choices, proposal };
