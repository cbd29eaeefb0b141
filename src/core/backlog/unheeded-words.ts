// Names the words of state or of order that a reading has not followed, or may have followed wrongly.
import { oneLine } from '../text.ts';
import { boxOf } from './boxes.ts';
import { type BacklogItem, grouped, type Remark, warning, warningOnAll } from './item.ts';
import { isWritten } from './lines.ts';
import { fieldsOf } from './marks.ts';
import { leadingIdOf } from './names.ts';
import { linesWithHeading, statesOrder, type Survey, withoutCode } from './survey.ts';
import { asideIn, statusIn } from './vocabulary.ts';
import { SIGNS, signIn } from './word-signs.ts';

const unheeded = (line: number, words: string, what: string): Remark =>
  warning(line, `"${oneLine(words, 40)}" changes nothing: ${what}.`, 'To leave out an item, strike it out with "~~".');

/** Words of option, deferral, blocking or completion about items that are tasks all the same. */
function unheededStates({ lists, open, owners, overItems, overOpen }: Survey): Remark[] {
  const headings = new Map(open.flatMap((item) => item.headings.map((heading) => [heading.line, heading.title])));
  const inHeadings = [...headings].flatMap(([line, text]) => {
    const words = line === lists.titleLine ? undefined : signIn(text, 'heading');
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
      const explainsMark = /\[[^\w\s]\]/.test(line.text);
      const words = explainsMark ? undefined : signIn(withoutCode(line.text), 'sentence');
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

/** People mean many things by a mark such as "[-]", so the items that one leaves out are named. */
function leftOutByMarks({ lists, items }: Survey): Remark[] {
  const markOf = ({ line, state }: BacklogItem): string | undefined =>
    state === 'note' ? undefined : boxOf(lists.outline.lines[line - 1]?.content ?? '', lists.legend).closingMark;
  return [...grouped(items, markOf)].flatMap(([mark, marked]) =>
    warningOnAll(
      marked,
      `[${mark}] is taken to mean ${lists.legend.get(mark)}, so there is no task for`,
      `If work is left, add a line "[${mark}] = in progress".`,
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
  const mentioned = new Set(items.flatMap(({ mentions }) => mentions.map(({ line }) => line)));
  const line = lists.outline.sections
    .filter((section) => !statesOrder(survey, section))
    .flatMap((section) => linesWithHeading(lists, section))
    .filter(({ number }) => !owners.has(number) && !mentioned.has(number))
    .find((each) => isWritten(each) && !headers.has(each) && SIGNS.order.test(each.text));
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

export const unheededWords = (survey: Survey): Remark[] =>
  [leftOutByMarks, leftOutByWords, unheededStates, unheededOrder].flatMap((find) => find(survey));
