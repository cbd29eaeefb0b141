// A person's comments on the lines of a task's diff, and the revision that is made of them.
import { oneLine, plain } from '../text.ts';

const QUOTED_LINES = 12;

export interface LineComment {
  id: string;
  task: string;
  /** The file's path from the top of the checkout. */
  path: string;
  /** The side of the diff that it was written on. */
  side: 'before' | 'after';
  /** The number of its first line, from 1. */
  line: number;
  /** The lines as they read when it was written. By these it finds its place again once the branch has been rebuilt. */
  quote: string[];
  text: string;
  writtenAt: number;
}

export interface PlacedComment extends LineComment {
  /** Whether the file no longer has its lines. */
  isOutdated: boolean;
}

export const linesOf = (text: string): string[] => text.replace(/^\ufeff/, '').split(/\r\n?|\n/);

/** Moves a comment to the nearest place at which the file has its lines. */
export function placedIn(comment: LineComment, lines: readonly string[]): PlacedComment {
  const { line, quote } = comment;
  const places = lines.flatMap((_, start) => (quote.every((each, index) => lines[start + index] === each) ? start + 1 : []));
  const [nearest] = places.sort((a, b) => Math.abs(a - line) - Math.abs(b - line));
  return { ...comment, line: nearest ?? Math.max(1, Math.min(line, lines.length)), isOutdated: nearest === undefined };
}

export const byPlace = (a: LineComment, b: LineComment): number =>
  a.path.localeCompare(b.path) || a.line - b.line || a.writtenAt - b.writtenAt;

export const lineWords = ({ line, quote }: LineComment): string =>
  quote.length > 1 ? `lines ${line}-${line + quote.length - 1}` : `line ${line}`;

function commentText(comment: PlacedComment): string {
  const { path, side, quote, text, isOutdated } = comment;
  const version = side === 'before' ? ', as it was before your change' : isOutdated ? ', in an earlier version' : '';
  const quoted = quote.slice(0, QUOTED_LINES).map((line) => `> ${plain(line).slice(0, 300)}`.trimEnd());
  const rest = quote.length > QUOTED_LINES ? ['> …'] : [];
  return [`${oneLine(path, 1000)}, ${lineWords(comment)}${version}:`, ...quoted, ...rest, plain(text).trim()].join('\n');
}

/** Returns what the agent is told: the person's words on the whole, and then each comment with its file and lines. */
export const revisionText = (words: string, comments: readonly PlacedComment[]): string =>
  [words.trim(), ...comments.toSorted(byPlace).map(commentText)].filter(Boolean).join('\n\n');
