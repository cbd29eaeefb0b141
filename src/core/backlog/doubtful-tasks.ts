// Names what is taken for a task, and may be none.
import { numberedWithSteps } from './heading-items.ts';
import { type BacklogItem, bySection, grouped, isMost, type Remark, warning, warningOnAll, wordsOf } from './item.ts';
import { labelOf } from './marks.ts';
import { isInChecklist } from './notes.ts';
import type { Entry } from './outline.ts';
import { isClosing, statedPhaseOf } from './phases.ts';
import { type Survey, withoutCode } from './survey.ts';
import { announcesTasks, isOnlyStatus, saysWhatToDo } from './vocabulary.ts';
import { SIGNS } from './word-signs.ts';

/** Boxes that are taken for tasks, and look like criteria, a checklist, a template or the steps of their headings. */
function doubtfulBoxes({ lists, open, kind, isChosen }: Survey): Remark[] {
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
    const areResults =
      heading !== undefined &&
      items.length > 1 &&
      isMost(items, (item) => item.title.length < 100 && !saysWhatToDo(item.title) && SIGNS.result.test(item.title));
    const problem = 'The boxes here look like criteria or a checklist, but each is taken for a task.';
    return isInChecklist(first, lists) || areResults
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
    first.ordinal === undefined &&
    owners.get(first.number)?.state === 'open' &&
    /^\S+(?: \S+)?:[*_]*$/.test(first.content ?? '') &&
    !saysWhatToDo(first.content ?? '');
  const problem = 'This bullet is taken for one task, with the bullets under it as its details.';
  return (kind === 'bullets' ? lists.outline.entries.filter(isGroup) : []).map(({ first }) =>
    warning(first.number, problem, 'If they are the tasks, make it a heading.'),
  );
}

/** Without boxes, nothing but their words and their headings tells tasks from notes. */
function doubtfulBullets({ lists, open, kind, isChosen }: Survey): Remark[] {
  const sections = bySection(open);
  const hasHeadings = lists.outline.sections.length > 2 && open.some(({ headings }) => headings.length > 0);
  if (kind !== 'bullets' || isChosen || (sections.length < 2 && !hasHeadings)) return [];
  const doubtful = sections.filter((items) => {
    const heading = items[0]?.headings.at(-1);
    const isAnnounced = heading !== undefined && (lists.topic(heading) === 'group' || announcesTasks(heading.title));
    const mayBeWhole = heading !== undefined && (/^\W*\d/.test(heading.title) || saysWhatToDo(heading.title));
    return !isAnnounced && (mayBeWhole || items.filter(({ title }) => saysWhatToDo(title)).length * 2 < items.length);
  });
  const places = doubtful.flatMap((items) => items.slice(0, 1));
  return warningOnAll(
    places,
    'Bullets that may be notes or steps are taken for tasks, from',
    'Give the tasks boxes, or use --items.',
  );
}

/** Items that are written unlike most others may be something else, in whatever language. */
function exceptions({ lists, open, items, kind, isGenerated, isInOrder }: Survey): Remark[] {
  if (isGenerated) return [];
  const tagOf = ({ line }: BacklogItem): string | undefined =>
    /^\[([^\]]{2,})\](?!\()/.exec(lists.outline.lines[line - 1]?.content ?? '')?.[1];
  const hasStatusTag = (item: BacklogItem): boolean => isOnlyStatus(tagOf(item) ?? '');
  // A mark that only some bullets have may say, in any language, that they are done.
  const byMark = grouped(kind === 'bullets' ? open : [], ({ title }) => SIGNS.mark.exec(title)?.[0]);
  // A word such as "(async)" that ends only one bullet is about its work, unless it has the form of a participle.
  const isRemark = (mark: string): boolean => byMark.get(mark)?.length === 1 && /^\([a-z]+(?<!ed|do|ok)\)/.test(mark);
  const marked = [...byMark].flatMap(([mark, same]) => (isRemark(mark) ? [] : same)).sort((a, b) => a.line - b.line);
  const oddlyTagged = isMost(items, hasStatusTag)
    ? open.filter((item) => tagOf(item) && !hasStatusTag(item))
    : marked.filter(() => marked.length < items.length);
  const inNoPhase = !isInOrder && open.some(statedPhaseOf) ? open.filter((item) => !statedPhaseOf(item) && !isClosing(item)) : [];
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

/** Kiro sometimes ticks a copy of an item, and leaves the item itself open below it. */
function tickedCopies({ items, open }: Survey): Remark[] {
  const keyOf = ({ title, headings }: BacklogItem): string => `${headings.at(-1)?.line} ${wordsOf(title)}`;
  const ticked = new Set(items.filter(({ state, label }) => state === 'done' && label !== undefined).map(keyOf));
  return warningOnAll(
    open.filter((item) => ticked.has(keyOf(item))),
    'A ticked item has the same number and title as the task on',
    'If that is done, tick it too.',
  );
}

export const doubtfulTasks = (survey: Survey): Remark[] =>
  [doubtfulBoxes, possibleGroups, doubtfulBullets, exceptions, repeatedTasks, tickedCopies].flatMap((find) => find(survey));
