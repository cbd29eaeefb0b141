// Checks one commit of a task that is done, when its work is put on top of the person's branch.
import type { Task } from '../core/work/task.ts';
import { Worktree } from '../git/worktree.ts';
import { sharesNetwork } from '../sandbox/places.ts';
import type { JudgedCommand } from '../system/shell-command.ts';
import { CheckTurns } from './jobs/check-turns.ts';
import { runTaskChecks, setUp } from './jobs/commands.ts';
import type { CommandContext } from './jobs/context.ts';

/** The check of the task's own run has given way to the present one. */
export const ownCheckOf = (task: Task | undefined): Task['check'] => (task?.check?.isOfRun ? undefined : task?.check);

/** Returns the first of the set-up and the checks that fails, or else the last. `folder` is made anew for each try. */
export function checkFreshly(
  context: CommandContext & { task?: Pick<Task, 'id' | 'check'> },
  commit: string,
  folder: string,
): Promise<JudgedCommand> {
  const { repository, run, signal } = context;
  return new CheckTurns().withRepeat(async () => {
    await Worktree.discard(repository, folder);
    const worktree = await Worktree.add(repository, folder, commit, signal);
    return (await setUp(context, worktree)) ?? runTaskChecks(context, worktree);
  }, sharesNetwork(run.sandbox));
}
