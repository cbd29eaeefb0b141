// Takes the items from a file's tables of tasks.
import { boxOf } from './boxes.ts';
import {
  type BacklogItem,
  type ItemState,
  type Mention,
  mistake,
  type ReadItems,
  type Remark,
  unclearStatus,
  wordsOf,
} from './item.ts';
import type { Line } from './lines.ts';
import type { Lists } from './list-items.ts';
import { readMarks } from './marks.ts';
import type { Table } from './outline.ts';
import { isOnlyStatus, statusBeside, statusIn } from './vocabulary.ts';

/** The first of these that a table has is the column of its titles. */
const TITLES = [
  /^(?:tasks?|to ?do|fixme|task (?:name|title)|work item|action(?: item)?)$/,
  /^(?:title|summary|story|user story)$/,
  /^(?:item|feature|issue|bug|name|what|work)$/,
  /^(?:task )?description$/,
];
const ID = /^(?:id|no|nr|num|key|ref|(?:task|story|issue) (?:id|no))$/;
const STATUS = /^(?:status|state|done|completed?|progress)$/;
const AFTER = /^(?:depends(?: on)?|dependenc(?:y|ies)|deps|blocked by|after|prerequisites?|requires)$/;
const EMPTY = /^[\s–—-]*$/;

/** Returns the place of each column that has a meaning, which is -1 if there is none. */
function columnsOf({ rows: [header, ...rows] }: Table) {
  const written = header?.cells ?? [];
  const names = written.map(wordsOf);
  const isFilledWith = (column: number, pattern: RegExp): boolean =>
    rows.every(({ cells = [] }) => pattern.test(cells[column] ?? ''));
  // A column called "Task" may have only the ids.
  const hasOnlyIds = (column: number): boolean => isFilledWith(column, /^\W*[A-Z]{0,6}-?\d[\d.]*[a-z]?\W*$/);
  // In a summary it has counts or ranges, such as "T001-T004".
  const hasTitles = (column: number): boolean =>
    !hasOnlyIds(column) && !isFilledWith(column, /^[^\p{L}]*(?:[A-Z]{1,6}-?\d[^\p{L}]*)*$/u);
  const titles = TITLES.map((pattern) => names.findIndex((name, column) => pattern.test(name) && hasTitles(column)));
  const isBoxes = (name: string, column: number): boolean =>
    name === '' && written[column] !== '#' && isFilledWith(column, /^(\[.?\]|\W*)$/u);
  const isWords = (column: number): boolean => !hasOnlyIds(column) && isFilledWith(column, /[^ -~]|\S \S/);
  // A column is known for one of statuses by its cells too, whatever it is called.
  const hasStatuses = (column: number): boolean =>
    rows.length > 1 && rows.filter(({ cells = [] }) => isOnlyStatus(cells[column] ?? '')).length * 3 > rows.length * 2;
  const status = names.findIndex((name, column) => STATUS.test(name) || isBoxes(name, column));
  return {
    written,
    firstWithWords: Math.max(
      0,
      names.findIndex((_, column) => isWords(column)),
    ),
    title: titles.find((column) => column >= 0) ?? -1,
    isCalledTask: names.some((name) => TITLES[0]?.test(name)),
    // Ids such as "T1" say as much as that word does, in any language.
    hasTaskIds: rows.length > 0 && isFilledWith(0, /^\W*T(?:ASK)?-?\d[\d.]*\W*$/),
    id: names.findIndex((name, column) => ID.test(name) || written[column] === '#' || (column === 0 && hasOnlyIds(column))),
    status: status >= 0 ? status : names.findIndex((_, column) => hasStatuses(column)),
    blocks: names.indexOf('blocks'),
    after: names.findIndex((name) => AFTER.test(name)),
  };
}

export function isTableOfTasks(lists: Lists, table: Table): boolean {
  const { title, isCalledTask, hasTaskIds, id, status, after } = columnsOf(table);
  const topic = lists.topic(table.section);
  if (hasTaskIds && topic === undefined) return true;
  if (id >= 0 && (after >= 0 || (status >= 0 && topic !== 'legend' && topic !== 'criteria'))) return true;
  const isAnnounced = topic === 'group' ? id >= 0 || lists.isCalledToDo : isOnlyStatus(table.section.title);
  return title >= 0 && topic !== 'legend' && (isCalledTask || status >= 0 || after >= 0 || isAnnounced);
}

function itemOfRow(lists: Lists, table: Table, columns: ReturnType<typeof columnsOf>, row: Line, remarks: Remark[]): BacklogItem {
  const { cells = [], number: line } = row;
  const titleColumn = columns.title >= 0 ? columns.title : columns.firstWithWords;
  const box = boxOf(cells[titleColumn] ?? '', lists.legend);
  const idBox = boxOf(cells[columns.id] ?? '', lists.legend);
  const after = cells[columns.after] ?? '';
  const status = cells[columns.status] ?? '';
  const isYesOrNo = /^(?:done|complete)/.test(wordsOf(columns.written[columns.status] ?? '')) && /^(?:y|yes|n|no)$/i.test(status);
  const stated = isYesOrNo ? statusIn(/^y/i.test(status) ? 'done' : 'open') : statusBeside(status, !EMPTY.test(after));
  const marked = [box.status, idBox.status].find((each) => each !== 'open');
  const state: ItemState = marked ?? stated ?? lists.stateUnder(table.section.path);
  if (state === 'open' && !stated && !EMPTY.test(status)) remarks.push(unclearStatus(line, status));

  const known = [titleColumn, columns.id, columns.status, columns.after];
  const detail = cells.flatMap((cell, column) =>
    known.includes(column) || EMPTY.test(cell) ? [] : `${columns.written[column]}: ${cell}`,
  );
  const { remarks: own, ...marks } = readMarks(line, box.title, []);
  if (state === 'open') remarks.push(...own);
  const mentionIn = (column: number): Mention => {
    const names = cells[column] ?? '';
    return {
      line,
      written: `${columns.written[column]}: ${names}`,
      names,
      certainty: column === columns.after ? 'sure' : 'likely',
      isReversed: column !== columns.after,
    };
  };
  return {
    ...marks,
    text: marks.text && [marks.text, ...detail].join('\n'),
    label: /[\p{L}\p{N}][\p{L}\p{N}._-]*/u.exec(idBox.title)?.[0] ?? marks.label,
    mentions: [...marks.mentions, mentionIn(columns.after), mentionIn(columns.blocks)],
    state,
    line,
    lastLine: line,
    headings: table.section.path,
  };
}

/** A row is in no table if an empty line precedes it, or if the line of dashes does not fit the header. */
export function strayRows({ outline }: Lists): Remark[] {
  const stray = outline.sections.flatMap(({ prose }) => prose).find(({ is, text }) => is === 'text' && /^\s*\|.*\|/.test(text));
  const remedy = 'Give it a header and a line of dashes with as many columns, and no empty line between its rows.';
  return stray ? [mistake(stray.number, 'This row is not part of a table.', remedy)] : [];
}

/** Where no table looks like one of tasks, a person has said that they all are. */
export function rowItems(lists: Lists): ReadItems {
  const { tables } = lists.outline;
  const evident = tables.filter((table) => isTableOfTasks(lists, table));
  const remarks: Remark[] = [];
  const items = (evident.length > 0 ? evident : tables).flatMap((table) => {
    const columns = columnsOf(table);
    return table.rows.slice(1).map((row) => itemOfRow(lists, table, columns, row, remarks));
  });
  return { items: items.filter(({ text }) => text !== ''), remarks };
}
