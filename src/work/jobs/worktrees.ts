// Finds and opens the worktrees of a run, and saves the work in them.
import { commitMessage } from '../../core/work/commit-message.ts';
import type { WorkOnBranch } from '../../core/work/job-results.ts';
import { meshOfRun, type Run, type RunTask } from '../../core/work/run.ts';
import type { Kept } from '../../core/worktrees/kept.ts';
import { type CapturedWork, captureWork } from '../../git/capturing.ts';
import { changesBetween } from '../../git/changes.ts';
import { hasRecord } from '../../git/file-record.ts';
import type { AppliedWork } from '../../git/merging.ts';
import { recordEarlierWorktree } from '../../git/own-changes.ts';
import { OWN_BRANCH_PREFIX } from '../../git/repository.ts';
import { unresolvedConflicts } from '../../git/resolving.ts';
import { Worktree } from '../../git/worktree.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { worktreeFolder } from '../../storage/worktree-folders.ts';
import { digest } from '../../system/files.ts';
import type { JobContext, TaskJobContext } from './context.ts';

const mergeFolderOf = (workspace: Workspace, run: Run): string => worktreeFolder(workspace, meshOfRun(run));

export const folderOfTask = (workspace: Workspace, task: RunTask): string =>
  worktreeFolder(workspace, task.run.worktree ?? task.run.branch.slice(OWN_BRANCH_PREFIX.length));

export const folderOf = ({ deps, task }: TaskJobContext): string => folderOfTask(deps.workspace, task);

/** Here commits are merged for a task. It never has work, so whatever is there can go. */
export const scratchFolderOf = ({ deps, run, task }: TaskJobContext): string =>
  `${mergeFolderOf(deps.workspace, run)}.merge-${digest(task.id, 8)}`;

/** By this line a later run finds where the work on a task's branch begins, even if a person has added to it or rebased it. */
export const branchTrailer = ({ run }: RunTask): string => `Tx-Branch: ${run.branch}`;

export const workMessage = (task: RunTask): string => commitMessage(task, branchTrailer(task));

/** Returns the folder in which the run merges, with nothing in it. It never has work, so whatever was there can go. */
export async function freeMergeFolder({ deps, run, repository }: JobContext): Promise<string> {
  await Worktree.discard(repository, mergeFolderOf(deps.workspace, run));
  return mergeFolderOf(deps.workspace, run);
}

/** Returns a commit on `base` that has the same files as `applied`, and a message that marks it as the work on the task's branch. */
export async function asTasksOwn({ repository, task }: TaskJobContext, applied: AppliedWork, base: string): Promise<string> {
  return repository.commitIfChanged(await repository.treeOf(applied.commit), base, workMessage(task));
}

export async function openWorktreeOf(job: TaskJobContext): Promise<Worktree> {
  const { branch, base, commit = base, leftOut = [] } = job.task.run;
  const worktree = Worktree.open(job.repository, folderOf(job));
  if (!hasRecord(worktree)) await recordEarlierWorktree(worktree, { branch, base, commit }, leftOut);
  return worktree;
}

/** Commits the worktree's work on the task's branch, and keeps what cannot be committed. */
export async function saveWork(job: TaskJobContext, worktree: Worktree): Promise<CapturedWork & { work: WorkOnBranch }> {
  const { deps, task, repository } = job;
  const { branch } = task.run;
  const captured = await captureWork(worktree, branch, workMessage(task), deps.secrets.sourceIn);
  const { base, commit } = captured;
  const changes = { branch, ...(await changesBetween(repository, base, commit)) };
  const conflicts = await unresolvedConflicts(worktree, task.run.conflicts ?? [], captured);
  const kept = captured.leftBehind.map((each): Kept => ({ kind: 'left-behind', branch: each }));
  return { ...captured, work: { base, commit, changes, conflicts, kept } };
}
