// Reads a backlog from a Markdown list, as people write one. It goes by lines and not by CommonMark, which takes a sloppily
// indented detail for the end of the list, and knows no bullet such as "•".
import { UserError } from '../errors.ts';
import { USABLE_ID } from '../messages/message.ts';
import { oneLine, plain } from '../text.ts';

export interface BacklogItem {
  line: number;
  title: string;
  /** The title and the detail, without the `id:` and `after:` that were in them. */
  text: string;
  /** The id that the file gives it. */
  id?: string;
  /** Its number, if the list has numbers. */
  number?: number;
  after: string[];
  isTicked: boolean;
}

const ITEM = /^( *)(?:(?:[-*+]|(\d{1,6})[.)])(?: +|(?=\[[ xX]?\] )|$)|[•◦▪–] *|(?=\[[ xX]?\] ))(?:\[([ xX]?)\](?: +|$))?(.*)$/;
const RULE = /^ *([-*_=])(?: *\1){2,} *$/;
const FENCE = /^ *(`{3,}|~{3,})/;
const FIELD_NAME = 'id|after|depends on';
/** A field is a line of its own in the detail, or stands in brackets in the title. */
const FIELD_LINE = new RegExp(`^ *(?:[-*+] +)?[*_]{0,2}(${FIELD_NAME})[*_]{0,2}:[*_]{0,2}(.+)$`, 'i');
const FIELD_IN_TITLE = new RegExp(
  `[([](?:(${FIELD_NAME}):([^()[\\]]+)|(after|depends on) (#?\\d[\\d#, ]*|previous))[)\\]]`,
  'gi',
);

export const mistakeAt = (file: string, line: number, problem: string, remedy: string): UserError =>
  new UserError('refused', `${file}:${line}: ${problem}`, `${remedy} Nothing was added.`);

interface RawItem {
  line: number;
  indent: number;
  number?: number;
  isTicked: boolean;
  title: string;
  detail: { text: string; isCode: boolean }[];
}

const indentOf = (line: string): number => line.length - line.trimStart().length;

/** Text that was copied from a page or a terminal has no-break spaces or colours. Front matter and comments become empty lines, so that each line keeps its number. */
function linesOf(text: string): string[] {
  const blank = (part: string): string => part.replace(/[^\n]/g, '');
  return plain(text)
    .replace(/[\u00a0\u202f]/g, ' ')
    .replace(/^---\n\w+:[^]*?\n---$/m, (part, offset: number) => (offset === 0 ? blank(part) : part))
    .replace(/^<!--[^]*?(?:-->|$(?![^]))/gm, blank)
    .split('\n')
    .map((line) => line.replace(/^[\u3000 ]+/, (indent) => ' '.repeat(indent.length)).trimEnd());
}

function rawItemsOf(text: string): RawItem[] {
  const items: RawItem[] = [];
  let open: RawItem | undefined;
  let fence: string | undefined;
  const lines = linesOf(text);
  for (const [index, line] of lines.entries()) {
    if (fence !== undefined) {
      open?.detail.push({ text: line, isCode: true });
      if (line.trim().startsWith(fence) && /^([`~])\1+$/.test(line.trim())) fence = undefined;
      continue;
    }
    const [item, indent = '', number, tick, title = ''] = RULE.test(line) ? [] : (ITEM.exec(line) ?? []);
    // One stray space does not make an item a detail of the one before.
    if (item !== undefined && (!open || indent.length < open.indent + 2)) {
      const isTicked = /x/i.test(tick ?? '') || /^~~.*~~$/.test(title);
      open = { line: index + 1, indent: indent.length, number: number ? Number(number) : undefined, isTicked, title, detail: [] };
      items.push(open);
      continue;
    }
    fence = FENCE.exec(line)?.[1];
    const isWrapped = lines[index - 1] !== '' && !/^ *#{1,6} /.test(line) && !RULE.test(line);
    if (open && (line === '' || indentOf(line) > open.indent || isWrapped))
      open.detail.push({ text: line, isCode: fence !== undefined });
    else open = undefined;
  }
  return items;
}

function itemOf(file: string, { line, number, isTicked, title: written, detail }: RawItem): BacklogItem {
  const fields: [name: string, value: string][] = [];
  const title = written.replace(FIELD_IN_TITLE, (_, ...groups: (string | undefined)[]) => {
    fields.push([groups[0] ?? groups[2] ?? '', groups[1] ?? groups[3] ?? '']);
    return '';
  });
  // Beside a "Before:", an "After:" describes the change.
  const describesChange = detail.some(({ text }) => /^[ *_+-]*before[*_]*:/i.test(text));
  const lines = detail.flatMap(({ text, isCode }) => {
    const [, name, value = ''] = isCode ? [] : (FIELD_LINE.exec(text) ?? []);
    if (name === undefined || (describesChange && /after/i.test(name))) return text;
    fields.push([name, value]);
    return [];
  });
  const valuesOf = (isId: boolean): string[] =>
    fields.flatMap(([name, value]) => (/^id$/i.test(name) === isId ? value.trim() : []));
  const id = valuesOf(true).at(-1)?.replaceAll('`', '');
  if (id !== undefined && !USABLE_ID.test(id))
    throw mistakeAt(file, line, `"${oneLine(id, 50)}" cannot name a task.`, 'Use up to 40 letters, digits, "-" and "_".');
  const margin = lines.filter(Boolean).reduce((least, each) => Math.min(least, indentOf(each)), Infinity);
  const text = [title.trim(), ...lines.map((each) => each.slice(margin))].join('\n').trim();
  return { line, title: text.split('\n', 1)[0] ?? '', text, id, number, after: valuesOf(false), isTicked };
}

/** An item with no text, such as an empty checkbox, is no task. */
export const parseBacklog = (file: string, text: string): BacklogItem[] =>
  rawItemsOf(text)
    .map((item) => itemOf(file, item))
    .filter((item) => item.text !== '');

/** Returns a title's words alone, so that a change of case, spacing, accents' form or punctuation does not make it another. */
export const wordsOfTitle = (title: string): string =>
  title
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, ' ')
    .trim();

/** Returns the items that one name in an `after:` could mean. */
function itemsNamed(items: readonly BacklogItem[], item: BacklogItem, name: string): BacklogItem[] {
  const others = items.filter((other) => other !== item);
  const words = wordsOfTitle(name);
  if (/^(the )?(previous|above)( one| task)?$/.test(words)) return items.filter(({ line }) => line < item.line).slice(-1);
  const number = /^(?:task )?(\d+)$/.exec(words)?.[1];
  // Markdown lets every item of a list be written as "1.".
  const isNumbered = new Set(items.flatMap((each) => each.number ?? [])).size > 1;
  const tests = [
    (other: BacklogItem) => other.id === name.replace(/^[#`]|`$/g, ''),
    (other: BacklogItem) => number !== undefined && (isNumbered ? other.number : items.indexOf(other) + 1) === Number(number),
    (other: BacklogItem) => wordsOfTitle(other.title) === words,
    (other: BacklogItem) => number === undefined && words !== '' && ` ${wordsOfTitle(other.title)} `.includes(` ${words} `),
  ];
  return tests.map((test) => others.filter(test)).find((found) => found.length > 0) ?? [];
}

/** Returns what an item comes after: other items, and the ids of tasks that exist already. */
export function predecessorsOf(
  file: string,
  items: readonly BacklogItem[],
  item: BacklogItem,
  isTask: (id: string) => boolean,
): (BacklogItem | string)[] {
  // A title can have a comma or an "and" of its own, so a value is first tried whole.
  const namesIn = (value: string): string[] =>
    itemsNamed(items, item, value).length === 1 ? [value] : value.split(/[,;&]| and /).flatMap((name) => name.trim() || []);
  return item.after.flatMap(namesIn).map((name) => {
    const [found, ...others] = itemsNamed(items, item, name);
    if (found && others.length === 0 && (found.id === name || !isTask(name))) return found;
    if (isTask(name)) return name;
    const problem = found
      ? `could mean the tasks on lines ${[found, ...others]
          .slice(0, 5)
          .map(({ line }) => line)
          .join(', ')}`
      : 'names no other task';
    throw mistakeAt(
      file,
      item.line,
      `"after: ${oneLine(name, 60)}" ${problem}.`,
      'Give that task "(id: NAME)", and use NAME here.',
    );
  });
}

/** Returns the items with each behind those that it comes after, and otherwise in the file's order. */
export function inOrder(file: string, earlierOf: ReadonlyMap<BacklogItem, readonly BacklogItem[]>): BacklogItem[] {
  const placed = new Set<BacklogItem>();
  const isReady = (item: BacklogItem): boolean =>
    (earlierOf.get(item) ?? []).every((earlier) => placed.has(earlier) || !earlierOf.has(earlier));
  for (let left = [...earlierOf.keys()]; left[0]; left = left.filter((item) => !placed.has(item))) {
    const before = placed.size;
    for (const item of left) if (isReady(item)) placed.add(item);
    if (placed.size > before) continue;
    const lines = left
      .slice(0, 10)
      .map(({ line }) => line)
      .join(', ');
    throw mistakeAt(file, left[0].line, `The tasks on lines ${lines} wait for each other in a circle.`, 'Take out one "after:".');
  }
  return [...placed];
}
