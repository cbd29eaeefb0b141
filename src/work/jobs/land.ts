// The jobs that check and move the run's branch. Only one of them, or one merge, runs at a time.
import type { BranchJobResult } from '../../core/work/job-results.ts';
import type { Rebuilt, TakenOff } from '../../core/work/rebuilt.ts';
import { meshOfRun } from '../../core/work/run.ts';
import { filesThatChooseSetup, likelySetup, runCommandOf } from '../../core/work/setup-advice.ts';
import { isIn } from '../../core/work/task.ts';
import { OWN_BRANCH_PREFIX } from '../../git/repository.ts';
import { sharesNetwork } from '../../sandbox/places.ts';
import { carry, moveToCarried } from './carry-over.ts';
import type { JobContext } from './context.ts';
import { failureAt, openingNeededBy, tryCommit } from './trying.ts';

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
  const { carryOver } = run;
  if (carryOver && !carryOver.outcome) return carry(job, carryOver);
  const place = carryOver ? { commit: run.tip } : { branch: existing && run.branch, commit: existing ?? run.tip };
  const tried = await deps.checkTurns.withRepeat(
    (isFresh) => tryCommit(job, place.commit, { isFresh, findsWays: true }),
    sharesNetwork(run.sandbox),
  );
  if (tried.problem) return { kind: 'unfit', fact: { kind: 'problem', problem: tried.problem } };
  const hasPassed = tried.failsIn === undefined;
  const needs = hasPassed || run.status !== 'starting' ? undefined : await openingNeededBy(job, place.commit);
  job.throwIfUnwanted();
  if (needs || tried.failsIn === 'setup-fails' || (!hasPassed && !run.mayStartFailing))
    return {
      kind: 'unfit',
      fact: { ...failureAt(job, place, tried), needs, command: await commandWithSetup(job, place.commit) },
    };
  if (carryOver) return { kind: 'verified', place, result: tried.result, rescue: await moveToCarried(job, carryOver) };
  if (existing === undefined) await repository.moveBranch(run.branch, place.commit);
  return { kind: 'verified', place, result: tried.result };
}

/** The work that comes off gets its own branches first, so that it is on some branch at every moment. */
async function landRemoval(job: JobContext, task: string, commit: string, { from, removal }: Rebuilt): Promise<BranchJobResult> {
  const { run, repository } = job;
  const folder = await repository.checkoutOf(run.branch);
  if (folder !== undefined) return { kind: 'not-rejected', task, obstacle: { kind: 'checked-out', folder } };
  await keepTakenOff(job, removal?.takenOff ?? []);
  job.throwIfUnwanted();
  await repository.moveBranch(run.branch, commit, from);
  return { kind: 'landed' };
}

async function keepTakenOff({ repository }: JobContext, takenOff: readonly TakenOff[]): Promise<void> {
  for (const { branch, commit } of takenOff) {
    const tip = await repository.tipOf(branch);
    if (tip === commit) continue;
    if (tip !== undefined) await repository.keepOnBranch(tip, branch);
    await repository.moveBranch(branch, commit, tip);
  }
}

/** Whether the branch has been moved from `from` to `commit`, though someone may have added to it since. */
async function hasMoved({ repository }: JobContext, tip: string | undefined, from: string, commit: string): Promise<boolean> {
  if (tip === commit) return true;
  if (tip === undefined || tip === from || !(await repository.isAncestor(commit, tip))) return false;
  // A branch that only loses its last commit has had `commit` all along.
  return (await repository.isAncestor(from, commit)) || !(await repository.isAncestor(from, tip));
}

/** Moves the branch to a commit that has been checked, unless an earlier supervisor has done so. */
export async function land(job: JobContext): Promise<BranchJobResult> {
  const { deps, run, repository } = job;
  const { task: id = '', commit = run.tip, rebuilt } = run.landing ?? {};
  const from = rebuilt?.from ?? run.tip;
  const tip = await repository.tipOf(run.branch);
  if (rebuilt?.removal && tip === from) return landRemoval(job, id, commit, rebuilt);
  if (await hasMoved(job, tip, from, commit)) {
    await keepTakenOff(job, rebuilt?.removal?.takenOff ?? []);
    return { kind: 'landed' };
  }
  if (tip !== from) return moveOfBranch(job, tip);
  const checkedOut = await checkoutOfBranch(job);
  if (checkedOut) return checkedOut;
  const task = deps.records.task(id);
  if (!task || !isIn(task, 'merging')) return { kind: 'not-landed' };
  job.throwIfUnwanted();
  await repository.moveBranch(run.branch, commit, from);
  return { kind: 'landed' };
}

export async function tidy(job: JobContext): Promise<BranchJobResult> {
  const { run, repository } = job;
  await job.worktrees.discardUnused(repository);
  // No merge is left that would notice a branch which has lost the last ones.
  const to = await repository.tipOf(run.branch);
  const rescue = run.tip === run.start ? undefined : await rescueMerged(job, to);
  return { kind: 'tidied', lost: rescue === undefined ? undefined : { to, rescue } };
}
