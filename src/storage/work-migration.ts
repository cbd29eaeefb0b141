// Carries the tasks and the run of ledger 5, and the tasks of archive 1, over. Those had a status and flags, and stored sentences.
import type { CheckResult } from '../core/check.ts';
import type { Json } from '../core/json.ts';
import type { Attempt, Report, Verdict } from '../core/work/candidate.ts';
import type { Reason, TaskCause } from '../core/work/reason.ts';
import type { RunWork } from '../core/work/run-work.ts';
import type { Run, RunFact } from '../core/work/run.ts';
import { ownerFor } from '../core/work/step.ts';
import type { OwnPhase, Parked, Task, TaskStatus } from '../core/work/task.ts';
import { attempt } from '../system/files.ts';

interface EarlierAttempt extends Omit<Attempt, 'candidates'> {
  report?: Report;
  check?: CheckResult;
  refusal?: string;
}

interface EarlierRunWork extends Omit<RunWork, 'hasWorktree' | 'remarks' | 'conflicts'> {
  stage: 'preparing' | 'working' | 'closing' | 'closed';
  committedReport?: string;
  wait?: { for: Parked['on']; cli: string; since: number };
  remarks?: string[];
  conflicts?: (string | NonNullable<RunWork['conflicts']>[number])[];
}

export interface EarlierTask extends Omit<Task, 'owner' | 'phase' | 'attempts' | 'run'> {
  attempts: EarlierAttempt[];
  run?: EarlierRunWork;
  status: Exclude<TaskStatus, 'held'>;
  cause?: TaskCause;
  detail?: string;
  isSent?: boolean;
}

interface EarlierRun extends Omit<Run, 'notes' | 'seenAt'> {
  detail?: string;
  notes: string[];
}

function migratedAttempt({ report, check, refusal, ...times }: EarlierAttempt): Attempt {
  const verdicts: Verdict[] = [];
  if (check) verdicts.push({ gate: 'check', outcome: check.outcome, result: check });
  if (refusal !== undefined) verdicts.push({ gate: 'recorded', outcome: 'failed', text: refusal });
  return { ...times, candidates: report ? [{ report, verdicts }] : [] };
}

function phaseFrom({ status, cause, detail, isSent, attempts, run }: EarlierTask, isInRun: boolean): OwnPhase {
  const why: Reason | undefined = (detail ?? cause) === undefined ? undefined : { kind: 'recorded', cause, text: detail ?? '' };
  const { report, check } = attempts.at(-1) ?? {};
  const candidate = report?.id ?? '';
  switch (status) {
    case 'queued':
      if (isInRun && run?.stage === 'preparing') return { is: 'preparing' };
      return isSent ? { is: 'sent' } : { is: 'waiting', why };
    case 'active':
      return { is: 'working' };
    case 'checking':
      return isInRun && check ? { is: 'reviewing', candidate } : { is: 'verifying', candidate, why };
    case 'merging':
      return { is: 'merging', candidate };
    default:
      return { is: 'ended', outcome: status, why };
  }
}

function migratedRunWork({ stage, committedReport: _report, wait: _wait, remarks, conflicts, ...rest }: EarlierRunWork): RunWork {
  return {
    ...rest,
    hasWorktree: stage !== 'closed',
    remarks: remarks?.map((text) => ({ kind: 'recorded', text })),
    conflicts: conflicts?.map((each) => (typeof each === 'string' ? { paths: [each], kind: 'markers' } : each)),
  };
}

export function migratedTask(earlier: EarlierTask): Task {
  const { status, cause: _cause, detail: _detail, isSent: _isSent, run, ...rest } = earlier;
  const hasRunsAgent = run !== undefined && earlier.agent === run.agent;
  const isInRun = run?.stage === 'preparing' ? earlier.agent === undefined : run?.stage === 'working' && hasRunsAgent;
  const own = phaseFrom(earlier, isInRun);
  const wait = isInRun && own.is !== 'ended' ? run?.wait : undefined;
  const attempts = earlier.attempts.map(migratedAttempt);
  const candidate = attempts.at(-1)?.candidates[0];
  // A candidate that is still being checked is committed again, since a check that was cut off may have left it incomplete.
  if (run && candidate && (own.is === 'reviewing' || own.is === 'merging'))
    candidate.work = { run: run.id, base: run.base, commit: run.commit ?? run.base };
  const hasEndedInRun = own.is === 'ended' && status !== 'skipped' && (hasRunsAgent || earlier.agent === undefined);
  return {
    ...rest,
    attempts,
    run: run && migratedRunWork(run),
    owner: run && (isInRun || hasEndedInRun) ? { kind: 'run', id: run.id } : ownerFor(earlier),
    phase: wait ? { is: 'parked', on: wait.for, cli: wait.cli, since: wait.since, resumes: own } : own,
  };
}

const asFact = (problem: string): RunFact => ({ kind: 'problem', problem });

function migratedRun({ detail, notes, ...rest }: EarlierRun): Run {
  return { ...rest, halt: detail === undefined ? undefined : asFact(detail), notes: notes.map(asFact), seenAt: rest.since };
}

type Rows<Row> = [key: string, row: Row | null][] | undefined;

/** Returns a line of the ledger in today's format. Its rows are checked afterwards, so one that is malformed counts as damage. */
export function withPhases(line: Json | undefined): Json | undefined {
  const { tasks, run } = (line ?? {}) as { tasks: Rows<EarlierTask | Task>; run: Rows<EarlierRun | Run> };
  return attempt(
    () =>
      line && {
        ...line,
        ...(tasks && { tasks: tasks.map(([id, row]) => [id, row && 'status' in row ? migratedTask(row) : row]) }),
        ...(run && { run: run.map(([key, row]) => [key, row && !('seenAt' in row) ? migratedRun(row) : row]) }),
      },
  );
}
