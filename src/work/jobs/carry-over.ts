// Rebuilds the branch of an earlier run on the person's branch as it now is, with the work that has not been landed.
import { taskOf } from '../../core/landing/branch-commits.ts';
import { commitMessage } from '../../core/work/commit-message.ts';
import type { BranchJobResult } from '../../core/work/job-results.ts';
import { type CarriedCommit, meshOfRun, type Run } from '../../core/work/run.ts';
import { isDone } from '../../core/work/task.ts';
import { changesBetween } from '../../git/changes.ts';
import { commitsNamed, hasMerges } from '../../git/landed.ts';
import { applyWork } from '../../git/merging.ts';
import { OWN_BRANCH_PREFIX } from '../../git/repository.ts';
import { parentOf } from '../../git/rewriting.ts';
import { ownCheckOf } from '../fresh-check.ts';
import { checkCommit } from './checking.ts';
import type { JobContext } from './context.ts';
import { branchTrailer, freeMergeFolder } from './worktrees.ts';

type CarryOver = NonNullable<Run['carryOver']>;

/** It makes and checks the commits, and moves nothing. */
export async function carry(job: JobContext, { commits }: CarryOver): Promise<BranchJobResult> {
  const { deps, run, repository } = job;
  const outcome: CarriedCommit[] = [];
  let tip = run.tip;
  for (const each of await commitsNamed(repository, commits)) {
    const found = { commit: each.commit, task: taskOf(each) };
    const scratch = await freeMergeFolder(job);
    const work = { base: each.parent, commit: each.commit };
    const { commit, conflicts } = await applyWork(repository, work, { onto: tip, message: each.message, scratch });
    if (conflicts.length > 0) outcome.push({ ...found, why: { conflicts: conflicts.flatMap(({ paths }) => paths) } });
    if (conflicts.length > 0 || commit === tip) continue;
    const task = deps.records.task(found.task ?? '');
    const context = { ...job, task: task && { id: task.id, check: ownCheckOf(task) } };
    const { result } = await checkCommit(context, commit);
    const hasPassed = result.outcome === 'passed';
    outcome.push({ ...found, ...(hasPassed ? { changes: await changesBetween(repository, tip, commit) } : { why: { result } }) });
    if (hasPassed) tip = commit;
  }
  return { kind: 'carried', tip, outcome };
}

/** Puts the work of a task's commits on its own branch, from which its next agent starts. A revised task can have several. */
async function returnToTask(job: JobContext, id: string, [first = '', ...later]: string[]): Promise<void> {
  const { deps, repository } = job;
  const task = deps.records.task(id);
  if (!task?.run || !isDone(task)) return;
  const { branch } = task.run;
  const message = commitMessage(task, branchTrailer({ ...task, run: task.run }));
  let work = first;
  for (const commit of later) {
    const scratch = await freeMergeFolder(job);
    work = (await applyWork(repository, { base: await parentOf(repository, commit), commit }, { onto: work, message, scratch }))
      .commit;
  }
  const tree = await repository.treeOf(work);
  const tip = await repository.tipOf(branch);
  if (tip !== undefined && (await repository.treeOf(tip)) !== tree) await repository.keepOnBranch(tip, branch);
  await repository.moveBranch(branch, await repository.commitIfChanged(tree, await parentOf(repository, first), message), tip);
}

/** Moves the branch to the rebuilt commits, unless an earlier supervisor has. Returns the branch that keeps what was left out. */
export async function moveToCarried(job: JobContext, { from, outcome = [] }: CarryOver): Promise<string | undefined> {
  const { run, repository } = job;
  const leftOut = outcome.filter(({ why }) => why);
  // A person's merge may have changes of its own, and is never carried over.
  const mustKeep = leftOut.length > 0 || (await hasMerges(repository, from, run.base ?? run.tip));
  const rescue = mustKeep ? await repository.keepOnBranch(from, `${OWN_BRANCH_PREFIX}${meshOfRun(run)}`) : undefined;
  for (const id of new Set(leftOut.flatMap(({ task }) => task ?? [])))
    await returnToTask(
      job,
      id,
      leftOut.flatMap(({ task, commit }) => (task === id ? commit : [])),
    );
  const tip = await repository.tipOf(run.branch);
  if (tip !== run.tip) await repository.moveBranch(run.branch, run.tip, tip && from);
  return rescue;
}
