// Finds what an item's text says about its id and its order. Only our own marks are taken out of that text, and only where
// they cannot be part of it.
import { USABLE_ID } from '../messages/message.ts';
import { oneLine } from '../text.ts';
import { type BacklogItem, type Mention, mistake, type Remark } from './item.ts';
import { isWritten, type Line, textOfLines } from './lines.ts';

const SURE = 'depends on|depends-on|depend on|dependent on|blocked by|blocked-by|blocked on';
const LIKELY = 'after|dependencies|dependency|depends|deps|requires|prerequisites?|pre-?conditions?|needs|waits for';
const NAMES = `id|blocks|${SURE}|${LIKELY}`;
const IS_SURE = new RegExp(`^(?:${SURE})$`);
const LINE_START = String.raw`^\s*(?:[-*+]\s+)?[*_]{0,2}`;

const FIELD_LINE = new RegExp(String.raw`${LINE_START}(${NAMES})[*_]{0,2}\s*[:：][*_]{0,2}\s*(.*)$`, 'i');
const SENTENCE_LINE = new RegExp(String.raw`${LINE_START}(${SURE})[*_]{0,2}\s+(.+)$`, 'i');
const ANY_FIELD_LINE = new RegExp(String.raw`${LINE_START}\`?(\w[\w ]{0,24}?)\`?\??[*_]{0,2}:[*_]{0,2}\s`);
const IN_BRACKETS = new RegExp(String.raw`(?<![\w\])>])[([](${NAMES})(:\s*|\s+)((?:[^()[\]]|\([^()]*\))+)[)\]](?!\()`, 'gi');
const IN_CODE_SPAN = new RegExp(String.raw`\`(${SURE}):?\s+([^\`]+)\``, 'gi');
const IN_PROSE = new RegExp(String.raw`\b(${SURE}|after|requires)[*_]*(:?)[*_]*\s+(?=([^|]{1,200}))`, 'gi');
const MAY_CHANGE_TESTS = / ?[([]may change tests[)\]]/i;
const MAY_CHANGE_TESTS_LINE = /^\s*(?:[-*+]\s+)?[([]?may change tests[)\]]?\.?$/i;
/** With one of these, "id:" declares a field or a parameter. */
const TYPE =
  /^`?(?:string|str|text|number|int|integer|bigint|long|float|[iu]\d+|u?int\d+|usize|uuid|guid|ulid|cuid|objectid|serial|bigserial|varchar|bool|boolean|date|datetime|any|unknown|id|pk|required|optional|unique|auto|null)`?$/i;
const isType = (word: string): boolean => TYPE.test(word) || /^`?[A-Za-z]*[a-z]I[dD]`?$/.test(word);
/** With one of these before it, even a bare number is the id of a task. */
export const TASK_WORD = String.raw`task|story|issue|bug|ticket|fix(?= #?[\d.]+(?:[:.]| [-–—]) )|patch|problema?|tarea|tarefa|tâche|aufgabe|задача|баг|问题|任务`;
const LABEL = new RegExp(
  String.raw`^[*_\x60[(\s]*(?:(?:${TASK_WORD}|item|step|feature)[\s-]*#?(?=[A-Z]{0,6}-?\d))?(#?\d+(?:\.\d+)*[a-z]?|[A-Z]{1,6}(?:-[A-Z]{1,6})?-?\d+(?:[.-]\d+)*[a-z]?)(?![\w-])(\S?)`,
  'i',
);

/** Returns the id with which a title begins, such as `T001`, `2.1` or the 3 of "Task 3:", and the title's other words. */
export function labelOf(title: string): { label?: string; rest: string } {
  const [start = '', label = '', following = ''] = LABEL.exec(title) ?? [];
  const isCount = /^[*_`[(\s]*\d+[a-z]?$/i.test(start.slice(0, start.length - following.length)) && !/[.):\]]/.test(following);
  // "E2E" and "P2P" are words.
  return label === '' || isCount || /^[a-z]|^[A-Z]2[A-Z]$/.test(label)
    ? { rest: title }
    : { label, rest: title.slice(start.length) };
}

export const isOrderLine = (text: string): boolean => /^(?:after|depends on|blocked by)$/i.test(FIELD_LINE.exec(text)?.[1] ?? '');

/** Returns the name of a line such as "**Status**: done", and its value. */
export function fieldOf(text: string): { name: string; value: string } | undefined {
  const [start, name] = ANY_FIELD_LINE.exec(text) ?? [];
  return start && name ? { name: name.toLowerCase(), value: text.slice(start.length).trim() } : undefined;
}

/** Returns the fields of a line, which may have several, as "**Effort**: S | **Status**: done" has. */
export const fieldsOf = (text: string): { name: string; value: string }[] =>
  text.split(/\s[|·•]\s|\s(?=\*\*\w[\w ]{0,24}(?::\*\*|\*\*:))/).flatMap((part) => fieldOf(part) ?? []);

/** Whether a title begins with an id such as spec-kit's `T001`. */
export const hasTaskNumber = (title: string): boolean => /^T-?\d{3}/.test(labelOf(title).label ?? title);

type Marks = Pick<BacklogItem, 'id' | 'label' | 'mentions' | 'mayChangeTests'> & { remarks: Remark[] };

function mention(line: number, written: string, name: string, names: string, isSure = IS_SURE.test(name)): Mention {
  return { line, written, names, certainty: isSure ? 'sure' : 'likely', isReversed: name === 'blocks' };
}

/** Hides code, which is never a mark, and keeps every position as it is. */
const withoutCode = (text: string): string =>
  text.replace(/(`+)(.+?)\1/g, (span) => (/^`[\w.#-]+`$/.test(span) ? span : '\0'.repeat(span.length)));

/** Returns whether the value is an id. */
function takeId(marks: Marks, line: number, written: string): boolean {
  const id = written.trim().replaceAll('`', '');
  if (isType(id) || /[\s,:<|"'{]/.test(id)) return false;
  if (USABLE_ID.test(id)) marks.id = id;
  else if (/^\d+(\.\d+)+$/.test(id)) marks.label = id;
  else
    marks.remarks.push(mistake(line, `"${oneLine(id, 50)}" cannot name a task.`, 'Use up to 40 letters, digits, "-" and "_".'));
  return true;
}

/** Returns the line without those of our own marks that end it. */
function readBrackets(marks: Marks, line: number, text: string, isTitle: boolean): string {
  const hidden = withoutCode(text);
  const own: [from: number, to: number][] = [];
  for (const { 0: found, 1: word = '', 2: separator = '', 3: inside = '', index } of hidden.matchAll(IN_BRACKETS)) {
    const end = index + found.length;
    const name = word.toLowerCase();
    const value = text.slice(end - 1 - inside.length, end - 1).trim();
    const hasColon = separator.startsWith(':');
    if (name === 'id') {
      if (isTitle && hasColon && takeId(marks, line, value)) own.push([index, end]);
    } else if (!isType(value)) {
      const isOwn = isTitle && /^(after|depends on)$/.test(name) && (hasColon || /^(#?\d[\d#, ]*|previous)$/.test(value));
      const said = mention(line, text.slice(index, end), name, value, isOwn || (isTitle && IS_SURE.test(name)));
      // "(needs a new design)" is far more often a remark than an order.
      marks.mentions.push(hasColon || name === 'after' || IS_SURE.test(name) ? said : { ...said, certainty: 'prose' });
      if (isOwn) own.push([index, end]);
    }
  }
  for (const [written, name = '', value = ''] of text.matchAll(IN_CODE_SPAN))
    marks.mentions.push(mention(line, written, name, value, false));
  const unbracketed = hidden.replace(IN_BRACKETS, '');
  for (const [start, name = '', colon, value = ''] of unbracketed.matchAll(IN_PROSE)) {
    const isField = colon !== '' && IS_SURE.test(name.toLowerCase());
    marks.mentions.push({ line, written: `${start}${value}`, names: value, certainty: isField ? 'sure' : 'prose' });
  }
  const isAmongLast = (to: number): boolean => /^[\s.]*$/.test(hidden.slice(to).replace(IN_BRACKETS, ''));
  return own
    .filter(([from, to]) => from === 0 || isAmongLast(to))
    .reduceRight((rest, [from, to]) => `${rest.slice(0, from).trimEnd()}${rest.slice(to)}`, text);
}

/** Returns the entries of the list that follows a line such as "Depends on:". */
function listAfter(detail: readonly Line[], index: number): Line[] {
  const { indent = 0, is } = detail[index] ?? {};
  const following = detail.slice(index + 1).filter((line) => line.is !== 'blank');
  const end = following.findIndex((line) => line.is !== 'item' || line.indent < indent + (is === 'item' ? 1 : 0));
  return end < 0 ? following : following.slice(0, end);
}

/** A sentence may name work outside the file, as in "The new parser has been released.", and its agent should read it. */
const isSentence = (value: string): boolean => /(?:\S+ ){3}.*\.$/.test(value) && labelOf(value).label === undefined;

/** Returns the lines that stay in the text. */
function readDetail(marks: Marks, detail: readonly Line[]): Line[] {
  const otherFields = detail
    .filter((line) => isWritten(line) && !FIELD_LINE.test(line.text))
    .flatMap(({ text }) => fieldOf(text) ?? []);
  // Beside a "Before:", an "After:" describes the change. Beside "name: string", an "id:" describes a record.
  const describesChange = otherFields.some(({ name }) => name === 'before');
  const describesRecord = otherFields.some(({ value }) => isType(value.replace(/\W.*/, '')));
  return detail.flatMap((line, index) => {
    const { number, text, is, content } = line;
    if (!isWritten(line)) return line;
    if (MAY_CHANGE_TESTS_LINE.test(text)) {
      marks.mayChangeTests = true;
      return [];
    }
    const field = FIELD_LINE.exec(is === 'heading' ? `${content}:` : text);
    const [, word, value = ''] = field ?? SENTENCE_LINE.exec(text) ?? [];
    const name = word?.toLowerCase();
    if (name === undefined) return { ...line, text: readBrackets(marks, number, text, false) };
    if (isType(value) || (describesRecord && /^(id|after)$/.test(name)) || (describesChange && name === 'after')) return line;
    if (name === 'id') return /^[\w`-]+$/.test(value) && takeId(marks, number, value) ? [] : line;
    const isSure = field !== null && (IS_SURE.test(name) || name === 'after') && !(name === 'depends on' && isSentence(value));
    if (value !== '') marks.mentions.push(mention(number, text.trim(), name, value, isSure));
    const listed = value === '' ? listAfter(detail, index) : [];
    for (const each of listed)
      marks.mentions.push(mention(each.number, each.text.trim(), name, each.content ?? '', IS_SURE.test(name)));
    return isSure && value !== '' && /^(after|depends on)$/.test(name) ? [] : line;
  });
}

export function readMarks(line: number, written: string, detail: readonly Line[]): Marks & Pick<BacklogItem, 'title' | 'text'> {
  const marks: Marks = { mentions: [], remarks: [], label: labelOf(written).label };
  if (MAY_CHANGE_TESTS.test(withoutCode(written))) marks.mayChangeTests = true;
  const first = readBrackets(marks, line, marks.mayChangeTests ? written.replace(MAY_CHANGE_TESTS, '') : written, true).trim();
  const text = `${first}\n${textOfLines(readDetail(marks, detail))}`.trim();
  return { ...marks, title: text.split('\n', 1)[0] ?? '', text };
}

/** Returns what a section's own text says that all its items come after. */
export const mentionsOfSection = (prose: readonly Line[]): Mention[] =>
  prose.flatMap(({ number, text, is }) => {
    const [, name = '', value = ''] = (is === 'text' && FIELD_LINE.exec(text)) || [];
    return IS_SURE.test(name.toLowerCase()) || /^dep/i.test(name) ? mention(number, text.trim(), name, value, false) : [];
  });

/** Returns a title without its number and what it says of the order, both of which change as other items come and go. */
export function gistOf(title: string): string {
  const { label = '', rest } = labelOf(title);
  return `${label.replace(/[^A-Z]/g, '')} ${rest.replace(IN_BRACKETS, '').replace(IN_CODE_SPAN, '').replace('[P]', '')}`;
}

const REFERENCE = String.raw`(?:[A-Z]{1,6}-?\d+(?:\.\d+)*[a-z]?|(?:[Tt]asks? )?#?\d+(?:\.\d+)*(?![\d.]* ?(?!and )\w))`;
const REFERENCES = new RegExp(String.raw`\b(${NAMES})[*_:\s]+${REFERENCE}(?:(?:[-–,&\s]|and)+${REFERENCE})*`, 'gi');

/** Returns a text without its own number and those of the items that it comes after, which change when a list is numbered anew. */
export const withoutNumbers = (text: string): string =>
  labelOf(text)
    .rest.replace(/^[\s.:)\]*_`]+/, '')
    .replace(REFERENCES, '$1');
