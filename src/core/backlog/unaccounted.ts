// Names what a reading does not account for, so that a file which is misread is not misread in silence.
import { oneLine } from '../text.ts';
import { isNamedAsTask, numberedWithSteps } from './heading-items.ts';
import {
  warningOnAll,
  type BacklogItem,
  bySection,
  grouped,
  type Heading,
  ownersOf,
  type Remark,
  warning,
  wordsOf,
} from './item.ts';
import type { Line } from './lines.ts';
import { headingsOf, type Lists } from './list-items.ts';
import { fieldsOf, labelOf } from './marks.ts';
import { leadingIdOf } from './names.ts';
import type { ItemKind } from './origin.ts';
import type { Entry, Section } from './outline.ts';
import { phaseOf } from './phases.ts';
import { statedOrderOf } from './stated-order.ts';
import { announcesTasks, asideIn, isOnlyStatus, isOrder, statusIn } from './vocabulary.ts';
import { SIGNS, signIn } from './word-signs.ts';

export interface Account {
  lists: Lists;
  items: readonly BacklogItem[];
  kind: ItemKind;
  /** Whether a person has said what the tasks are, and so what they are not. */
  isChosen: boolean;
  /** Whether the tasks wait for each other in the order of the file or of its phases. */
  isOrdered: boolean;
  /** Whether that is so because the file asks for it. */
  isInOrder: boolean;
  /** Whether it is from spec-kit or Kiro, whose other sections only explain the tasks. */
  isGenerated: boolean;
}

interface Survey extends Account {
  open: BacklogItem[];
  /** The innermost item that each line is part of. */
  owners: Map<number, BacklogItem>;
  /** The lines of the headings that have an item under them, and of those that have an open one. */
  overItems: Set<number>;
  overOpen: Set<number>;
}

const OPEN_BOX = /(?:^|[\s|>])(?:\[ \]|☐)\*?[\s|]+[^\s|]|\|\s*(?:\[ \]|☐)\s*\|/;
const isMost = <Value>(values: readonly Value[], test: (value: Value) => boolean): boolean =>
  values.filter(test).length * 2 > values.length;
const isWritten = ({ is }: Line): boolean => is !== 'code' && is !== 'comment' && is !== 'blank';
const withoutCode = (text: string): string => text.replace(/`[^`]*`/g, '``');
const isTitle = ({ outline: { sections } }: Lists, line: number): boolean =>
  sections[1]?.line === line && sections[1].level === 1;
const headingLines = (items: readonly BacklogItem[]): Set<number> =>
  new Set(items.flatMap(({ headings }) => headings.map(({ line }) => line)));

const isExplanation = (lists: Lists, headings: readonly Heading[]): boolean =>
  lists.stateUnder(headings) !== 'open' || headings.some((each) => lists.topic(each) === 'detail');

const linesWithHeading = ({ outline }: Lists, { line, body }: Section): Line[] => [
  ...outline.lines.slice(Math.max(0, line - 1), line),
  ...body,
];

/** Whether lines outside the items give an order by the items' ids, which is then followed. */
const statesOrder = ({ items, owners }: Survey, lines: readonly Line[]): boolean =>
  lines
    .flatMap((line) => (owners.has(line.number) ? [] : statedOrderOf(line)))
    .some(({ later }) => items.some(({ label, number }) => later.includes(label ?? `${number}`)));

const legendLines = (lists: Lists): Set<number> =>
  new Set(lists.all.filter((entry) => lists.isLegend(entry)).map(({ first }) => first.number));

/** Open boxes that are no task, no step of one and not counted as left out. */
function strayBoxes({ lists, owners }: Survey): Remark[] {
  const legend = legendLines(lists);
  const isStray = (line: Line): boolean => {
    const owner = owners.get(line.number);
    if (owner && (owner.line === line.number || !['done', 'group'].includes(owner.state))) return false;
    const text = withoutCode(line.text);
    const explainsMarks = line.is !== 'item' && /\[[x~]\]/i.test(text);
    return isWritten(line) && !legend.has(line.number) && !explainsMarks && OPEN_BOX.test(text);
  };
  return lists.outline.sections.flatMap((section) => {
    const own = linesWithHeading(lists, section);
    const stray = lists.topic(section) === 'legend' ? [] : own.filter(isStray);
    const problem = `${stray.length > 1 ? `${stray.length} open boxes here are` : 'This open box is'} part of no task, and left out.`;
    return stray[0] ? warning(stray[0].number, problem, 'If one is a task, move it to the other tasks.') : [];
  });
}

/** Headings outside all items that are written as tasks are. They are named even if nothing stands under them. */
function strayHeadings({ lists, owners, overItems, isChosen, isGenerated, kind }: Survey): Remark[] {
  const isLikeTask = (section: Section): boolean =>
    isNamedAsTask(lists, section) || (!isGenerated && isOrder(section.title) && !SIGNS.advice.test(section.title));
  const headings = (isChosen ? [] : lists.outline.sections.slice(2))
    .filter(({ line, path }) => !overItems.has(line) && !owners.has(line) && !isExplanation(lists, path))
    .filter((section) => isLikeTask(section) && (section.body.some(isWritten) || lists.topic(section) === undefined));
  return warningOnAll(headings, 'What looks like work is no task on', `If it is work, write it as the file's ${kind} are.`);
}

const unheeded = (line: number, words: string, what: string): Remark =>
  warning(line, `"${oneLine(words, 40)}" changes nothing: ${what}.`, 'To leave out an item, give it "[-]" or strike it out.');

/** Words of option, deferral, blocking or completion about items that are tasks all the same. */
function unheededStates({ lists, open, owners, overItems, overOpen }: Survey): Remark[] {
  const headings = new Map(open.flatMap((item) => item.headings.map((heading) => [heading.line, heading.title])));
  const inHeadings = [...headings].flatMap(([line, text]) => {
    const words = isTitle(lists, line) ? undefined : signIn(text, 'heading');
    return words ? unheeded(line, words, 'the open items under this heading are tasks') : [];
  });
  const inItems = open.flatMap(({ line, text, title: own }) => {
    const status = text
      .split('\n')
      .flatMap((each) => (/status/i.test(each) ? fieldsOf(each) : []))
      .find(({ name, value }) => name === 'status' && !/^\W*blocked/i.test(value) && (statusIn(value) ?? 'open') !== 'open');
    const words = signIn(withoutCode(own), 'title') ?? status?.value;
    return words ? unheeded(line, words, 'this item is a task') : [];
  });
  const labels = new Set(open.flatMap(({ label = '' }) => (/^\D|\./.test(label) ? label : [])));
  const namesOpenItem = (text: string): boolean => (text.match(/[A-Z-]*\d+(?:\.\d+)*/g) ?? []).some((id) => labels.has(id));
  const inSentences = lists.outline.sections.flatMap((section) => {
    const isAbove = overOpen.has(section.line) || (section.level === 0 && open.length > 0);
    for (const line of section.body.filter(
      (each) => isWritten(each) && !owners.has(each.number) && !overItems.has(each.number),
    )) {
      const words = signIn(withoutCode(line.text), 'sentence');
      if (words && ((isAbove && line.is !== 'item') || namesOpenItem(line.text)))
        return unheeded(line.number, words, 'the open items that it speaks of are tasks');
    }
    return [];
  });
  return [...inHeadings, ...inItems, ...inSentences];
}

/** A word in a title may be about the work and not about the item, so what it leaves out is named. */
function leftOutByWords({ items }: Survey): Remark[] {
  return items
    .filter(({ state, title, parent }) => state !== 'open' && state !== parent?.state && asideIn(title) === state)
    .map(({ line, state }) =>
      warning(
        line,
        `This item is left out, as its words say that it is ${state === 'optional' ? state : 'not to be done now'}.`,
        'To make it a task, take them out.',
      ),
    );
}

/** Words of order that make no task wait. */
function unheededOrder(survey: Survey): Remark[] {
  const { lists, items, open, owners, overOpen, isOrdered, isInOrder, isGenerated } = survey;
  if (open.length < 2 || isGenerated) return [];
  const said = (line: number, words: string): Remark =>
    warning(line, `"${oneLine(words, 40)}" makes no task wait.`, 'Write "(after: NAME)", or a line "Do these in order".');
  const inItems = open.flatMap(({ mentions }) => {
    const unread = mentions.find(
      ({ certainty, written, names }) =>
        certainty === 'prose' && /^(?:depend|blocked)/i.test(written) && !leadingIdOf(names.replace(/^\W+/, '')),
    );
    return unread && mentions.every(({ certainty }) => certainty === 'prose') ? said(unread.line, unread.written) : [];
  });
  const preamble = isInOrder ? [] : lists.outline.lines.slice(0, (items[0]?.line ?? 1) - 1);
  const sequence = preamble.find((each) => isWritten(each) && SIGNS.sequence.test(each.text));
  if (sequence) inItems.push(said(sequence.number, SIGNS.sequence.exec(sequence.text)?.[0] ?? ''));
  if (isOrdered) {
    const free = lists.outline.sections.find(({ line, title }) => overOpen.has(line) && SIGNS.anyOrder.test(title));
    const problem = 'The tasks under this heading wait in the order of the file, although it speaks of work side by side.';
    return free ? [...inItems, warning(free.line, problem, 'Put those that can run together into one phase.')] : inItems;
  }
  const placed = lists.outline.sections.find(({ line, title }) => overOpen.has(line) && SIGNS.place.test(title));
  const labels = lists.outline.lines.filter(({ is, text, number }) => is === 'text' && text.length < 30 && !owners.has(number));
  const [, stage] = [
    ...lists.outline.sections.filter(({ line, title }) => overOpen.has(line) && SIGNS.stage.test(title)),
    ...labels.filter(({ text }) => SIGNS.stage.test(text)).map(({ number, text }) => ({ line: number, title: text })),
    ...open.filter(({ title }) => SIGNS.stageInTitle.test(title)),
  ];
  // A table's header names a column, and a section that gives ids in an order has been read.
  const headers = new Set(lists.outline.tables.map(({ rows }) => rows[0]));
  const line = lists.outline.sections
    .filter(({ body }) => !statesOrder(survey, body))
    .flatMap((section) => linesWithHeading(lists, section))
    .find((each) => isWritten(each) && !owners.has(each.number) && !headers.has(each) && SIGNS.order.test(each.text));
  const [words] = SIGNS.order.exec(line?.text ?? '') ?? [];
  const first = lists.outline.lines.find(
    (each) =>
      isWritten(each) && SIGNS.first.test(each.text) && (overOpen.has(each.number) || owners.get(each.number)?.state === 'open'),
  );
  return [
    ...inItems,
    ...(first ? [said(first.number, SIGNS.first.exec(first.text)?.[0] ?? '')] : []),
    ...(placed ? [said(placed.line, placed.title)] : []),
    ...(stage ? [said(stage.line, stage.title)] : []),
    ...(line && words ? [said(line.number, words)] : []),
  ];
}

/** Boxes that are taken for tasks, and look like criteria, a checklist, a template or the steps of their headings. */
function doubtfulTasks({ lists, open, kind, isChosen }: Survey): Remark[] {
  const remarks = bySection(open).flatMap((items) => {
    const [first] = items;
    const heading = first?.headings.at(-1);
    const placeholder = items.find((item) => SIGNS.placeholder.test(withoutCode(item.title)));
    if (placeholder)
      return warning(
        placeholder.line,
        'This looks like part of a template, but is taken for a task.',
        'Fill it in, or delete it.',
      );
    if (kind !== 'boxes' || !first || isMost(items, ({ label }) => label !== undefined)) return [];
    const isCalledSo = heading !== undefined && !isTitle(lists, heading.line) && SIGNS.checklist.test(heading.title);
    const areResults =
      heading !== undefined &&
      items.length > 1 &&
      isMost(items, (item) => item.title.length < 100 && !isOrder(item.title) && SIGNS.result.test(item.title));
    const problem = 'The boxes here look like criteria or a checklist, but each is taken for a task.';
    return isCalledSo || areResults
      ? warning(first.line, problem, 'If they are none, put them under a heading "Acceptance criteria".')
      : [];
  });
  const underHeading = grouped(
    open.flatMap(({ headings }) => headings),
    ({ line }) => line,
  );
  const [numbered] =
    kind === 'boxes' && !isChosen ? numberedWithSteps(lists).filter(({ line }) => (underHeading.get(line)?.length ?? 0) > 1) : [];
  const problem = 'Each box under this numbered heading is taken for a task, and not for a step of it.';
  const isWhole = numbered && labelOf(numbered.title).rest.trim().split(/\s+/).length > 1;
  return isWhole
    ? [...remarks, warning(numbered.line, problem, 'If the headings are the tasks, use --items headings.')]
    : remarks;
}

/** A bullet such as "Server:" may only sort the bullets under it. */
function possibleGroups({ lists, owners, kind }: Survey): Remark[] {
  const isGroup = ({ first, children }: Entry): boolean =>
    children.length > 1 &&
    owners.get(first.number)?.state === 'open' &&
    /^\S+(?: \S+)?:[*_]*$/.test(first.content ?? '') &&
    !isOrder(first.content ?? '');
  const problem = 'This bullet is taken for one task, with the bullets under it as its details.';
  return (kind === 'bullets' ? lists.outline.entries.filter(isGroup) : []).map(({ first }) =>
    warning(first.number, problem, 'If they are the tasks, make it a heading.'),
  );
}

/** Whatever its words are, text that is part of no item, introduces none and is not known for notes may be work. */
function unreadText(survey: Survey, named: ReadonlySet<number>): Remark[] {
  const { lists, owners, overItems, isChosen, isGenerated, kind } = survey;
  if (isChosen || isGenerated) return [];
  const legend = legendLines(lists);
  const isTaken = (line: number): boolean => owners.has(line) || named.has(line) || legend.has(line);
  const saysMore = (each: Line): boolean =>
    isWritten(each) && each.is !== 'rule' && !/^\P{L}*(?:none|nothing|no \w+|$)/iu.test(each.text);
  // A field, an aside in italics and a few closing words are about the items.
  const isRemark = ({ text, number }: Line): boolean => /^\s*[*_<(]|^.{0,12}$/.test(text) || overItems.has(number);
  const entriesOf = grouped(lists.outline.entries, ({ section }) => section);
  const unread = lists.outline.sections.flatMap((section) => {
    const { line, path, body, prose } = section;
    const isExplained = isExplanation(lists, path);
    if (isTaken(line) || statesOrder(survey, body)) return [];
    const firstItem = body.find(({ number }) => isTaken(number))?.number ?? Infinity;
    const mayIntroduce = line === 0 || isTitle(lists, line) || overItems.has(line) || firstItem < Infinity;
    const hasTable = firstItem === Infinity && body.some(({ is }) => is === 'table');
    if ((!mayIntroduce || hasTable) && !isExplained) return body.some(saysMore) ? [Math.max(1, line)] : [];
    const isFree = ({ first, detail }: Entry): boolean => ![first, ...detail].some(({ number }) => isTaken(number));
    const plainLists = (entriesOf.get(section) ?? [])
      .filter((entry) => entry.siblings[0] === entry && entry.siblings.every(isFree) && !isExplanation(lists, headingsOf(entry)))
      .map(({ first }) => first);
    const isWork = ({ is, text, number }: Line): boolean =>
      is === 'text' && (number > firstItem || /^\W*(?:TODO|FIXME):/.test(text) || (kind === 'bullets' && isOrder(text)));
    const texts = prose.filter((each) => !isExplained && isWork(each) && !isRemark(each) && !isTaken(each.number));
    const found = new Set([...plainLists, ...texts]);
    const numbers = new Set([...found].filter(saysMore).map(({ number }) => number));
    return [...numbers].filter((number) => !numbers.has(number - 1)).sort((a, b) => a - b);
  });
  const places = unread.map((line) => ({ line }));
  return warningOnAll(places, 'No task is taken from what begins on', `If work is meant, write it as the file's ${kind} are.`);
}

/** Without boxes, nothing but their words and their headings tells tasks from notes. */
function doubtfulBullets({ lists, open, kind, isChosen }: Survey): Remark[] {
  const sections = bySection(open);
  const hasHeadings = lists.outline.sections.length > 2 && open.some(({ headings }) => headings.length > 0);
  if (kind !== 'bullets' || isChosen || (sections.length < 2 && !hasHeadings)) return [];
  const doubtful = sections.filter((items) => {
    const heading = items[0]?.headings.at(-1);
    const isAnnounced = heading !== undefined && (lists.topic(heading) === 'group' || announcesTasks(heading.title));
    const mayBeWhole = heading !== undefined && (/^\W*\d/.test(heading.title) || isOrder(heading.title));
    return !isAnnounced && (mayBeWhole || items.filter(({ title }) => isOrder(title)).length * 2 < items.length);
  });
  const places = doubtful.flatMap((items) => items.slice(0, 1));
  return warningOnAll(
    places,
    'Bullets that may be notes or steps are taken for tasks, from',
    'Give the tasks boxes, or use --items.',
  );
}

/** Items that are written unlike most others may be something else, in whatever language. */
function exceptions({ lists, open, items, kind, isGenerated }: Survey): Remark[] {
  if (isGenerated) return [];
  const tagOf = ({ line }: BacklogItem): string | undefined =>
    /^\[([^\]]{2,})\](?!\()/.exec(lists.outline.lines[line - 1]?.content ?? '')?.[1];
  const hasStatusTag = (item: BacklogItem): boolean => isOnlyStatus(tagOf(item) ?? '');
  // A mark that only some bullets have may say, in any language, that they are done.
  const marked = kind === 'bullets' ? open.filter(({ title }) => SIGNS.mark.test(title)) : [];
  const oddlyTagged = isMost(items, hasStatusTag)
    ? open.filter((item) => tagOf(item) && !hasStatusTag(item))
    : marked.filter(() => marked.length < items.length);
  const inNoPhase = open.some(phaseOf) ? open.filter((item) => !phaseOf(item)) : [];
  const besidePhases = [...grouped(inNoPhase, ({ headings }) => headings.at(-1)).values()];
  const reports = kind === 'bullets' ? open.filter(({ title }) => SIGNS.past.test(title)) : [];
  return [
    ...warningOnAll(
      oddlyTagged,
      'A status that is not known, or a mark that may be one, is taken for open on',
      'Write [TODO], [DONE] or [DROPPED].',
    ),
    ...warningOnAll(
      besidePhases.flatMap((section) => section.slice(0, 1)),
      'Tasks that are in no phase, and so in no order with the phases, begin on',
      'Move them into a phase, or under "Acceptance criteria" if they are no tasks.',
    ),
    ...warningOnAll(reports, 'What reads like work that is done is taken for a task on', 'If it is done, give it "[x]".'),
  ];
}

/** A summary may list the tasks again, and only one of the two may have been ticked. */
function repeatedTasks({ items }: Survey): Remark[] {
  const keyOf = ({ label = '', text, parent, state }: BacklogItem): string | undefined => {
    if (/^[A-Z]+-?\d\d/.test(label)) return state === 'open' || state === 'done' ? label : undefined;
    return state === 'open' && label === '' && !parent?.label ? wordsOf(text) : undefined;
  };
  const repeated = [...grouped(items, keyOf).values()].flatMap((same) => {
    const first = same.find(({ state }) => state === 'done') ?? same[0];
    return same.filter(({ state, headings }) => state === 'open' && headings.at(-1) !== first?.headings.at(-1));
  });
  const problem = 'An item under another heading has the same id or words as the one on';
  return warningOnAll(
    repeated.sort((a, b) => a.line - b.line),
    problem,
    'If it is the same work, take one out.',
  );
}

/** A line that one of the `earlier` remarks names is not named again. */
export function unaccountedFor(account: Account, earlier: readonly Remark[]): Remark[] {
  const { items } = account;
  const open = items.filter(({ state }) => state === 'open');
  const owners = ownersOf(items);
  const survey = { ...account, open, owners, overItems: headingLines(items), overOpen: headingLines(open) };
  const checks = [strayBoxes, strayHeadings, leftOutByWords, unheededStates, unheededOrder, doubtfulTasks, possibleGroups];
  const found = [...checks, doubtfulBullets, exceptions, repeatedTasks].flatMap((find) => find(survey));
  found.push(...unreadText(survey, new Set([...earlier, ...found].map(({ line }) => line))));
  const named = new Set(earlier.map(({ line }) => line));
  return [...grouped(found, ({ line }) => (named.has(line) ? undefined : line)).values()].flatMap((same) => same.slice(0, 1));
}
