// The jobs that check and move the run's branch. Only one of them, or one merge, runs at a time.
import type { BranchJobResult } from '../../core/work/job-results.ts';
import { meshOfRun } from '../../core/work/run.ts';
import { filesThatChooseSetup, likelySetup, runCommandOf } from '../../core/work/setup-advice.ts';
import { isIn } from '../../core/work/task.ts';
import { OWN_BRANCH_PREFIX } from '../../git/repository.ts';
import { sharesNetwork } from '../../sandbox/places.ts';
import type { JobContext } from './context.ts';
import { failureAt, openingNeededBy, tryCommit } from './trying.ts';
import { freeMergeFolder, mergeFolderOf } from './worktrees.ts';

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

/** Runs the check on the branch as it is, before any token is spent on it. A new branch is made only once that has passed. */
export async function verify(job: JobContext): Promise<BranchJobResult> {
  const { deps, run, repository } = job;
  const checkedOut = await checkoutOfBranch(job);
  if (checkedOut) return checkedOut;
  const existing = await repository.tipOf(run.branch);
  const place = { branch: existing && run.branch, commit: existing ?? run.tip };
  const folder = mergeFolderOf(deps.workspace, run);
  const tried = await deps.checkTurns.withRepeat(
    () => tryCommit(job, place.commit, folder, { findsWays: true }),
    sharesNetwork(run.sandbox),
  );
  if (tried.problem) return { kind: 'unfit', fact: { kind: 'problem', problem: tried.problem } };
  const hasPassed = tried.failsIn === undefined;
  const needs = hasPassed || run.status !== 'starting' ? undefined : await openingNeededBy(job, place.commit, folder);
  job.throwIfUnwanted();
  if (needs || tried.failsIn === 'setup-fails' || (!hasPassed && !run.mayStartFailing))
    return {
      kind: 'unfit',
      fact: { ...failureAt(job, place, tried), needs, command: await commandWithSetup(job, place.commit) },
    };
  if (existing === undefined) await repository.moveBranch(run.branch, place.commit);
  return { kind: 'verified', place, result: tried.result };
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
