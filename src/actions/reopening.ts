// Makes sure that the ledger has the run into whose branch a held task is to go.
import { UserError } from '../core/errors.ts';
import { isLive, type RunState } from '../core/work/run.ts';
import type { Task } from '../core/work/task.ts';
import { archiveLatestRun, readArchivedRun } from '../storage/run-archive.ts';
import type { Workspace } from '../storage/workspace.ts';

/** A later run into the same branch takes the task over. Otherwise the task's own run takes the latest one's place for a while. */
export function bringBackRunOf(workspace: Workspace, records: RunState, task: Task): void {
  const present = records.run();
  const own = task.run && task.run.id !== present?.id ? readArchivedRun(workspace, task.run.id)?.run : undefined;
  if (!present || !own || (own.branch === present.branch && present.limit !== 'not-started')) return;
  if (isLive(records))
    throw new UserError(
      'refused',
      `Task ${task.id} belongs on ${own.branch}, and the run into ${present.branch} is not over.`,
      'Do this when it is, or end it with "tx run stop".',
    );
  archiveLatestRun(workspace, records);
  records.putRun({ ...own, isUnannounced: undefined, reopened: { endedAt: own.since, latest: records.run()?.id } });
}
