// The changes to a run's record, and what becomes of tasks that fail for a cause which is not theirs.
import type { CheckResult } from '../check.ts';
import { failTask } from './abandoning.ts';
import { apply } from './effects.ts';
import type { OutsideCause } from './reason.ts';
import { FAILURES_IN_A_ROW, type Run, type RunContext, type RunFact } from './run.ts';
import { causeOf, type OpenTask } from './task.ts';

const KEPT_NOTES = 20;
const KEPT_TEST_COUNTS = 50;

export const withRunStatus = (run: Run, status: Run['status'], now: number): Run => ({
  ...run,
  status,
  since: now,
  pauseCause: undefined,
  halt: run.limit === 'not-started' ? run.halt : undefined,
  isUnannounced: status === 'ended' || undefined,
  isReportRead: undefined,
  isArchived: undefined,
  hasMergeWorktree: status !== 'ended',
});

/** A run that has ended goes on for what a person has decided, whatever limit had ended it. */
export function asReopened(run: Run, now: number): Run {
  if (run.status !== 'ended') return run;
  const reopened = { ...run.reopened, endedAt: run.since, isReportRead: run.isReportRead, limit: run.limit };
  return { ...withRunStatus(run, 'running', now), reopened, limit: undefined };
}

/** A run that was opened again only for a person's decision ends as it had, without a second announcement. */
export function asEnded(run: Run, now: number): Run {
  const ended = withRunStatus(run, 'ended', now);
  const { endedAt, isReportRead, limit } = run.reopened ?? {};
  return endedAt === undefined ? ended : { ...ended, since: endedAt, isReportRead, limit, isUnannounced: undefined };
}

export function withTestCounts(run: Run, commit: string, result: CheckResult): Run {
  const { tests, command } = result;
  if (!tests || command !== run.check.command) return run;
  return { ...run, testCounts: [...(run.testCounts ?? []), { commit, tests }].slice(-KEPT_TEST_COUNTS) };
}

export const asPaused = (run: Run, pauseCause: Run['pauseCause'], halt: RunFact | undefined, now: number): Run => ({
  ...withRunStatus(run, 'paused', now),
  pauseCause,
  halt,
});

/** A run that cannot even start ends, so that the person can mend the cause and start another. */
export const asHalted = (run: Run, cause: Run['pauseCause'], halt: RunFact, now: number): Run =>
  run.status === 'starting' ? { ...run, limit: 'not-started', halt } : asPaused(run, cause, halt, now);

export const asHaltedByFullDisk = (run: Run, now: number): Run => asHalted(run, 'disk-full', { kind: 'disk-full' }, now);

export function withNote(run: Run, note: RunFact): Run {
  const isKnown = run.notes.some((known) => JSON.stringify(known) === JSON.stringify(note));
  return isKnown ? run : { ...run, notes: [...run.notes, note].slice(-KEPT_NOTES) };
}

export const isSetAside = ({ failures }: Run, cli: string | undefined): boolean =>
  failures.some((streak) => streak.cli === cli && streak.tasks.length >= FAILURES_IN_A_ROW);

/** A task's own text or work can bring these about. */
const MAY_BE_THE_TASKS: OutsideCause['kind'][] = ['crash', 'model', 'setup'];

/**
 * Puts a task back into the backlog. With the third time in a row the run pauses, unless it has another CLI. A task fails only if
 * the cause is its own: its worktree is broken, or it meets the cause again although other work has been merged since.
 */
export function failForOutsideCause(context: RunContext, before: Run, task: OpenTask, cause: OutsideCause): void {
  const { records, now } = context;
  const cli = 'cli' in cause ? cause.cli : undefined;
  const kind = cause.kind === 'launch' ? 'start' : cause.kind;
  const earlier = before.failures.find((streak) => streak.cli === cli);
  const isAgain = before.spared?.includes(task.id) && !earlier?.tasks.includes(task.id);
  if (isAgain && MAY_BE_THE_TASKS.includes(kind)) return failTask(context, task, { kind: 'outside', cause });

  const streak = { cli, kind, tasks: [...(earlier?.tasks ?? []), task.id] };
  const failures = [...before.failures.filter((other) => other.cli !== cli), streak];
  const run = { ...before, failures, spared: [...(before.spared ?? []), task.id] };
  records.putRun(run);
  const isLast = streak.tasks.length >= FAILURES_IN_A_ROW;
  if (kind === 'git' && !isLast) return failTask(context, task, { kind: 'outside', cause });
  const failed = isLast ? streak.tasks.flatMap((id) => records.task(id) ?? []).filter((each) => causeOf(each) === 'outside') : [];
  for (const each of [...failed, task]) apply(context, each, { kind: 'put-back', why: { kind: 'waits-for-outside', cause } });
  if (!isLast || isSetAside(before, cli)) return;
  const hasOtherCli = cli !== undefined && cli !== run.review?.cli && run.clis.some((name) => !isSetAside(run, name));
  if (hasOtherCli) records.putRun(withNote(run, { kind: 'set-aside', cause }));
  else if (run.status === 'running') records.putRun(asPaused(run, 'failures', { kind: 'failures', cause }, now));
}
