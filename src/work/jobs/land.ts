// The jobs that check and move the run's branch. Only one of them, or one merge, runs at a time.
import { join } from 'node:path';
import type { BranchJobResult } from '../../core/work/job-results.ts';
import { meshOfRun, type StartingPlace } from '../../core/work/run.ts';
import { filesThatChooseSetup, likelySetup, runCommandOf } from '../../core/work/setup-advice.ts';
import { isIn } from '../../core/work/task.ts';
import { OWN_BRANCH_PREFIX } from '../../git/repository.ts';
import { withOutputStored } from '../../storage/check-outputs.ts';
import type { JudgedCommand } from '../../system/shell-command.ts';
import { wayFromWorktree } from '../../worktrees/ways-into-checkout.ts';
import { runCheckOfRun, setUp } from './commands.ts';
import type { JobContext } from './context.ts';
import { freeMergeFolder, freshWorktree } from './worktrees.ts';

/** Moving a branch that is checked out or being rebased would leave that checkout's files behind. */
async function checkoutOfBranch({ run, repository }: JobContext): Promise<BranchJobResult | undefined> {
  const folder = await repository.checkoutOf(run.branch);
  return folder === undefined ? undefined : { kind: 'checked-out', folder };
}

/** Keeps what the run has merged on another branch, if its own no longer has it. Returns that branch. */
async function rescueMerged({ run, repository }: JobContext, tip: string | undefined): Promise<string | undefined> {
  if (tip !== undefined && (await repository.isAncestor(run.tip, tip))) return undefined;
  return repository.keepOnBranch(run.tip, `${OWN_BRANCH_PREFIX}${meshOfRun(run)}`);
}

export async function moveOfBranch(job: JobContext, tip: string | undefined): Promise<BranchJobResult> {
  return { kind: 'moved', to: tip, rescue: await rescueMerged(job, tip) };
}

/** Returns the command that would start the run with the set-up that its files call for. */
async function commandWithSetup({ run, repository }: JobContext, tip: string): Promise<string | undefined> {
  const folder = run.check.folder ?? '';
  const setup = run.setup ? undefined : likelySetup(folder, await repository.pathsIn(tip, filesThatChooseSetup(folder)));
  return setup && runCommandOf({ ...run, setup }, Date.now());
}

function failureAt({ deps, run }: JobContext, place: StartingPlace, ran: JudgedCommand) {
  const result = withOutputStored(deps.workspace, ran, meshOfRun(run), '0');
  return { place, result, output: result.file && ran.output ? join(deps.workspace.messages, result.file) : undefined };
}

/** Runs the check on the branch as it is, before any token is spent on it. A new branch is made only once that has passed. */
export async function verify(job: JobContext): Promise<BranchJobResult> {
  const { run, repository } = job;
  const checkedOut = await checkoutOfBranch(job);
  if (checkedOut) return checkedOut;
  const existing = await repository.tipOf(run.branch);
  const place = { branch: existing && run.branch, commit: existing ?? run.tip };
  const worktree = await freshWorktree(job, place.commit);
  const failure = await setUp(job, worktree);
  if (failure) return { kind: 'unfit', fact: { kind: 'setup-fails', ...failureAt(job, place, failure) } };
  const problem = await wayFromWorktree(worktree, job.env);
  if (problem) return { kind: 'unfit', fact: { kind: 'problem', problem } };
  const ran = await runCheckOfRun(job, worktree, run.check);
  const hasPassed = ran.result.outcome === 'passed';
  job.throwIfUnwanted();
  if (!hasPassed && !run.mayStartFailing) {
    const command = await commandWithSetup(job, place.commit);
    return { kind: 'unfit', fact: { kind: 'check-fails', ...failureAt(job, place, ran), command } };
  }
  if (existing === undefined) await repository.moveBranch(run.branch, place.commit);
  return { kind: 'verified', place, hasPassed };
}

/** Moves the branch to a commit that has been checked, unless an earlier supervisor has done so. */
export async function land(job: JobContext): Promise<BranchJobResult> {
  const { deps, run, repository } = job;
  const { task: id = '', commit = run.tip } = run.landing ?? {};
  const tip = await repository.tipOf(run.branch);
  if (tip === commit || (tip !== undefined && tip !== run.tip && (await repository.isAncestor(commit, tip))))
    return { kind: 'landed' };
  if (tip !== run.tip) return moveOfBranch(job, tip);
  const checkedOut = await checkoutOfBranch(job);
  if (checkedOut) return checkedOut;
  const task = deps.records.task(id);
  if (!task || !isIn(task, 'merging')) return { kind: 'not-landed' };
  job.throwIfUnwanted();
  await repository.moveBranch(run.branch, commit, run.tip);
  return { kind: 'landed' };
}

/** A worktree that cannot be removed is left for `tx clean`, and does not keep the run from ending. */
export async function tidy(job: JobContext): Promise<BranchJobResult> {
  const { run, repository } = job;
  await freeMergeFolder(job).catch(() => undefined);
  // No merge is left that would notice a branch which has lost the last ones.
  const to = await repository.tipOf(run.branch);
  const rescue = run.tip === run.start ? undefined : await rescueMerged(job, to);
  return { kind: 'tidied', lost: rescue === undefined ? undefined : { to, rescue } };
}
