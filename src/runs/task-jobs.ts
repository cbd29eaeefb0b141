// The jobs in a task's own worktree, from making it to removing it. Each can be cut off anywhere and be done again.
import { messageOf, UserError } from '../core/errors.ts';
import { agentAtWork } from '../core/runs/agents.ts';
import { absentWorkWords } from '../core/runs/requests.ts';
import { takeOwnCheck, takeStrandedWork, takeUnresolvedConflicts, takeWithheldFiles } from '../core/runs/results.ts';
import { beginReview } from '../core/runs/review.ts';
import { isTaken, reviewerOf, withWork } from '../core/runs/run.ts';
import { waitForAbsentWork } from '../core/runs/transitions.ts';
import { failureWords } from '../core/tasks/check-output.ts';
import { lastReportOf } from '../core/tasks/task.ts';
import type { Conflict } from '../core/worktrees/conflicts.ts';
import { type Kept, strandedWords, withKept } from '../core/worktrees/kept.ts';
import { hasRecord, readRecord } from '../git/file-record.ts';
import { commitWithLine, mergeBaseOf } from '../git/history.ts';
import { keptFilesOf } from '../git/kept-files.ts';
import { addWorktree, undoCheck } from '../git/own-changes.ts';
import { removeSides, showConflicts, unresolvedConflicts } from '../git/resolving.ts';
import { Worktree } from '../git/worktree.ts';
import { withOutputStored } from '../storage/check-outputs.ts';
import { storedFolder } from '../storage/worktree-folders.ts';
import { isNoRoomError } from '../system/disk.ts';
import { statOf } from '../system/files.ts';
import { runCheck, setUpForAgent } from './commands.ts';
import { absentAmong } from './earlier-tasks.ts';
import type { TaskJobContext } from './job-context.ts';
import { OutsideError, priceOf, startAgentOf, stopAgentsOf } from './run-agents.ts';
import { applyToTip, asTasksOwn, branchTrailer, folderOf, openWorktreeOf, saveWork } from './run-worktrees.ts';

/** Saves all that the task's worktree has, and removes it. It throws, and leaves the worktree, if some work can be nowhere else. */
async function saveAndRemove(job: TaskJobContext): Promise<void> {
  const { task, repository } = job;
  if (task.run.hasUnsavedWork && statOf(folderOf(job))) {
    const worktree = await openWorktreeOf(job);
    const saved = await saveWork(job, worktree);
    const conflicts = await unresolvedConflicts(worktree, task.run.conflicts ?? [], saved);
    const files = job.deps.secrets.hideIn(keptFilesOf(worktree, readRecord(worktree)));
    job.recordTask(({ records }, _, latest) => {
      const noted = saved.noteIn(latest);
      const unmerged = latest.status !== 'done' && { base: saved.base, commit: saved.commit };
      const saving = withWork(noted, { ...unmerged, conflicts, kept: withKept(noted.run.kept, files) });
      records.putTask(unmerged ? { ...saving, changes: saved.changes } : saving);
    });
    const [stranded] = saved.stranded;
    if (stranded)
      throw new UserError('failed', `${strandedWords(stranded)}.`, `Take what you need from ${worktree.folder}, and delete it.`);
  }
  // From here on the worktree may be half removed, and must not be taken for the task's work.
  job.recordTask(({ records }, _, latest) => {
    const kept = latest.run.kept?.filter(({ kind }) => kind !== 'worktree');
    records.putTask(withWork(latest, { hasUnsavedWork: undefined, leftOut: undefined, kept }));
  });
  await Worktree.discard(repository, folderOf(job));
}

/** Returns the work that an earlier agent has left on the task's branch, if there is any. */
async function earlierWork({ repository, task, run }: TaskJobContext): Promise<{ base: string; commit: string } | undefined> {
  const { branch } = task.run;
  const commit = await repository.tipOf(branch);
  if (commit === undefined) return undefined;
  const checkout = await repository.checkoutOf(branch);
  if (checkout !== undefined)
    throw new UserError('refused', `Its branch ${branch} is checked out in ${checkout}.`, 'Switch to another there.');
  const ours = await commitWithLine(repository, branchTrailer(task), commit);
  const base = ours ? await repository.commitOf(`${ours}^`) : await mergeBaseOf(repository, commit, run.tip);
  return base && base !== commit ? { base, commit } : undefined;
}

/** Returns the commit that the task's agent starts from: the tip of the run's branch, with any earlier work on top of it. */
async function startingPoint(job: TaskJobContext): Promise<{ commit?: string; conflicts: Conflict[] }> {
  const { deps, task } = job;
  const earlier = await earlierWork(job);
  const unresolved = deps.records.task(task.id)?.run?.conflicts ?? [];
  if (!earlier) return { commit: undefined, conflicts: unresolved };
  const applied = await applyToTip(job, earlier, folderOf(job));
  // The branch is about to have the other side in place of the task's own, so that must be known to be unresolved first.
  const conflicts = [...unresolved, ...applied.conflicts];
  job.recordTask(({ records }, _, latest) => records.putTask(withWork(latest, { conflicts })));
  return { commit: await asTasksOwn(job, applied), conflicts };
}

async function prepare(job: TaskJobContext): Promise<void> {
  const { deps, run, task, repository } = job;
  await stopAgentsOf(job);
  const [absent] = await absentAmong(repository, deps.records, task.after, run.tip);
  if (absent)
    return job.recordTask((context, latestRun, latest) =>
      waitForAbsentWork(context, latestRun, latest, absent.id, absentWorkWords(task.id, absent, run.branch)),
    );
  await saveAndRemove(job);
  const { commit, conflicts: left } = await startingPoint(job);
  const place = { branch: task.run.branch, base: run.tip, commit: commit ?? run.tip };
  const worktree = await addWorktree(repository, folderOf(job), place, job.signal);
  const failure = await setUpForAgent(job, worktree);
  // Earlier work can break the set-up, and the agent is there to mend it.
  if (failure && commit === undefined)
    throw new OutsideError({
      kind: 'setup',
      why: `the set-up ${failureWords(failure.result)}`,
      remedy: 'See that it passes in a fresh checkout.',
    });
  const conflicts = await showConflicts(worktree, left);

  await startAgentOf(job, task.run.agent, worktree.folder);
  job.recordTask(({ records, now }, _, latest) => {
    const working = withWork(latest, {
      stage: 'working',
      base: run.tip,
      commit,
      conflicts,
      hasUnsavedWork: true,
      clockFrom: now,
    });
    const changes = { branch: task.run.branch, before: run.tip };
    records.putTask({ ...working, agent: task.run.agent, folder: storedFolder(deps.workspace, worktree.folder), changes });
  });
}

async function restore(job: TaskJobContext): Promise<void> {
  await startAgentOf(job, agentAtWork(job.task) ?? job.task.run.agent, folderOf(job));
  // The agent is back, so the job is no longer wanted, and cannot record this in the usual way.
  job.deps.records.updateTask(job.task.id, (task) =>
    isTaken(task) ? withWork(task, { restores: task.run.restores + 1 }) : task,
  );
}

/** Commits the work of the latest report. Returns false if it cannot be checked as it is, and has been refused. */
async function commitReportedWork(job: TaskJobContext, worktree: Worktree): Promise<boolean> {
  const { conflicts = [] } = job.task.run;
  const saved = await saveWork(job, worktree);
  const { base, commit, changes, withheld } = saved;
  const stranded = saved.stranded.find(({ isIgnored }) => !isIgnored);
  const unresolved = await unresolvedConflicts(worktree, conflicts, saved);
  const isFit = !stranded && withheld.length === 0 && unresolved.length === 0;
  if (isFit) await removeSides(worktree, conflicts);
  job.recordTask((context, _, latest) => {
    const committedReport = isFit ? lastReportOf(latest)?.id : undefined;
    const task = { ...withWork(saved.noteIn(latest), { base, commit, committedReport }), changes };
    context.records.putTask(task);
    if (stranded) takeStrandedWork(context, task, stranded, worktree.folder);
    else if (withheld.length > 0) takeWithheldFiles(context, task, job.deps.secrets.hideIn(withheld));
    else if (unresolved.length > 0) takeUnresolvedConflicts(context, task, unresolved);
  });
  return isFit;
}

/** The commit is recorded before the check runs, so that what a check that is cut off leaves behind never gets into it. */
async function check(job: TaskJobContext): Promise<void> {
  const { deps, run, task, repository } = job;
  const wasCutOff = task.run.committedReport === lastReportOf(task)?.id && hasRecord(Worktree.open(repository, folderOf(job)));
  const worktree = await openWorktreeOf(job);
  if (wasCutOff) await undoCheck(worktree);
  else if (!(await commitReportedWork(job, worktree))) return;

  const ran = await runCheck(job, worktree, task.check ?? run.check, task.id);
  // A later report may have brought later work, which must not be undone.
  job.throwIfUnwanted();
  await undoCheck(worktree);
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

/** Deletes the task's branch unless it has work that is not merged, and returns its tip if it stays. */
async function dropSpentBranch({ run, task, repository }: TaskJobContext): Promise<string | undefined> {
  const { branch, commit } = task.run;
  const tip = await repository.tipOf(branch);
  if (tip === undefined) return undefined;
  const isSpent = (task.status === 'done' && tip === commit) || (await repository.isAncestor(tip, run.tip));
  return isSpent && (await repository.deleteBranch(branch, tip)) ? undefined : tip;
}

async function close(job: TaskJobContext): Promise<void> {
  const { deps, task } = job;
  await stopAgentsOf(job);
  const priceUsd = await priceOf(job);
  let outcome: { commit?: string } = {};
  let kept: Kept | undefined;
  try {
    await saveAndRemove(job);
    outcome = { commit: await dropSpentBranch(job) };
    if (task.status === 'done' && outcome.commit && outcome.commit !== task.run.commit)
      kept = { kind: 'after-report', branch: task.run.branch };
  } catch (error) {
    if (isNoRoomError(error)) throw error;
    kept = { kind: 'worktree', folder: folderOf(job), why: error instanceof UserError ? error.problem : messageOf(error) };
  }
  job.recordTask(({ records }, _, latest) =>
    records.putTask(withWork(latest, { ...outcome, kept: withKept(latest.run.kept, kept), stage: 'closed', priceUsd })),
  );
  // A night's stopped agents would crowd out the rows that matter. Their tasks' records say where their logs are.
  for (const id of [task.run.agent, reviewerOf(task.run)]) if (deps.records.agent(id)) deps.records.removeAgent(id);
}

export const TASK_JOBS = { prepare, restore, check, review, close };
