// Finds out whether the work of the tasks that another waits for is really on the run's branch.
import { taskTrailer } from '../core/work/commit-message.ts';
import { isDone, type Task, type TaskState } from '../core/work/task.ts';
import { hasWorkOf } from '../git/history.ts';
import type { Repository } from '../git/repository.ts';

/** Returns those of these tasks that are done, and whose work `tip` lacks. Work is known only if it was done in a worktree. */
export async function absentAmong(
  repository: Repository,
  records: Pick<TaskState, 'task'>,
  ids: Iterable<string>,
  tip: string,
): Promise<Task[]> {
  const absent: Task[] = [];
  for (const task of [...new Set(ids)].flatMap((id) => records.task(id) ?? [])) {
    const { before = '', after, count } = task.changes ?? {};
    if (!isDone(task) || after === undefined || !count) continue;
    if (!(await hasWorkOf(repository, tip, { before, after, trailer: taskTrailer(task) }))) absent.push(task);
  }
  return absent;
}
