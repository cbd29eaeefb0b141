// Runs the set-up and the check on a commit that no task has touched: at the start of a run, and before a task is blamed.
import { join } from 'node:path';
import type { BranchJobResult } from '../../core/work/job-results.ts';
import { meshOfRun, type RunFact, type StartingPlace } from '../../core/work/run.ts';
import { sharesNetwork } from '../../sandbox/places.ts';
import { withOutputStored } from '../../storage/check-outputs.ts';
import type { JudgedCommand } from '../../system/shell-command.ts';
import { wayFromWorktree } from '../../worktrees/ways-into-checkout.ts';
import { runCheckOfRun } from './commands.ts';
import type { JobContext, TaskJobContext } from './context.ts';
import { inCheckWorktree } from './setting-up.ts';

export interface Tried extends JudgedCommand {
  failsIn?: 'setup-fails' | 'check-fails';
  /** How the check would reach the person's own copy of the code. */
  problem?: string;
}

export async function tryCommit(job: JobContext, commit: string, { isFresh = false, findsWays = false } = {}): Promise<Tried> {
  const ran = await inCheckWorktree(job, { commit, isFresh }, async (worktree) => {
    const problem = findsWays ? await wayFromWorktree(worktree, job.env) : undefined;
    return { ...(await runCheckOfRun(job, worktree, job.run.check)), problem };
  });
  if ('isOfSetup' in ran) return { ...ran, failsIn: 'setup-fails' };
  return { ...ran, failsIn: ran.result.outcome === 'passed' ? undefined : 'check-fails' };
}

export function failureAt({ deps, run }: JobContext, place: StartingPlace, tried: Tried) {
  const result = withOutputStored(deps.workspace, tried, meshOfRun(run), '0');
  const output = result.file && tried.output ? join(deps.workspace.messages, result.file) : undefined;
  return { kind: tried.failsIn ?? 'check-fails', place, result, output } satisfies RunFact;
}

/**
 * Returns what the person must open for a commit that fails in the sandbox, if it passes outside. Only a commit of their own is
 * run there, as one on the run's branch may have an agent's code.
 */
export async function openingNeededBy(job: JobContext, commit: string): Promise<'network' | 'more' | undefined> {
  const { run, repository } = job;
  if (!run.sandbox || !(await repository.isAncestor(commit, 'HEAD'))) return undefined;
  const passesWith = async (sandbox: typeof run.sandbox | undefined): Promise<boolean> =>
    !(await tryCommit({ ...job, run: { ...run, sandbox } }, commit)).failsIn;
  if (!(await passesWith(undefined))) return undefined;
  return !run.sandbox.network && (await passesWith({ ...run.sandbox, network: true })) ? 'network' : 'more';
}

/** Returns a result that pauses the run if its branch fails too, as when the check's database has gone away. */
export async function faultOfTip(job: TaskJobContext): Promise<BranchJobResult | undefined> {
  const { deps, run } = job;
  if (run.isTipFailing) return undefined;
  const tried = await deps.checkTurns.withRepeat((isFresh) => tryCommit(job, run.tip, { isFresh }), sharesNetwork(run.sandbox));
  return tried.failsIn && { kind: 'unfit', fact: failureAt(job, { branch: run.branch, commit: run.tip }, tried) };
}
