// Takes the items from a file whose headings are its tasks.
import { oneLine } from '../text.ts';
import { boxOf } from './boxes.ts';
import { grouped, type ItemState, mistake, type ReadItems, type Remark, warning } from './item.ts';
import type { Line } from './lines.ts';
import type { Lists } from './list-items.ts';
import { fieldOf, isOrderLine, labelOf, readMarks } from './marks.ts';
import type { Section } from './outline.ts';
import { isOrder, statusBeside, topicOf } from './vocabulary.ts';

const TASK_FIELD =
  /^(?:status|priority|effort|estimate|size|owner|assignee|depends on|blocked by|dependencies|description|files?)$/;
/** These number a level, a version or a milestone, and no task. */
const NO_TASK_LABEL = /^(?:[PVQM]\d(?:\.\d+)*|\d[\d.]*[a-z]?)$/i;

const isInside = (section: Section, outer: Section): boolean =>
  section.parent !== undefined && (section.parent === outer || isInside(section.parent, outer));

/** Whether a heading has an id or a box, as "Task 3: …", "[SEC-01] …" and "[ ] …" have. */
export function isNamedAsTask(lists: Lists, { title }: Section): boolean {
  const box = boxOf(title, lists.legend);
  const bare = box.title.replace(/^[^\p{L}\p{N}[]+/u, '');
  const { label } = labelOf(bare);
  if (box.hasBox || /\s\(id: [\w-]+\)/.test(title)) return true;
  return label !== undefined && (!NO_TASK_LABEL.test(label) || /^(task|story|issue|bug|ticket)/i.test(bare));
}

/** Returns the sections that could be tasks, which those with a title such as "Notes" or "High priority" cannot. */
export function possibleTasks(lists: Lists): Section[] {
  const headed = lists.outline.sections.slice(1);
  const hasTitle = headed.length > 1 && headed.slice(1).every(({ level }) => level > (headed[0]?.level ?? 0));
  return headed.slice(hasTitle ? 1 : 0).filter((section) => lists.topic(section) === undefined || isNamedAsTask(lists, section));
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
  const possible = possibleTasks(lists);
  const named = possible.filter((section) => isNamedAsTask(lists, section));
  const found =
    named.length > 0 ? named : possible.filter((section) => withCriteria.has(section) || section.body.some(isTaskField));
  const outer = new Set(found.flatMap(({ path }) => path.slice(0, -1).map(({ line }) => line)));
  return found.filter(({ line }) => !outer.has(line));
}

/** Returns the sections that are tasks, and those beside them that are left out for having no id. */
function taskSections(lists: Lists): { tasks: Section[]; others: Section[] } {
  const possible = possibleTasks(lists);
  const evident = evidentTasks(lists);
  const ordering = possible.filter(({ title }) => isOrder(title));
  const [commonest = []] = [...grouped(ordering.length > 0 ? ordering : possible, ({ level }) => level).values()].sort(
    (a, b) => b.length - a.length,
  );
  const sure = new Set(evident.length > 0 ? evident : commonest);
  const levels = new Set([...sure].map(({ level }) => level));
  const outer = new Set([...sure].flatMap(({ path }) => path.slice(0, -1).map(({ line }) => line)));
  const sureLines = new Set([...sure].map(({ line }) => line));
  const beside = possible.filter(
    ({ level, line, path }) => levels.has(level) && !outer.has(line) && !path.some((each) => sureLines.has(each.line)),
  );
  const areNamed = evident.some((section) => isNamedAsTask(lists, section));
  const tasks = new Set([...sure, ...beside.filter(({ title }) => !areNamed || isOrder(title))]);
  return { tasks: possible.filter((section) => tasks.has(section)), others: beside.filter((section) => !tasks.has(section)) };
}

export const unclearStatus = (line: number, value: string): Remark =>
  mistake(
    line,
    `It is not clear whether the status "${oneLine(value, 40)}" is to be done.`,
    'Write "todo", "done" or "dropped".',
  );

function stateOf(lists: Lists, section: Section, detail: readonly Line[], remarks: Remark[]): ItemState {
  const { status, hasBox } = boxOf(section.title, lists.legend);
  if (status !== 'open' || hasBox) return status;
  for (const { text, number, is } of detail) {
    const field = is === 'code' ? undefined : fieldOf(text);
    if (field?.name !== 'status') continue;
    const stated = statusBeside(
      field.value,
      detail.some((line) => isOrderLine(line.text)),
    );
    if (!stated) remarks.push(unclearStatus(number, field.value));
    return stated ?? 'dropped';
  }
  const boxes = detail
    .flatMap(({ is, content = '' }) => (is === 'item' ? boxOf(content, lists.legend) : []))
    .filter((box) => box.hasBox);
  return boxes.length > 0 && boxes.every((box) => box.status !== 'open') ? 'done' : lists.stateUnder(section.path.slice(0, -1));
}

export function headingItems(lists: Lists): ReadItems {
  const { sections, lines } = lists.outline;
  const { tasks, others } = taskSections(lists);
  const remarks = others
    .filter(({ path }) => lists.stateUnder(path) === 'open')
    .map(({ line }) =>
      warning(line, 'This heading has no id like the others, so it is no task.', 'To make it one, give it an id.'),
    );
  const items = tasks.map((section) => {
    const next = sections.slice(sections.indexOf(section) + 1).find((each) => !isInside(each, section));
    const body = lines.slice(section.line, next ? next.line - 1 : undefined);
    const isWritten = ({ is }: Line): boolean => is !== 'blank' && is !== 'rule';
    const detail = body.slice(body[0]?.is === 'rule' ? 1 : 0, body.findLastIndex(isWritten) + 1);
    const state = stateOf(lists, section, detail, remarks);
    const { remarks: own, ...marks } = readMarks(section.line, boxOf(section.title, lists.legend).title, detail);
    if (state === 'open') remarks.push(...own);
    return {
      ...marks,
      state,
      line: section.line,
      lastLine: detail.at(-1)?.number ?? section.line,
      headings: section.path.slice(0, -1),
    };
  });
  return { items: items.filter(({ text }) => text !== ''), remarks };
}
