// Finds tasks and runs in the ledger and in the archive. A client reads the archive itself, so that its size never slows the owner.
import { UserError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { runView, type RunView } from '../core/views/run-view.ts';
import { defaultSince, reportOn, type RunWithTasks, type TaskReport } from '../core/views/task-report.ts';
import { type TaskDetails, taskDetails, type TaskView, taskView } from '../core/views/tasks.ts';
import { hasStarted, type Run, RUN_SHOWN_MS } from '../core/work/run.ts';
import { unknownTask } from '../core/work/task.ts';
import { Repository } from '../git/repository.ts';
import { type ArchivedRun, readRunArchive } from '../storage/run-archive.ts';
import { readTaskArchive } from '../storage/task-archive-reader.ts';
import { personsBranches, whereLanded, withLandedOn } from '../work/landed-work.ts';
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

/** The archive has each run as it ended, so git is asked where its work has gone since. */
async function archivedRuns(
  { workspace }: Client,
  latest: RunView | undefined,
  isWanted: (run: Run) => boolean,
): Promise<ArchivedRun[]> {
  const all = readRunArchive(workspace);
  const wanted = all.filter(({ run }) => run.id !== latest?.id && isWanted(run));
  const repository = wanted.length > 0 ? await Repository.open(workspace).catch(() => undefined) : undefined;
  if (!repository) return wanted;
  const branches = await personsBranches(repository, [...all.map(({ run }) => run), ...(latest ? [latest] : [])]);
  const runs: ArchivedRun[] = [];
  for (const { run, tasks } of wanted) {
    const found = await whereLanded(repository, tasks, branches);
    runs.push({ run, tasks: tasks.map((task) => withLandedOn(task, found.get(task.id))) });
  }
  return runs;
}

const withDetails = ({ workspace }: Client, archived: ArchivedRun): RunWithTasks => ({
  run: pastRunView(archived),
  tasks: archived.tasks.map((task) => taskDetails(task, task.text, workspace.messages)),
});

/** Returns the latest run once the owner has asked git what has landed. */
export async function latestRun(client: Client): Promise<RunView | undefined> {
  await client.call('tasks', {});
  return (await client.state()).run;
}

/** Returns the runs before the ledger's that began last, oldest first. */
export async function earlierRuns(client: Client, latest: RunView | undefined, limit: number): Promise<RunWithTasks[]> {
  const wanted = readRunArchive(client.workspace)
    .flatMap(({ run }) => (hasStarted(run) ? run.id : []))
    .slice(-limit);
  return (await archivedRuns(client, latest, ({ id }) => wanted.includes(id))).map((each) => withDetails(client, each));
}

/** Returns every run that is kept, oldest first. */
export async function listRuns(client: Client): Promise<RunView[]> {
  const latest = await latestRun(client);
  const archived = await archivedRuns(client, latest, () => true);
  return [...archived.map(pastRunView), ...(latest ? [latest] : [])];
}

export async function makeReport(client: Client, given?: number): Promise<TaskReport> {
  const run = await latestRun(client);
  const now = Date.now();
  const oldest = given ?? now - 2 * RUN_SHOWN_MS;
  const earlier = (await archivedRuns(client, run, (each) => each.since >= oldest)).map((each) => withDetails(client, each));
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
  const latest = await latestRun(client);
  const current = latest?.id === id && {
    run: latest,
    tasks: await client.call('tasksSince', { since: Date.parse(latest.startedAt) }),
  };
  const [archived] = await archivedRuns(client, latest, (run) => run.id === id);
  const found = current || (archived && withDetails(client, archived));
  if (!found)
    throw new UserError('not-found', `No run has the id ${JSON.stringify(oneLine(id, 60))}.`, '"tx run list" lists them.');
  const own = new Set(found.tasks.flatMap((task) => (task.run?.id === id || (!task.run && task.agent === null) ? task.id : [])));
  const tasks = found.tasks.filter((task) => own.has(task.id) || own.has(task.parent ?? ''));
  return {
    ...reportOn(tasks, Date.parse(found.run.startedAt), Date.now(), found.run),
    ...(!current && { isOfEarlierRun: true }),
  };
}
