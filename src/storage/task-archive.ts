// Ended tasks leave the ledger for these files, from which they can still be listed.
import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { withoutContext } from '../core/backlog/origin.ts';
import { checkResultsOf } from '../core/work/candidate.ts';
import { fileOf } from '../core/work/queueing.ts';
import type { Task } from '../core/work/task.ts';
import { attempt, refuseLinks, statOf } from '../system/files.ts';
import { dropText } from './kept-texts.ts';
import { textOf } from './own-texts.ts';
import type { LedgerTables } from './records.ts';
import { TASK_ARCHIVE_VERSION, taskArchiveFiles, taskArchivePath } from './task-archive-reader.ts';
import type { Workspace } from './workspace.ts';

/** The archive is bounded by deleting whole files, so each stays small. */
const FILE_BYTES = 256 * 1024;

export function wholeTextOf(workspace: Workspace, records: LedgerTables, task: Task, limitBytes: number): string {
  const content = textOf(workspace, { file: fileOf(records, task), headline: task.text }, limitBytes);
  return task.origin ? withoutContext(content) : content;
}

/** Removes the files that only this task had. Its record keeps the end of each check's output. */
function removeFilesOf(workspace: Workspace, records: LedgerTables, task: Task): void {
  const ownText = task.file !== undefined && records.deliveriesOf(task.file).length === 0 ? task.file : [];
  for (const file of [ownText, task.attempts.flatMap(checkResultsOf).flatMap((result) => result.file ?? [])].flat()) {
    attempt(() => {
      refuseLinks(workspace.root, join(workspace.messages, file));
      rmSync(join(workspace.messages, file), { force: true });
    });
    dropText(workspace, file);
  }
}

export function archiveTasks(workspace: Workspace, records: LedgerTables, tasks: readonly Task[], limitBytes: number): void {
  if (tasks.length === 0) return;
  let number = Number.parseInt(basename(taskArchiveFiles(workspace).at(-1) ?? '0'), 10);
  const path = (): string => taskArchivePath(workspace, number);
  mkdirSync(dirname(path()), { recursive: true, mode: 0o700 });
  for (const task of tasks) {
    if ((statOf(path())?.size ?? 0) >= FILE_BYTES) number += 1;
    const line = JSON.stringify({ v: TASK_ARCHIVE_VERSION, ...task, text: wholeTextOf(workspace, records, task, limitBytes) });
    // The first line break ends a line that a crash may have cut short.
    appendFileSync(path(), `\n${line}`, { mode: 0o600 });
    records.removeTask(task.id);
    removeFilesOf(workspace, records, task);
  }
}
