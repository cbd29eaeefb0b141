// The job that puts a task's work on top of the run's branch, and checks the result in a fresh checkout.
import { type FileChange, remarksOn } from '../core/runs/remarks.ts';
import { hasAttemptLeft, takeConflict, takeFailureWhenMerged } from '../core/runs/results.ts';
import { type RunTask, withWork } from '../core/runs/run.ts';
import { filesChanged, growthOfFiles, listedChanges } from '../git/changes.ts';
import { watchForBuildOutput } from '../git/kept-files.ts';
import type { AppliedWork } from '../git/merging.ts';
import { moveWorktree } from '../git/own-changes.ts';
import { showConflicts } from '../git/resolving.ts';
import type { Worktree } from '../git/worktree.ts';
import { withOutputStored } from '../storage/check-outputs.ts';
import type { JudgedCommand } from '../system/shell-command.ts';
import { takeMove } from './branch-jobs.ts';
import { runCheck, setUp, setUpForAgent } from './commands.ts';
import type { TaskJobContext } from './job-context.ts';
import { applyToTip, asTasksOwn, freeMergeFolder, freshWorktree, openWorktreeOf, saveWork } from './run-worktrees.ts';

async function remarksOnCommit(job: TaskJobContext, files: Omit<FileChange, 'growth'>[], commit: string): Promise<string[]> {
  const { run, task, repository } = job;
  const growth = await growthOfFiles(repository, run.tip, commit);
  const prefix = run.check.folder ? `${run.check.folder}/` : '';
  const packageJson = `${prefix}package.json`;
  const before = await repository.fileAt(run.tip, packageJson);
  const after = files.some(({ path }) => path === packageJson) ? await repository.fileAt(commit, packageJson) : before;
  return remarksOn(
    files.map((file) => ({ ...file, growth: growth.get(file.path) ?? 0 })),
    [run.check.command, task.check?.command ?? ''],
    { before, after },
    prefix,
  );
}

/** Gives the task's own worktree the merged result, so that its agent meets what the merge has met. */
async function moveWorkOnto(job: TaskJobContext, reported: AppliedWork): Promise<(task: RunTask) => RunTask> {
  const { deps, run, task } = job;
  if (run.tip === task.run.base || !hasAttemptLeft(deps.config, task)) return (latest) => latest;
  const worktree = await openWorktreeOf(job);
  job.throwIfUnwanted();
  // The agent may have written more since its report. After a kill, the worktree may have been moved already.
  const saved = await saveWork(job, worktree);
  const merged = saved.commit === task.run.commit ? reported : await applyToTip(job, saved, await freeMergeFolder(job));
  const commit = await asTasksOwn(job, merged);
  await moveWorktree(worktree, { branch: task.run.branch, base: run.tip, commit });
  // The other tasks may have brought dependencies. If the set-up fails on this work, the agent will meet that too.
  await setUpForAgent(job, worktree);
  const conflicts = await showConflicts(worktree, saved.base === run.tip ? reported.conflicts : merged.conflicts);
  return (latest) => withWork(saved.noteIn(latest), { base: run.tip, commit, conflicts });
}

/** Returns the first of the set-up and the checks that fails on the merged result, or else the last that has passed. */
async function checkMerged(job: TaskJobContext, fresh: Worktree): Promise<JudgedCommand> {
  const { run, task } = job;
  const failure = await setUp(job, fresh);
  if (failure) return failure;
  const own = await openWorktreeOf(job).catch(() => undefined);
  const dropBuildOutput = own && watchForBuildOutput(own, fresh);
  let ran = await runCheck(job, fresh, run.check, task.id);
  if (ran.result.outcome === 'passed' && task.check && task.check.command !== run.check.command)
    ran = await runCheck(job, fresh, task.check, task.id);
  if (ran.result.outcome === 'passed') await dropBuildOutput?.();
  return ran;
}

export async function merge(job: TaskJobContext): Promise<void> {
  const { deps, run, task, repository } = job;
  const tip = await repository.tipOf(run.branch);
  if (tip !== run.tip) return takeMove(job, tip);
  const { base, commit = base, branch } = task.run;
  const merged = await applyToTip(job, { base, commit }, await freeMergeFolder(job));
  if (merged.conflicts.length > 0) {
    const moved = await moveWorkOnto(job, merged);
    deps.log('warn', 'run', `${task.id}: it conflicts with ${run.branch}`);
    return job.recordTask((context, latestRun, latest) => takeConflict(context, latestRun, moved(latest), merged.conflicts));
  }

  const ran = await checkMerged(job, await freshWorktree(job, merged.commit));
  const result = withOutputStored(deps.workspace, ran, task.id, task.attempts.length);
  deps.log(
    result.outcome === 'passed' ? 'info' : 'warn',
    'run',
    `${task.id}: merged with ${run.branch}, its check ${result.summary} after ${result.durationMs} ms`,
  );
  if (result.outcome !== 'passed') {
    const moved = await moveWorkOnto(job, merged);
    return job.recordTask((context, latestRun, latest) =>
      takeFailureWhenMerged(context, latestRun, moved(latest), result, base === tip),
    );
  }
  const files = await filesChanged(repository, tip, merged.commit);
  const remarks = await remarksOnCommit(job, files, merged.commit);
  job.recordTask(({ records }, latestRun, latest) => {
    records.putTask({
      ...withWork(latest, { remarks }),
      changes: { branch, before: tip, after: merged.commit, ...listedChanges(files) },
    });
    records.putRun({ ...latestRun, landing: { task: task.id, commit: merged.commit } });
  });
}
