// Runs a run's own commands in a worktree: its set-up, and its checks.
import type { Check } from '../core/tasks/task.ts';
import { leavingOut } from '../git/own-changes.ts';
import type { Worktree } from '../git/worktree.ts';
import type { Workspace } from '../storage/workspace.ts';
import { isDiskFull, noRoomError } from '../system/disk.ts';
import { joinedPaths } from '../system/files.ts';
import type { JudgedCommand } from '../system/shell-command.ts';
import { copyInto, filesToCopy, runInWorktree, runSetup } from '../worktrees/preparing.ts';
import type { JobContext } from './job-context.ts';

/** A command that fails on a full disk says nothing about the work. */
function unlessDiskFull(ran: JudgedCommand, workspace: Workspace): JudgedCommand {
  if (ran.result.outcome !== 'passed' && isDiskFull(workspace)) throw noRoomError();
  return ran;
}

/** Copies the run's files and runs its set-up. Returns the set-up's result if it has failed. */
export async function setUp(job: JobContext, worktree: Worktree): Promise<JudgedCommand | undefined> {
  const { deps, run, repository, env, signal } = job;
  await copyInto(worktree, await filesToCopy(repository, run.copyFolder ?? '', run.copy), deps.secrets);
  if (run.setup === undefined) return undefined;
  const timeoutMs = run.check.timeoutMs ?? deps.config.policy.checkTimeoutMs;
  const command = { command: run.setup, cwd: run.setupFolder ?? '', env, timeoutMs, signal, hide: deps.secrets.hide };
  const ran = unlessDiskFull(await runSetup(worktree, command), deps.workspace);
  return ran.result.outcome === 'passed' ? undefined : ran;
}

/** Does the same in a task's worktree, where none of it may be taken for the agent's work. */
export async function setUpForAgent(job: JobContext, worktree: Worktree): Promise<JudgedCommand | undefined> {
  const hasNothingToDo = job.run.copy.length === 0 && job.run.setup === undefined;
  return hasNothingToDo ? undefined : leavingOut(worktree, () => setUp(job, worktree));
}

export async function runCheck(job: JobContext, worktree: Worktree, check: Check, taskId = ''): Promise<JudgedCommand> {
  const { deps, run, env, signal } = job;
  const ran = await runInWorktree(worktree, {
    command: check.command,
    cwd: run.check.folder ?? '',
    env: { ...env, PATH: joinedPaths(env.PATH, check.path), TX_TASK: taskId },
    timeoutMs: check.timeoutMs ?? deps.config.policy.checkTimeoutMs,
    signal,
    hide: deps.secrets.hide,
  });
  return unlessDiskFull(ran, deps.workspace);
}
