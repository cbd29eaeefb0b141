// Has markdown-it say what each line of a file is. It is given the lines without their indentation, because CommonMark takes
// a sloppily indented detail for code or for the end of the list. `outline.ts` nests them afterwards.
import markdownIt, { type Token } from 'markdown-it';
import { plain } from '../text.ts';
import { mistake, type Remark } from './item.ts';

export interface Line {
  /** The first line is 1. */
  number: number;
  text: string;
  indent: number;
  is: 'blank' | 'text' | 'item' | 'heading' | 'code' | 'table' | 'quote' | 'rule' | 'comment';
  /** What an item or a heading says, without its bullet or its "#". */
  content?: string;
  /** Whether it is an item although it has no bullet. */
  isBare?: boolean;
  /** A heading's level. */
  level?: number;
  /** An item's number. */
  ordinal?: number;
  /** The cells of a table's row. */
  cells?: string[];
}

export const isWritten = ({ is }: Line): boolean => is !== 'code' && is !== 'comment' && is !== 'blank';

export const startsWithBox = ({ content = '' }: Line): boolean => /^\[.?\]|^\([ xX]?\) /.test(content);

const BOX = String.raw`\[ ?[xX]? ?\]`;
const NUMBER = String.raw`\(?(\d{1,6})(?:\.?\)|[.、．）])`;
/** People also leave out the space after a bullet or a number, write a box with no bullet, and paste the bullets of a word processor. */
const BULLET = new RegExp(
  String.raw`^(?:(?:[-*+]|${NUMBER})(?:\s+|(?=${BOX})|$|(?<!\*)(?=\p{L}{2}|\p{Lo}|\x60))|\*(?=\p{L}[^*]*$)|[•◦▪‣●・–—]\s*|(?=${BOX}[-\s\p{L}]|\[[-~/]\] |\([ xX]?\) |\[(?:TODO|DONE)\](?: |$)|[☐☑☒]))`,
  'u',
);
/** A heading may lack its space too. "#word" is more often a tag. */
const TIGHT_HEADING = /^(?:#{2,6}(?=\p{L})|#(?=\p{Lu}))/u;
const RULE = /^([-*_])(?: *\1){2,}$/;
const FRONT_MATTER = /^---[ \t]*\n[\w-]+:[^]*?\n---[ \t]*$/m;
const BOXED_ITEM = /^\s*(?:[-*+]|\d+[.)])\s*\[[ xX]\]/;
const TAB_WIDTH = 4;

const parser = markdownIt({ html: true }).disable(['reference']);

/** Text that was copied from a page or a terminal has spaces of other kinds, or colours. */
const withPlainSpaces = (text: string): string => text.replace(/[\u00a0\u202f\u3000]/g, ' ').replace(/^[\u200b\ufeff]+/, '');
const withoutControls = (text: string): string => text.split('\t').map(plain).join('\t');

const indentOf = (text: string): number => (/^[ \t]*/.exec(text)?.[0] ?? '').replaceAll('\t', ' '.repeat(TAB_WIDTH)).length;

/** HTML other than a comment is passed off as text, since a tag such as `<details>` would hide the list behind it. */
function forParser({ text }: Line): string {
  const start = text.trimStart();
  if (RULE.test(start)) return start;
  return BULLET.test(start) ? '- item' : start.replace(/^<(?!!--)/, 'tag').replace(TIGHT_HEADING, '$& ');
}

/** A fence that is left open pairs with a later item's, and would make one task of all that lies between them. */
function isUnclosed([first, ...rest]: readonly Line[], markup: string): boolean {
  const last = rest.at(-1)?.text.trim() ?? '';
  if (!first || !last.startsWith(markup) || /[^`~]/.test(last)) return true;
  const opensAnother = ({ text }: Line): boolean =>
    text.trimStart().startsWith(markup) && /^\w+$/.test(text.trim().slice(markup.length));
  // Code that is pasted in without its indentation has none of it on any line.
  const isIndented = rest.slice(0, -1).some(({ text, indent }) => text !== '' && indent === first.indent);
  const isOutside = ({ text, indent }: Line): boolean =>
    indent + 1 < first.indent && (BOXED_ITEM.test(text) || (isIndented && BULLET.test(text.trimStart())));
  return rest.some(isOutside) || (rest.some(opensAnother) && rest.some(({ text }) => BULLET.test(text)));
}

function markItem(line: Line): void {
  // A further bullet before the item's own, as in "- - [ ] Pay", stands for indentation.
  const [outer = ''] = /^(?:[-*+] +)+(?=[-*+] )/.exec(line.text.trimStart()) ?? [];
  const start = line.text.trimStart().slice(outer.length);
  const [bullet = '', ordinal] = BULLET.exec(start) ?? [];
  Object.assign(line, {
    is: 'item',
    indent: line.indent + outer.length,
    content: start.slice(bullet.length).replace(/^#{2,6} +/, ''),
    ordinal: ordinal ? Number(ordinal) : undefined,
  });
}

const KIND_OF_BLOCK: Record<string, Line['is']> = {
  fence: 'code',
  html_block: 'comment',
  hr: 'rule',
  table_open: 'table',
  blockquote_open: 'quote',
  heading_open: 'rule',
};

/** Where a file has nothing but a block quote under its headings, the quote is only a way to set it off. */
const unquoted = (lines: string[]): string[] =>
  lines.every((line) => /^\s*(?:[>#]|$)/.test(line)) && lines.some((line) => BULLET.test(line.replace(/^[\s>]+/, '')))
    ? lines.map((line) => line.replace(/^\s*> ?/, ''))
    : lines;

export function linesOf(file: string): { lines: Line[]; remarks: Remark[] } {
  const written = unquoted(
    withoutControls(file)
      .replace(FRONT_MATTER, (part, offset: number) => (offset === 0 ? part.replace(/[^\n]/g, '') : part))
      .split('\n'),
  );
  const lines = written.map((each, index): Line => {
    const text = withPlainSpaces(each).trimEnd();
    return { number: index + 1, text, indent: indentOf(text), is: text === '' ? 'blank' : 'text' };
  });
  const tokens: Token[] = [];
  // A comment can end on a line that looks like an item, so such a line is passed on as it is.
  const source = lines.map((line) => (line.text.includes('-->') ? line.text.trimStart() : forParser(line)));
  parser.block.parse(source.join('\n'), parser, {}, tokens);

  const remarks: Remark[] = [];
  let cells: string[] | undefined;
  for (const [index, { type, map, level, markup, tag, content }] of tokens.entries()) {
    if (type === 'inline') cells?.push(content);
    if (type === 'tr_close') cells = undefined;
    const first = map && lines[map[0]];
    if (!first) continue;
    if (type === 'tr_open' && first.is === 'table') first.cells = cells = [];
    if (type === 'list_item_open' && level === 1) markItem(first);
    const kind = level === 0 ? KIND_OF_BLOCK[type] : undefined;
    if (!kind) continue;
    const block = lines.slice(...map);
    for (const line of block) line.is = kind;
    if (type === 'heading_open')
      Object.assign(first, { is: 'heading', level: Number(tag[1]), content: tokens[index + 1]?.content });
    if (kind === 'comment' && !content.includes('-->'))
      remarks.push(mistake(first.number, 'This comment is not closed.', 'End it with "-->".'));
    if (kind !== 'code') continue;
    // A model that has written the whole file as a block of code often leaves the fence that ended it.
    const isLastLine = first.text.trim() === markup && block.slice(1).every(({ text }) => text === '');
    if (isLastLine) {
      for (const line of block) Object.assign(line, { is: 'blank', text: '' });
      continue;
    }
    if (isUnclosed(block, markup))
      remarks.push(mistake(first.number, 'This block of code is not closed.', `End it with a line of ${markup}.`));
    for (const line of block) line.text = written[line.number - 1] ?? '';
  }
  const conflict = lines.find(({ is, text }) => is !== 'code' && text.startsWith('<<<<<<< '));
  if (conflict) remarks.push(mistake(conflict.number, 'A merge conflict begins here.', 'Resolve it.'));
  return { lines, remarks };
}

/** Returns the lines as one text, without the indentation that they all share. */
export function textOfLines(lines: readonly Line[]): string {
  let margin: string | undefined;
  for (const { text } of lines.filter((line) => line.text.trim() !== '')) {
    margin ??= /^[ \t]*/.exec(text)?.[0] ?? '';
    while (!text.startsWith(margin)) margin = margin.slice(0, -1);
  }
  return lines.map(({ text }) => text.slice(margin?.length)).join('\n');
}
