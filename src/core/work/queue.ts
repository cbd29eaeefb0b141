// Brings a run up to date with its tasks and its limits: which task starts, and when the run ends. Doing it twice changes nothing.
import { apply } from './effects.ts';
import { followHolds, heldBefore, mayBeBuiltOn, putBackDependants } from './holds.ts';
import { withQueueUpdated } from './merge-queue.ts';
import { followAgent, type Observed } from './run-agents.ts';
import { followReview } from './run-review.ts';
import { asEnded, isSetAside, withRunStatus } from './run-transitions.ts';
import type { RunWork } from './run-work.ts';
import {
  hasRunWorktree,
  isInBacklog,
  isInRun,
  isOfRun,
  isParkedOn,
  mayMerge,
  meshOfRun,
  type Run,
  type RunContext,
  type RunState,
  type RunTask,
  tasksInRun,
  tasksToReject,
  tokensOfRun,
  withWork,
} from './run.ts';
import { candidateOf, isDone, isIn, type OpenTask, type Task, type TaskContext, type TaskIn } from './task.ts';

/** A supervisor that is killed takes at most this much off a task's time, or this share of a short limit. */
const SEEN_EVERY_MS = 10_000;
const SEEN_EVERY_SHARE = 0.02;

/** A task that has met an outside cause comes after the others, which show whether that cause is its own. */
function startableTasks(records: RunState, { absentTasks = [], spared = [], reopened, leftTasks }: Run): TaskIn<'waiting'>[] {
  if (reopened) return [];
  const isMet = (id: string): boolean =>
    (isDone(records.task(id)) || mayBeBuiltOn(records, records.task(id))) && !absentTasks.includes(id);
  return records
    .tasks()
    .filter(isInBacklog)
    .filter(({ id, after }) => after.every(isMet) && (leftTasks?.includes(id) ?? true))
    .sort((a, b) => spared.lastIndexOf(a.id) - spared.lastIndexOf(b.id));
}

function limitReached({ records, now }: RunContext, run: Run): Run['limit'] {
  if (run.reopened) return undefined;
  if (now >= (run.endsAt ?? Infinity)) return 'time';
  if (!run.tokenBudget) return undefined;
  const { input, output } = tokensOfRun(records.tasks(), run);
  return input + output >= run.tokenBudget ? 'tokens' : undefined;
}

/** A person may answer long after the run's limit, and then means the task to be finished. */
function letParkedFinish({ records }: RunContext): void {
  for (const task of tasksInRun(records))
    if (isParkedOn(task, 'answer') && !task.run.mayFinish) records.putTask(withWork(task, { mayFinish: true }));
}

/** A task that has been reported costs no more tokens unless it is reviewed or sent back, so it may still be merged. */
function mustBePutBack({ records }: RunContext, run: Run, task: RunTask): boolean {
  // What has been typed is waited for, or its receipt would make the task active again.
  if (records.delivery(task.id)?.state === 'sent' || run.landing?.task === task.id) return false;
  if (candidateOf(task)?.wasHeld && isIn(task, 'merging')) return false;
  if (run.limit === 'stopped') return true;
  const isReported = isIn(task, 'merging') || (isIn(task, 'verifying') && !run.review);
  return !task.run.mayFinish && !(isReported && mayMerge(run));
}

/** Returns the CLI with the fewest tasks under way, and of those the one that has had the fewest. */
function chooseCli(records: RunState, run: Run): string | undefined {
  const held = tasksInRun(records);
  const isFree = (cli: string): boolean =>
    !isSetAside(run, cli) && !held.some(({ phase }) => phase.is === 'parked' && phase.on === 'usage-limit' && phase.cli === cli);
  if (run.review && !isFree(run.review.cli)) return undefined;
  const countIn = (tasks: readonly Task[], cli: string): number =>
    tasks.filter((task) => task.run?.id === run.id && task.run.cli === cli).length;
  return run.clis
    .filter(isFree)
    .sort((a, b) => countIn(held, a) - countIn(held, b) || countIn(records.tasks(), a) - countIn(records.tasks(), b))[0];
}

/** What an earlier run has left of the task's work stays known. */
export function takenBy<T extends Task>(context: TaskContext, run: Run, task: T, cli: string): { task: T; work: RunWork } {
  const own = task.check?.source === 'person' && !task.check.isOfRun ? task.check : undefined;
  const check = own ? { ...own, folder: run.check.folder } : { ...run.check, isOfRun: true };
  const {
    branch = `tx/${meshOfRun(run)}-${task.id}`,
    base = run.tip,
    leftOut,
    kept,
    conflicts,
    hasUnsavedWork,
    worktree,
    questions,
    merged,
    mergedBefore,
    mergedChanges,
  } = task.run ?? {};
  // A worktree whose work could not be saved is tried again.
  const earlier = {
    branch,
    base,
    leftOut,
    conflicts,
    hasUnsavedWork,
    worktree,
    questions,
    merged,
    mergedBefore,
    mergedChanges,
    kept: kept?.filter(({ kind }) => kind !== 'worktree'),
  };
  const limits = { maxAttempts: run.maxAttempts, tokenBudget: run.taskTokenBudget, clockFrom: context.now, restores: 0 };
  const builtOn = heldBefore(context.records, task).map(({ id }) => id);
  const { mayChangeTests } = run;
  const work = {
    ...earlier,
    ...limits,
    builtOn,
    mayChangeTests,
    id: run.id,
    hasWorktree: true,
    agent: `${meshOfRun(run)}/${task.id}`,
    cli,
  };
  return { task: { ...task, check }, work };
}

function startTasks(context: RunContext, run: Run): void {
  const { records } = context;
  if (run.status !== 'running' || run.limit || !run.isTipChecked || tasksToReject(records).length > 0) return;
  // A task that has left the run still counts until it is put away, so that the next one finds its worktree free.
  const free = run.agents - records.tasks().filter((task) => hasRunWorktree(task) && task.phase.is !== 'parked').length;
  for (const task of free > 0 ? startableTasks(records, run).slice(0, free) : []) {
    const cli = chooseCli(records, run);
    if (cli === undefined) continue;
    const taken = takenBy(context, run, task, cli);
    apply(context, taken.task, { kind: 'taken', run: taken.work });
  }
}

/** Whether nothing is left that could go on without a person. A pause lasts until the person ends it, or a limit does. */
export function hasNothingLeft(records: RunState, run: Run): boolean {
  const isBusy = (task: Task): boolean => hasRunWorktree(task) && !isParkedOn(task, 'answer');
  if (run.status === 'ended' || run.landing || records.tasks().some(isBusy) || tasksToReject(records).length > 0) return false;
  return run.limit !== undefined || (run.status === 'running' && startableTasks(records, run).length === 0);
}

/** The end of a run waits for the last count of its tokens, so that what it announces is final. */
const isCountDue = (task: Task): boolean => task.periods.some(({ to, isCounted }) => to !== undefined && !isCounted);

/** Takes the time in which nobody supervised, or the machine slept, off each task's clock. */
function skipUnseenTime({ records, now }: RunContext, run: Run, { awakeSince }: Observed): void {
  const hasGap = awakeSince > run.seenAt;
  for (const task of hasGap ? tasksInRun(records) : []) {
    const { clockFrom } = task.run;
    const unseenMs = awakeSince - Math.max(run.seenAt, clockFrom);
    if (unseenMs > 0 && task.phase.is !== 'parked') records.putTask(withWork(task, { clockFrom: clockFrom + unseenMs }));
  }
  const isDue = run.status !== 'ended' && now - run.seenAt >= Math.min(SEEN_EVERY_MS, run.taskTimeMs * SEEN_EVERY_SHARE);
  if (hasGap || isDue) records.putRun({ ...run, seenAt: Math.max(now, awakeSince) });
}

export function advanceRun(context: RunContext, observed: Observed): void {
  const { records, now } = context;
  const first = records.run();
  if (!first) return;
  const latest = (): Run => records.run() ?? first;
  const follow = (decide: (task: RunTask & OpenTask) => void): void => {
    for (const { id } of tasksInRun(records)) {
      const task = records.task(id);
      if (task && isInRun(task)) decide(task);
    }
  };

  skipUnseenTime(context, first, observed);
  follow((task) => followAgent(context, latest(), task, observed));
  follow((task) => followReview(context, latest(), task));
  followHolds(context, latest());
  putBackDependants(context);
  if (latest().status === 'ended' && tasksInRun(records).some((task) => !isParkedOn(task, 'answer')))
    records.putRun({ ...withRunStatus(latest(), 'running', now), reopened: undefined, leftTasks: latest().leftTasks ?? [] });

  const limit = latest().limit ?? (latest().status === 'ended' ? undefined : limitReached(context, latest()));
  if (limit) {
    if (!latest().limit) records.putRun({ ...latest(), limit });
    letParkedFinish(context);
    follow((task) => {
      if (mustBePutBack(context, latest(), task)) apply(context, task, { kind: 'put-back', why: { kind: 'run-limit', limit } });
    });
  }
  const queued = withQueueUpdated(records, latest());
  if (queued !== latest()) records.putRun(queued);
  startTasks(context, latest());
  if (
    hasNothingLeft(records, latest()) &&
    !latest().hasMergeWorktree &&
    !records.tasks().some((task) => task.run && isCountDue(task))
  ) {
    letParkedFinish(context);
    const {
      leftTasks = records
        .tasks()
        .filter((task) => task.owner.kind === 'backlog' && isOfRun(latest(), task))
        .map(({ id }) => id),
    } = latest();
    records.putRun({ ...asEnded(latest(), now), leftTasks });
  }
}
