// What a run stores about one merge that is being checked.
import type { CheckResult } from '../check.ts';
import type { Conflict } from '../worktrees/conflicts.ts';

/** One task's work on top of `onto`, which is the run's branch together with the work that is expected to get there first. */
export interface QueuedMerge {
  task: string;
  /** The id of the report that has handed the work in. */
  candidate: string;
  onto: string;
  commit: string;
  conflicts: Conflict[];
  /** The latest check of `commit`. `ofRun` is the result of the run's check, where the task's own has followed that. */
  checked?: { result: CheckResult; ofRun?: CheckResult; isRepeat: boolean };
  /** It has failed on top of the branch itself, so no other merge can change its verdict or has to wait for it. */
  isRefused?: boolean;
}
