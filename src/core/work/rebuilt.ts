// A run's branch that has been made anew, as it is stored before the branch moves, and why that may not be possible.
import type { CheckResult } from '../check.ts';
import type { Changes } from './changes.ts';

/** A task that stays on the branch, with other commits than before. `result` is the check of the last one. */
export interface Rewritten {
  task: string;
  commits: string[];
  changes: Changes;
  result: CheckResult;
}

/** A task that comes off the branch. All its work is in `commit`, which `branch` is given before the run's branch moves. */
export interface TakenOff {
  task: string;
  branch: string;
  base: string;
  commit: string;
  changes: Changes;
  /** The rejected task itself has none. */
  fault?: 'conflict' | 'check';
}

export interface Rebuilt {
  /** The branch is moved only from this commit. */
  from: string;
  /** The commit that takes the place of the one which the run started from. */
  start?: string;
  rewritten: Rewritten[];
  /** Only a rejection has this. `revert` is set if it adds a commit, and `isChecked` if the new tip has just passed the check. */
  removal?: { takenOff: TakenOff[]; revert?: { holder?: string }; isChecked: boolean };
}

export type RejectionObstacle =
  | { kind: 'checked-out'; folder: string }
  /** A commit that is no task's cannot do without the rejected work. */
  | { kind: 'needed-by-commit'; commit: string }
  | { kind: 'needed-by-revision'; task: string }
  | { kind: 'check-fails'; result: CheckResult }
  | { kind: 'problem'; problem: string };
