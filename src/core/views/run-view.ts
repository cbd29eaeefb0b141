// A run as clients see it.
import { hasRunWorktree, isOfRun, isParkedOn, type Run, tokensOfRun } from '../work/run.ts';
import { isDone, type Task } from '../work/task.ts';
import { factWords, haltWords } from './run-facts.ts';

export type RunView = ReturnType<typeof newRunView>;

const iso = (ms: number): string => new Date(ms).toISOString();

function groupOf(task: Task) {
  if (task.phase.is === 'ended') return task.phase.outcome;
  if (task.phase.is === 'held') return 'held';
  if (task.owner.kind !== 'run') return 'waiting';
  return isParkedOn(task, 'answer') ? 'parked' : 'running';
}

function newRunView(run: Run, tasks: readonly Task[]) {
  const own = tasks.filter((task) => isOfRun(run, task));
  const counts = { done: 0, held: 0, running: 0, parked: 0, waiting: 0, failed: 0, skipped: 0, cancelled: 0, rejected: 0 };
  for (const task of own) counts[groupOf(task)] += 1;
  const prices = own.flatMap((task) => (task.run?.id === run.id ? (task.run.priceUsd ?? []) : []));
  const merged = own.filter((task) => isDone(task) && task.run?.merged);
  const { id, branch, status, agents, clis, start, tip } = run;
  return {
    id,
    branch,
    status,
    /** Why it is paused, or which limit ends or has ended it. It is null for a run that has simply nothing left to do. */
    reason: run.pauseCause ?? run.limit ?? null,
    detail: haltWords(run) ?? null,
    agents,
    clis,
    /** The CLIs that get no task just now, as one of their agents is at its usage limit. */
    limitedClis: [...new Set(own.flatMap(({ phase }) => (phase.is === 'parked' && phase.on === 'usage-limit' ? phase.cli : [])))],
    check: run.check.command,
    start,
    tip,
    /** `parked` tasks wait for an answer, and `waiting` ones are in the backlog. */
    counts,
    /** How many of its merged tasks are on a branch of the person's. */
    landed: { count: merged.filter((task) => task.run?.landedOn).length, total: merged.length },
    tokens: tokensOfRun(tasks, run),
    tokenBudget: run.tokenBudget ?? null,
    /** The sum of the prices that the CLIs themselves have given, which not all do. */
    priceUsd: prices.length > 0 ? prices.reduce((sum, price) => sum + price) : null,
    notes: run.notes.map((note) => factWords(run, note)),
    /** A run that has ended is still live while a parked task may get its answer. */
    isLive: status !== 'ended' || tasks.some(hasRunWorktree),
    /** A run that goes on after its end, for an answer or a decision, takes none. */
    takesNewTasks: status !== 'ended' && !run.limit && !run.reopened && !run.leftTasks,
    startedAt: iso(run.startedAt),
    endsAt: run.endsAt === undefined ? null : iso(run.endsAt),
    since: iso(run.since),
  };
}

/** Records are never changed in place, so the view is made again only if the run or a task has changed. */
const views = new WeakMap<readonly Task[], { run: Run; view: RunView }>();

export function runView(run: Run, tasks: readonly Task[]): RunView {
  const known = views.get(tasks);
  if (known?.run === run) return known.view;
  const view = newRunView(run, tasks);
  views.set(tasks, { run, view });
  return view;
}
