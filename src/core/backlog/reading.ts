// Reads a backlog file's text.
import { UserError } from '../errors.ts';
import { counted } from '../text.ts';
import { legendOf } from './boxes.ts';
import { headingItems } from './heading-items.ts';
import { isJson, issueItems } from './issues.ts';
import { type BacklogItem, grouped, type ReadItems, type Remark, warning } from './item.ts';
import { type Reading, readingsOf } from './kind.ts';
import { linesOf } from './lines.ts';
import { boxItems, bulletItems, Lists } from './list-items.ts';
import { hasTaskNumber } from './marks.ts';
import type { ItemKind } from './origin.ts';
import { outlineOf } from './outline.ts';
import { rowItems, strayRows } from './row-items.ts';
import { unaccountedFor } from './unaccounted.ts';
import { asksForOrder } from './vocabulary.ts';

/** Each of the first three gives the items an order. */
export type Format = 'spec-kit' | 'kiro' | 'phases' | 'list' | 'issues';

export interface Backlog extends ReadItems {
  format: Format;
  kind?: ItemKind;
  /** Whether the file says in words that its tasks are done one after another. */
  isInOrder?: boolean;
}

const READERS: Record<ItemKind, (lists: Lists) => ReadItems> = {
  boxes: boxItems,
  bullets: bulletItems,
  headings: headingItems,
  rows: rowItems,
};

const KIRO_SIGNS = /^[ \t]*[-*] [_*]+Requirements?:|^# Implementation Plan|\[ \]\\?\* \d/m;
const PHASE =
  /^[^\p{L}\p{N}]*(?:(?:phase|fase|stage|step|wave)\s+(?:(\d+)(?:\.(\d+))?([a-z]\b)?|([a-h])\b)|(?:阶段|第(?=.阶段))([一二三四五六七八九]))/iu;
const letterNumber = (letter = ''): number =>
  letter === '' ? 0 : 'abcdefghijklmnopqrstuvwxyz'.indexOf(letter.toLowerCase()) + 1;

/** Returns a number by which "6", "6b" and "7" are in order, and so are "3.9" and "3.10". */
function phaseNumber(title: string): number {
  const [, whole, part = '0', suffix, letter, chinese] = PHASE.exec(title) ?? [];
  if (chinese) return '一二三四五六七八九'.indexOf(chinese) + 1;
  return letter ? letterNumber(letter) : Number(whole) + Number(part) / 1e3 + letterNumber(suffix) / 1e6;
}

/** Returns the heading of the phase that an item is in, and that phase's number. */
export function phaseOf({ headings }: BacklogItem): { line: number; number: number } | undefined {
  const heading = headings.findLast(({ title }) => PHASE.test(title));
  return heading && { line: heading.line, number: phaseNumber(heading.title) };
}

export const isParallel = ({ title }: BacklogItem): boolean => /^.{0,30}\[P\]|\[P\]\W*$/.test(title);

function formatOf(file: string, { isFromKiro }: Lists, kind: ItemKind | undefined, items: readonly BacklogItem[]): Format {
  const phases = new Set(items.flatMap((item) => phaseOf(item)?.line ?? []));
  const numbered = kind === 'boxes' || kind === 'headings' ? items.filter(({ title }) => hasTaskNumber(title)) : [];
  const isInSpecs = /(^|\/)specs\/.+\/tasks\.md$/.test(file);
  if (numbered.some((item) => isInSpecs || isParallel(item) || phaseOf(item)) && numbered.length * 3 > items.length)
    return 'spec-kit';
  const outermost = items.filter(({ parent, state }) => !parent && state !== 'note');
  if (kind === 'boxes' && isFromKiro && outermost.filter(({ label = '' }) => /^\d/.test(label)).length * 2 > outermost.length)
    return 'kiro';
  return phases.size > 1 ? 'phases' : 'list';
}

/** spec-kit ends its plan with checklists about the plan itself. */
function leaveOutChecklists(items: readonly BacklogItem[]): void {
  for (const section of grouped(items, ({ headings }) => headings.at(-1)?.line ?? 0).values())
    if (!section.some(({ title }) => hasTaskNumber(title)))
      for (const item of section) if (item.state === 'open' && !item.label && !item.parent) item.state = 'note';
}

/** What is taken for a note is named, a section at a time, so that a task cannot be lost unseen. */
function remarksOnNotes(items: readonly BacklogItem[]): Remark[] {
  const notes = items.filter(({ state }) => state === 'note');
  return [...grouped(notes, ({ headings }) => headings.at(-1)?.line ?? 0).values()].map((section) => {
    const problem = `${counted(section.length, 'item')} here ${section.length > 1 ? 'are taken for notes' : 'is taken for a note'}, and left out.`;
    return warning(section[0]?.line ?? 1, problem, 'If one is a task, move it to the other tasks.');
  });
}

function saysInOrder({ outline }: Lists, items: readonly BacklogItem[]): boolean {
  const isInTask = (number: number): boolean =>
    items.some(({ state, line, lastLine }) => state !== 'note' && line <= number && number <= lastLine);
  return outline.lines.some(
    ({ is, text, number }) => is !== 'code' && /order|sequen/i.test(text) && asksForOrder(text) && !isInTask(number),
  );
}

function ambiguity(file: string, readings: readonly Reading[]): UserError {
  const found = readings.filter(({ line }) => line > 0).sort((a, b) => a.line - b.line);
  const choices = found.map(({ kind, line }) => `its ${kind}, as on line ${line}`).join(', or ');
  return new UserError(
    'ambiguous',
    `${file}:${found[0]?.line}: It is not clear whether this file's tasks are ${choices}.`,
    `Say which with ${found.map(({ kind }) => `--items ${kind}`).join(' or ')}, or begin each task with "- [ ]". Nothing was added.`,
  );
}

export type Parsed = { file: string } & ({ issues: BacklogItem[] } | { lists: Lists; unclosed: Remark[] });

export function parseBacklog(file: string, text: string): Parsed {
  if (isJson(text)) return { file, issues: issueItems(file, text) };
  const { lines, remarks: unclosed } = linesOf(text);
  const isFromKiro = /(^|\/)\.kiro\//.test(file) || KIRO_SIGNS.test(text);
  return { file, unclosed, lists: new Lists(outlineOf(lines), legendOf(lines), isFromKiro) };
}

/** `chosen` is what a person has said that the tasks are, and `earlier` what they were the last time. */
export function readBacklog(parsed: Parsed, { chosen, earlier }: { chosen?: ItemKind; earlier?: ItemKind } = {}): Backlog {
  if ('issues' in parsed) return { format: 'issues', items: parsed.issues, remarks: [] };
  const { file, lists, unclosed } = parsed;
  const { readings, remarks = [] } = chosen ? { readings: [{ kind: chosen, line: 1 }] } : readingsOf(lists, earlier);
  if (readings.length > 1 && unclosed.length === 0) throw ambiguity(file, readings);
  const kind = readings[0]?.kind;
  const read: ReadItems = kind ? READERS[kind](lists) : { items: [], remarks: [] };
  if (kind === undefined || kind === 'rows') read.remarks.push(...strayRows(lists));
  const format = formatOf(file, lists, kind, read.items);
  if (format === 'spec-kit' && kind === 'boxes') leaveOutChecklists(read.items);
  const { items } = read;
  const isInOrder = saysInOrder(lists, items);
  const said = [...unclosed, ...remarks, ...read.remarks, ...remarksOnNotes(items)];
  const isGenerated = format === 'spec-kit' || format === 'kiro';
  const account = { lists, items, isGenerated, isChosen: chosen !== undefined, isOrdered: isInOrder || format !== 'list' };
  return { format, kind, isInOrder, items, remarks: [...said, ...(kind ? unaccountedFor({ ...account, kind }, said) : [])] };
}
