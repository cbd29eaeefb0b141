// Decides what stands for a task in a file: its boxes, its bullets, its headings or the rows of its tables.
import {
  describedSections,
  evidentTasks,
  hasOwnBox,
  headingItems,
  isNamedAsTask,
  isNumberedHeading,
  numberedTasks,
  possibleTasks,
  rowFinder,
} from './heading-items.ts';
import { type BacklogItem, type Heading, isMost, isUnderAny, type Remark, warning } from './item.ts';
import { bulletItems, headingsOf, type Lists } from './list-items.ts';
import { hasTaskNumber, labelOf } from './marks.ts';
import type { ItemKind } from './origin.ts';
import type { Entry, Section } from './outline.ts';
import { isPhase } from './phases.ts';
import { isTableOfTasks, rowItems } from './row-items.ts';
import { announcesTasks, saysWhatToDo } from './vocabulary.ts';
import { SIGNS } from './word-signs.ts';

/** One way to read a file, with the first line that would then be a task. */
export interface Reading {
  kind: ItemKind;
  line: number;
}

/** With several readings the file is ambiguous, and with none it has no tasks. */
interface Readings {
  readings: Reading[];
  remarks?: Remark[];
  /** These are taken only if the file was read so before. */
  lessLikely?: Reading[];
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
/** So many headings or sentences of one kind say what sort of file it is. */
const MANY = 3;
/** A task seldom has more criteria than this. */
const MOST_CRITERIA = 6;
const firstOpen = ({ items }: { items: { state: string; line: number }[] }): number | undefined =>
  items.find(({ state }) => state === 'open')?.line;

/** A row that only lists one of the `headings` again is not counted. */
function openRows(lists: Lists, headings: readonly Section[] = []): Reading[] {
  if (!lists.outline.tables.some((table) => isTableOfTasks(lists, table))) return [];
  const rowOf = rowFinder(lists);
  const repeated = new Set(headings.flatMap(({ path }) => path.map((heading) => rowOf(heading)?.line)));
  return reading('rows', firstOpen({ items: rowItems(lists).items.filter(({ line }) => !repeated.has(line)) }));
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
  const areHeadingsBoxed = tasks.some(({ title }) => hasOwnBox(lists, title));
  // Under a heading that calls itself a task, boxes with no ids are its steps.
  const called = new Set(tasks.filter(({ title }) => /^\W*task \d/i.test(title)).map(({ line }) => line));
  const isStep = (entry: Entry): boolean =>
    entry.section.path.some(({ line }) => called.has(line)) && !labelOf(lists.box(entry).title.replace(/^\W*step\b/i, 'a')).label;
  const areSteps =
    earlier !== 'boxes' &&
    called.size > 1 &&
    boxes.some(isStep) &&
    open.every((entry) => isStep(entry) || lists.stateOfBox(entry) !== 'open');
  const areHeadingsNumbered =
    tasks.filter(({ title }) => hasTaskNumber(title)).length >= MANY &&
    !boxes.some((entry) => hasTaskNumber(lists.box(entry).title));
  if (areHeadingsBoxed || areHeadingsNumbered || areSteps || (tasks.length > 0 && criteria.length * 3 >= boxes.length * 2))
    return { readings: reading('headings', tasks[0]?.line) };

  // A plan of headings or rows often ends in a checklist about the whole, which has all its boxes.
  const isInChecklist = (entry: Entry): boolean =>
    headingsOf(entry).some(({ line, title }) => line !== lists.titleLine && SIGNS.checklist.test(title)) &&
    !labelOf(lists.box(entry).title).label;
  if (earlier !== 'boxes' && boxes.every(isInChecklist)) {
    const [other] = [...reading('headings', tasks[1] && tasks[0]?.line), ...openRows(lists)];
    if (other && other.line < (boxes[0]?.first.number ?? 0)) return { readings: [other] };
  }

  const [numbered] = earlier === 'boxes' || open.length === 0 ? [] : numberedTasks(lists);
  if (numbered) {
    const problem = 'The numbered headings are taken for the tasks, and their boxes for steps.';
    const remarks = earlier ? [] : [warning(numbered.line, problem, 'If each box is a task, use --items boxes.')];
    return { readings: reading('headings', numbered.line), remarks };
  }
  if (earlier === 'headings' && numberedTasks(lists).size > 0) return { readings: reading('headings', tasks[0]?.line) };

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
    !isMost(open, (entry) => saysWhatToDo(lists.box(entry).title));
  if (areResults && sections.length > 1 && sections.every((section) => saysWhatToDo(labelOf(section.title).rest)))
    return { readings: [...asBoxes, ...reading('headings', sections[0]?.line)] };

  const withBox = new Set(boxes.flatMap(({ section }) => section.path.map(({ line }) => line)));
  const bare = new Set(
    tasks.filter((section) => isNamedAsTask(lists, section) && !withBox.has(section.line)).map(({ line }) => line),
  );
  const headings = bare.size > 0 ? headingItems(lists).items.filter(({ line }) => bare.has(line)) : [];
  const others = [...openRows(lists), ...reading('headings', firstOpen({ items: headings }))];
  const haveIds = isMost(boxes, (entry) => labelOf(lists.box(entry).title).label);
  const areMostBare = isMost(tasks, ({ line }) => bare.has(line));
  // A plan whose tasks are headings with ids often ends in a checklist about the whole.
  const taskLines = new Set(tasks.map(({ line }) => line));
  const isApart = (entry: Entry): boolean =>
    lists.stateOfBox(entry) === 'open' && !entry.section.path.some(({ line }) => taskLines.has(line));
  if (bare.size >= MANY && areMostBare && !haveIds && !open.some(isApart))
    return oneOf(reading('headings', tasks[0]?.line), openRows(lists, tasks));
  // Headings may also describe the faults that a plan of boxes then mends.
  const arePlan = isMost(open, (entry) => headingsOf(entry).some(isPhase) || saysWhatToDo(lists.box(entry).title));
  if (others.length > 0 && !haveIds && (open.length === 0 || (areMostBare && !arePlan)))
    return { readings: [...asBoxes, ...others] };
  return oneOf(asBoxes, others);
}

/** Many headings with ids or fields are the tasks, and other lists explain them, unless their own heading says otherwise. */
function withEvidentHeadings(lists: Lists, evident: readonly Section[], bullets: readonly BacklogItem[]): Readings {
  const outside = (tasks: readonly { line: number }[]): BacklogItem[] => bullets.filter((item) => !isUnderAny(item, tasks));
  const isAnnounced = ({ headings }: BacklogItem): boolean => headings.slice(1).some(({ title }) => announcesTasks(title));
  const isInGroup = ({ headings }: BacklogItem): boolean =>
    headings.slice(1).some((heading) => lists.topic(heading) === 'group' && !/phase/i.test(heading.title));
  const areNamed = evident.some((section) => isNamedAsTask(lists, section));
  const areMany = evident.length >= (areNamed ? 2 : MANY);
  const others = outside(areMany ? headingItems(lists).items : evident).filter(({ title }) => !areNamed || saysWhatToDo(title));
  // A heading such as "Sprint 2" may have criteria too, above a list of its tasks.
  const listed = bullets.find(({ headings }) => /^(tasks|to ?do)$/i.test(headings.at(-1)?.title ?? ''));
  const rival = areNamed ? undefined : (listed ?? outside(evident).find(isAnnounced) ?? others.find(isInGroup));
  const asHeadings = reading('headings', evident[0]?.line);
  const asBullets = reading('bullets', (rival ?? others[0])?.line);
  const rows = openRows(lists, evident);
  return areMany && !rival && rows.length === 0
    ? oneOf(asHeadings, asBullets)
    : { readings: [...asHeadings, ...asBullets, ...rows] };
}

/** Whether there is a sign that the headings only sort the bullets, which are then no criteria or steps of theirs. */
function areSorted(lists: Lists, possible: readonly Section[], open: readonly BacklogItem[]): boolean {
  const { entries, sections } = lists.outline;
  const isDescribed = ({ title, prose }: Section): boolean =>
    /^\d+[.)] /.test(title) || prose.some(({ text }) => /[\p{L})]\.$/u.test(text));
  const over = possible.filter((section) => !announcesTasks(section.title) && entries.some((entry) => entry.section === section));
  const isArea = ({ title, prose }: Section): boolean =>
    prose.length === 0 && /^\P{L}*[\p{Lu}\p{Ll}][^\s\p{Lo}]*\P{L}*$/u.test(title);
  const isGroup = (section: Section): boolean =>
    section.body.length > 0 && ['group', 'done'].includes(lists.topic(section) ?? '');
  if (over.length === 0 || sections.length <= 2 || entries.some((entry) => lists.box(entry).status !== 'open')) return true;
  if (over.every(isDescribed) && open.length < over.length * MANY) return false;
  // The verbs of another language are not known, so there it says nothing that no bullet has one.
  return (
    open.filter(({ title }) => saysWhatToDo(title)).length * 3 >= open.length ||
    isMost(over, isArea) ||
    sections.slice(2).some(isGroup) ||
    (lists.isCalledToDo &&
      (open.length > over.length * MOST_CRITERIA || open.some(({ title }) => /(?![a-z])\p{L}/iu.test(title))))
  );
}

/** A heading such as "Performance", or one above several paragraphs with titles in bold, sorts tasks and is none. */
const sortsProse = (lists: Lists, section: Section): boolean =>
  section.prose.length > 0 &&
  (lists.topic(section) === 'group' || section.prose.filter(({ text }) => /^\*\*[^*:]{20,}\*\*/.test(text)).length > 1);

function likelyHeadings(readings: Reading[], lessLikely: Reading[]): Readings {
  const problem = 'The headings are taken for the tasks, each with all that stands under it.';
  const remarks = readings.map(({ line }) => warning(line, problem, 'If they are none, begin each task with "- [ ]".'));
  return { readings, remarks, lessLikely };
}

/** Where no heading has an id or fields, a section that begins with its list sorts tasks, and one that is prose is a task. */
function withPlainHeadings(lists: Lists, open: readonly BacklogItem[], asBullets: Reading[]): Readings {
  const { sections, entries, lines } = lists.outline;
  const possible = possibleTasks(lists).filter(({ path }) => lists.stateUnder(path) === 'open');
  const described = describedSections(lists);
  const isBacklog = lists.isCalledToDo || announcesTasks(sections[1]?.title ?? '');
  const asHeadings = reading('headings', (described[0] ?? possible[0])?.line);
  const hasOnlyHeadings = described.length > 0 || (possible.length > 1 && entries.length === 0);
  if (hasOnlyHeadings && open.every((item) => isUnderAny(item, described))) {
    const others = open.length > 0 ? asBullets : [...NOTHING, ...asBullets];
    if (described.length > 0 && described.every(({ title }) => saysWhatToDo(title)))
      return open.length > described.length * MOST_CRITERIA
        ? likelyHeadings(asHeadings, others)
        : { readings: asHeadings, lessLikely: others };
    if (!isBacklog || sections.slice(2).some((section) => sortsProse(lists, section)))
      return { readings: sections.length > 2 ? [...asHeadings, ...others] : asBullets };
    return likelyHeadings(asHeadings, others);
  }
  if (!areSorted(lists, possible, open)) {
    const areNumbered = lists.isCalledToDo && possible.length > 1 && possible.every(isNumberedHeading);
    return areNumbered ? likelyHeadings(asHeadings, asBullets) : { readings: [...asHeadings, ...asBullets] };
  }
  const sentences = lines.slice(0, (open[0]?.line ?? 1) - 1).filter(({ is, text }) => is === 'text' && text.endsWith('.'));
  const isAmidProse =
    (sections.length === 1 && sentences.length >= MANY) ||
    entries.some((entry) => isInSentence(entry.lead) && lists.stateUnder(headingsOf(entry)) === 'open');
  const mayBeProse = isAmidProse && !isBacklog && !isMost(open, ({ title }) => saysWhatToDo(title));
  return { readings: [...asBullets, ...(mayBeProse ? NOTHING : [])], lessLikely: asHeadings };
}

function withoutBoxes(lists: Lists): Readings {
  const { tables } = lists.outline;
  const all = bulletItems(lists).items;
  const bullets = all.filter(({ state }) => state !== 'note');
  const open = bullets.filter(({ state }) => state === 'open');
  const asBullets = reading('bullets', (open[0] ?? all[0])?.line);
  const rows = openRows(lists);
  const evident = evidentTasks(lists);
  const rowCount = tables.filter((table) => isTableOfTasks(lists, table)).flatMap((table) => table.rows.slice(1)).length;
  if (rows.length > 0 && rowCount >= CLEAR_LEAD * (evident.length || open.length))
    return oneOf(rows, evident.length > 0 ? reading('headings', evident[0]?.line) : reading('bullets', open[0]?.line));
  if (evident.length > 0) return withEvidentHeadings(lists, evident, open);

  const table = tables.find((each) => isTableOfTasks(lists, each));
  const asRows = reading('rows', (table ?? tables[0])?.rows[1]?.number);
  const asHeadings = reading('headings', describedSections(lists).find(({ title }) => !table || saysWhatToDo(title))?.line);
  if (table ? rows.length > 0 || open.length === 0 : asRows.length > 0 && open.length === 0)
    return { readings: [...asRows, ...(table ? reading('bullets', open[0]?.line) : [...NOTHING, ...asBullets]), ...asHeadings] };
  return withPlainHeadings(lists, open, asBullets);
}

/** `earlier` is how the file was read the last time, which settles what its text leaves open. */
export function readingsOf(lists: Lists, earlier: ItemKind | undefined): Readings {
  const boxes = lists.all.filter((entry) => lists.box(entry).hasBox && !lists.isLegend(entry));
  const { readings, remarks, lessLikely = [] } = boxes.length > 0 ? withBoxes(lists, boxes, earlier) : withoutBoxes(lists);
  // A checklist whose last box has been deleted has only its notes left.
  if (earlier === 'boxes' && lists.all.some(({ first }) => first.isBare)) return { readings: NOTHING };
  const hasOnlyBullets = boxes.length === 0 && readings.length === 1 && readings[0]?.kind === 'bullets';
  if (earlier === 'boxes' && hasOnlyBullets && lists.outline.sections.length > 1) return { readings: [...NOTHING, ...readings] };
  const isEmptied = earlier === 'bullets' && lists.all.length === 0 && !lists.isCalledToDo;
  const same = [...readings, ...lessLikely].find(({ kind, line }) => kind === earlier || (line === 0 && isEmptied));
  return same ? { readings: [same], remarks: readings.includes(same) ? remarks : [] } : { readings, remarks };
}
