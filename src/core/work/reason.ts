// Why a task has ended or waits, as facts. `reason-words.ts` makes the sentences.
import type { Agent } from '../agent/agent.ts';
import type { CheckResult } from '../check.ts';

export const HOLD_CAUSES = [
  'tests-changed',
  'check-changed',
  'no-change',
  'not-only-work',
  'work-outside',
  'not-merged',
] as const;
export type HoldCause = (typeof HOLD_CAUSES)[number];

/** These are the values of a task's `reason` in the JSON documents. */
export const TASK_CAUSES = [
  // These are the causes of `failed`.
  'reported',
  'check-failed',
  'check-not-run',
  'budget',
  'rounds',
  'undelivered',
  'lost',
  // These are the causes of `failed` that only a run gives.
  'conflict',
  'review',
  'time',
  'stuck',
  'outside',
  // These are the causes of `held`.
  ...HOLD_CAUSES,
  'earlier-held',
  'taken-off',
  // With one of these, a task that is still open waits for a person.
  'agent-stopped',
  'check-not-approved',
] as const;
export type TaskCause = (typeof TASK_CAUSES)[number];

export const RUN_LIMITS = ['tokens', 'time', 'stopped', 'not-started'] as const;
export type RunLimit = (typeof RUN_LIMITS)[number];

export const CLI_FAULTS = ['login', 'start', 'launch', 'dialog', 'crash', 'model'] as const;

/** A cause that would fail any task. `said` and `error` are the words of the program that has failed. */
export type OutsideCause =
  | { kind: (typeof CLI_FAULTS)[number]; cli: string; said?: string }
  | { kind: 'setup'; result: CheckResult }
  | { kind: 'git'; error: string };

/** A task comes after one that is done, but whose work is not on the run's branch. */
export interface AbsentWork {
  task: string;
  earlier: string;
  branch: string;
  /** Where the earlier task's work is. */
  commit?: string;
  itsBranch?: string;
}

/** Why work of an earlier run does not fit the person's branch as it now is: these files conflict, or a command has failed. */
export type NotCarried = { conflicts: string[] } | { result: CheckResult };

export const CANCELLERS = ['person', 'stop', 'run-agent-stop', 'agent-stop', 'review-end', 'new-work', 'backlog-file'] as const;

export type Reason =
  // The task's last report or verdict has the rest of the facts about these.
  | { kind: 'reported' | 'check-not-run' | 'stranded' | 'check-not-approved' }
  | { kind: 'held'; cause: HoldCause }
  /** It is built on the work of `task`, or cannot be, as that does not fit the run's branch. */
  | { kind: 'earlier-held' | 'waits-for-held'; task: string }
  /** It was merged, and has come off the run's branch with the rejected `task`. `position` is its place among those that did. */
  | { kind: 'taken-off'; task: string; fault: 'conflict' | 'check'; position: number }
  /** `branch` is the run's, if its work was there. `others` have come off with it. `holder` has its commit, which `revert` undoes. */
  | { kind: 'rejected'; branch?: string; others?: string[]; revert?: string; holder?: string }
  | { kind: 'out-of-attempts'; attempts: number; cause: TaskCause }
  | { kind: 'budget'; used: number; budget: number }
  | { kind: 'rounds'; limit: number; to: string }
  /** `problem` is what the failed message or the review says. */
  | { kind: 'undelivered' | 'no-review'; problem: string }
  | { kind: 'discarded' | 'not-held' | 'agent-stopped' | 'disk-full' | 'no-report' }
  | { kind: 'earlier-task'; task: string; outcome: string }
  | { kind: 'agent-lost' | 'stuck'; agent: string; seen?: Pick<Agent, 'state' | 'reason'> }
  | { kind: 'restores'; times: number }
  | { kind: 'time'; limitMs: number }
  | { kind: 'outside' | 'waits-for-outside'; cause: OutsideCause }
  | { kind: 'cancelled'; by: (typeof CANCELLERS)[number] }
  | { kind: 'run-limit'; limit: RunLimit }
  | { kind: 'absent-work'; absent: AbsentWork }
  | { kind: 'not-carried'; why: NotCarried }
  /** Ledger 5 has stored only the sentence. */
  | { kind: 'recorded'; cause?: TaskCause; text: string };

const CAUSES: Partial<Record<Reason['kind'], TaskCause>> = {
  stranded: 'stuck',
  'no-review': 'review',
  'not-held': 'lost',
  'agent-lost': 'lost',
  restores: 'lost',
};

export function causeOfReason(reason: Reason): TaskCause | undefined {
  if (reason.kind === 'out-of-attempts' || reason.kind === 'held' || reason.kind === 'recorded') return reason.cause;
  return CAUSES[reason.kind] ?? TASK_CAUSES.find((cause) => cause === reason.kind);
}
