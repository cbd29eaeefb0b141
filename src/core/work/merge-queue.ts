// The merges of a run, which are checked side by side: each task's work lies on top of that of the tasks before it.
import { waitsForItsBase } from './holds.ts';
import type { QueuedMerge } from './queued-merge.ts';
import { type Run, tasksInRun } from './run.ts';
import { isIn, lastReportOf, type Task, type TaskState } from './task.ts';

type Tasks = Pick<TaskState, 'task' | 'tasks'>;

export interface MergeQueue {
  /** The merges that still lie on what is expected to be under them, in order. */
  merges: QueuedMerge[];
  /** The task whose work is the next to be put on top of those. */
  next?: { task: string; onto: string };
}

const isFailing = ({ conflicts, checked }: QueuedMerge): boolean =>
  conflicts.length > 0 || (checked !== undefined && checked.result.outcome !== 'passed');

/** A check that has failed is repeated once. */
const needsCheck = ({ conflicts, checked }: QueuedMerge): boolean =>
  conflicts.length === 0 && (!checked || (checked.result.outcome === 'failed' && !checked.isRepeat));

/** A task keeps its place once it has one. The others follow in the order in which they became ready. */
function tasksInOrder(records: Tasks, stored: readonly QueuedMerge[]): Task[] {
  const places = new Map(stored.map(({ task }, place) => [task, place]));
  const placeOf = ({ id }: Task): number => places.get(id) ?? stored.length;
  return tasksInRun(records)
    .filter((task) => isIn(task, 'merging') && !waitsForItsBase(records, task))
    .sort((a, b) => placeOf(a) - placeOf(b) || a.since - b.since);
}

/**
 * Work that fails is left out from under the later merges at once, so those begin again while its check is repeated. If it then
 * passes, they begin again on top of it.
 */
export function mergeQueueOf(records: Tasks, { merges: stored = [], tip, isTipChecked }: Run): MergeQueue {
  const queue: MergeQueue = { merges: [] };
  let onto = tip;
  for (const task of isTipChecked ? tasksInOrder(records, stored) : []) {
    const merge = stored.find((each) => each.task === task.id && each.candidate === lastReportOf(task)?.id);
    if (merge?.isRefused) queue.merges.push(merge);
    else if (queue.next || merge?.onto !== onto) queue.next ??= { task: task.id, onto };
    else {
      const isFirst = queue.merges.every(({ isRefused }) => isRefused);
      queue.merges.push(isFirst && isFailing(merge) && !needsCheck(merge) ? { ...merge, isRefused: true } : merge);
      if (!isFailing(merge)) onto = merge.commit;
    }
  }
  return queue;
}

export const queuedMergeOf = (run: Run, { id }: Task): QueuedMerge | undefined => run.merges?.find(({ task }) => task === id);

/** Returns the job that a task's merge needs next, and the commit that this is about. Only the first merge can be made. */
export function nextStepOf({ merges, next }: MergeQueue, { id }: Task) {
  if (next?.task === id) return { kind: 'stack', commit: next.onto } as const;
  const merge = merges.find(({ task }) => task === id);
  if (!merge) return undefined;
  const { commit } = merge;
  if (merge.isRefused) return { kind: 'refuse', commit } as const;
  if (needsCheck(merge)) return { kind: merge.checked ? 'recheck-merged' : 'check-merged', commit } as const;
  return merge === merges.find(({ isRefused }) => !isRefused) ? ({ kind: 'merge', commit } as const) : undefined;
}

/** Drops the merges that are outdated, and notes those that are refused, before the branch moves on and makes that unknowable. */
export function withQueueUpdated(records: Tasks, run: Run): Run {
  const { merges } = mergeQueueOf(records, run);
  const isSame = merges.length === (run.merges?.length ?? 0) && merges.every((merge, place) => merge === run.merges?.[place]);
  return isSame ? run : { ...run, merges };
}

/** `merge` takes the place of its task's earlier one, or else comes last. */
export function withMerge(records: Tasks, run: Run, merge: QueuedMerge): Run {
  const { merges } = mergeQueueOf(records, run);
  const place = merges.findIndex(({ task }) => task === merge.task);
  return withQueueUpdated(records, { ...run, merges: place < 0 ? [...merges, merge] : merges.with(place, merge) });
}
