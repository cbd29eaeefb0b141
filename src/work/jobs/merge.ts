// The job that puts a task's work on top of the run's branch, and checks the result in a fresh checkout.
import { hasAttemptLeft } from '../../core/work/checks.ts';
import type { BranchJobResult, MovedWork, TaskJobResult } from '../../core/work/job-results.ts';
import { candidateOf } from '../../core/work/task.ts';
import { changesBetween } from '../../git/changes.ts';
import { watchForBuildOutput } from '../../git/kept-files.ts';
import type { AppliedWork } from '../../git/merging.ts';
import { moveWorktree } from '../../git/own-changes.ts';
import { showConflicts } from '../../git/resolving.ts';
import { sharesNetwork } from '../../sandbox/places.ts';
import { runTaskChecks, setUp, setUpForAgent, type TaskChecks, withOwnOutput } from './commands.ts';
import type { TaskJobContext } from './context.ts';
import { foldRevision } from './folding.ts';
import { moveOfBranch } from './land.ts';
import { faultOfTip } from './trying.ts';
import { applyToTip, asTasksOwn, freeMergeFolder, freshWorktree, openWorktreeOf, saveWork } from './worktrees.ts';

/** Gives the task's own worktree the merged result, so that its agent meets what the merge has met. */
async function moveWorkOnto(job: TaskJobContext, reported: AppliedWork): Promise<MovedWork | undefined> {
  const { deps, run, task } = job;
  if (run.tip === task.run.base || candidateOf(task)?.wasHeld || !hasAttemptLeft(deps.config.policy, task)) return undefined;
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
  return { base: run.tip, commit, conflicts, kept: saved.work.kept };
}

/** Returns the first of the set-up and the checks that fails on the merged result, or else the last that has passed. */
async function checkMerged(job: TaskJobContext, commit: string): Promise<TaskChecks> {
  const fresh = await freshWorktree(job, commit);
  const failure = await setUp(job, fresh);
  if (failure) return failure;
  const own = await openWorktreeOf(job).catch(() => undefined);
  const dropBuildOutput = own && watchForBuildOutput(own, fresh);
  const ran = await runTaskChecks(job, fresh);
  if (ran.result.outcome === 'passed') await dropBuildOutput?.();
  return ran;
}

export async function merge(job: TaskJobContext): Promise<TaskJobResult | BranchJobResult> {
  const { deps, run, task, repository } = job;
  const tip = await repository.tipOf(run.branch);
  if (tip !== run.tip) return moveOfBranch(job, tip);
  const { base, commit: own = base } = candidateOf(task)?.work ?? task.run;
  const merged = await applyToTip(job, { base, commit: own }, await freeMergeFolder(job));
  const { commit, conflicts } = merged;
  if (conflicts.length > 0) return { kind: 'conflicts', conflicts, moved: await moveWorkOnto(job, merged) };

  const ran = await deps.checkTurns.withRepeat(() => checkMerged(job, commit), sharesNetwork(run.sandbox));
  const fault = ran.result.outcome === 'passed' ? undefined : await faultOfTip(job);
  if (fault) return fault;
  job.throwIfUnwanted();
  const result = withOwnOutput(deps, task, ran);
  if (result.outcome !== 'passed') return { kind: 'merge-fails', commit, result, moved: await moveWorkOnto(job, merged) };
  const changes = { branch: task.run.branch, ...(await changesBetween(repository, tip, commit)) };
  return { kind: 'merge-passes', commit, result, ofRun: ran.ofRun ?? result, changes, folded: await foldRevision(job, commit) };
}
