// What the jobs return. A job changes no record: `results.ts` and `branch-results.ts` decide what each of these means.
import type { CheckResult } from '../check.ts';
import type { Conflict } from '../worktrees/conflicts.ts';
import type { Kept, StrandedWork, Withheld } from '../worktrees/kept.ts';
import type { Verdict } from './candidate.ts';
import type { Changes } from './changes.ts';
import type { AbsentWork, OutsideCause } from './reason.ts';
import type { Rebuilt, RejectionObstacle } from './rebuilt.ts';
import type { CarriedCommit, RunFact, StartingPlace } from './run.ts';

/** Where a task's work is, once its worktree has been committed on its branch. */
export interface WorkOnBranch {
  base: string;
  commit: string;
  changes: Changes;
  conflicts: Conflict[];
  kept: Kept[];
}

/** A worktree that has been given the merged result, so that its agent meets what the merge has met. */
export type MovedWork = Omit<WorkOnBranch, 'changes'>;

export type TaskJobResult =
  | { kind: 'saved'; work?: WorkOnBranch; stranded?: StrandedWork; folder: string }
  | { kind: 'absent-work'; absent: AbsentWork }
  /** The work of this held task conflicts with what the run's branch now has. */
  | { kind: 'waits-for-held'; task: string }
  | { kind: 'located'; base: string; commit?: string; conflicts: Conflict[]; worktree: string }
  | { kind: 'prepared'; folder: string; conflicts: Conflict[] }
  | { kind: 'restored'; agent: string }
  | {
      kind: 'captured';
      work: WorkOnBranch;
      stranded?: StrandedWork;
      withheld: Withheld[];
      folder: string;
      beforeRevision?: string;
    }
  | { kind: 'checked'; result: CheckResult; changedTests?: string[] }
  | { kind: 'examined'; verdicts: Verdict[] }
  | { kind: 'tried' }
  | { kind: 'reviewer-started' }
  | { kind: 'stacked'; onto: string; commit: string; conflicts: Conflict[] }
  | { kind: 'checked-merged'; result: CheckResult; ofRun?: CheckResult }
  | { kind: 'refused'; moved?: MovedWork }
  | { kind: 'merged'; changes: Changes; folded?: { tip: string; rebuilt: Rebuilt } }
  /** `commit` is the tip of the task's branch, if that stays. `laterWork` is the branch with what came after a held commit. */
  | { kind: 'closed'; commit?: string; priceUsd?: number; laterWork?: string }
  | { kind: 'outside'; cause: OutsideCause }
  /** The job has thrown, also when it was tried again. `folder` is the task's worktree, if it has one. */
  | { kind: 'error'; problem: string; folder: string };

export type BranchJobResult =
  | { kind: 'checked-out'; folder: string }
  | { kind: 'moved'; to?: string; rescue?: string }
  | { kind: 'unfit'; fact: RunFact }
  /** `rescue` keeps the branch as it was, if not all of it could be carried over. */
  | { kind: 'verified'; place: StartingPlace; result: CheckResult; rescue?: string }
  | { kind: 'landed' | 'not-landed' | 'disk-full' }
  | { kind: 'carried'; tip: string; outcome: CarriedCommit[] }
  | { kind: 'removed'; task: string; commit: string; rebuilt: Rebuilt }
  | { kind: 'not-rejected'; task: string; obstacle: RejectionObstacle }
  | { kind: 'tidied'; lost?: { to?: string; rescue: string } };

/** A task's job can also find that the branch has moved, or that the disk is full. */
export type JobResult = TaskJobResult | BranchJobResult;
