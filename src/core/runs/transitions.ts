// The changes to a run's record, and the ways in which a task leaves a run unfinished.
import { withTaskCancelled } from '../agent/transitions/work.ts';
import { failTask, holderOf, withdrawMessages } from '../tasks/abandoning.ts';
import { withAttemptEnded, withStatus } from '../tasks/transitions.ts';
import { FAILURES_IN_A_ROW, isTaken, type Run, type RunContext, type RunTask } from './run.ts';

const KEPT_NOTES = 20;

export const withRunStatus = (run: Run, status: Run['status'], now: number): Run => ({
  ...run,
  status,
  since: now,
  pauseCause: undefined,
  detail: run.limit === 'not-started' ? run.detail : undefined,
  isUnannounced: status === 'ended' || undefined,
  isReportRead: undefined,
  hasMergeWorktree: status !== 'ended',
});

export const asPaused = (run: Run, pauseCause: Run['pauseCause'], detail: string | undefined, now: number): Run => ({
  ...withRunStatus(run, 'paused', now),
  pauseCause,
  detail,
});

/** A run that cannot even start ends, so that the person can mend the cause and start another. */
export const asHalted = (run: Run, cause: Run['pauseCause'], detail: string, now: number): Run =>
  run.status === 'starting' ? { ...run, limit: 'not-started', detail } : asPaused(run, cause, detail, now);

export const asHaltedByFullDisk = (run: Run, now: number): Run =>
  asHalted(run, 'disk-full', 'The disk is full. No work is lost. Free some space.', now);

export const withNote = (run: Run, note: string): Run => ({
  ...run,
  notes: [...new Set([...run.notes, note])].slice(-KEPT_NOTES),
});

/** Puts a task back into the backlog, with fresh attempts. Its work is saved on its branch, for the next run to go on with. */
export function putBack(context: RunContext, before: RunTask, detail: string): void {
  const { records, now } = context;
  withdrawMessages(context, before, detail);
  const holder = holderOf(records, before);
  if (holder) records.putAgent(withTaskCancelled(holder));
  const task = withStatus(withAttemptEnded(before, now), 'queued', now, { detail });
  records.putTask({
    ...task,
    agent: undefined,
    attemptsBeforeRetry: task.attempts.length,
    periods: task.periods.map((period) => ({ ...period, to: period.to ?? now })),
    run: { ...before.run, stage: isTaken(before) ? 'closing' : 'closed', wait: undefined },
  });
}

/** Has a task wait in the backlog, since one that it comes after is done but is not on the run's branch. */
export function waitForAbsentWork(context: RunContext, run: Run, task: RunTask, absent: string, detail: string): void {
  context.records.putRun(withNote({ ...run, absentTasks: [...(run.absentTasks ?? []), absent] }, detail));
  putBack(context, task, detail);
}

/** A cause that would fail any task. `why` is a clause, and `remedy` a sentence. */
export interface OutsideCause {
  kind: 'login' | 'start' | 'dialog' | 'crash' | 'model' | 'setup' | 'git';
  cli?: string;
  why: string;
  remedy?: string;
}

export const isSetAside = ({ failures }: Run, cli: string | undefined): boolean =>
  failures.some((streak) => streak.cli === cli && streak.tasks.length >= FAILURES_IN_A_ROW);

/** Fails a task. With the third in a row, all three go back into the backlog, and the run pauses unless it has another CLI. */
export function failForOutsideCause(context: RunContext, before: Run, task: RunTask, cause: OutsideCause): void {
  const { records, now } = context;
  const { kind, cli, why, remedy = '' } = cause;
  const earlier = before.failures.find((streak) => streak.cli === cli && (streak.kind === kind || isSetAside(before, cli)));
  const streak = { cli, kind, tasks: [...(earlier?.tasks ?? []), task.id] };
  const run = { ...before, failures: [...before.failures.filter((other) => other.cli !== cli), streak] };
  records.putRun(run);
  if (streak.tasks.length < FAILURES_IN_A_ROW)
    return failTask(context, task, 'outside', `${why}. ${remedy}`.replace(/[. ]+$/, ''));

  for (const failed of streak.tasks.flatMap((id) => (id === task.id ? task : (records.task(id) ?? []))))
    if (failed.run && (failed === task || failed.cause === 'outside'))
      putBack(context, { ...failed, run: failed.run }, `It waits, because ${why}.`);
  if (isSetAside(before, cli)) return;
  const detail =
    `${FAILURES_IN_A_ROW} tasks in a row have failed, because ${why}. They are back in the backlog. ${remedy}`.trim();
  const hasOtherCli = cli !== undefined && cli !== run.review?.cli && run.clis.some((name) => !isSetAside(run, name));
  if (hasOtherCli) records.putRun(withNote(run, `${detail} No more tasks went to ${cli}.`));
  else if (run.status === 'running') records.putRun(asPaused(run, 'failures', detail, now));
}
