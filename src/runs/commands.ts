// Runs a run's own commands in a worktree: its set-up, and its checks.
import type { Check } from '../core/tasks/task.ts';
import { copyInto, filesToCopy, runSetup } from '../spawning/preparing.ts';
import type { Worktree } from '../spawning/worktree.ts';
import type { Workspace } from '../storage/workspace.ts';
import { isDiskFull, noRoomError } from '../system/disk.ts';
import { type JudgedCommand, runAndJudge } from '../system/shell-command.ts';
import type { JobContext } from './job-context.ts';

/** A command that fails on a full disk says nothing about the work. */
function unlessDiskFull(ran: JudgedCommand, workspace: Workspace): JudgedCommand {
  if (ran.result.outcome !== 'passed' && isDiskFull(workspace)) throw noRoomError();
  return ran;
}

/** Copies the run's files and runs its set-up. Returns what must stay out of commits, and the set-up's result if it has failed. */
export async function setUp(job: JobContext, worktree: Worktree): Promise<{ leftOut: string[]; failure?: JudgedCommand }> {
  const { deps, run, repository, env, signal } = job;
  const copied = await filesToCopy(repository, run.copy);
  copyInto(worktree, deps.workspace.root, copied);
  if (run.setup === undefined) return { leftOut: copied };
  const timeoutMs = run.check.timeoutMs ?? deps.config.policy.checkTimeoutMs;
  const ran = unlessDiskFull(
    await runSetup(deps.workspace, worktree, { command: run.setup, env, timeoutMs, signal }),
    deps.workspace,
  );
  return {
    leftOut: [...copied, ...(await worktree.untracked(copied))],
    failure: ran.result.outcome === 'passed' ? undefined : ran,
  };
}

export async function runCheck(
  { deps, env, signal }: JobContext,
  worktree: Worktree,
  check: Check,
  taskId = '',
): Promise<JudgedCommand> {
  const ran = await runAndJudge({
    command: check.command,
    cwd: worktree.folder,
    env: { ...env, PATH: check.path ?? env.PATH, TX_TASK: taskId },
    timeoutMs: check.timeoutMs ?? deps.config.policy.checkTimeoutMs,
    signal,
  });
  return unlessDiskFull(ran, deps.workspace);
}
