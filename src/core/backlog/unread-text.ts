// Names what is part of no task, and may be work.
import { isNamedAsTask } from './heading-items.ts';
import { grouped, type Heading, type Remark, warning, warningOnAll } from './item.ts';
import { isWritten, type Line } from './lines.ts';
import { headingsOf, type Lists } from './list-items.ts';
import { labelOf } from './marks.ts';
import type { Entry, Section } from './outline.ts';
import { linesWithHeading, statesOrder, type Survey, withoutCode } from './survey.ts';
import { saysWhatToDo } from './vocabulary.ts';
import { SIGNS } from './word-signs.ts';

const OPEN_BOX = /(?:^|[\s|>])(?:\[ \]|☐)\*?[\s|]+[^\s|]|\|\s*(?:\[ \]|☐)\s*\|/;

const isExplanation = (lists: Lists, headings: readonly Heading[]): boolean =>
  lists.stateUnder(headings) !== 'open' || headings.some((each) => lists.topic(each) === 'detail');

/** Returns the lines of a legend, and of an overview that lists the open tasks again by their ids. Neither has work of its own. */
function explainedLines({ lists, open, owners }: Survey): Set<number> {
  const labels = new Set(open.flatMap(({ label = '' }) => (/^[A-Z]/.test(label) ? label : [])));
  const isInOverview = (entry: Entry): boolean =>
    lists.box(entry).hasBox && !owners.has(entry.first.number) && labels.has(labelOf(lists.box(entry).title).label ?? '');
  return new Set(lists.all.filter((entry) => lists.isLegend(entry) || isInOverview(entry)).map(({ first }) => first.number));
}

/** Open boxes that are no task, no step of one and not counted as left out. */
export function strayBoxes(survey: Survey): Remark[] {
  const { lists, owners } = survey;
  const explained = explainedLines(survey);
  const isStray = (line: Line): boolean => {
    const owner = owners.get(line.number);
    if (owner && (owner.line === line.number || !['done', 'group'].includes(owner.state))) return false;
    const text = withoutCode(line.text);
    const explainsMarks = line.is !== 'item' && /\[[x~]\]/i.test(text);
    return isWritten(line) && !explained.has(line.number) && !explainsMarks && OPEN_BOX.test(text);
  };
  return lists.outline.sections.flatMap((section) => {
    const own = linesWithHeading(lists, section);
    const stray = lists.topic(section) === 'legend' ? [] : own.filter(isStray);
    const problem = `${stray.length > 1 ? `${stray.length} open boxes here are` : 'This open box is'} part of no task, and left out.`;
    return stray[0] ? warning(stray[0].number, problem, 'If one is a task, move it to the other tasks.') : [];
  });
}

/** Headings outside all items that are written as tasks are. They are named even if nothing stands under them. */
export function strayHeadings({ lists, owners, overItems, isChosen, isGenerated, kind }: Survey): Remark[] {
  const parents = new Set(lists.outline.sections.map(({ parent }) => parent));
  // Among plain bullets, a small piece of work may have got a heading and nothing more.
  const isBare = (section: Section): boolean => kind === 'bullets' && !parents.has(section) && !section.body.some(isWritten);
  const isLikeTask = (section: Section): boolean =>
    isNamedAsTask(lists, section) ||
    isBare(section) ||
    (!isGenerated && saysWhatToDo(section.title) && !SIGNS.advice.test(section.title));
  const headings = (isChosen ? [] : lists.outline.sections.slice(2))
    .filter(({ line, path }) => !overItems.has(line) && !owners.has(line) && !isExplanation(lists, path))
    .filter((section) => isLikeTask(section) && (section.body.some(isWritten) || lists.topic(section) === undefined));
  return warningOnAll(headings, 'What looks like work is no task on', `If it is work, write it as the file's ${kind} are.`);
}

/** Whatever its words are, text that is part of no item, introduces none and is not known for notes may be work. */
export function unreadText(survey: Survey, named: ReadonlySet<number>): Remark[] {
  const { lists, owners, overItems, isChosen, isGenerated, kind } = survey;
  if (isChosen || isGenerated) return [];
  const explained = explainedLines(survey);
  const isTaken = (line: number): boolean => owners.has(line) || named.has(line) || explained.has(line);
  const saysMore = (each: Line): boolean =>
    isWritten(each) && each.is !== 'rule' && !/^\P{L}*(?:none|nothing|no \w+|$)/iu.test(each.text);
  // A field, an aside in italics and a few closing words are about the items.
  const isRemark = ({ text, number }: Line): boolean => /^\s*[*_<(]|^.{0,12}$/.test(text) || overItems.has(number);
  const entriesOf = grouped(lists.outline.entries, ({ section }) => section);
  const unread = lists.outline.sections.flatMap((section) => {
    const { line, path, body, prose } = section;
    const isExplained = isExplanation(lists, path);
    if (isTaken(line) || statesOrder(survey, section)) return [];
    const firstItem = body.find(({ number }) => isTaken(number))?.number ?? Infinity;
    const mayIntroduce = line === 0 || line === lists.titleLine || overItems.has(line) || firstItem < Infinity;
    const hasTable = firstItem === Infinity && body.some(({ is }) => is === 'table');
    if ((!mayIntroduce || hasTable) && !isExplained) return body.some(saysMore) ? [Math.max(1, line)] : [];
    const isFree = ({ first, detail }: Entry): boolean => ![first, ...detail].some(({ number }) => isTaken(number));
    const plainLists = (entriesOf.get(section) ?? [])
      .filter((entry) => entry.siblings[0] === entry && entry.siblings.every(isFree) && !isExplanation(lists, headingsOf(entry)))
      .map(({ first }) => first);
    const isWork = ({ is, text, number }: Line): boolean =>
      (is === 'text' && (number > firstItem || /^\W*(?:TODO|FIXME|BUG|ERROR):/.test(text))) ||
      ((is === 'text' || is === 'quote') && kind === 'bullets' && saysWhatToDo(text));
    const startsWithBoldId = ({ text }: Line): boolean => /^\*\*[A-Z]+-?\d[\d.]*\*\* /.test(text);
    const texts = prose.filter(
      (each) => !isExplained && (startsWithBoldId(each) || (isWork(each) && !isRemark(each))) && !isTaken(each.number),
    );
    const found = new Set([...plainLists, ...texts]);
    const numbers = new Set([...found].filter(saysMore).map(({ number }) => number));
    return [...numbers].filter((number) => !numbers.has(number - 1)).sort((a, b) => a - b);
  });
  const places = unread.map((line) => ({ line }));
  return warningOnAll(places, 'No task is taken from what begins on', `If work is meant, write it as the file's ${kind} are.`);
}
