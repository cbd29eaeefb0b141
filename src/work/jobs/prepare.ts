// The jobs that make a task's worktree and start its agent. Each can be cut off anywhere and be done again.
import { UserError } from '../../core/errors.ts';
import { commitMessage } from '../../core/work/commit-message.ts';
import type { TaskJobResult } from '../../core/work/job-results.ts';
import { absentWorkOf } from '../../core/work/run-requests.ts';
import { startOfWork } from '../../core/work/run.ts';
import { candidateOf, isDone } from '../../core/work/task.ts';
import { commitWithLine, mergeBaseOf } from '../../git/history.ts';
import { applyWork } from '../../git/merging.ts';
import { showConflicts } from '../../git/resolving.ts';
import { storedFolder } from '../../storage/worktree-folders.ts';
import { absentAmong } from '../earlier-tasks.ts';
import { startAgentOf, stopAgentsOf } from './agents.ts';
import type { TaskJobContext } from './context.ts';
import { releaseWorktreeOf, setUpForAgent } from './setting-up.ts';
import { asTasksOwn, branchTrailer, scratchFolderOf } from './worktrees.ts';

/** Returns the work that an earlier agent has left on the task's branch, if there is any. */
async function earlierWork({ repository, task, run }: TaskJobContext): Promise<{ base: string; commit: string } | undefined> {
  const { branch } = task.run;
  const commit = await repository.tipOf(branch);
  // A branch with no work may have commits that have since come off the run's.
  if (commit === undefined || commit === task.run.base) return undefined;
  const checkout = await repository.checkoutOf(branch);
  if (checkout !== undefined)
    throw new UserError('refused', `Its branch ${branch} is checked out in ${checkout}.`, 'Switch to another there.');
  const ours = await commitWithLine(repository, branchTrailer(task), commit);
  const base = ours ? await repository.commitOf(`${ours}^`) : await mergeBaseOf(repository, commit, run.tip);
  return base && base !== commit ? { base, commit } : undefined;
}

/** Puts the work of the held tasks that this one comes after on the run's branch, without moving that. */
async function baseOf(job: TaskJobContext): Promise<string | TaskJobResult> {
  const { deps, run, task, repository } = job;
  let onto = run.tip;
  for (const held of (task.run.builtOn ?? []).flatMap((id) => deps.records.task(id) ?? [])) {
    const work = candidateOf(held)?.work;
    if (!work || isDone(held)) continue;
    const { commit, conflicts } = await applyWork(repository, work, {
      onto,
      message: commitMessage(held),
      scratch: scratchFolderOf(job),
    });
    if (conflicts.length > 0) return { kind: 'waits-for-held', task: held.id };
    onto = commit;
  }
  return onto;
}

/** Finds the commit that the task's agent starts from: the tip of the run's branch, with any earlier work on top of it. */
export async function locate(job: TaskJobContext): Promise<TaskJobResult> {
  const { deps, run, task, repository } = job;
  const [absent] = await absentAmong(repository, deps.records, task.after, run.tip);
  if (absent) return { kind: 'absent-work', absent: absentWorkOf(task.id, absent, run.branch) };
  // What an earlier try has left has no work that is not saved.
  await stopAgentsOf(job);
  await releaseWorktreeOf(job);
  const base = await baseOf(job);
  if (typeof base !== 'string') return base;
  const earlier = await earlierWork(job);
  const applied =
    earlier &&
    (await applyWork(repository, earlier, { onto: base, message: commitMessage(task), scratch: scratchFolderOf(job) }));
  const conflicts = [...(task.run.conflicts ?? []), ...(applied?.conflicts ?? [])];
  const commit = applied && (await asTasksOwn(job, applied, base));
  return { kind: 'located', base, commit, conflicts, worktree: job.worktrees.chooseFor(task.id) };
}

export async function prepare(job: TaskJobContext): Promise<TaskJobResult> {
  const { deps, run, task } = job;
  const { base, commit } = startOfWork(task, run);
  await stopAgentsOf(job);
  const { worktree, failure } = await setUpForAgent(job, { branch: task.run.branch, base, commit: commit ?? base });
  // Earlier work can break the set-up, and the agent is there to mend it.
  if (failure && commit === undefined) return { kind: 'outside', cause: { kind: 'setup', result: failure.result } };
  const conflicts = await showConflicts(worktree, task.run.conflicts ?? []);
  const folder = storedFolder(deps.workspace, worktree.folder);
  return (await startAgentOf(job, task.run.agent)) ?? { kind: 'prepared', folder, conflicts };
}
