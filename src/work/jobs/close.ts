// The jobs that put a task away: one saves all that its worktree has, and only then does the other take that away.
import { basename } from 'node:path';
import type { TaskJobResult } from '../../core/work/job-results.ts';
import { isDone, isIn } from '../../core/work/task.ts';
import { readRecord } from '../../git/file-record.ts';
import { keptFilesOf } from '../../git/kept-files.ts';
import { statOf } from '../../system/files.ts';
import { priceOf, stopAgentsOf } from './agents.ts';
import type { TaskJobContext } from './context.ts';
import { releaseWorktreeOf } from './setting-up.ts';
import { folderOf, openWorktreeOf, saveWork } from './worktrees.ts';

export async function save(job: TaskJobContext): Promise<TaskJobResult> {
  const folder = folderOf(job);
  await stopAgentsOf(job);
  if (!statOf(folder)) return { kind: 'saved', folder };
  const worktree = await openWorktreeOf(job);
  const { work, stranded } = await saveWork(job, worktree);
  const files = job.deps.secrets.hideIn(keptFilesOf(worktree, readRecord(worktree)));
  return { kind: 'saved', folder, work: { ...work, kept: files ? [...work.kept, files] : work.kept }, stranded: stranded[0] };
}

/** Deletes the task's branch unless it has work that is not merged, and returns its tip if it stays. */
async function dropSpentBranch({ run, task, repository }: TaskJobContext): Promise<string | undefined> {
  const { branch, base, commit } = task.run;
  const tip = await repository.tipOf(branch);
  if (tip === undefined) return undefined;
  const isSpent = (isDone(task) && tip === commit) || tip === base || (await repository.isAncestor(tip, run.tip));
  return isSpent && (await repository.deleteBranch(branch, tip)) ? undefined : tip;
}

/** A held task's branch must have the very commit that the person decides on. Returns the branch with what its agent wrote later. */
async function setLaterWorkAside({ task, repository }: TaskJobContext): Promise<string | undefined> {
  const { branch, commit } = task.run;
  const tip = isIn(task, 'held') ? await repository.tipOf(branch) : undefined;
  if (tip === undefined || commit === undefined || tip === commit || (await repository.checkoutOf(branch))) return undefined;
  const aside = await repository.keepOnBranch(tip, branch);
  await repository.moveBranch(branch, commit, tip);
  return aside;
}

export async function close(job: TaskJobContext): Promise<TaskJobResult> {
  const { task } = job;
  await stopAgentsOf(job);
  const priceUsd = await priceOf(job);
  job.passedChecks.delete(task.id);
  if (task.run.hasUnsavedWork) {
    job.worktrees.forAgents.delete(basename(folderOf(job)));
    return { kind: 'closed', commit: task.run.commit, priceUsd };
  }
  await releaseWorktreeOf(job);
  const laterWork = await setLaterWorkAside(job);
  return { kind: 'closed', commit: await dropSpentBranch(job), priceUsd, laterWork };
}
