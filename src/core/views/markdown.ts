// Puts another's words into Markdown as text, where they could otherwise be a link, a picture or HTML.
import { oneLine, plain } from '../text.ts';

const OUTPUT_LINES = 10;

export const asText = (text: string, limit: number): string =>
  oneLine(text, limit).replace(/[\\`*[\]<>&|~]|\b_|_\b|:(?=\/\/)/g, '\\$&');

export function outputBlock(output: string): string[] {
  const lines = plain(output).split('\n').slice(-OUTPUT_LINES);
  const longestRun = Math.max(2, ...(output.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longestRun + 1);
  return ['', fence, ...lines, fence];
}
