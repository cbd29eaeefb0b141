// Decides how a run's tasks are listed for review, and which of them comes next.
import { counted } from '../text.ts';
import { isOpenStatus } from '../work/task.ts';
import { statusWords } from './task-words.ts';
import type { TaskView } from './tasks.ts';

export const REVIEW_GROUPS = ['Needs a Decision', 'Merged', 'Done', 'Under Way', 'Landed', 'Left Out'] as const;
export type ReviewGroup = (typeof REVIEW_GROUPS)[number];

export type ReviewedTask<Task extends TaskView = TaskView> = Task & {
  /** A task that has left the ledger can be read, and no longer decided on. */
  isArchived?: boolean;
  /** The person's branch, if it has the work of a task that was done by day. */
  landedOn?: string;
};

const landedOnOf = (task: ReviewedTask): string | undefined => task.run?.landedOn ?? task.landedOn;
const isLanded = (task: ReviewedTask): boolean => Boolean(landedOnOf(task));

export function groupOf(task: ReviewedTask): ReviewGroup {
  const { status, needsYou, run, isArchived } = task;
  if (isArchived && !run?.merged) return 'Left Out';
  if (run?.stage === 'rejecting') return 'Under Way';
  if (needsYou || run?.stage === 'parked') return 'Needs a Decision';
  if (isOpenStatus(status)) return 'Under Way';
  if (status !== 'done' && !run?.merged) return 'Left Out';
  if (isLanded(task)) return 'Landed';
  return run?.merged ? 'Merged' : 'Done';
}

/** Within a group, tasks keep the order in which they were added, so that a row does not move when it is accepted. */
export const inReviewOrder = <T extends TaskView>(tasks: readonly T[]): T[] =>
  REVIEW_GROUPS.flatMap((group) => tasks.filter((task) => groupOf(task) === group));

export function awaitsReview(task: ReviewedTask): boolean {
  if (task.isArchived) return false;
  const group = groupOf(task);
  return group === 'Needs a Decision' || (task.status === 'done' && !task.reviewed && (group === 'Merged' || group === 'Done'));
}

/** A task that has been revised is new to the person, and its key then differs. */
export const seenKeyOf = ({ id, attempts }: TaskView): string => `${id} ${attempts}`;

/** Tasks that the person has looked at and left come round again only after all the others. */
export function nextToReview<T extends TaskView>(
  ordered: readonly T[],
  seen: ReadonlySet<string>,
  isCurrent: (task: T) => boolean,
): T | undefined {
  const waiting = ordered.filter(awaitsReview);
  return waiting.find((task) => !seen.has(seenKeyOf(task))) ?? waiting[waiting.findIndex(isCurrent) + 1] ?? waiting[0];
}

export function reviewWords(task: ReviewedTask): string {
  const { status, reviewed, run } = task;
  if (run?.notRejected) return `It could not be rejected. ${run.notRejected}`;
  if (status !== 'done' || run?.stage) return statusWords(task);
  return isLanded(task) ? `landed on ${landedOnOf(task)}` : `${statusWords(task)}${reviewed ? ' · reviewed' : ''}`;
}

export function runReviewWords(tasks: readonly TaskView[]): string {
  const waiting = tasks.filter(awaitsReview).length;
  const merged = tasks.filter(({ run }) => run?.merged);
  const landing = merged.length > 0 ? `${merged.filter(isLanded).length} of ${merged.length} landed` : 'nothing to land';
  return waiting > 0 ? `${waiting} to review · ${landing}` : landing;
}

export const sizeWords = (changes: { count?: number; lines?: { added: number; removed: number } } | null): string =>
  changes?.count === undefined
    ? ''
    : `${changes.lines ? `+${changes.lines.added} -${changes.lines.removed} in ` : ''}${counted(changes.count, 'file')}`;
