// What is read from a backlog file, whichever way it is written.
import { UserError } from '../errors.ts';
import { oneLine } from '../text.ts';
import type { Issue } from './origin.ts';

/** A `note` looks like an item and is none. A `group` only stands for the items under it. */
export type ItemState = 'open' | 'done' | 'dropped' | 'optional' | 'note' | 'group';

/** Words that may say what an item comes after. */
export interface Mention {
  line: number;
  written: string;
  names: string;
  /** What is `sure` must name a task. What is `likely` may also be ordinary words. In `prose` only an id is looked for. */
  certainty: 'sure' | 'likely' | 'prose';
  /** With this, the tasks that it names come after the item. */
  isReversed?: boolean;
}

export interface Heading {
  line: number;
  title: string;
}

/** A part of a plan that waits for the part before it. */
export interface Phase {
  line: number;
  /** This rises from each phase of a plan to the next. */
  number: number;
  /** The steps of one procedure share this. */
  series?: number;
  /** Whether only the work itself suggests the order, as where it begins with setting up. */
  isImplied?: boolean;
}

export interface BacklogItem {
  line: number;
  lastLine: number;
  state: ItemState;
  title: string;
  /** The title and the detail as they are written, without the box and our own marks. */
  text: string;
  /** The id that the file gives its task. */
  id?: string;
  /** What else the file calls it, such as `T001` or `2.1`. */
  label?: string;
  /** Its number, if the list has numbers. */
  number?: number;
  headings: readonly Heading[];
  parent?: BacklogItem;
  /** The phases that it is in or is itself, from the outermost. */
  phases?: Phase[];
  mentions: Mention[];
  mayChangeTests?: boolean;
  issue?: Issue;
}

/** Something that a person should know about a line. After a mistake, nothing is added. */
export interface Remark {
  line: number;
  problem: string;
  remedy: string;
  isMistake: boolean;
}

export const mistake = (line: number, problem: string, remedy: string): Remark => ({ line, problem, remedy, isMistake: true });
export const warning = (line: number, problem: string, remedy: string): Remark => ({ line, problem, remedy, isMistake: false });

export const unclearStatus = (line: number, value: string): Remark =>
  mistake(
    line,
    `It is not clear whether the status "${oneLine(value, 40)}" is to be done.`,
    'Write "todo", "done" or "dropped".',
  );

export interface ReadItems {
  items: BacklogItem[];
  remarks: Remark[];
}

const LISTED_MISTAKES = 5;

export function refusalOf(file: string, mistakes: readonly Remark[]): UserError {
  const listed = mistakes.slice(0, LISTED_MISTAKES);
  const more = mistakes.length > listed.length ? [`There are ${mistakes.length - listed.length} more.`] : [];
  const problems = [...listed.map(({ line, problem }) => `${file}:${line}: ${problem}`), ...more];
  const remedies = new Set(listed.map(({ remedy }) => remedy));
  return new UserError('refused', problems.join('\n'), `${[...remedies].join(' ')} Nothing was added.`);
}

/** Returns a text's words alone, so that a change of case, spacing, accents' form or punctuation does not make it another. */
export const wordsOf = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, ' ')
    .trim();

export const statesOwnOrder = ({ mentions = [] }: { mentions?: readonly Mention[] }): boolean =>
  mentions.some(({ certainty, names }) => certainty !== 'prose' && names !== '');

export const isUnderAny = ({ headings }: BacklogItem, places: readonly { line: number }[]): boolean =>
  headings.some((heading) => places.some(({ line }) => line === heading.line));

/** Returns the innermost item that each line is part of. */
export function ownersOf(items: readonly BacklogItem[]): Map<number, BacklogItem> {
  const owners = new Map<number, BacklogItem>();
  for (const item of items) for (let line = item.line; line <= item.lastLine; line += 1) owners.set(line, item);
  return owners;
}

const LISTED_LINES = 30;

/** Returns "line 3" or "lines 3, 8", for a message. */
export function linesIn(places: readonly { line: number }[]): string {
  const listed = places.slice(0, LISTED_LINES).map(({ line }) => line);
  const more = places.length > listed.length ? ` and ${places.length - listed.length} more` : '';
  return `${places.length > 1 ? 'lines' : 'line'} ${listed.join(', ')}${more}`;
}

/** Returns one warning, on the first of the places, whose `problem` goes on with their lines. */
export const warningOnAll = (places: readonly { line: number }[], problem: string, remedy: string): Remark[] =>
  places.slice(0, 1).map(({ line }) => warning(line, `${problem} ${linesIn(places)}.`, remedy));

export const isMost = <Value>(values: readonly Value[], test: (value: Value) => unknown): boolean =>
  values.filter(test).length * 2 > values.length;

/** Returns the items of each section, in order. */
export const bySection = (items: readonly BacklogItem[]): BacklogItem[][] => [
  ...grouped(items, ({ headings }) => headings.at(-1)?.line ?? 0).values(),
];

/** Returns the values by their keys, in order. A value with no key is left out. */
export function grouped<Value, Key>(values: Iterable<Value>, keyOf: (value: Value) => Key | undefined): Map<Key, Value[]> {
  const groups = new Map<Key, Value[]>();
  for (const value of values) {
    const key = keyOf(value);
    if (key !== undefined && !groups.get(key)?.push(value)) groups.set(key, [value]);
  }
  return groups;
}
