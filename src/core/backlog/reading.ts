// Reads a backlog file's text.
import { UserError } from '../errors.ts';
import { markBareLines } from './bare-lines.ts';
import { markBoldHeadings } from './bold-headings.ts';
import { legendOf } from './boxes.ts';
import { headingItems } from './heading-items.ts';
import { isJson, issueItems } from './issues.ts';
import { orderOfFile } from './file-order.ts';
import { type BacklogItem, isMost, type ReadItems, type Remark, statesOwnOrder } from './item.ts';
import { type Reading, readingsOf } from './kind.ts';
import { linesOf } from './lines.ts';
import { boxItems, bulletItems, Lists } from './list-items.ts';
import { hasTaskNumber } from './marks.ts';
import { leaveOutChecklists, leaveOutProgress, leaveOutSections, leaveOutSummaries, remarksOnNotes } from './notes.ts';
import type { ItemKind } from './origin.ts';
import { outlineOf } from './outline.ts';
import { isInPhase, markPhases, phaseOf, statedPhaseOf } from './phases.ts';
import { plainItems } from './plain-items.ts';
import { rowItems, strayRows } from './row-items.ts';
import { indentStepDetails } from './step-details.ts';
import type { StatedOrder } from './stated-order.ts';
import { unaccountedFor } from './unaccounted.ts';
import { wavesOf } from './waves.ts';

/** Each of the first four gives the items an order. */
export type Format = 'spec-kit' | 'kiro' | 'waves' | 'phases' | 'list' | 'issues';

export interface Backlog extends ReadItems {
  format: Format;
  kind?: ItemKind;
  /** Whether the file says or shows that its tasks are done one after another. */
  isInOrder?: boolean;
  statedOrder?: StatedOrder[];
  waves?: StatedOrder;
}

const READERS: Record<ItemKind, (lists: Lists) => ReadItems> = {
  boxes: boxItems,
  bullets: bulletItems,
  headings: headingItems,
  rows: rowItems,
};

const KIRO_SIGNS = /^[ \t]*[-*] [_*]+Requirements?: ?\d|\[ \]\\?\* \d/m;
/** Other plans have Kiro's title too. They are done in its order, but do not have its marks. */
const KIRO_TITLE = /^# Implementation Plan/m;

export const isParallel = ({ title }: BacklogItem): boolean => /^.{0,30}\[P\]|\[P\]\W*$/.test(title);

function formatOf({ file, isLikeKiro }: ParsedText, kind: ItemKind | undefined, items: readonly BacklogItem[]): Format {
  const phases = new Set(items.flatMap((item) => phaseOf(item) ?? []));
  const numbered = kind === 'boxes' || kind === 'headings' ? items.filter(({ title }) => hasTaskNumber(title)) : [];
  const isInSpecs = /(^|\/)specs\/.+\/tasks\.md$/.test(file);
  if (numbered.some((item) => isInSpecs || isParallel(item) || isInPhase(item)) && numbered.length * 3 > items.length)
    return 'spec-kit';
  const outermost = items.filter(({ parent, state }) => !parent && state !== 'note');
  // Headings have only Kiro's order if the file gives them no other.
  const hasKirosForm = kind === 'boxes' || (kind === 'headings' && phases.size === 0 && !items.some(statesOwnOrder));
  if (hasKirosForm && isLikeKiro && isMost(outermost, ({ label = '' }) => /^\d/.test(label))) return 'kiro';
  return phases.size > 1 ? 'phases' : 'list';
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

interface ParsedText {
  file: string;
  lists: Lists;
  unclosed: Remark[];
  isLikeKiro: boolean;
}

export type Parsed = ParsedText | { file: string; issues: BacklogItem[] };

export function parseBacklog(file: string, text: string): Parsed {
  if (isJson(text)) return { file, issues: issueItems(file, text) };
  const { lines, remarks: unclosed } = linesOf(text);
  const isCalledToDo = /(?:^|[/@])(?:to-?do|tasks|fix_plan)[^/]*$/i.test(file);
  markBoldHeadings(lines);
  if (isCalledToDo) markBareLines(lines);
  indentStepDetails(lines);
  const isFromKiro = /(^|\/)\.kiro\//.test(file) || KIRO_SIGNS.test(text);
  const lists = new Lists(outlineOf(lines), legendOf(lines, isFromKiro), isCalledToDo);
  return { file, unclosed, lists, isLikeKiro: isFromKiro || KIRO_TITLE.test(text) };
}

/** `chosen` is what a person has said that the tasks are, and `earlier` what they were the last time. */
export function readBacklog(parsed: Parsed, { chosen, earlier }: { chosen?: ItemKind; earlier?: ItemKind } = {}): Backlog {
  if ('issues' in parsed) return { format: 'issues', items: parsed.issues, remarks: [] };
  const { file, lists, unclosed } = parsed;
  const { readings, remarks = [] } = chosen ? { readings: [{ kind: chosen, line: 1 }] } : readingsOf(lists, earlier);
  if (readings.length > 1 && unclosed.length === 0) throw ambiguity(file, readings);
  const kind = readings[0]?.kind;
  const read: ReadItems =
    kind === 'bullets' && !chosen ? plainItems(lists) : kind ? READERS[kind](lists) : { items: [], remarks: [] };
  if (kind === undefined || kind === 'rows') read.remarks.push(...strayRows(lists));
  if (!chosen) leaveOutSummaries(read.items);
  if (!chosen) leaveOutProgress(read.items);
  markPhases(read.items, /fix_plan[^/]*$/i.test(file));
  const format = formatOf(parsed, kind, read.items);
  // spec-kit ends its plan with checklists about the plan itself.
  if (format === 'spec-kit' && kind === 'boxes')
    leaveOutSections(read.items, (section) => !section.some(({ title }) => hasTaskNumber(title)));
  if (kind === 'boxes' && !chosen) leaveOutChecklists(read.items, lists);
  const { items } = read;
  const { isInOrder, statedOrder } = orderOfFile(file, items, lists);
  const { waves, remarks: onWaves } = format === 'kiro' ? wavesOf(lists.outline.lines) : { remarks: [] };
  const said = [...unclosed, ...remarks, ...read.remarks, ...onWaves, ...remarksOnNotes(items)];
  const isGenerated = format === 'spec-kit' || format === 'kiro';
  const account = {
    lists,
    items,
    isGenerated,
    isInOrder,
    isChosen: chosen !== undefined,
    isOrdered: isInOrder || isGenerated || (format === 'phases' && items.some(statedPhaseOf)),
  };
  return {
    format: waves ? 'waves' : format,
    waves,
    kind,
    isInOrder,
    statedOrder,
    items,
    remarks: [...said, ...(kind ? unaccountedFor({ ...account, kind }, said) : [])],
  };
}
