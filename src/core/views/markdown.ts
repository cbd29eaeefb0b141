// Puts another's words into Markdown as text, where they could otherwise be a link, a picture or HTML.
import { oneLine, plain } from '../text.ts';

const OUTPUT_LINES = 10;

/** How a text is put into a report: into Markdown, or for a terminal. */
export interface Wording {
  text: (text: string, limit: number) => string;
  code: (text: string) => string;
}

const backticksFor = (text: string, least: number): string =>
  '`'.repeat(Math.max(least - 1, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);

function asCode(text: string): string {
  const gap = text.includes('`') ? ' ' : '';
  return [backticksFor(text, 1), text, backticksFor(text, 1)].join(gap);
}

/** A text that Markdown would act on becomes code. Backslashes would do too, but a command in it could then not be pasted. */
function asText(text: string, limit: number): string {
  const line = oneLine(text, limit);
  return /[\\`*[\]<>&|~]|\b_|_\b|:\/\//.test(line) ? asCode(line) : line;
}

export const MARKDOWN: Wording = { text: asText, code: asCode };
export const PLAIN: Wording = { text: oneLine, code: (text) => text };

function fenced(lines: string[], language = ''): string[] {
  const fence = backticksFor(lines.join('\n'), 3);
  return ['', `${fence}${language}`, ...lines, fence];
}

export const outputBlock = (output: string, lines = OUTPUT_LINES): string[] => fenced(plain(output).split('\n').slice(-lines));

export const diffBlock = (diff: string): string[] => fenced(plain(diff).trimEnd().split('\n'), 'diff');
