// The gates that work must pass, and what a verdict means for its task. This is the one policy for results, in a run and outside one.
import { commandOf, type Verdict, verdictsOf } from './candidate.ts';
import type { HoldCause, Reason, TaskCause } from './reason.ts';
import { candidateOf, hasPassedCheck, isIn, type Task } from './task.ts';

export interface Rules {
  attemptLimit: number;
  /** In a run, work that has passed its gates is merged, after a review if the run has one. */
  needsReview: boolean;
}

export interface AttemptCount {
  attempt: number;
  limit: number;
}

export type Ruling =
  | { is: 'verifying' | 'reviewing' | 'merging' | 'done' }
  | { is: 'sent-back'; verdicts: Verdict[] }
  | { is: 'held' | 'failed'; why: Reason };

type Gate =
  /** The agent gets it back for as long as it has attempts. */
  | { ifFailed: 'send-back'; cause: TaskCause }
  /** With `tell`, the agent first gets it back once. `--may-change-tests` lifts a gate that `isAboutTests`. */
  | { ifFailed: 'tell' | 'hold'; cause: HoldCause; isAboutTests?: boolean }
  | { ifFailed: 'note' };

/** Of several objections, the one that comes first here gives the cause, so a task is held for its tests only if for nothing else. */
const GATES: Record<Verdict['gate'], Gate> = {
  // Only a person can push another repository's commits, so telling the agent would not help.
  stranded: { ifFailed: 'hold', cause: 'work-outside' },
  withheld: { ifFailed: 'tell', cause: 'not-only-work' },
  unresolved: { ifFailed: 'send-back', cause: 'conflict' },
  check: { ifFailed: 'send-back', cause: 'check-failed' },
  'any-work': { ifFailed: 'hold', cause: 'no-change' },
  'only-work': { ifFailed: 'tell', cause: 'not-only-work' },
  'earlier-tests': { ifFailed: 'tell', cause: 'tests-changed', isAboutTests: true },
  'check-strength': { ifFailed: 'tell', cause: 'check-changed', isAboutTests: true },
  'shows-change': { ifFailed: 'note' },
  review: { ifFailed: 'send-back', cause: 'review' },
  merge: { ifFailed: 'send-back', cause: 'conflict' },
  'merged-check': { ifFailed: 'send-back', cause: 'check-failed' },
  recorded: { ifFailed: 'send-back', cause: 'stuck' },
};

/** Returns the number of the present attempt, and how many are allowed. */
export const attemptCountOf = (task: Task, { attemptLimit }: Pick<Rules, 'attemptLimit'>): AttemptCount => ({
  attempt: task.attempts.length - (task.attemptsBeforeRetry ?? 0),
  limit: attemptLimit,
});

export const mayChangeTests = (task: Task): boolean => Boolean(task.mayChangeTests || task.run?.mayChangeTests);

/** An objection is a failed verdict on which only a person can decide. */
export function objectionsIn(verdicts: readonly Verdict[]): Verdict[] {
  const objections = verdicts.filter(({ gate, outcome }) => outcome !== 'passed' && /tell|hold/.test(GATES[gate].ifFailed));
  const order = Object.keys(GATES);
  return objections.sort((a, b) => order.indexOf(a.gate) - order.indexOf(b.gate));
}

/** Returns the objections to the task's latest work that the person has not lifted beforehand. */
export const objectionsTo = (task: Task, verdicts = verdictsOf(task.attempts.at(-1))): Verdict[] =>
  objectionsIn(verdicts).filter(({ gate }) => !('isAboutTests' in GATES[gate] && mayChangeTests(task)));

/** Whether the gates of evidence have been tried on the task's latest work. Only a run can do that. */
export const isExamined = (task: Task): boolean => verdictsOf(task.attempts.at(-1)).some(({ gate }) => gate === 'any-work');

export const isVerified = (task: Task): boolean =>
  hasPassedCheck(task) && isExamined(task) && objectionsIn(verdictsOf(task.attempts.at(-1))).length === 0;

function wasToldOf(task: Task, { gate }: Verdict): boolean {
  const earlier = task.attempts.slice(task.attemptsBeforeRetry ?? 0, -1);
  return earlier.some((attempt) => objectionsIn(verdictsOf(attempt)).some((objection) => objection.gate === gate));
}

/** Returns what to tell the agent, if any of it is new. It is told also after its last attempt, when it is likeliest to have cut a corner. */
export function toTellOf(task: Task, verdicts: Verdict[]): Verdict[] {
  const objections = objectionsTo(task, verdicts).filter(({ gate }) => GATES[gate].ifFailed === 'tell');
  return objections.every((objection) => wasToldOf(task, objection)) ? [] : objections;
}

function rulingOnRefusal(task: Task, verdict: Verdict, cause: TaskCause, rules: Rules): Ruling {
  if (candidateOf(task)?.wasHeld) return { is: 'held', why: { kind: 'held', cause: 'not-merged' } };
  // A run has seen its set-up and its own check run on the branch, so if one cannot run now, the work has broken it.
  const isOfRun = task.check?.isOfRun || commandOf(verdict)?.command !== task.check?.command;
  const hasRunBefore = verdict.gate === 'merged-check' || (task.owner.kind === 'run' && isOfRun);
  if (verdict.outcome === 'not-run' && !hasRunBefore) return { is: 'failed', why: { kind: 'check-not-run' } };
  const { attempt, limit } = attemptCountOf(task, rules);
  if (attempt < limit) return { is: 'sent-back', verdicts: [verdict] };
  return { is: 'failed', why: { kind: 'out-of-attempts', attempts: attempt, cause } };
}

/** The task has these verdicts already. A held task has been through all gates, so that one decision covers all that was found. */
export function rulingOn(task: Task, verdicts: readonly Verdict[], rules: Rules): Ruling {
  for (const verdict of verdicts.filter(({ outcome }) => outcome !== 'passed')) {
    const gate = GATES[verdict.gate];
    if (gate.ifFailed === 'send-back') return rulingOnRefusal(task, verdict, gate.cause, rules);
  }
  if (task.owner.kind !== 'run') return { is: 'done' };
  if (!isIn(task, 'verifying')) return { is: 'merging' };
  const toTell = toTellOf(task, verdictsOf(task.attempts.at(-1)));
  if (toTell.length > 0) return { is: 'sent-back', verdicts: toTell };
  if (!isExamined(task)) return { is: 'verifying' };
  const [objection] = objectionsTo(task);
  const gate = objection && GATES[objection.gate];
  if (gate?.ifFailed === 'tell' || gate?.ifFailed === 'hold') return { is: 'held', why: { kind: 'held', cause: gate.cause } };
  return { is: rules.needsReview ? 'reviewing' : 'merging' };
}
