// The jobs that use the run's branch, and the worktree in which tasks are merged with it. Only one of them runs at a time.
import { join } from 'node:path';
import { type FileChange, remarksOn } from '../core/runs/remarks.ts';
import { hasAttemptLeft, takeConflict, takeFailureWhenMerged, takeMerged } from '../core/runs/results.ts';
import { meshOfRun, type Run, type RunTask, withWork } from '../core/runs/run.ts';
import { asHalted, withNote, withRunStatus } from '../core/runs/transitions.ts';
import { failureWords } from '../core/tasks/check-output.ts';
import { commitMessage } from '../core/tasks/commit-message.ts';
import { OWN_BRANCH_PREFIX, type Repository, worktreesFolder } from '../spawning/repository.ts';
import type { Worktree } from '../spawning/worktree.ts';
import { withOutputStored } from '../storage/check-outputs.ts';
import type { Workspace } from '../storage/workspace.ts';
import type { JudgedCommand } from '../system/shell-command.ts';
import { filesChanged, listedChanges } from '../tasks/worktree-changes.ts';
import { runCheck, setUp } from './commands.ts';
import { type AppliedWork, applyWork, checkOutFresh, checkOutOnBranch } from './commits.ts';
import type { JobContext, TaskJobContext } from './job-context.ts';
import { folderOfTask, workMessage } from './task-jobs.ts';

const short = (commit: string): string => commit.slice(0, 12);

export const mergeFolderOf = (workspace: Workspace, run: Run): string => join(worktreesFolder(workspace), meshOfRun(run));

/** Whatever a check or a kill has done to the worktree, it can be made anew, since it holds no work. */
async function freshWorktree({ deps, run, repository }: JobContext, commit: string): Promise<Worktree> {
  const folder = mergeFolderOf(deps.workspace, run);
  try {
    const worktree = await repository.openWorktree(folder);
    await checkOutFresh(worktree, commit);
    return worktree;
  } catch {
    await repository.discardWorktree(folder);
    return repository.addWorktree(folder, '--detach', commit);
  }
}

/** Pauses the run if its branch is checked out, since moving it would leave that checkout's files behind. */
async function haltIfCheckedOut({ run, repository, record }: JobContext): Promise<boolean> {
  const checkout = await repository.checkoutOf(run.branch);
  const detail = `${run.branch} is checked out in ${checkout}, so it cannot be moved. Switch to another branch there.`;
  if (checkout !== undefined)
    record(({ records, now }, latest) => records.putRun(asHalted({ ...latest, landing: undefined }, 'branch', detail, now)));
  return checkout !== undefined;
}

/** Commits that someone has added are checked and built on. Any other move is for the person to judge. */
async function takeMove({ run, repository, record }: JobContext, tip: string | undefined): Promise<void> {
  const moved = { landing: undefined, isTipChecked: false };
  if (tip !== undefined && (await repository.isAncestor(run.tip, tip))) {
    const note = `Someone else moved ${run.branch} on, from ${short(run.tip)} to ${short(tip)}. The run built on that.`;
    return record(({ records }, latest) => records.putRun(withNote({ ...latest, ...moved }, note)));
  }
  const rescue = `${OWN_BRANCH_PREFIX}${meshOfRun(run)}-at-${run.tip.slice(0, 7)}`;
  if (!(await repository.tipOf(rescue))) await repository.moveBranch(rescue, run.tip);
  const what = tip === undefined ? `deleted ${run.branch}` : `moved ${run.branch} from ${short(run.tip)} to ${short(tip)}`;
  const note = `Someone else ${what}. What the run had merged until then is on ${rescue}.`;
  const detail = `${note} Resuming ${tip === undefined ? 'makes the branch again' : 'goes on from wherever the branch then is'}.`;
  record(({ records, now }, latest) => records.putRun(asHalted(withNote({ ...latest, ...moved }, note), 'branch', detail, now)));
}

/** Runs the check on the branch as it is, before any token is spent on it. A new branch is made only once that has passed. */
async function verify(job: JobContext): Promise<void> {
  const { deps, run, repository } = job;
  if (await haltIfCheckedOut(job)) return;
  const existing = await repository.tipOf(run.branch);
  const tip = existing ?? run.tip;
  const worktree = await freshWorktree(job, tip);
  const { failure } = await setUp(job, worktree);
  const ran = failure ?? (await runCheck(job, worktree, run.check));
  const hasPassed = ran.result.outcome === 'passed';
  const where = `in a fresh checkout of ${existing === undefined ? 'HEAD' : run.branch} (${short(tip)})`;
  if (!hasPassed && (failure || !run.mayStartFailing)) {
    const { file } = withOutputStored(deps.workspace, ran, meshOfRun(run), 0);
    const sentences = [
      `The ${failure ? 'set-up fails' : 'check already fails'} ${where}: ${failureWords(ran.result)}.`,
      file && ran.output && `Its output is in ${join(deps.workspace.messages, file)}.`,
      !failure &&
        run.status === 'starting' &&
        'If it needs dependencies or files that git does not have, give --setup or --copy. If the first task is to mend it, add --even-if-failing.',
    ];
    return job.record(({ records, now }, latest) =>
      records.putRun(asHalted(latest, 'check-fails', sentences.filter(Boolean).join(' '), now)),
    );
  }
  job.throwIfUnwanted();
  if (existing === undefined) await repository.moveBranch(run.branch, tip);
  job.record(({ records, now }, latest) => {
    const checked = {
      ...(latest.status === 'starting' ? { ...withRunStatus(latest, 'running', now), start: tip } : latest),
      tip,
      isTipChecked: true,
    };
    records.putRun(hasPassed ? checked : withNote(checked, `The check already failed ${where}.`));
  });
}

async function remarksOnCommit(
  repository: Repository,
  files: Omit<FileChange, 'growth'>[],
  range: [string, string],
  checks: string[],
): Promise<string[]> {
  const counts = await repository.run('diff-tree', '-r', '-z', '--no-renames', '--numstat', ...range);
  const growth = new Map(
    [...counts.matchAll(/(\d+)\t(\d+)\t([^\0]+)\0/g)].map(([, added, removed, path]) => [path, Number(added) - Number(removed)]),
  );
  const packageJsonAt = async (commit: string): Promise<string> =>
    (await repository.try('cat-file', 'blob', `${commit}:package.json`)).stdout;
  const before = await packageJsonAt(range[0]);
  const after = files.some(({ path }) => path === 'package.json') ? await packageJsonAt(range[1]) : before;
  return remarksOn(
    files.map((file) => ({ ...file, growth: growth.get(file.path) ?? 0 })),
    checks,
    { before, after },
  );
}

/** Gives the task's own worktree the merged result, so that its agent meets what the merge has met. */
async function moveWorkOnto(job: TaskJobContext, scratch: Worktree, merged: AppliedWork): Promise<(task: RunTask) => RunTask> {
  const { deps, run, task, repository } = job;
  if (run.tip === task.run.base || !hasAttemptLeft(deps.config, task)) return (latest) => latest;
  const commit = await scratch.commitTree(`${merged.commit}^{tree}`, run.tip, workMessage(task));
  const worktree = await repository.openWorktree(folderOfTask(deps.workspace, task));
  job.throwIfUnwanted();
  await checkOutOnBranch(worktree, task.run.branch, commit, task.run.leftOut);
  const onTip = { base: run.tip, conflicts: merged.conflicts };
  // The other tasks may have brought dependencies. If the set-up fails on this work, the agent will meet that too.
  const leftOut = [...new Set([...task.run.leftOut, ...(await setUp(job, worktree)).leftOut])];
  return (latest) => withWork(latest, { ...onTip, commit, leftOut });
}

/** Returns the first of the set-up and the checks that fails on the merged result, or else the last that has passed. */
async function checkMerged(job: TaskJobContext, worktree: Worktree): Promise<JudgedCommand> {
  const { run, task } = job;
  const ran = (await setUp(job, worktree)).failure ?? (await runCheck(job, worktree, run.check, task.id));
  const hasOwnCheck = task.check !== undefined && task.check.command !== run.check.command;
  return ran.result.outcome === 'passed' && task.check && hasOwnCheck ? runCheck(job, worktree, task.check, task.id) : ran;
}

export async function merge(job: TaskJobContext): Promise<void> {
  const { deps, run, task, repository } = job;
  const tip = await repository.tipOf(run.branch);
  if (tip !== run.tip) return takeMove(job, tip);
  const { base, commit = base, branch } = task.run;
  const worktree = await freshWorktree(job, tip);
  const merged = await applyWork(worktree, { base, commit }, tip, commitMessage(task));
  if (merged.conflicts.length > 0) {
    const moved = await moveWorkOnto(job, worktree, merged);
    deps.log('warn', 'run', `${task.id}: it conflicts with ${run.branch}`);
    return job.recordTask((context, latestRun, latest) => takeConflict(context, latestRun, moved(latest), merged.conflicts));
  }

  const ran = await checkMerged(job, worktree);
  const result = withOutputStored(deps.workspace, ran, task.id, task.attempts.length);
  deps.log(
    result.outcome === 'passed' ? 'info' : 'warn',
    'run',
    `${task.id}: merged with ${run.branch}, its check ${result.summary} after ${result.durationMs} ms`,
  );
  if (result.outcome !== 'passed') {
    const moved = await moveWorkOnto(job, worktree, merged);
    return job.recordTask((context, latestRun, latest) =>
      takeFailureWhenMerged(context, latestRun, moved(latest), result, base === tip),
    );
  }
  const files = await filesChanged(repository, tip, merged.commit);
  const remarks = await remarksOnCommit(repository, files, [tip, merged.commit], [run.check.command, task.check?.command ?? '']);
  job.recordTask(({ records }, latestRun, latest) => {
    records.putTask({
      ...withWork(latest, { remarks }),
      changes: { branch, before: tip, after: merged.commit, ...listedChanges(files) },
    });
    records.putRun({ ...latestRun, landing: { task: task.id, commit: merged.commit } });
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
async function tidy({ deps, run, repository, record }: JobContext): Promise<void> {
  await repository.discardWorktree(mergeFolderOf(deps.workspace, run)).catch(() => undefined);
  record(({ records }, latest) => records.putRun({ ...latest, hasMergeWorktree: false }));
}

export const BRANCH_JOBS = { verify, land, tidy };
