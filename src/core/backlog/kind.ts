// Decides what stands for a task in a file: its boxes, its bullets, its headings or the rows of its tables.
import { boxOf } from './boxes.ts';
import { evidentTasks, headingItems, isNamedAsTask, possibleTasks } from './heading-items.ts';
import { type Heading, type Remark, warning } from './item.ts';
import { bulletItems, headingsOf, type Lists } from './list-items.ts';
import { labelOf } from './marks.ts';
import type { ItemKind } from './origin.ts';
import type { Entry, Section } from './outline.ts';
import { isTableOfTasks, rowItems } from './row-items.ts';
import { isOrder } from './vocabulary.ts';

/** One way to read a file, with the first line that would then be a task. */
export interface Reading {
  kind: ItemKind;
  line: number;
}

/** With several readings the file is ambiguous, and with none it has no tasks. */
interface Readings {
  readings: Reading[];
  remarks?: Remark[];
}

const reading = (kind: ItemKind, line: number | undefined): Reading[] => (line === undefined ? [] : [{ kind, line }]);
/** Beside one other reading, this says that the file may also have no tasks at all. */
const NOTHING = reading('boxes', 0);
/** A sentence such as "I use four functions:" introduces no tasks. */
const isInSentence = ({ title = '' }: Partial<Heading> = {}): boolean =>
  title.split(' ').length > 3 &&
  !/\b(tasks?|to ?dos?|do|fix\w*|next|left|remain\w*|needs?|bugs?|ideas|plan\w*|work)\b/i.test(title);
/** A table is the backlog if it has this many rows for each bullet or heading that might be a task. */
const CLEAR_LEAD = 4;
const isMost = (count: number, { length }: readonly unknown[]): boolean => count * 2 > length;
const firstOpen = ({ items }: { items: { state: string; line: number }[] }): number | undefined =>
  items.find(({ state }) => state === 'open')?.line;

function openRows(lists: Lists): Reading[] {
  return lists.outline.tables.some((table) => isTableOfTasks(lists, table)) ? reading('rows', firstOpen(rowItems(lists))) : [];
}

/** Takes one reading, and names what it leaves out. */
function oneOf(readings: Reading[], others: readonly Reading[]): Readings {
  const problem = `This looks like a task, but only the file's ${readings[0]?.kind} are taken for tasks.`;
  return {
    readings,
    remarks: others.map(({ kind, line }) => warning(line, problem, `Write it as they are, or use --items ${kind}.`)),
  };
}

function withBoxes(lists: Lists, boxes: readonly Entry[], earlier: ItemKind | undefined): Readings {
  const open = boxes.filter((entry) => lists.box(entry).status === 'open');
  const asBoxes = reading('boxes', (open[0] ?? boxes[0])?.first.number);
  const tasks = evidentTasks(lists);
  const criteria = boxes.filter((entry) => lists.isCriterion(entry));
  const areHeadingsBoxed = tasks.some(({ title }) => boxOf(title, lists.legend).hasBox);
  if (areHeadingsBoxed || (tasks.length > 0 && criteria.length * 3 >= boxes.length * 2))
    return { readings: reading('headings', tasks[0]?.line) };

  // A person ticks an item of a plain list by giving it a box, or writes the steps of a plain item as boxes.
  const { entries } = lists.outline;
  const boxed = new Set(boxes);
  const listsWithBox = new Set(entries.filter((entry) => boxed.has(entry)).map(({ siblings }) => siblings));
  const plain = entries.filter((entry) => !boxed.has(entry) && entry.children.every((child) => !boxed.has(child)));
  const besideTicks = plain.filter(({ siblings }) => listsWithBox.has(siblings));
  const hasOpenTop = entries.some((entry) => boxed.has(entry) && lists.box(entry).status === 'open');
  if (!hasOpenTop && (earlier === 'bullets' || (open.length === 0 && besideTicks.length >= boxes.length)))
    return { readings: reading('bullets', entries[0]?.first.number) };
  const listsWithSteps = new Set(
    entries.filter(({ children }) => children.some((child) => boxed.has(child))).map(({ siblings }) => siblings),
  );
  const besideSteps = listsWithBox.size === 0 ? plain.find(({ siblings }) => listsWithSteps.has(siblings)) : undefined;
  if (besideSteps) return { readings: [...asBoxes, ...reading('bullets', entries[0]?.first.number)] };

  // Boxes that state results, under headings that all say what to do, may be the criteria of those.
  const sections = [...new Set(open.map(({ section }) => section))];
  const areResults =
    !open.some((entry) => labelOf(lists.box(entry).title).label) &&
    !isMost(open.filter((entry) => isOrder(lists.box(entry).title)).length, open);
  if (areResults && sections.length > 1 && sections.every((section) => isOrder(labelOf(section.title).rest)))
    return { readings: [...asBoxes, ...reading('headings', sections[0]?.line)] };

  const withBox = new Set(boxes.flatMap(({ section }) => section.path.map(({ line }) => line)));
  const bare = new Set(
    tasks.filter((section) => isNamedAsTask(lists, section) && !withBox.has(section.line)).map(({ line }) => line),
  );
  const headings = bare.size > 0 ? headingItems(lists).items.filter(({ line }) => bare.has(line)) : [];
  const others = [...openRows(lists), ...reading('headings', firstOpen({ items: headings }))];
  const haveIds = isMost(boxes.filter((entry) => labelOf(lists.box(entry).title).label).length, boxes);
  if (others.length > 0 && !haveIds && (open.length === 0 || isMost(bare.size, tasks)))
    return { readings: [...asBoxes, ...others] };
  return oneOf(asBoxes, others);
}

function withoutBoxes(lists: Lists): Readings {
  const { entries, tables } = lists.outline;
  const all = bulletItems(lists).items;
  const bullets = all.filter(({ state }) => state !== 'note');
  const open = bullets.filter(({ state }) => state === 'open');
  const asBullets = reading('bullets', (open[0] ?? all[0])?.line);
  const rows = openRows(lists);
  const evident = evidentTasks(lists);
  const rowCount = tables.filter((table) => isTableOfTasks(lists, table)).flatMap((table) => table.rows.slice(1)).length;
  if (rows.length > 0 && rowCount >= CLEAR_LEAD * (evident.length || open.length))
    return oneOf(rows, evident.length > 0 ? reading('headings', evident[0]?.line) : reading('bullets', open[0]?.line));
  if (evident.length > 0) {
    const lines = new Set(evident.map(({ line }) => line));
    const outside = open.filter(({ headings }) => !headings.some(({ line }) => lines.has(line)));
    // A heading such as "Sprint 2" may have criteria too, above a list of its tasks.
    const listed = open.find(({ headings }) => /^(tasks|to ?do)$/i.test(headings.at(-1)?.title ?? ''));
    const rival = evident.some((section) => isNamedAsTask(lists, section))
      ? outside.find(({ title }) => isOrder(title))
      : (listed ?? outside[0]);
    return { readings: [...reading('headings', evident[0]?.line), ...reading('bullets', rival?.line), ...rows] };
  }

  const possible = possibleTasks(lists).filter(({ path }) => lists.stateUnder(path) === 'open');
  const ordering = possible.filter(({ title }) => isOrder(title));
  const asHeadings = reading('headings', (ordering[0] ?? possible[0])?.line);
  const table = tables.find((each) => isTableOfTasks(lists, each));
  if (table && (rows.length > 0 || open.length === 0))
    return {
      readings: [
        ...reading('rows', table.rows[1]?.number),
        ...(open.length > 0 ? asBullets : []),
        ...(ordering.length > 0 ? asHeadings : []),
      ],
    };
  const withList = new Set(entries.flatMap(({ section }) => section.path.map(({ line }) => line)));
  const onlyProse = possible.filter(({ line, prose }) => prose.length > 0 && !withList.has(line));
  const areBulletsOrders = isMost(open.filter(({ title }) => isOrder(title)).length, open);
  const underHeadings = open.filter(({ headings }) => ordering.some(({ line }) => headings.some((each) => each.line === line)));
  if (ordering.length > 1 && ordering.length === possible.length && !areBulletsOrders && underHeadings.length === open.length)
    return { readings: asHeadings };
  // Headings only sort the bullets if one of them is such as "Bugs", or if the bullets are ticked off one by one.
  const areSorted =
    entries.some((entry) => lists.box(entry).status !== 'open') ||
    entries.some(({ section }) => lists.topic(section) === 'group' && possible.some(({ level }) => level === section.level));
  const isDescribed = ({ title, prose }: Section): boolean =>
    /^\d+[.)] /.test(title) || prose.some(({ text }) => /[\p{L})]\.$/u.test(text));
  const hasSeveralHeadings = lists.outline.sections.length > 2;
  const mayBeHeadings =
    ordering.length > 0 ||
    (possible.length > 1 && (onlyProse.length > 0 || (!areSorted && possible.every(isDescribed)))) ||
    (hasSeveralHeadings && possible.length > 0 && !areBulletsOrders && !areSorted);
  const mayBeProse =
    !areBulletsOrders && entries.some((entry) => isInSentence(entry.lead) && lists.stateUnder(headingsOf(entry)) === 'open');
  const asRows = open.length === 0 ? reading('rows', tables[0]?.rows[1]?.number) : [];
  if (!mayBeHeadings && asRows.length === 0) return { readings: [...asBullets, ...(mayBeProse ? NOTHING : [])] };
  return {
    readings: [...(asBullets.length > 0 ? asBullets : NOTHING), ...(mayBeHeadings ? asHeadings : []), ...asRows],
  };
}

/** `earlier` is how the file was read the last time, which settles what its text leaves open. */
export function readingsOf(lists: Lists, earlier: ItemKind | undefined): Readings {
  const boxes = lists.all.filter((entry) => lists.box(entry).hasBox && !lists.isLegend(entry));
  const { readings, remarks } = boxes.length > 0 ? withBoxes(lists, boxes, earlier) : withoutBoxes(lists);
  // A checklist whose last box has been deleted has only its notes left.
  if (
    boxes.length === 0 &&
    earlier === 'boxes' &&
    lists.outline.sections.length > 1 &&
    readings.length === 1 &&
    readings[0]?.kind === 'bullets'
  )
    return { readings: [...NOTHING, ...readings] };
  const same = readings.filter(
    ({ kind, line }) => kind === earlier || (line === 0 && earlier === 'bullets' && lists.all.length === 0),
  );
  return { readings: same.length > 0 ? same : readings, remarks };
}
