// Puts another's words into Markdown as text, where they could otherwise be a link, a picture or HTML.
import { oneLine, plain } from '../text.ts';

const OUTPUT_LINES = 10;

export const asText = (text: string, limit: number): string =>
  oneLine(text, limit).replace(/[\\`*[\]<>&|~]|\b_|_\b|:(?=\/\/)/g, '\\$&');

function fenced(lines: string[], language = ''): string[] {
  const longestRun = Math.max(2, ...(lines.join('\n').match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longestRun + 1);
  return ['', `${fence}${language}`, ...lines, fence];
}

export const outputBlock = (output: string, lines = OUTPUT_LINES): string[] => fenced(plain(output).split('\n').slice(-lines));

export const diffBlock = (diff: string): string[] => fenced(plain(diff).trimEnd().split('\n'), 'diff');
