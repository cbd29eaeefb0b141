// What a run keeps in the record of a task that it has taken.
import type { Conflict } from '../worktrees/conflicts.ts';
import type { Kept } from '../worktrees/kept.ts';
import type { Changes } from './changes.ts';
import type { RejectionObstacle } from './rebuilt.ts';
import type { Review } from './review-record.ts';

export type Remark =
  | { kind: 'no-change' }
  | { kind: 'check-files' | 'deleted-tests' | 'shorter-tests'; paths: string[] }
  | { kind: 'recorded'; text: string };

export interface RunWork {
  /** The run that has it, or that had it last. */
  id: string;
  /** Whether its worktree and its agents may exist. Once the run has let go of the task, they are put away. */
  hasWorktree: boolean;
  /** The name of its worktree, which other tasks may have had before. Release 40b99d3 has named that after the branch. */
  worktree?: string;
  agent: string;
  cli: string;
  /** The task's own branch. It stays the same in a later run, which goes on with the work that is there. */
  branch: string;
  /** The commit of the run's branch that the work is on top of. */
  base: string;
  /** The held tasks whose work is in `base` too, in order. */
  builtOn?: string[];
  /** The commit on its own branch that has its work. */
  commit?: string;
  /** Release 40b99d3 has stored here what it copied or set up. A worktree's own record now has that. */
  leftOut?: string[];
  /** What its last merge has left for its agent to resolve. */
  conflicts?: Conflict[];
  /** Its latest review, and the candidate that this is about. */
  review?: Review;
  reviewedReport?: string;
  /** Its commit on the run's branch. A task that is done without one has changed nothing. */
  merged?: string;
  /** The person's branch that had that commit's work when git was last asked. */
  landedOn?: string;
  /** Its earlier commits there, oldest first, if a revision had to become a further one. */
  mergedBefore?: string[];
  /** What `merged` has changed. It is kept here from when a revision begins until that is merged. */
  mergedChanges?: Changes;
  /** A person has asked for its work to come off the run's branch. Such requests are served in the order of this number. */
  rejectionOrder?: number;
  /** Why the last such request could not be met. */
  notRejected?: RejectionObstacle;
  /** Whether its worktree may have work that its branch has not. Only without this is the worktree ever removed. */
  hasUnsavedWork?: boolean;

  /** These are the run's limits, for a task that has none of its own. */
  maxAttempts?: number;
  tokenBudget?: number;
  mayChangeTests?: boolean;
  /** Its time counts from then. Time spent waiting moves this on. */
  clockFrom: number;
  /** Whether it was parked when the run ended or reached a limit. An answer then still lets it finish. */
  mayFinish?: boolean;
  /** How often its agents have been started again after their panes were lost. */
  restores: number;

  /** These are for the report. */
  questions?: string[];
  /** Only an earlier release has stored these. The verdicts now have such facts. */
  remarks?: Remark[];
  /** Where its work is that is not in its commit. This stays when a later run takes the task. */
  kept?: Kept[];
  priceUsd?: number;
}
