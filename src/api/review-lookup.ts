// Gathers what there is to review: the latest runs, and the tasks that were done by day in a worktree.
import type { RunWithTasks } from '../core/views/task-report.ts';
import type { TaskDetails } from '../core/views/tasks.ts';
import type { Client } from './client.ts';
import { runsWithTasks } from './task-lookup.ts';

const REVIEWED_RUNS = 20;

export interface Reviewable {
  /** The latest is first. */
  runs: RunWithTasks[];
  byDay: TaskDetails[];
}

export async function findReviewable(client: Client): Promise<Reviewable> {
  const current = await client.call('tasksSince', { since: 0 });
  const listed = new Set<string>();
  const runs = (await runsWithTasks(client, current)).toReversed().flatMap(({ run, tasks }) => {
    // A task that a later run has taken over is listed with that.
    const own = tasks.filter((task) => task.run?.id === run.id && !listed.has(task.id));
    for (const { id } of own) listed.add(id);
    return own.length > 0 ? { run, tasks: own } : [];
  });
  const byDay = current.filter(({ run, changes }) => !run && (changes?.count ?? 0) > 0);
  return { runs: runs.slice(0, REVIEWED_RUNS), byDay };
}
