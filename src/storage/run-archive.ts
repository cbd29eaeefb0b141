// Keeps each run with its tasks as they were when it ended, since a task can go on in a later run. Any process may read these files.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseObject } from '../core/json.ts';
import { type Run, type RunState, tasksAbout } from '../core/work/run.ts';
import { isDone, isOpen, statusOf, type Task } from '../core/work/task.ts';
import { attempt, writeAtomic } from '../system/files.ts';
import { filesIn, type Workspace } from './workspace.ts';

const RUN_ARCHIVE_VERSION = 1;

export interface ArchivedRun {
  run: Run;
  tasks: Task[];
}

const folderOf = (workspace: Workspace): string => join(workspace.private, 'run-archive');

export const runArchiveFiles = (workspace: Workspace): string[] => filesIn(folderOf(workspace), /^\w+\.json$/);

const fileOf = (workspace: Workspace, id: string): string => join(folderOf(workspace), `${id}.json`);

export function readArchivedRun(workspace: Workspace, id: string): ArchivedRun | undefined {
  const content = parseObject(attempt(() => readFileSync(fileOf(workspace, id), 'utf8')) ?? '');
  return isArchivedRun(content) ? content : undefined;
}

function writeRun(workspace: Workspace, { run, tasks }: ArchivedRun): void {
  const content = JSON.stringify({ version: RUN_ARCHIVE_VERSION, run, tasks });
  mkdirSync(folderOf(workspace), { recursive: true, mode: 0o700 });
  writeAtomic(fileOf(workspace, run.id), content, { mode: 0o600, durable: true });
}

/** Copies the ledger's run to the archive, unless that has it as it is. An earlier run that was opened again then makes way for the latest. */
export function archiveLatestRun(workspace: Workspace, records: RunState): void {
  const given = records.run();
  if (!given || given.isArchived) return;
  const run = { ...given, reopened: undefined };
  const own = tasksAbout(run, records.tasks());
  // By the time a run is opened again, the ledger may have lost some of its tasks, or have given them to a later run.
  const earlier = given.reopened ? (readArchivedRun(workspace, run.id)?.tasks ?? []) : [];
  const tasks = [...new Map([...earlier, ...own].map((task) => [task.id, task])).values()];
  writeRun(workspace, { run, tasks });
  updateArchivedTasks(workspace, records);
  const latest = given.reopened?.latest === undefined ? undefined : readArchivedRun(workspace, given.reopened.latest);
  const next = latest?.run.branch === run.branch ? { ...latest.run, tip: run.tip } : latest?.run;
  if (latest && next && next !== latest.run) writeRun(workspace, { ...latest, run: next });
  records.putRun({ ...(next ?? run), isArchived: true, isUnannounced: latest ? undefined : run.isUnannounced });
}

/** Has the archived runs say what a person has since decided about their tasks, and which commits those now have. */
export function updateArchivedTasks(workspace: Workspace, records: RunState): void {
  const asItIs = (was: Task): Task => {
    const task = records.task(was.id);
    if (!was.run || !task?.run || task.createdAt !== was.createdAt) return was;
    const isRejectionNews = (statusOf(task) === 'rejected') !== (statusOf(was) === 'rejected');
    const hasOtherCommit = was.run.merged !== undefined && was.run.merged !== task.run.merged;
    const hasNews = isRejectionNews || hasOtherCommit || (task.run.id === was.run.id && isDone(task) && !isDone(was));
    return hasNews && !isOpen(task) ? { ...task, run: { ...task.run, id: was.run.id } } : was;
  };
  const ids = new Set(records.tasks().flatMap(({ run, revision }) => [run?.id ?? [], revision?.run ?? []].flat()));
  for (const archived of [...ids].flatMap((id) => readArchivedRun(workspace, id) ?? [])) {
    const tasks = archived.tasks.map(asItIs);
    if (tasks.some((task, index) => task !== archived.tasks[index])) writeRun(workspace, { run: archived.run, tasks });
  }
}

/** Only the owner writes these files, and whole, so one that parses and has our version is a run. */
const isArchivedRun = (content: Record<string, unknown> | undefined): content is Record<string, unknown> & ArchivedRun =>
  content?.version === RUN_ARCHIVE_VERSION && Array.isArray(content.tasks);

/** Returns the archived runs, oldest first. The owner may just have deleted a file, to keep the archive within its bound. */
export const readRunArchive = (workspace: Workspace): ArchivedRun[] =>
  runArchiveFiles(workspace)
    .map((path) => parseObject(attempt(() => readFileSync(path, 'utf8')) ?? ''))
    .filter(isArchivedRun)
    .sort((a, b) => a.run.startedAt - b.run.startedAt);

/** Returns every run, oldest first. `latest` is the ledger's, which the archive may lack or have as it was earlier. */
export const runsWith = (workspace: Workspace, latest: Run | undefined): Run[] =>
  [...readRunArchive(workspace).flatMap(({ run }) => (run.id === latest?.id ? [] : run)), ...(latest ? [latest] : [])].sort(
    (a, b) => a.startedAt - b.startedAt,
  );
