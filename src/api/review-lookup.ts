// Gathers what there is to review: the latest runs, and the tasks that were done by day in a worktree.
import { ownTasksOf } from '../core/views/run-report.ts';
import type { RunWithTasks } from '../core/views/task-report.ts';
import type { TaskDetails } from '../core/views/tasks.ts';
import type { Client } from './client.ts';
import { earlierRuns, latestRun } from './task-lookup.ts';
import type { RunView } from '../core/views/run-view.ts';
import type { ReviewedTask } from '../core/views/review.ts';

const REVIEWED_RUNS = 20;
/** Finding out where an earlier run's work has landed takes several runs of git, so that is not done at each key. */
const EARLIER_RUNS_KEPT_MS = 30_000;

export interface Reviewable {
  /** The latest is first. */
  runs: { run: RunView; tasks: ReviewedTask<TaskDetails>[] }[];
  byDay: ReviewedTask<TaskDetails>[];
}

const kept = new WeakMap<Client, { latest: string; at: number; runs: RunWithTasks[] }>();

async function runsBefore(client: Client, run: RunView | undefined): Promise<RunWithTasks[]> {
  const latest = `${run?.id} ${run?.status}`;
  const known = kept.get(client);
  if (known?.latest === latest && performance.now() - known.at < EARLIER_RUNS_KEPT_MS) return known.runs;
  const runs = await earlierRuns(client, run, REVIEWED_RUNS);
  kept.set(client, { latest, at: performance.now(), runs });
  return runs;
}

export async function findReviewable(client: Client): Promise<Reviewable> {
  const latest = await latestRun(client);
  const current = await client.call('tasksSince', { since: 0 });
  const all = [...(await runsBefore(client, latest)), ...(latest ? [{ run: latest, tasks: [] }] : [])];
  const listed = new Set(current.map(({ id }) => id));
  const latestFirst = all.sort((a, b) => b.run.startedAt.localeCompare(a.run.startedAt));
  const runs = latestFirst.flatMap(({ run, tasks }) => {
    // The ledger knows a task better than the archive does, and one that a later run has taken over is listed with that.
    const archived = tasks.flatMap((task) => (listed.has(task.id) ? [] : { ...task, isArchived: true }));
    const own = ownTasksOf(run, [...archived, ...current]);
    for (const { id } of own) listed.add(id);
    return own.length > 0 ? { run, tasks: own } : [];
  });
  const byDay = current.filter(({ run, changes }) => !run && (changes?.count ?? 0) > 0);
  return { runs, byDay };
}
