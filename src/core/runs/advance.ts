// Brings a run up to date with its tasks and its limits: which task starts, and when the run ends. Doing it twice changes nothing.
import { isHeldByRun, type Task } from '../tasks/task.ts';
import { withStatus } from '../tasks/transitions.ts';
import { followAgent, type Observed } from './agents.ts';
import { followReview } from './review.ts';
import {
  heldTasks,
  isInBacklog,
  isParked,
  isTaken,
  mayMerge,
  meshOfRun,
  type Run,
  type RunContext,
  type RunState,
  type RunTask,
  tokensOfRun,
  withWork,
} from './run.ts';
import { isSetAside, putBack, withRunStatus } from './transitions.ts';

const PUT_BACK_WORDS: Record<NonNullable<Run['limit']>, string> = {
  tokens: 'The run used up its tokens',
  time: "The run's time was up",
  stopped: 'The run was stopped',
  'not-started': 'The run could not start',
};

function startableTasks(records: RunState, { absentTasks = [] }: Run): Task[] {
  const isMet = (id: string): boolean => records.task(id)?.status === 'done' && !absentTasks.includes(id);
  return records.tasks().filter((task) => isInBacklog(task) && task.after.every(isMet));
}

function limitReached({ records, now }: RunContext, run: Run): Run['limit'] {
  if (now >= (run.endsAt ?? Infinity)) return 'time';
  if (!run.tokenBudget) return undefined;
  const { input, output } = tokensOfRun(records.tasks(), run);
  return input + output >= run.tokenBudget ? 'tokens' : undefined;
}

/** A person may answer long after the run's limit, and then means the task to be finished. */
function letParkedFinish({ records }: RunContext): void {
  for (const task of heldTasks(records))
    if (isParked(task) && !task.run.mayFinish) records.putTask(withWork(task, { mayFinish: true }));
}

/** A task that has been reported costs no more tokens unless it is reviewed or sent back, so it may still be merged. */
function mustBePutBack({ records }: RunContext, run: Run, task: RunTask): boolean {
  // What has been typed is waited for, or its receipt would make the task active again.
  if (records.delivery(task.id)?.state === 'sent' || run.landing?.task === task.id) return false;
  if (run.limit === 'stopped') return true;
  const isReported = task.status === 'merging' || (task.status === 'checking' && !run.review);
  return !task.run.mayFinish && !(isReported && mayMerge(run));
}

/** Returns the CLI with the fewest tasks under way, and of those the one that has had the fewest. */
function chooseCli(records: RunState, run: Run): string | undefined {
  const held = heldTasks(records);
  const isFree = (cli: string): boolean =>
    !isSetAside(run, cli) && !held.some((task) => task.run.wait?.for === 'usage-limit' && task.run.wait.cli === cli);
  if (run.review && !isFree(run.review.cli)) return undefined;
  const countIn = (tasks: readonly Task[], cli: string): number =>
    tasks.filter((task) => task.run?.id === run.id && task.run.cli === cli).length;
  return run.clis
    .filter(isFree)
    .sort((a, b) => countIn(held, a) - countIn(held, b) || countIn(records.tasks(), a) - countIn(records.tasks(), b))[0];
}

function take({ records, now }: RunContext, run: Run, task: Task, cli: string): void {
  const hasOwnCheck = task.check?.source === 'person' && !task.check.isOfRun;
  const {
    branch = `tx/${meshOfRun(run)}-${task.id}`,
    leftOut,
    kept,
    hasUnsavedWork,
    questions,
    base = run.tip,
    conflicts,
  } = task.run ?? {};
  records.putTask({
    ...withStatus(task, 'queued', now),
    check: hasOwnCheck && task.check ? { ...task.check, folder: run.check.folder } : { ...run.check, isOfRun: true },
    run: {
      id: run.id,
      stage: 'preparing',
      agent: `${meshOfRun(run)}/${task.id}`,
      cli,
      branch,
      base,
      leftOut,
      kept,
      conflicts,
      hasUnsavedWork,
      questions,
      maxAttempts: run.maxAttempts,
      tokenBudget: run.taskTokenBudget,
      clockFrom: now,
      restores: 0,
    },
  });
}

function startTasks(context: RunContext, run: Run): void {
  const { records } = context;
  if (run.status !== 'running' || run.limit || !run.isTipChecked) return;
  const free = run.agents - heldTasks(records).filter((task) => !task.run.wait).length;
  for (const task of free > 0 ? startableTasks(records, run).slice(0, free) : []) {
    const cli = chooseCli(records, run);
    if (cli !== undefined) take(context, run, task, cli);
  }
}

/** Whether nothing is left that could go on without a person. A pause lasts until the person ends it, or a limit does. */
export function hasNothingLeft(records: RunState, run: Run): boolean {
  const isBusy = (task: Task): boolean => isTaken(task) && !(isHeldByRun(task) && isParked(task));
  if (run.status === 'ended' || run.landing || records.tasks().some(isBusy)) return false;
  return run.limit !== undefined || (run.status === 'running' && startableTasks(records, run).length === 0);
}

/** The end of a run waits for the last count of its tokens, so that what it announces is final. */
const isCountDue = (task: Task): boolean => task.periods.some(({ to, isCounted }) => to !== undefined && !isCounted);

export function advanceRun(context: RunContext, observed: Observed): void {
  const { records, now } = context;
  const first = records.run();
  if (!first) return;
  const latest = (): Run => records.run() ?? first;
  const follow = (step: (task: RunTask) => void): void => {
    for (const { id } of heldTasks(records)) {
      const task = records.task(id);
      if (task && isHeldByRun(task)) step(task);
    }
  };

  follow((task) => followAgent(context, latest(), task, observed));
  follow((task) => followReview(context, latest(), task));
  if (latest().status === 'ended' && heldTasks(records).some((task) => !isParked(task)))
    records.putRun(withRunStatus(latest(), 'running', now));

  const limit = latest().limit ?? (latest().status === 'ended' ? undefined : limitReached(context, latest()));
  if (limit) {
    if (!latest().limit) records.putRun({ ...latest(), limit });
    letParkedFinish(context);
    follow((task) => {
      if (mustBePutBack(context, latest(), task))
        putBack(context, task, `${PUT_BACK_WORDS[limit]} before this task was finished.`);
    });
  }
  const held = new Set(heldTasks(records).map(({ id }) => id));
  for (const task of records.tasks().filter(isTaken))
    if (task.run.stage !== 'closing' && !held.has(task.id))
      records.putTask(withWork(task, { stage: 'closing', wait: undefined }));

  startTasks(context, latest());
  if (
    hasNothingLeft(records, latest()) &&
    !latest().hasMergeWorktree &&
    !records.tasks().some((task) => task.run && isCountDue(task))
  ) {
    letParkedFinish(context);
    records.putRun(withRunStatus(latest(), 'ended', now));
  }
}
