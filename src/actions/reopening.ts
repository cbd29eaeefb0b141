// Makes sure that the ledger has the run whose branch a person's decision is to move, and that this branch can be moved.
import { UserError } from '../core/errors.ts';
import { isLive, type Run, type RunState } from '../core/work/run.ts';
import type { Task } from '../core/work/task.ts';
import { Repository } from '../git/repository.ts';
import { archiveLatestRun, readArchivedRun } from '../storage/run-archive.ts';
import type { Workspace } from '../storage/workspace.ts';

const ownRunOf = (workspace: Workspace, records: RunState, { run }: Task): Run | undefined =>
  run && run.id !== records.run()?.id ? readArchivedRun(workspace, run.id)?.run : records.run();

/** Returns the tip of the branch of a task's run. A run that has ended gets its branch back, if that has been deleted. */
export async function movableTipFor(workspace: Workspace, records: RunState, task: Task): Promise<string | undefined> {
  const run = ownRunOf(workspace, records, task);
  if (!run)
    throw new UserError('not-found', `The run of task ${task.id} is no longer in the archive.`, 'Add a new task instead.');
  const repository = await Repository.open(workspace);
  const folder = await repository.checkoutOf(run.branch);
  if (folder !== undefined)
    throw new UserError(
      'refused',
      `${run.branch} is checked out in ${folder}, so it cannot be moved. Nothing has changed.`,
      'Finish any rebase there, switch to another branch, and do this again.',
    );
  const tip = await repository.tipOf(run.branch);
  if (tip !== undefined || run.status !== 'ended') return tip;
  await repository.moveBranch(run.branch, run.tip);
  return run.tip;
}

/**
 * A later run into the same branch takes the task over, unless it is over and the task needs `ownSettings`. Otherwise the task's
 * own run takes the latest one's place for a while. `tip` is where the branch is now.
 */
export function bringBackRunOf(
  workspace: Workspace,
  records: RunState,
  task: Task,
  { tip, ownSettings }: { tip?: string; ownSettings?: boolean } = {},
): void {
  const present = records.run();
  const own = ownRunOf(workspace, records, task);
  if (!present || !own) return;
  const takesOver = own.branch === present.branch && present.limit !== 'not-started' && (isLive(records) || !ownSettings);
  if (own.id !== present.id && !takesOver) {
    if (isLive(records))
      throw new UserError(
        'refused',
        `Task ${task.id} belongs on ${own.branch}, and the run into ${present.branch} is not over.`,
        'Do this when it is, or end it with "tx run stop".',
      );
    archiveLatestRun(workspace, records);
    const latest = records.run()?.id;
    if (latest !== own.id) records.putRun({ ...own, isUnannounced: undefined, reopened: { endedAt: own.since, latest } });
  }
  // Whatever has been done to the branch since the run ended is accepted, and checked before anything is built on it.
  const run = records.run();
  if (run?.status === 'ended' && tip !== undefined && tip !== run.tip) records.putRun({ ...run, tip, isTipChecked: false });
}
