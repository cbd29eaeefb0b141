// What an agent hands in, and the verdicts on it.
import type { CheckResult } from '../check.ts';
import type { Extra, Weakness } from '../evidence/findings.ts';
import type { Conflict } from '../worktrees/conflicts.ts';
import type { StrandedWork, Withheld } from '../worktrees/kept.ts';

/** What an agent said when it reported. It is passed on only once the task's check has passed. */
export interface Report {
  id: string;
  at: number;
  type: string;
  status: string;
  headline: string;
  text: string;
  file?: string;
  to?: string;
  requester?: string;
  confidence?: number;
}

/** What each gate has found. `gates.ts` says what that means for the task. */
export type Finding =
  | { gate: 'stranded'; work: StrandedWork; folder: string }
  | { gate: 'withheld'; files: Withheld[] }
  | { gate: 'unresolved'; conflicts: Conflict[] }
  /** By day, `changedTests` are the tests that have changed since the task began, by whoever's hand. */
  | { gate: 'check'; result: CheckResult; changedTests?: string[] }
  /** `file` has the reviewer's whole report, as a path from the message folder. */
  | { gate: 'review'; reviewer: string; score: number; needed: number; note: string; file?: string }
  | { gate: 'merge'; branch: string; conflicts: Conflict[] }
  /** `isAlone` means that the branch has had no other work since the task began. */
  | { gate: 'merged-check'; branch: string; isAlone: boolean; result: CheckResult }
  | { gate: 'any-work' }
  /** `diff` is the start of the change that the gate objects to. */
  | { gate: 'only-work'; extras: Extra[]; diff?: string }
  | { gate: 'check-strength'; weaknesses: Weakness[]; diff?: string }
  /** `paths` are the tests that were put back. Work that changes none has no `ran`, as its own check has had the earlier tests. */
  | { gate: 'earlier-tests'; paths: string[]; ran?: CheckResult; diff?: string }
  /** This gate is passed if `ran`, which had the work's tests and nothing else of it, has failed. */
  | { gate: 'shows-change'; ran: CheckResult }
  /** Ledger 5 has stored only the sentence. */
  | { gate: 'recorded'; text: string };

/** Outside a run nothing is committed for a check, so a verdict has no commit there. */
export type Verdict = Finding & { outcome: CheckResult['outcome']; commit?: string };

/** What one report has handed in. It is known by the id of that report. */
export interface Candidate {
  report: Report;
  /** In a run, the commit that has the reported work, and the commit that this is on top of. */
  work?: { run: string; base: string; commit: string };
  verdicts: Verdict[];
  /** Whether it goes on after a hold. Its agent has gone, so nothing can be sent back. */
  wasHeld?: boolean;
}

export interface Attempt {
  startedAt: number;
  endedAt?: number;
  /** An agent that reports again before its verdict hands in another. The last one counts. */
  candidates: Candidate[];
}

export const verdictsOf = (attempt: Attempt | undefined): Verdict[] => attempt?.candidates.at(-1)?.verdicts ?? [];

/** Returns the results of all the checks of an attempt, in order. */
export const checkResultsOf = ({ candidates }: Attempt): CheckResult[] =>
  candidates.flatMap(({ verdicts }) => verdicts.flatMap((verdict) => ('result' in verdict ? verdict.result : [])));

/** Returns the result of the latest check of the candidate that counts. */
export const lastCheckOf = (attempt: Attempt | undefined): CheckResult | undefined =>
  verdictsOf(attempt).findLast((verdict) => 'result' in verdict)?.result;

/** Returns what was run for a verdict, if anything was. */
export const commandOf = (verdict: Verdict): CheckResult | undefined =>
  'result' in verdict ? verdict.result : 'ran' in verdict ? verdict.ran : undefined;
