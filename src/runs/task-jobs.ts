// The jobs in a task's own worktree, from making it to removing it. Each can be cut off anywhere and be done again.
import { join, relative } from 'node:path';
import { messageOf, UserError } from '../core/errors.ts';
import { agentAtWork } from '../core/runs/agents.ts';
import { takeLeftoverMarkers, takeOwnCheck } from '../core/runs/results.ts';
import { beginReview } from '../core/runs/review.ts';
import { isTaken, reviewerOf, type RunTask, withWork } from '../core/runs/run.ts';
import { failureWords } from '../core/tasks/check-output.ts';
import { commitMessage } from '../core/tasks/commit-message.ts';
import { type Changes, lastReportOf } from '../core/tasks/task.ts';
import { OWN_BRANCH_PREFIX, worktreesFolder } from '../spawning/repository.ts';
import type { Worktree } from '../spawning/worktree.ts';
import { withOutputStored } from '../storage/check-outputs.ts';
import type { Workspace } from '../storage/workspace.ts';
import { isNoRoomError } from '../system/disk.ts';
import { statOf } from '../system/files.ts';
import { filesChanged, listedChanges } from '../tasks/worktree-changes.ts';
import { runCheck, setUp } from './commands.ts';
import { type AppliedWork, applyWork, checkOutOnBranch, commitWork, filesWithMarkers, restoreFiles } from './commits.ts';
import type { TaskJobContext } from './job-context.ts';
import { OutsideError, priceOf, startAgentOf, stopAgentsOf } from './run-agents.ts';

export const folderOfTask = (workspace: Workspace, task: RunTask): string =>
  join(worktreesFolder(workspace), task.run.branch.slice(OWN_BRANCH_PREFIX.length));

const folderOf = ({ deps, task }: TaskJobContext): string => folderOfTask(deps.workspace, task);

/** By this line a later run finds where the work on a task's branch begins, even if a person has added to it or rebased it. */
const branchTrailer = ({ run }: RunTask): string => `Tx-Branch: ${run.branch}`;

export const workMessage = (task: RunTask): string => commitMessage(task, branchTrailer(task));

async function changesOf({ repository, task }: TaskJobContext, before: string, after: string): Promise<Changes> {
  return { branch: task.run.branch, before, after, ...listedChanges(await filesChanged(repository, before, after)) };
}

/** Commits all of the worktree's work on the task's branch, or throws if git would not have all of it. */
async function saveWork({ task }: TaskJobContext, worktree: Worktree): Promise<string> {
  const { branch, base, leftOut } = task.run;
  const commit = await commitWork(worktree, branch, { paths: leftOut, base }, workMessage(task));
  const [unsaved] = await worktree.untracked(leftOut);
  if (unsaved !== undefined)
    throw new UserError('failed', `git cannot commit ${join(worktree.folder, unsaved)}, which is a repository of its own.`);
  return commit;
}

/** Returns the work that an earlier agent has left on the task's branch, if there is any. */
async function earlierWork({ repository, task, run }: TaskJobContext): Promise<{ base: string; commit: string } | undefined> {
  const { branch } = task.run;
  const commit = await repository.tipOf(branch);
  if (commit === undefined) return undefined;
  const checkout = await repository.checkoutOf(branch);
  if (checkout !== undefined)
    throw new UserError('refused', `Its branch ${branch} is checked out in ${checkout}.`, 'Switch to another there.');
  const ours = (await repository.run('rev-list', '-1', '--fixed-strings', `--grep=${branchTrailer(task)}`, commit)).trim();
  const base = ours ? await repository.commitOf(`${ours}^`) : (await repository.try('merge-base', commit, run.tip)).stdout.trim();
  return base && base !== commit ? { base, commit } : undefined;
}

/** Makes the task's worktree anew, at the tip of the run's branch. `applied` is the result of putting earlier work on top of that. */
async function makeWorktree(job: TaskJobContext): Promise<{ worktree: Worktree; applied?: AppliedWork }> {
  const { run, task, repository } = job;
  const folder = folderOf(job);
  await repository.discardWorktree(folder);
  const earlier = await earlierWork(job);
  if (!earlier) return { worktree: await repository.addWorktree(folder, '-B', task.run.branch, run.tip) };
  // The branch is all that holds the earlier work, so it moves only once that work is in the new commit.
  const worktree = await repository.addWorktree(folder, '--detach', run.tip);
  const applied = await applyWork(worktree, earlier, run.tip, workMessage(task));
  await checkOutOnBranch(worktree, task.run.branch, applied.commit, []);
  return { worktree, applied };
}

async function prepare(job: TaskJobContext): Promise<void> {
  const { deps, run, task, repository } = job;
  const folder = folderOf(job);
  await stopAgentsOf(job);
  if (task.run.hasUnsavedWork && statOf(folder)) await saveWork(job, await repository.openWorktree(folder));
  job.recordTask(({ records }, _, latest) => records.putTask(withWork(latest, { hasUnsavedWork: undefined })));

  const { worktree, applied } = await makeWorktree(job);
  const conflicts = [...new Set([...(applied?.conflicts ?? []), ...(applied ? (task.run.conflicts ?? []) : [])])];
  const { leftOut, failure } = await setUp(job, worktree);
  // Earlier work can break the set-up, and the agent is there to mend it.
  if (failure && !applied)
    throw new OutsideError({
      kind: 'setup',
      why: `the set-up ${failureWords(failure.result)}`,
      remedy: 'See that it passes in a fresh checkout.',
    });

  await startAgentOf(job, task.run.agent, folder);
  job.recordTask(({ records, now }, _, latest) => {
    const working = withWork(latest, {
      stage: 'working',
      base: run.tip,
      commit: applied?.commit,
      conflicts,
      leftOut,
      hasUnsavedWork: true,
      clockFrom: now,
    });
    const changes = { branch: task.run.branch, before: run.tip };
    records.putTask({ ...working, agent: task.run.agent, folder: relative(deps.workspace.root, folder), changes });
  });
}

async function restore(job: TaskJobContext): Promise<void> {
  await startAgentOf(job, agentAtWork(job.task) ?? job.task.run.agent, folderOf(job));
  // The agent is back, so the job is no longer wanted, and cannot record this in the usual way.
  job.deps.records.updateTask(job.task.id, (task) =>
    isTaken(task) ? withWork(task, { restores: task.run.restores + 1 }) : task,
  );
}

/** The commit is recorded before the check runs, so that what a check that is cut off leaves behind never gets into it. */
async function check(job: TaskJobContext): Promise<void> {
  const { deps, run, task, repository } = job;
  const { base, leftOut, conflicts = [] } = task.run;
  const worktree = await repository.openWorktree(folderOf(job));
  const committedReport = lastReportOf(task)?.id;
  const commit = (task.run.committedReport === committedReport && task.run.commit) || (await saveWork(job, worktree));
  const changes = await changesOf(job, base, commit);
  job.recordTask(({ records }, _, latest) => records.putTask({ ...withWork(latest, { commit, committedReport }), changes }));

  const unresolved = await filesWithMarkers(worktree, base, commit, conflicts);
  if (unresolved.length > 0) return job.recordTask((context, _, latest) => takeLeftoverMarkers(context, latest, unresolved));
  const ran = await runCheck(job, worktree, task.check ?? run.check, task.id);
  // A later report may have brought later work, which must not be undone.
  job.throwIfUnwanted();
  await restoreFiles(worktree, commit, leftOut);
  const result = withOutputStored(deps.workspace, ran, task.id, task.attempts.length);
  deps.log(
    result.outcome === 'passed' ? 'info' : 'warn',
    'run',
    `${task.id}: its check ${result.summary} after ${result.durationMs} ms`,
  );
  job.recordTask((context, latestRun, latest) => takeOwnCheck(context, latestRun, latest, result));
}

async function review(job: TaskJobContext): Promise<void> {
  await startAgentOf(job, reviewerOf(job.task.run), folderOf(job));
  job.recordTask(beginReview);
}

/**
 * Saves the work of a task that is not done, and removes its worktree. Its branch stays only if it has work that is not merged,
 * and its tip is then returned.
 */
async function putAway(job: TaskJobContext): Promise<string | undefined> {
  const { run, task, repository } = job;
  const { branch, base, hasUnsavedWork } = task.run;
  const folder = folderOf(job);
  const mustSave = hasUnsavedWork && task.status !== 'done' && statOf(folder);
  const changes = mustSave
    ? await changesOf(job, base, await saveWork(job, await repository.openWorktree(folder)))
    : task.changes;
  // From here on the worktree may be half removed, and must not be taken for the task's work.
  job.recordTask(({ records }, _, latest) => records.putTask({ ...withWork(latest, { hasUnsavedWork: undefined }), changes }));
  await repository.discardWorktree(folder);
  const tip = await repository.tipOf(branch);
  if (tip === undefined) return undefined;
  const isSpent = task.status === 'done' ? tip === task.run.commit : await repository.isAncestor(tip, run.tip);
  return isSpent && (await repository.deleteBranch(branch, tip)) ? undefined : tip;
}

async function close(job: TaskJobContext): Promise<void> {
  const { deps, task } = job;
  await stopAgentsOf(job);
  const priceUsd = await priceOf(job);
  const outcome = await putAway(job).then(
    (commit) => ({ commit }),
    (error: unknown) => {
      if (isNoRoomError(error)) throw error;
      return { remarks: [...(task.run.remarks ?? []), `Its worktree ${folderOf(job)} is kept. ${messageOf(error)}`] };
    },
  );
  job.recordTask(({ records }, _, latest) => records.putTask(withWork(latest, { ...outcome, stage: 'closed', priceUsd })));
  // A night's stopped agents would crowd out the rows that matter. Their tasks' records say where their logs are.
  for (const id of [task.run.agent, reviewerOf(task.run)]) if (deps.records.agent(id)) deps.records.removeAgent(id);
}

export const TASK_JOBS = { prepare, restore, check, review, close };
