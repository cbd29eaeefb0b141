// Checks a commit of a run in a worktree that has nothing else.
import type { Check } from '../../core/check.ts';
import type { Task } from '../../core/work/task.ts';
import { watchForBuildOutput } from '../../git/kept-files.ts';
import { sharesNetwork } from '../../sandbox/places.ts';
import type { JudgedCommand } from '../../system/shell-command.ts';
import { type Checks, runCheckOfRun, runInOrder, runTaskChecks, type TaskChecks } from './commands.ts';
import { type JobContext, type TaskJobContext } from './context.ts';
import { inCheckWorktree } from './setting-up.ts';
import { openWorktreeOf } from './worktrees.ts';

export type CheckedCommit = TaskChecks & { isOfSetup?: boolean };

/** Runs the run's check, and then that of the context's task. Returns the first of the set-up and these that fails, or else the last. */
export function checkCommit(job: JobContext & { task?: Pick<Task, 'id' | 'check'> }, commit: string): Promise<CheckedCommit> {
  const once = (isFresh: boolean) => inCheckWorktree(job, { commit, isFresh }, (worktree) => runTaskChecks(job, worktree));
  return job.deps.checkTurns.withRepeat(once, sharesNetwork(job.run.sandbox));
}

/** Returns the result of the first of `checks` that a commit of the task's work fails, or else of the last. */
export async function checkWork(job: TaskJobContext, commit: string, checks: Checks, isFresh: boolean): Promise<CheckedCommit> {
  const { task, repository, passedChecks } = job;
  const passed = passedChecks.get(task.id) ?? new Map<string, JudgedCommand>();
  passedChecks.set(task.id, passed);
  const tree = await repository.treeOf(commit);
  const questionOf = ({ command }: Check): string => `${tree} ${command}`;
  const [known, knownOwn] = checks.map((check) => passed.get(questionOf(check)));
  if (known && checks.length === 1) return known;
  if (known && knownOwn) return { ...knownOwn, ofRun: known.result };

  return inCheckWorktree(job, { commit, isFresh }, async (worktree) => {
    const own = await openWorktreeOf(job).catch(() => undefined);
    const dropBuildOutput = own && watchForBuildOutput(own, worktree);
    const ran = await runInOrder(checks, async (check) => {
      const each = passed.get(questionOf(check)) ?? (await runCheckOfRun(job, worktree, check));
      if (each.result.outcome === 'passed') passed.set(questionOf(check), each);
      return each;
    });
    if (ran.result.outcome === 'passed') await dropBuildOutput?.();
    return ran;
  });
}
