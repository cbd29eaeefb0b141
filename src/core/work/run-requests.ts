// What a person can ask about a run: to start one, and to pause, resume or stop it.
import { UserError } from '../errors.ts';
import { counted } from '../text.ts';
import { apply } from './effects.ts';
import { mayBeBuiltOn } from './holds.ts';
import type { AbsentWork } from './reason.ts';
import type { RunOptions } from './run-options.ts';
import { asPaused, withRunStatus } from './run-transitions.ts';
import { isInBacklog, isLive, type Run, type RunContext, type RunSettings, type RunState, tasksInRun, withWork } from './run.ts';
import { isDone, statusOf, type Task } from './task.ts';

export const RUN_ACTIONS = ['pause', 'resume', 'stop'] as const;
export type RunAction = (typeof RUN_ACTIONS)[number];

/** `mayStartFailing` and `mayChangeTests` are said of one backlog, and so are not among the options that are remembered. */
export interface RunRequest extends RunOptions, Pick<RunSettings, 'mayStartFailing' | 'mayChangeTests'> {
  /** The environment and the tmux socket are the caller's, so that a run does not depend on who happens to supervise. */
  env: Record<string, string>;
  socket: string;
}

/** What a run would do, as `tx run --dry-run` shows it. */
export interface RunPlan {
  settings: RunSettings;
  start: string;
  isNewBranch: boolean;
  /** These are as in the run's record. */
  base?: string;
  carryOver?: Run['carryOver'];
  /** The work of earlier runs that has not been landed, and that the branch will begin with. */
  unlanded?: string[];
  author: Run['author'];
  /** A task can start once those of earlier rounds that it waits for are done. One that cannot start in this run has no round. */
  tasks: { id: string; headline: string; after: string[]; ownCheck: string | null; round: number | null }[];
  hasOwnLoopback: boolean;
  permissions: { cli: string; isReviewer: boolean; sentences: string[] }[];
  /** The variables, and the Python environment, that lead to the code in the checkout. */
  redirected: string[];
  warnings: string[];
}

/** Returns the backlog in the order in which it would start. `absent` has the tasks that are done, but not on the run's branch. */
export function backlogInOrder(records: RunState, absent: readonly string[] = []): RunPlan['tasks'] {
  const rounds = new Map<string, number>();
  const backlog = records.tasks().filter(isInBacklog);
  const isOnBranch = (id: string): boolean => isDone(records.task(id)) && !absent.includes(id);
  const isMet = (id: string): boolean => isOnBranch(id) || mayBeBuiltOn(records, records.task(id)) || rounds.has(id);
  const ready = (): Task[] => backlog.filter(({ id, after }) => !rounds.has(id) && after.every(isMet));
  for (let round = 1, tasks = ready(); tasks.length > 0; round += 1, tasks = ready())
    for (const { id } of tasks) rounds.set(id, round);
  return backlog
    .map(({ id, headline, after, check }) => ({
      id,
      headline,
      after: after.filter((earlier) => !isOnBranch(earlier)),
      ownCheck: check?.source === 'person' && !check.isOfRun ? check.command : null,
      round: rounds.get(id) ?? null,
    }))
    .sort((a, b) => (a.round ?? backlog.length + 1) - (b.round ?? backlog.length + 1));
}

export const absentWorkOf = (task: string, earlier: Task, branch: string): AbsentWork => ({
  task,
  earlier: earlier.id,
  branch,
  commit: earlier.run?.merged,
  itsBranch: earlier.changes?.branch,
});

export function refuseSecondRun(records: RunState): void {
  const run = records.run();
  if (!run || run.status === 'ended') return;
  if (run.reopened && run.status === 'running')
    throw new UserError(
      'refused',
      `The run into ${run.branch} is still at work on a task that you have decided on.`,
      'Wait for that, or end it with "tx run stop".',
    );
  const remedy = run.status === 'paused' ? '"tx run resume" goes on with it' : 'It also takes the tasks that you add now';
  throw new UserError('refused', `A run into ${run.branch} is ${run.status} already.`, `${remedy}, and "tx run stop" ends it.`);
}

export function refuseEmptyBacklog(records: RunState): void {
  const backlog = backlogInOrder(records);
  if (backlog.some(({ round }) => round !== null)) return;
  if (backlog.length > 0)
    throw new UserError('refused', 'Every task of the backlog waits for one that is not in it.', '"tx task list" shows them.');
  const failed = records.tasks().some((task) => task.run && statusOf(task) === 'failed');
  const remedy = `Add tasks with "tx task add --file backlog.md"${failed ? ', or put a failed one back with "tx task retry ID"' : ''}.`;
  throw new UserError('refused', 'The backlog is empty: no task is queued without an agent.', remedy);
}

/** The tasks that an earlier run has parked become this one's. */
export function beginRun(context: RunContext, plan: RunPlan, own: Pick<Run, 'id' | 'socket' | 'path' | 'options'>): void {
  const { records, now } = context;
  const { settings, start, author, base, carryOver } = plan;
  for (const task of tasksInRun(records))
    apply(context, withWork(task, { mayFinish: undefined }), { kind: 'taken-over', run: own.id });
  records.putRun({
    ...settings,
    ...own,
    author,
    start,
    tip: start,
    base,
    carryOver,
    isTipChecked: false,
    hasMergeWorktree: true,
    status: 'starting',
    failures: [],
    notes: [],
    startedAt: now,
    since: now,
    seenAt: now,
  });
}

function pause({ records, now }: RunContext, run: Run): string {
  if (run.status === 'paused') return 'The run is paused already.';
  if (run.status === 'ended') throw new UserError('refused', 'The run has ended.', '"tx report" says what it did.');
  records.putRun(asPaused(run, 'person', undefined, now));
  const busy = tasksInRun(records).length;
  return `Paused. No more tasks start${busy > 0 ? `; the ${counted(busy, 'task')} under way will be finished and merged` : ''}.`;
}

function resume({ records, now }: RunContext, run: Run): string {
  if (run.status === 'starting' || (run.status === 'running' && !run.limit)) return 'The run is not paused.';
  if (run.status !== 'paused' && run.limit && run.limit !== 'stopped') {
    const problem = run.limit === 'not-started' ? 'The run did not start.' : `The run has used up its ${run.limit}.`;
    throw new UserError('refused', problem, 'Start another with "tx run", which goes on with the same backlog.');
  }
  if (run.status === 'ended') refuseEmptyBacklog(records);
  // Whatever the person has done to the branch meanwhile is accepted, and checked.
  const isTipChecked = run.isTipChecked && run.status !== 'ended' && run.pauseCause !== 'branch';
  const limit = run.status === 'paused' ? run.limit : undefined;
  records.putRun({
    ...withRunStatus(run, 'running', now),
    limit,
    isTipChecked,
    failures: [],
    spared: undefined,
    reopened: run.status === 'ended' ? undefined : run.reopened,
    leftTasks: run.status === 'ended' ? undefined : run.leftTasks,
    absentTasks: undefined,
  });
  return `The run into ${run.branch} goes on.`;
}

function stop({ records, now }: RunContext, run: Run): string {
  if (!isLive(records)) return 'The run has ended already.';
  records.putRun({ ...withRunStatus(run, 'running', now), limit: 'stopped' });
  return 'The run is stopping. Unfinished tasks go back into the backlog, each with its work on its own branch.';
}

export const noRun = (): UserError =>
  new UserError('not-found', 'There has been no run in this workspace.', 'Start one: tx run --check "npm test" --into night');

/** Returns what to tell the person. */
export function actOnRun(context: RunContext, action: RunAction): string {
  const run = context.records.run();
  if (!run) throw noRun();
  return { pause, resume, stop }[action](context, run);
}
