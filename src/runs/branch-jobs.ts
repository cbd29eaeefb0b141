// The jobs that check and move the run's branch. Only one of them, or one merge, runs at a time.
import { join } from 'node:path';
import { takeMerged } from '../core/runs/results.ts';
import { meshOfRun } from '../core/runs/run.ts';
import { filesThatChooseSetup, likelySetup, runCommandOf } from '../core/runs/setup-advice.ts';
import { asHalted, withNote, withRunStatus } from '../core/runs/transitions.ts';
import { failureWords } from '../core/tasks/check-output.ts';
import { OWN_BRANCH_PREFIX } from '../git/repository.ts';
import { withOutputStored } from '../storage/check-outputs.ts';
import type { JudgedCommand } from '../system/shell-command.ts';
import { wayFromWorktree } from '../worktrees/ways-into-checkout.ts';
import { runCheck, setUp } from './commands.ts';
import type { JobContext } from './job-context.ts';
import { freeMergeFolder, freshWorktree } from './run-worktrees.ts';

const short = (commit: string): string => commit.slice(0, 12);

/** Pauses the run if its branch is checked out or being rebased, since moving it would leave that checkout's files behind. */
async function haltIfCheckedOut({ run, repository, record }: JobContext): Promise<boolean> {
  const checkout = await repository.checkoutOf(run.branch);
  const detail = `${run.branch} is checked out in ${checkout}, so it cannot be moved. Finish any rebase there, and switch to another branch.`;
  if (checkout !== undefined)
    record(({ records, now }, latest) => records.putRun(asHalted({ ...latest, landing: undefined }, 'branch', detail, now)));
  return checkout !== undefined;
}

/** Keeps what the run has merged on another branch, since its own no longer has it. Returns a note that says so. */
async function rescueMerged({ run, repository }: JobContext, tip: string | undefined): Promise<string> {
  const rescue = await repository.keepOnBranch(run.tip, `${OWN_BRANCH_PREFIX}${meshOfRun(run)}`);
  const what = tip === undefined ? `deleted ${run.branch}` : `moved ${run.branch} from ${short(run.tip)} to ${short(tip)}`;
  return `Someone else ${what}. What the run had merged until then is on ${rescue}.`;
}

/** Commits that someone has added are checked and built on. Any other move is for the person to judge. */
export async function takeMove(job: JobContext, tip: string | undefined): Promise<void> {
  const { run, repository, record } = job;
  const moved = { landing: undefined, isTipChecked: false };
  if (tip !== undefined && (await repository.isAncestor(run.tip, tip))) {
    const note = `Someone else moved ${run.branch} on, from ${short(run.tip)} to ${short(tip)}. The run built on that.`;
    return record(({ records }, latest) => records.putRun(withNote({ ...latest, ...moved }, note)));
  }
  const note = await rescueMerged(job, tip);
  const detail = `${note} Resuming ${tip === undefined ? 'makes the branch again' : 'goes on from wherever the branch then is'}.`;
  record(({ records, now }, latest) => records.putRun(asHalted(withNote({ ...latest, ...moved }, note), 'branch', detail, now)));
}

/** A fresh checkout has no dependencies, which is the usual cause when a check that passes for the person fails there. */
async function adviceOnFailingCheck({ run, repository }: JobContext, tip: string): Promise<string> {
  const folder = run.check.folder ?? '';
  const setup = run.setup ? undefined : likelySetup(folder, await repository.pathsIn(tip, filesThatChooseSetup(folder)));
  const mending = 'If the first task is to mend it, add --even-if-failing.';
  if (setup === undefined) return `If it needs dependencies or files that git does not have, give --setup or --copy. ${mending}`;
  return `${mending} If it needs its dependencies, which git does not have, run: ${runCommandOf({ ...run, setup }, Date.now())}`;
}

function failureSentences({ deps, run }: JobContext, what: string, ran: JudgedCommand): string {
  const { file } = withOutputStored(deps.workspace, ran, meshOfRun(run), 0);
  const output = file && ran.output ? ` Its output is in ${join(deps.workspace.messages, file)}.` : '';
  return `${what}: ${failureWords(ran.result)}.${output}`;
}

/** Runs the check on the branch as it is, before any token is spent on it. A new branch is made only once that has passed. */
async function verify(job: JobContext): Promise<void> {
  const { run, repository } = job;
  const halt = (detail: string): void =>
    job.record(({ records, now }, latest) => records.putRun(asHalted(latest, 'check-fails', detail, now)));
  if (await haltIfCheckedOut(job)) return;
  const existing = await repository.tipOf(run.branch);
  const tip = existing ?? run.tip;
  const where = `in a fresh checkout of ${existing === undefined ? 'HEAD' : run.branch} (${short(tip)})`;
  const worktree = await freshWorktree(job, tip);
  const failure = await setUp(job, worktree);
  if (failure) return halt(failureSentences(job, `The set-up fails ${where}`, failure));
  const way = await wayFromWorktree(worktree, job.env);
  if (way) return halt(way);
  const ran = await runCheck(job, worktree, run.check);
  const hasPassed = ran.result.outcome === 'passed';
  if (!hasPassed && !run.mayStartFailing) {
    const advice = run.status === 'starting' ? await adviceOnFailingCheck(job, tip) : '';
    return halt(`${failureSentences(job, `The check already fails ${where}`, ran)} ${advice}`.trim());
  }
  job.throwIfUnwanted();
  if (existing === undefined) await repository.moveBranch(run.branch, tip);
  job.record(({ records, now }, latest) => {
    const checked = {
      ...(latest.status === 'starting' ? { ...withRunStatus(latest, 'running', now), start: tip } : latest),
      tip,
      isTipChecked: true,
      absentTasks: undefined,
    };
    records.putRun(hasPassed ? checked : withNote(checked, `The check already failed ${where}.`));
  });
}

/** Moves the branch to a commit that has been checked, unless an earlier supervisor has done so. */
async function land(job: JobContext): Promise<void> {
  const { run, repository } = job;
  const { task: id = '', commit = run.tip } = run.landing ?? {};
  const tip = await repository.tipOf(run.branch);
  const hasLanded = tip === commit || (tip !== undefined && tip !== run.tip && (await repository.isAncestor(commit, tip)));
  if (!hasLanded) {
    if (tip !== run.tip) return takeMove(job, tip);
    if (await haltIfCheckedOut(job)) return;
    if (job.deps.records.task(id)?.status !== 'merging')
      return job.record(({ records }, latest) => records.putRun({ ...latest, landing: undefined }));
    job.throwIfUnwanted();
    await repository.moveBranch(run.branch, commit, run.tip);
  }
  job.record((context, latest) => {
    const task = context.records.task(id);
    if (task) takeMerged(context, latest, task, commit === run.tip ? undefined : commit);
    else context.records.putRun({ ...latest, tip: commit, landing: undefined });
  });
}

/** A worktree that cannot be removed is left for `tx clean`, and does not keep the run from ending. */
async function tidy(job: JobContext): Promise<void> {
  const { run, repository, record } = job;
  await freeMergeFolder(job).catch(() => undefined);
  // No merge is left that would notice a branch which has lost the last ones.
  const tip = await repository.tipOf(run.branch);
  const isLost = run.tip !== run.start && (tip === undefined || !(await repository.isAncestor(run.tip, tip)));
  const note = isLost ? await rescueMerged(job, tip) : undefined;
  record(({ records }, latest) => records.putRun({ ...(note ? withNote(latest, note) : latest), hasMergeWorktree: false }));
}

export const BRANCH_JOBS = { verify, land, tidy };
