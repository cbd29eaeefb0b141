// The jobs that put a task's work on top of the merges before it, check the result, and then merge or refuse it.
import { hasAttemptLeft } from '../../core/work/checks.ts';
import { commitMessage } from '../../core/work/commit-message.ts';
import { type BranchJobResult, type MovedWork, type TaskJobResult } from '../../core/work/job-results.ts';
import { mergeQueueOf, queuedMergeOf } from '../../core/work/merge-queue.ts';
import type { QueuedMerge } from '../../core/work/queued-merge.ts';
import { candidateOf } from '../../core/work/task.ts';
import { changesBetween } from '../../git/changes.ts';
import { type AppliedWork, applyWork } from '../../git/merging.ts';
import { moveWorktree } from '../../git/own-changes.ts';
import { showConflicts } from '../../git/resolving.ts';
import { sharesNetwork } from '../../sandbox/places.ts';
import { checkWork } from './checking.ts';
import { checksOf, withOwnOutput } from './commands.ts';
import type { TaskJobContext } from './context.ts';
import { foldRevision } from './folding.ts';
import { moveOfBranch } from './land.ts';
import { setUpAgainFor } from './setting-up.ts';
import { faultOfTip } from './trying.ts';
import { asTasksOwn, openWorktreeOf, saveWork, scratchFolderOf } from './worktrees.ts';

const applyOnto = (job: TaskJobContext, work: { base: string; commit: string }, onto: string): Promise<AppliedWork> =>
  applyWork(job.repository, work, { onto, message: commitMessage(job.task), scratch: scratchFolderOf(job) });

function mergeOf({ run, task }: TaskJobContext): QueuedMerge {
  const merge = queuedMergeOf(run, task);
  if (!merge) throw new Error('Its merge is no longer in the queue.');
  return merge;
}

export async function stack(job: TaskJobContext): Promise<TaskJobResult> {
  const { deps, run, task } = job;
  const { onto } = mergeQueueOf(deps.records, run).next ?? { onto: run.tip };
  const { base, commit = base } = candidateOf(task)?.work ?? task.run;
  return { kind: 'stacked', onto, ...(await applyOnto(job, { base, commit }, onto)) };
}

export async function checkMerged(job: TaskJobContext): Promise<TaskJobResult> {
  const { deps, run, task } = job;
  const { commit, checked } = mergeOf(job);
  const isRepeat = checked !== undefined;
  const isAlone = isRepeat && sharesNetwork(run.sandbox);
  const ran = await deps.checkTurns.take(() => checkWork(job, commit, checksOf(job), isRepeat), { isAlone });
  job.throwIfUnwanted();
  return { kind: 'checked-merged', result: withOwnOutput(deps, task, ran), ofRun: ran.ofRun };
}

/** Gives the task's own worktree the merged result, so that its agent meets what the merge has met. */
async function moveWorkOnto(job: TaskJobContext, reported: QueuedMerge): Promise<MovedWork | undefined> {
  const { deps, task } = job;
  const { onto } = reported;
  if (onto === task.run.base || candidateOf(task)?.wasHeld || !hasAttemptLeft(deps.config.policy, task)) return undefined;
  const worktree = await openWorktreeOf(job);
  job.throwIfUnwanted();
  // The agent may have written more since its report. After a kill, the worktree may have been moved already.
  const saved = await saveWork(job, worktree);
  const merged = saved.commit === task.run.commit ? reported : await applyOnto(job, saved, onto);
  const commit = await asTasksOwn(job, merged, onto);
  await moveWorktree(worktree, { branch: task.run.branch, base: onto, commit });
  await setUpAgainFor(job, worktree, commit);
  const conflicts = await showConflicts(worktree, saved.base === onto ? reported.conflicts : merged.conflicts);
  return { base: onto, commit, conflicts, kept: saved.work.kept };
}

export async function refuse(job: TaskJobContext): Promise<TaskJobResult | BranchJobResult> {
  const refused = mergeOf(job);
  const fault = refused.checked && (await faultOfTip(job));
  return fault ?? { kind: 'refused', moved: await moveWorkOnto(job, refused) };
}

export async function merge(job: TaskJobContext): Promise<TaskJobResult | BranchJobResult> {
  const { run, task, repository } = job;
  const tip = await repository.tipOf(run.branch);
  if (tip !== run.tip) return moveOfBranch(job, tip);
  const { commit } = mergeOf(job);
  const changes = { branch: task.run.branch, ...(await changesBetween(repository, tip, commit)) };
  return { kind: 'merged', changes, folded: await foldRevision(job, commit) };
}
