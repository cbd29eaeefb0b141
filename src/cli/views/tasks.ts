// The table of `tx task list`.
import { ago, oneLine } from '../../core/text.ts';
import { listedRows, type RequestRow } from '../../core/views/requests.ts';
import { partWords, statusWords, taskRemedy, tokenWords } from '../../core/views/task-words.ts';
import type { TaskView } from '../../core/views/tasks.ts';
import { isOpenStatus, type TaskStatus } from '../../core/work/task.ts';
import { type Cell, type Colour, table } from './table.ts';

const LISTED_ENDED = 20;
const LISTED_REMEDIES = 10;

const COLOURS: Record<TaskStatus, Colour> = {
  queued: 'dim',
  active: 'blue',
  checking: 'blue',
  merging: 'blue',
  held: 'yellow',
  done: 'green',
  failed: 'red',
  skipped: 'dim',
  cancelled: 'dim',
  rejected: 'dim',
};

const rowOf = (task: TaskView, now: number, id = task.id, status = statusWords(task)): Cell[] => [
  id,
  { text: status, colour: task.needsYou && isOpenStatus(task.status) ? 'yellow' : COLOURS[task.status] },
  task.agent ?? '',
  oneLine(task.headline, 60),
  tokenWords(task.tokens),
  ago(now - Date.parse(task.since)),
];

/** A request's rounds and its review's assignments stand under it. */
const rowsOf = (row: RequestRow, now: number): Cell[][] => [
  rowOf(row, now),
  ...(row.parts ?? []).map((part) => rowOf(part, now, `└ ${part.id}`, partWords(part, row))),
  ...(row.assignments ?? []).map((assignment) => rowOf(assignment, now, `└ ${assignment.id}`)),
];

export const taskTable = (groups: readonly RequestRow[][], now: number): string =>
  table(
    ['Task', 'Status', 'Agent', 'Headline', 'Tokens', 'Since'],
    groups.filter((group) => group.length > 0).map((group) => group.flatMap((task) => rowsOf(task, now))),
  );

/** What needs a person comes last, where a terminal leaves it in view. */
export function taskListText(views: readonly TaskView[], { all }: { all: boolean }): string {
  const tasks = listedRows(views);
  if (tasks.length === 0)
    return `There are no ${all ? '' : 'recent '}tasks. Add one: tx task add --to AGENT --check "npm test" "what to do"`;
  const needing = tasks.filter(({ needsYou }) => needsYou);
  const open = tasks.filter((task) => !task.needsYou && isOpenStatus(task.status));
  const ended = tasks
    .filter((task) => !task.needsYou && !isOpenStatus(task.status))
    .sort((a, b) => a.since.localeCompare(b.since));
  const listed = all ? ended : ended.slice(-LISTED_ENDED);
  return [
    taskTable([listed, open, needing], Date.now()),
    ...(listed.length < ended.length ? ['Earlier tasks are listed with --all.'] : []),
    ...needing.slice(-LISTED_REMEDIES).map((task) => oneLine(`• ${task.id}: ${task.detail} → ${taskRemedy(task)}`, 900)),
  ].join('\n');
}
