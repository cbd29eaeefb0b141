// Finds the work of a task that was done by day in a worktree, and whether the person's branch has it.
import type { Client } from '../api/client.ts';
import type { BranchCommit } from '../core/landing/branch-commits.ts';
import type { Changes } from '../core/work/changes.ts';
import { commitMessage } from '../core/work/commit-message.ts';
import { isDone, type Task } from '../core/work/task.ts';
import { mergeBaseOf } from '../git/history.ts';
import { branchTips, commitsOf, hasWorkByDay } from '../git/landed.ts';
import { Repository } from '../git/repository.ts';

type TaskByDay = Task & { changes: Changes };

export const isByDay = (task: Task): task is TaskByDay => task.changes !== undefined && task.run === undefined;

export const roundsOf = ({ id }: Task, tasks: readonly Task[]): Task[] => tasks.filter(({ handOff }) => handOff?.first === id);

/** The work of a request that has gone round a mesh is all that was done for it in its first worktree. */
export const lastTreeOf = (task: Task, tasks: readonly Task[]): string | undefined =>
  [task, ...roundsOf(task, tasks)].findLast(({ changes }) => changes?.branch === task.changes?.branch)?.changes?.after;

/** Returns the work as a commit that is on no branch, or undefined if `head` has it. */
export async function unlandedWorkByDay(
  repository: Repository,
  head: string,
  task: TaskByDay,
  tree: string,
): Promise<BranchCommit | undefined> {
  const { changes } = task;
  const base = await repository.commitIfChanged(changes.before, head, 'Before the task\n');
  const [work] = await commitsOf(repository, await repository.commitIfChanged(tree, base, commitMessage(task)), [base]);
  const since = await mergeBaseOf(repository, head, `refs/heads/${changes.branch}`);
  return work && !(await hasWorkByDay(repository, head, work, since)) ? work : undefined;
}

/** An answer takes several runs of git, so it is kept for as long as the branch and the work stay as they are. */
const answers = new WeakMap<Client, Map<string, boolean>>();

/** Returns the branch that is checked out, by the id of each task whose work it has. */
export async function landedByDay(client: Client): Promise<Map<string, string>> {
  const { tasks } = await client.call('recordsForLanding', {});
  const repository = await Repository.open(client.workspace);
  const current = (await branchTips(repository)).find(({ isCurrent }) => isCurrent);
  const landed = new Map<string, string>();
  if (!current) return landed;
  const earlier = answers.get(client);
  const found = new Map<string, boolean>();
  for (const task of tasks.filter(isByDay).filter(isDone)) {
    const tree = lastTreeOf(task, tasks);
    if (tree === undefined || tree === task.changes.before) continue;
    const key = `${current.tip} ${task.id} ${tree}`;
    // git may have dropped the trees of an old task, and Land then says so.
    const ask = (): Promise<boolean> =>
      unlandedWorkByDay(repository, current.tip, task, tree).then(
        (work) => work === undefined,
        () => false,
      );
    found.set(key, earlier?.get(key) ?? (await ask()));
    if (found.get(key)) landed.set(task.id, current.branch);
  }
  answers.set(client, found);
  return landed;
}
