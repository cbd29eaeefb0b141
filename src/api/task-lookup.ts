// Finds tasks in the ledger and in the archive. A client reads the archive itself, so that its size never slows the owner.
import { unknownTask } from '../core/tasks/task.ts';
import { defaultSince, reportOn, type TaskReport } from '../core/views/task-report.ts';
import { type TaskDetails, taskDetails, type TaskView, taskView } from '../core/views/tasks.ts';
import { readTaskArchive } from '../storage/task-archive-reader.ts';
import type { Client } from './client.ts';

/** A task that is archived between the two readings is in both. */
function joined<T extends TaskView>(archived: T[], current: T[]): T[] {
  const keyOf = ({ id, createdAt }: T): string => `${id} ${createdAt}`;
  const known = new Set(current.map(keyOf));
  return [...archived.filter((task) => !known.has(keyOf(task))), ...current];
}

export async function listTasks(client: Client, { archived = false } = {}): Promise<TaskView[]> {
  const current = await client.call('tasks', {});
  return archived ? joined((await readTaskArchive(client.workspace)).map(taskView), current) : current;
}

export async function findTask(client: Client, id: string, { measure = true } = {}): Promise<TaskDetails> {
  const current = await client.call('task', { id, measure });
  if (current) return current;
  const archived = (await readTaskArchive(client.workspace, { id })).at(-1);
  if (!archived) throw unknownTask(id);
  return taskDetails(archived, archived.text);
}

export async function makeReport(client: Client, given?: number): Promise<TaskReport> {
  const { run } = await client.state();
  const since = given ?? defaultSince(run, Date.now());
  const current = await client.call('tasksSince', { since });
  const archived = (await readTaskArchive(client.workspace, { since })).map((task) => taskDetails(task, task.text));
  return reportOn(joined(archived, current), since, Date.now(), run);
}
