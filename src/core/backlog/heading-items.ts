// Takes the items from a file whose headings are its tasks.
import { boxOf } from './boxes.ts';
import {
  type BacklogItem,
  grouped,
  type Heading,
  type ItemState,
  type ReadItems,
  type Remark,
  unclearStatus,
  warningOnAll,
  wordsOf,
} from './item.ts';
import type { Line } from './lines.ts';
import type { Lists } from './list-items.ts';
import { fieldOf, fieldsOf, isOrderLine, labelOf, readMarks, TASK_WORD } from './marks.ts';
import type { Section } from './outline.ts';
import { isPhase } from './phases.ts';
import { isTableOfTasks, rowItems } from './row-items.ts';
import { announcesTasks, isOnlyStatus, saysWhatToDo, statusBeside, statusIn, topicOf } from './vocabulary.ts';
import { SIGNS } from './word-signs.ts';

const TASK_FIELD =
  /^(?:status|priority|effort|estimate|size|owner|assignee|labels|severity|depends on|blocked by|dependencies|description|files?)$/;
/** These number a level, a version or a milestone, and no task. */
const NO_TASK_LABEL = /^(?:[PVQM]\d(?:\.\d+)*|\d[\d.]*[a-z]?)$/i;

const CALLED_TASK = new RegExp(`^(?:${TASK_WORD})`, 'i');

const isInside = (section: Section, outer: Section): boolean =>
  section.parent !== undefined && (section.parent === outer || isInside(section.parent, outer));

export const isNumberedHeading = ({ title }: Heading): boolean => /^[^\p{L}\p{N}]*\d+(?:\.\d+)*[.)]? /u.test(title);

/** Returns the numbered sections whose boxes have no ids, if they hold most of the file's boxes. */
export function numberedWithSteps(lists: Lists): Section[] {
  const boxes = lists.all.filter((entry) => lists.box(entry).hasBox && !lists.isLegend(entry));
  const steps = boxes.filter((entry) => isNumberedHeading(entry.section) && !labelOf(lists.box(entry).title).label);
  const sections = [...new Set(steps.map(({ section }) => section))].filter((section) => lists.topic(section) === undefined);
  return sections.length > 1 && steps.length * 2 > boxes.length ? sections : [];
}

const describedTasks = new WeakMap<Lists, ReadonlySet<Section>>();

/** Numbered headings are tasks if they say more than the name of an area, are described, and have statuses or all the open boxes. */
export function numberedTasks(lists: Lists): ReadonlySet<Section> {
  const known = describedTasks.get(lists);
  if (known) return known;
  const withSteps = numberedWithSteps(lists);
  const described = withSteps.filter(
    ({ title, prose }) => wordsOf(title).split(' ').length > 3 && prose.some(({ is }) => is === 'text' || is === 'code'),
  );
  const alike = new Set(lists.outline.sections.filter((each) => isNumberedHeading(each) && each.level === described[0]?.level));
  const haveAll = lists.all.every((entry) => {
    const { hasBox, status } = lists.box(entry);
    return !hasBox || status !== 'open' || alike.has(entry.section) || lists.stateOfBox(entry) !== 'open';
  });
  const haveStatuses = described.filter(({ prose }) => prose.some(({ text }) => fieldOf(text)?.name === 'status')).length > 2;
  const tasks = (haveAll || haveStatuses) && described.length * 3 >= withSteps.length * 2 ? alike : new Set<Section>();
  describedTasks.set(lists, tasks);
  return tasks;
}

/** A heading such as "⬜ Not started" sorts tasks, and its box is only a picture. */
export function hasOwnBox({ legend }: Lists, heading: string): boolean {
  const { hasBox, title } = boxOf(heading, legend);
  return hasBox && !isOnlyStatus(title) && (heading.includes('[') || topicOf(title) !== 'group');
}

/** Whether a heading has an id or a box, as "Task 3: …", "[SEC-01] …" and "[ ] …" have. */
export function isNamedAsTask(lists: Lists, { title, parent }: Section): boolean {
  const box = boxOf(title, lists.legend);
  const bare = box.title.replace(/^[^\p{L}\p{N}[]+/u, '');
  const { label } = labelOf(bare);
  if (hasOwnBox(lists, title) || /\s\(id: [\w-]+\)/.test(title)) return true;
  if (label !== undefined && /^step/i.test(bare))
    return !parent || (!isNamedAsTask(lists, parent) && lists.topic(parent) !== 'detail');
  return label !== undefined && (!NO_TASK_LABEL.test(label) || CALLED_TASK.test(bare));
}

const FIELD_NAME = /^(?:[-*+] )?\*\*([^*:：]{1,25})(?:[:：]\*\*|\*\* ?[:：])/;
const fieldNameOf = ({ is, text }: Line): string | undefined => (is === 'code' ? undefined : FIELD_NAME.exec(text)?.[1]);

/**
 * Returns the sections that are written to one pattern, whatever its words. Those have few plain bullets, and the same field as two
 * beside them or three fields of the only other one. Or else they are a numbered series in much of the file, which are described and
 * say more than an area's name, or are the parts of a chapter.
 */
function sectionsOfOnePattern(lists: Lists): Section[] {
  const isDetail = (section: Section): boolean => lists.topic(section) === 'detail';
  const sections = lists.outline.sections
    .slice(1)
    .filter(
      (each) =>
        [undefined, 'group'].includes(lists.topic(each)) || (isDetail(each) && isNumberedHeading(each) && each.path.length > 2),
    );
  const withBoxes = new Set(
    lists.all.flatMap((entry) => (lists.box(entry).hasBox ? entry.section.path.map(({ line }) => line) : [])),
  );
  const bullets = grouped(lists.outline.entries, ({ section, lead }) => (lead ? undefined : section));
  const parents = new Set(sections.map(({ parent }) => parent));
  const isPart = (section: Section): boolean => section.path.length > 2 && !parents.has(section);
  const isDescribed = ({ title, prose }: Section): boolean => wordsOf(title).split(' ').length > 3 && prose.length > 0;
  const hasFewBullets = (section: Section): boolean => {
    const own = bullets.get(section) ?? [];
    return own.filter(({ first }) => fieldNameOf(first)).length * 2 >= own.length;
  };
  return [...grouped(sections, ({ level }) => level).values()].flatMap((all) => {
    const alike = all.filter(({ line }) => !withBoxes.has(line));
    const names = alike
      .filter(hasFewBullets)
      .flatMap((section) => [...new Set(section.body.map(fieldNameOf))].map((name) => ({ name, section })));
    const byName = [...grouped(names, ({ name }) => name).values()];
    const pairs = byName.filter(({ length }) => length === 2 && alike.length === 2);
    const withField = (pairs.length > 2 ? pairs : byName.filter(({ length }) => length > 2)).flat();
    if (withField.length > 0) return [...new Set(withField.map(({ section }) => section))];
    const numbered = alike.filter(isNumberedHeading);
    const described = numbered.filter((each) => !isDetail(each) && (isDescribed(each) || isPart(each)));
    const hasChapters = lists.outline.sections.some(
      (each) => each.level === all[0]?.level && isNumberedHeading(each) && !alike.includes(each),
    );
    const fillsFile = ((numbered.at(-1)?.line ?? 0) - (numbered[0]?.line ?? 0)) * 5 > lists.outline.lines.length;
    return fillsFile && described.length > 1 && described.length * 3 >= numbered.length * 2 && !hasChapters ? numbered : [];
  });
}

const patterns = new WeakMap<Lists, ReadonlySet<Section>>();

function patterned(lists: Lists): ReadonlySet<Section> {
  const found = patterns.get(lists) ?? new Set(sectionsOfOnePattern(lists));
  patterns.set(lists, found);
  return found;
}

/** Returns the sections that could be tasks, which those with a title such as "Notes" or "High priority" cannot. */
export function possibleTasks(lists: Lists): Section[] {
  const headed = lists.outline.sections.slice(1);
  const hasTitle =
    headed.length > 1 &&
    (/^to-? ?do\b.{0,12}$|\bto-? ?do(?: list)?$/i.test(headed[0]?.title ?? '') ||
      headed.slice(1).every(({ level }) => level > (headed[0]?.level ?? 0)));
  const isOnlyLabel = ({ title, body }: Section): boolean => body.length === 0 && /^https?:\S+$|[:：]$/.test(title);
  return headed
    .slice(hasTitle ? 1 : 0)
    .filter((section) => !isOnlyLabel(section))
    .filter((section) => lists.topic(section) === undefined || isNamedAsTask(lists, section) || patterned(lists).has(section));
}

/** Returns the innermost sections that have an id, a box, criteria or the fields of a task. */
export function evidentTasks(lists: Lists): Section[] {
  const withCriteria = new Set(
    lists.outline.sections.flatMap((each) => (lists.topic(each) === 'criteria' ? (each.parent ?? []) : [])),
  );
  const isTaskField = ({ text, is, indent }: Line): boolean => {
    const name = is === 'code' || indent > 1 ? '' : (fieldOf(`${text} `)?.name ?? /^\*\*(.+)\*\*$/.exec(text)?.[1] ?? '');
    return name !== '' && (TASK_FIELD.test(name) || topicOf(name) === 'criteria');
  };
  const hasFields = ({ title, body }: Section): boolean =>
    body.some(isTaskField) || isOnlyStatus(/^\[([^\]]+)\] ./.exec(title)?.[1] ?? '');
  const possible = possibleTasks(lists);
  const named = possible.filter((section) => isNamedAsTask(lists, section) || numberedTasks(lists).has(section));
  const found =
    named.length > 0
      ? named
      : possible.filter((section) => withCriteria.has(section) || patterned(lists).has(section) || hasFields(section));
  const outer = new Set(found.flatMap(({ path }) => path.slice(0, -1).map(({ line }) => line)));
  return found.filter(({ line }) => !outer.has(line));
}

/** Returns the sections that are one piece of work each: those that are mostly prose, or whose heading says what to do. */
export function describedSections(lists: Lists): Section[] {
  const { sections, entries, tables } = lists.outline;
  const others = new Set([...sections.map(({ parent }) => parent), ...tables.map(({ section }) => section)]);
  const bulletsOf = grouped(entries, ({ section }) => section);
  return possibleTasks(lists).filter((section) => {
    if (others.has(section) || lists.stateUnder(section.path) !== 'open' || announcesTasks(section.title)) return false;
    const bullets = bulletsOf.get(section) ?? [];
    const instructions = bullets.filter((entry) => saysWhatToDo(lists.box(entry).title));
    if (saysWhatToDo(section.title)) return instructions.length * 2 <= bullets.length;
    const prose = section.prose.filter(({ is, text }) => is === 'text' && !/^\s*[_*(][^*]/.test(text));
    return (
      instructions.length * 4 <= bullets.length && prose.length * 2 > bullets.length && prose.length > Math.min(1, bullets.length)
    );
  });
}

/** Returns the sections that are tasks, and those of them that are tasks only by their place. */
function taskSections(lists: Lists): { tasks: Section[]; guessed: Section[] } {
  const possible = possibleTasks(lists);
  const evident = evidentTasks(lists);
  const instructing = possible.filter(({ title }) => saysWhatToDo(title));
  const [commonest = []] = [...grouped(instructing.length > 0 ? instructing : possible, ({ level }) => level).values()].sort(
    (a, b) => b.length - a.length,
  );
  const sure = new Set(evident.length > 0 ? evident : commonest);
  const levels = new Set([...sure].map(({ level }) => level));
  const outer = new Set([...sure].flatMap(({ path }) => path.slice(0, -1).map(({ line }) => line)));
  const sureLines = new Set([...sure].map(({ line }) => line));
  const beside = possible.filter(
    ({ level, line, path }) => levels.has(level) && !outer.has(line) && !path.some((each) => sureLines.has(each.line)),
  );
  const areNamed = evident.some((section) => isNamedAsTask(lists, section) || numberedTasks(lists).has(section));
  const parents = new Set(lists.outline.sections.map(({ parent }) => parent));
  const areAllEmpty = possible.every(({ body }) => body.length === 0);
  const isLikeThem = (section: Section): boolean => {
    const { title, body, parent } = section;
    // A plan often numbers the steps of its first phase only.
    const fillsPhase = parent !== undefined && isPhase(parent) && !outer.has(parent.line);
    const hasContent = body.length > 0 || parents.has(section) || areAllEmpty;
    return !SIGNS.checklist.test(title) && (saysWhatToDo(title) || ((!areNamed || fillsPhase) && hasContent));
  };
  const tasks = new Set([...sure, ...beside.filter(isLikeThem)]);
  const guessed = evident.length > 0 ? beside.filter((section) => tasks.has(section) && !saysWhatToDo(section.title)) : [];
  return { tasks: possible.filter((section) => tasks.has(section)), guessed };
}

function stateOf(lists: Lists, section: Section, detail: readonly Line[], remarks: Remark[]): ItemState {
  const { status, hasBox } = boxOf(section.title, lists.legend);
  if (status !== 'open' || hasBox) return status;
  // A status in brackets, as in "[DONE]", counts as a box here.
  const boxes = detail.flatMap(({ is, content = '' }) => {
    const box = is === 'item' ? boxOf(content, lists.legend) : undefined;
    return box && box.title !== content ? box : [];
  });
  const hasOpenBox = boxes.some((box) => box.status === 'open');
  for (const { text, number, is } of detail) {
    const field = is === 'code' ? undefined : fieldsOf(text).find(({ name }) => name === 'status');
    if (!field) continue;
    const stated = statusBeside(
      field.value,
      detail.some((line) => isOrderLine(line.text)),
    );
    const above = lists.stateUnder(section.path.slice(0, -1));
    if (above !== 'open' && !statusIn(field.value)) return above;
    // Where a status is in words of the writer's own, an open box makes it likely that work is left.
    if (!stated) remarks.push({ ...unclearStatus(number, field.value), isMistake: !hasOpenBox });
    if (!stated && hasOpenBox) return 'open';
    return stated === 'open' && above === 'optional' ? above : (stated ?? 'dropped');
  }
  if (/\b(?:PARTIAL|IN PROGRESS|PENDING|NOT STARTED)\W*$/.test(section.title)) return 'open';
  return boxes.length > 0 && !hasOpenBox ? 'done' : lists.stateUnder(section.path.slice(0, -1));
}

/** A table may list the headings again, with their statuses and their order. Returns a heading's row by its id and its words. */
export function rowFinder(lists: Lists): (heading: Heading) => BacklogItem | undefined {
  const hasRows = lists.outline.tables.some((table) => isTableOfTasks(lists, table));
  const byLabel = grouped(hasRows ? rowItems(lists).items : [], ({ label }) => label);
  return ({ title }) => {
    const { label = '', rest } = labelOf(title.replace(/^[^\p{L}\p{N}[]+/u, ''));
    const words = new Set(wordsOf(rest).split(' '));
    const sharesWord = (row: BacklogItem): boolean =>
      wordsOf(row.title)
        .split(' ')
        .some((word) => word.length > 3 && words.has(word));
    return byLabel.get(label)?.find((row) => /^\D/.test(label) || sharesWord(row));
  };
}

export function headingItems(lists: Lists, { tasks, guessed } = taskSections(lists)): ReadItems {
  const rowOf = rowFinder(lists);
  const { sections, lines } = lists.outline;
  const remarks: Remark[] = [];
  const items = tasks.map((section) => {
    const next = sections.slice(sections.indexOf(section) + 1).find((each) => !isInside(each, section));
    const body = lines.slice(section.line, next ? next.line - 1 : undefined);
    const isWritten = ({ is }: Line): boolean => is !== 'blank' && is !== 'rule';
    const detail = body.slice(body[0]?.is === 'rule' ? 1 : 0, body.findLastIndex(isWritten) + 1);
    const listed = section.path.map(rowOf).find((row) => row?.state === 'done' || row?.state === 'dropped');
    const state = listed?.state ?? stateOf(lists, section, detail, remarks);
    const { remarks: own, ...marks } = readMarks(section.line, boxOf(section.title, lists.legend).title, detail);
    if (state === 'open') remarks.push(...own);
    return {
      ...marks,
      mentions: [...marks.mentions, ...(rowOf(section)?.mentions ?? [])],
      state,
      line: section.line,
      lastLine: detail.at(-1)?.number ?? section.line,
      headings: section.path.slice(0, -1),
    };
  });
  const unlike = items.filter(({ line, state }) => state === 'open' && guessed.some((section) => section.line === line));
  remarks.push(
    ...warningOnAll(
      unlike,
      'A heading without the fields of the others is taken for a task on',
      'If it is none, call it "Notes".',
    ),
  );
  return { items: items.filter(({ text }) => text !== ''), remarks };
}
