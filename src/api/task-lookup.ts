// Finds tasks and runs in the ledger and in the archive. A client reads the archive itself, so that its size never slows the owner.
import { UserError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { runView, type RunView } from '../core/views/run-view.ts';
import { defaultSince, reportOn, type RunWithTasks, type TaskReport } from '../core/views/task-report.ts';
import { type TaskDetails, taskDetails, type TaskView, taskView } from '../core/views/tasks.ts';
import { RUN_SHOWN_MS } from '../core/work/run.ts';
import { unknownTask } from '../core/work/task.ts';
import { type ArchivedRun, readRunArchive } from '../storage/run-archive.ts';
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

const pastRunView = ({ run, tasks }: ArchivedRun): RunView => ({ ...runView(run, tasks), isLive: false });

function earlierRuns({ workspace }: Client): RunWithTasks[] {
  return readRunArchive(workspace).map((archived) => ({
    run: pastRunView(archived),
    tasks: archived.tasks.map((task) => taskDetails(task, task.text, workspace.messages)),
  }));
}

/** Returns every run that is kept, oldest first. */
export async function listRuns(client: Client): Promise<RunView[]> {
  const { run: latest } = await client.state();
  const archived = readRunArchive(client.workspace).map(pastRunView);
  return [...archived.filter(({ id }) => id !== latest?.id), ...(latest ? [latest] : [])];
}

export async function makeReport(client: Client, given?: number): Promise<TaskReport> {
  const { run } = await client.state();
  const now = Date.now();
  const earlier = earlierRuns(client).filter((each) => each.run.id !== run?.id);
  // A report on its own does not reach back to a run that is no longer shown.
  const shown = [...earlier.map((each) => each.run), ...(run ? [run] : [])].filter(
    ({ since }) => now - Date.parse(since) < RUN_SHOWN_MS,
  );
  const since = given ?? defaultSince(run?.isLive ? [...shown, run] : shown, now);
  const current = await client.call('tasksSince', { since });
  const archived = (await readTaskArchive(client.workspace, { since })).map((task) => taskDetails(task, task.text));
  const covered = earlier.filter((each) => each.run.reason !== 'not-started' && Date.parse(each.run.since) >= since);
  return {
    ...reportOn(joined(archived, current), since, now, run),
    ...(covered.length > 0 && { earlierRuns: covered.toReversed() }),
  };
}

/** The latest run is reported as its tasks are now, and an earlier one as they were when it ended. */
export async function makeRunReport(client: Client, id: string): Promise<TaskReport> {
  const { run: latest } = await client.state();
  const current = latest?.id === id && {
    run: latest,
    tasks: await client.call('tasksSince', { since: Date.parse(latest.startedAt) }),
  };
  const found = current || earlierRuns(client).find(({ run }) => run.id === id);
  if (!found)
    throw new UserError('not-found', `No run has the id ${JSON.stringify(oneLine(id, 60))}.`, '"tx run list" lists them.');
  const own = new Set(found.tasks.flatMap((task) => (task.run?.id === id || (!task.run && task.agent === null) ? task.id : [])));
  const tasks = found.tasks.filter((task) => own.has(task.id) || own.has(task.parent ?? ''));
  return reportOn(tasks, Date.parse(found.run.startedAt), Date.now(), found.run);
}
