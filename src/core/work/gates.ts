// What a verdict means for its task. This is the one policy for results, in a run and outside one.
import type { Verdict } from './candidate.ts';
import type { Reason, TaskCause } from './reason.ts';
import type { Task } from './task.ts';
import type { AttemptCount } from './verdict-words.ts';

export interface Rules {
  attemptLimit: number;
  /** In a run, work that has passed its check is merged, after a review if the run has one. */
  needsReview: boolean;
}

export type Ruling = { is: 'reviewing' | 'merging' | 'done' | 'sent-back' } | { is: 'failed'; why: Reason };

const CAUSE_OF_GATE: Record<Verdict['gate'], TaskCause> = {
  stranded: 'stuck',
  withheld: 'stuck',
  recorded: 'stuck',
  unresolved: 'conflict',
  merge: 'conflict',
  review: 'review',
  check: 'check-failed',
  'merged-check': 'check-failed',
};

/** Returns the number of the present attempt, and how many are allowed. */
export const attemptCountOf = (task: Task, { attemptLimit }: Pick<Rules, 'attemptLimit'>): AttemptCount => ({
  attempt: task.attempts.length - (task.attemptsBeforeRetry ?? 0),
  limit: attemptLimit,
});

export function rulingOn(task: Task, verdict: Verdict, rules: Rules): Ruling {
  const isInRun = task.owner.kind === 'run';
  if (verdict.outcome === 'passed') {
    if (!isInRun) return { is: 'done' };
    return { is: verdict.gate === 'check' && rules.needsReview ? 'reviewing' : 'merging' };
  }
  // Only a person can push another repository's commits, so the agent gets no further attempt.
  if (verdict.gate === 'stranded') return { is: 'failed', why: { kind: 'stranded' } };
  // A run has seen its own check run on the branch, so if that cannot run now, the work has broken it.
  const hasRunBefore = verdict.gate === 'merged-check' || (isInRun && task.check?.isOfRun);
  if (verdict.outcome === 'not-run' && !hasRunBefore) return { is: 'failed', why: { kind: 'check-not-run' } };
  const { attempt, limit } = attemptCountOf(task, rules);
  if (attempt < limit) return { is: 'sent-back' };
  return { is: 'failed', why: { kind: 'out-of-attempts', attempts: attempt, cause: CAUSE_OF_GATE[verdict.gate] } };
}
