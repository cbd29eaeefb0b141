// Reads the archive of ended tasks. Any process may, and it loads no schemas, since `tx` and the editor's activation include it.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseObject } from '../core/json.ts';
import type { Task } from '../core/work/task.ts';
import { attempt, statOf } from '../system/files.ts';
import { type EarlierTask, migratedTask } from './work-migration.ts';
import { filesIn, type Workspace } from './workspace.ts';

export const TASK_ARCHIVE_VERSION = 2;
const FILE_NAME = /^\d{15}\.jsonl$/;

const folderOf = (workspace: Workspace): string => join(workspace.private, 'task-archive');

export const taskArchivePath = (workspace: Workspace, number: number): string =>
  join(folderOf(workspace), `${String(number).padStart(15, '0')}.jsonl`);

/** Returns the archive's files, oldest first. */
export const taskArchiveFiles = (workspace: Workspace): string[] => filesIn(folderOf(workspace), FILE_NAME);

/** Only the owner writes these files, a whole record to a line, so a line that parses and has one of our versions is a task. */
function taskIn(line: string): Task | undefined {
  const record: object | undefined = parseObject(line);
  if (!record || !('v' in record && 'attempts' in record)) return undefined;
  if (record.v === 1) return attempt(() => migratedTask(record as unknown as EarlierTask));
  return record.v === TASK_ARCHIVE_VERSION ? (record as unknown as Task) : undefined;
}

/** Returns the archived tasks, oldest first. `since` leaves out files that are older, and `id` other tasks. */
export async function readTaskArchive(
  workspace: Workspace,
  { since = 0, id }: { since?: number; id?: string } = {},
): Promise<Task[]> {
  // A crash can leave a task archived twice.
  const tasks = new Map<string, Task>();
  for (const path of taskArchiveFiles(workspace).filter((file) => (statOf(file)?.mtimeMs ?? 0) >= since)) {
    // The owner may have just deleted the file, to keep the archive within its bound.
    const lines = (await readFile(path, 'utf8').catch(() => '')).split('\n');
    for (const line of id === undefined ? lines : lines.filter((each) => each.includes(JSON.stringify(id)))) {
      const task = taskIn(line);
      if (task && (id === undefined || task.id === id)) tasks.set(`${task.id} ${task.createdAt}`, task);
    }
  }
  return [...tasks.values()];
}
