// Works out which commits of a run's branch the person's branch lacks: to land them, or to carry them into the next run.
import { type BranchCommit, commitsToLand, revertedBy, taskOf } from '../core/landing/branch-commits.ts';
import type { RunPlan } from '../core/work/run-requests.ts';
import { hasStarted, type Run } from '../core/work/run.ts';
import { statusOf, type Task } from '../core/work/task.ts';
import { mergeBaseOf } from '../git/history.ts';
import { commitsLandedIn, commitsOf } from '../git/landed.ts';
import type { Repository } from '../git/repository.ts';

export interface BranchAndHead {
  /** The latest run into the branch, and where that branch is. */
  run: Run | undefined;
  tip: string;
  /** The person's commit. */
  head: string;
  taskNamed: (id: string) => Task | undefined;
}

const isOwn = (each: BranchCommit): boolean => taskOf(each) !== undefined || revertedBy(each).length > 0;

export const latestRunInto = (runs: readonly Run[], branch: string): Run | undefined =>
  runs.findLast((run) => run.branch === branch && hasStarted(run));

export async function unlandedCommits(
  repository: Repository,
  { run, tip, head, taskNamed }: BranchAndHead,
): Promise<BranchCommit[]> {
  // The commits that the branch began from are the person's own, also if they have since amended them or left their branch.
  const apart = await commitsOf(repository, tip, run?.base ? [head, run.base] : [head]);
  const beforeRun = new Set(run && !run.base ? (await commitsOf(repository, run.start, [head])).map(({ commit }) => commit) : []);
  const commits = apart.filter((each) => isOwn(each) || !beforeRun.has(each.commit));
  const landed = await commitsLandedIn(repository, head, { commits, since: await mergeBaseOf(repository, tip, head) });
  const isRejected = (task: Task | undefined): boolean => task?.run !== undefined && statusOf(task) === 'rejected';
  return commitsToLand(commits, landed).filter((each) => !isRejected(taskNamed(taskOf(each) ?? '')));
}

/** Returns where a run into a branch that exists begins. Only a branch that runs have made is rebuilt. */
export async function startOnExistingBranch(
  repository: Repository,
  given: BranchAndHead,
): Promise<Pick<RunPlan, 'start' | 'base' | 'carryOver' | 'unlanded'>> {
  const { run, tip, head } = given;
  const apart = await commitsOf(repository, tip, [head]);
  const hasOnlyTasks = apart.every(isOwn);
  const isOurs = run?.base !== undefined || (hasOnlyTasks && (run !== undefined || apart.length > 0));
  if (!isOurs) return { start: tip };
  const commits = await unlandedCommits(repository, given);
  const unlanded = commits.map((each) => taskOf(each) ?? each.commit.slice(0, 7));
  if (commits.length === apart.length && (await repository.isAncestor(head, tip))) return { start: tip, base: head, unlanded };
  return { start: head, base: head, carryOver: { from: tip, commits: commits.map(({ commit }) => commit) }, unlanded };
}
