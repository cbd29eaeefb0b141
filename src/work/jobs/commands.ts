// Runs the person's own commands: the set-up of a run's worktree, and every check.
import type { Check, CheckResult } from '../../core/check.ts';
import { checkResultsOf } from '../../core/work/candidate.ts';
import type { CheckSettings } from '../../core/work/run.ts';
import type { Task } from '../../core/work/task.ts';
import { Worktree } from '../../git/worktree.ts';
import { placeInFolder } from '../../sandbox/places.ts';
import { withOutputStored } from '../../storage/check-outputs.ts';
import type { Workspace } from '../../storage/workspace.ts';
import { isDiskFull, noRoomError } from '../../system/disk.ts';
import { joinedPaths } from '../../system/files.ts';
import { type JudgedCommand, runAndJudge } from '../../system/shell-command.ts';
import { confined, type Confinement, copyInto, filesToCopy, runInWorktree, runSetup } from '../../worktrees/preparing.ts';
import type { CommandContext, JobDeps } from './context.ts';

/** A command that fails on a full disk says nothing about the work. */
function unlessDiskFull(ran: JudgedCommand, workspace: Workspace): JudgedCommand {
  if (ran.result.outcome !== 'passed' && isDiskFull(workspace)) throw noRoomError();
  return ran;
}

export async function runSetupOfRun(
  { deps, run, env, signal }: CommandContext,
  worktree: Worktree,
  setup: string,
): Promise<JudgedCommand> {
  const timeoutMs = run.check.timeoutMs ?? deps.config.policy.checkTimeoutMs;
  const command = { command: setup, cwd: run.setupFolder ?? '', env, timeoutMs, signal, hide: deps.secrets.hide };
  return unlessDiskFull(await runSetup(worktree, command, run.sandbox), deps.workspace);
}

/** Copies the run's files and runs its set-up. Returns the set-up's result if it has failed. */
export async function setUp(job: CommandContext, worktree: Worktree): Promise<JudgedCommand | undefined> {
  const { deps, run, repository } = job;
  await copyInto(worktree, await filesToCopy(repository, run.copyFolder ?? '', run.copy), deps.secrets);
  const ran = run.setup === undefined ? undefined : await runSetupOfRun(job, worktree, run.setup);
  return ran?.result.outcome === 'passed' ? undefined : ran;
}

export interface CheckSetting {
  deps: CommandContext['deps'];
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  task?: Pick<Task, 'id'>;
}

/** `place` is one of our worktrees, or any other folder. */
export async function runCheck(
  { deps, env, signal, task }: CheckSetting,
  place: Worktree | string,
  check: Check,
  confinement: Confinement | undefined,
): Promise<JudgedCommand> {
  const command = {
    command: check.command,
    env: { ...env, PATH: joinedPaths(env.PATH, check.path), TX_TASK: task?.id ?? '' },
    timeoutMs: check.timeoutMs ?? deps.config.policy.checkTimeoutMs,
    signal,
    hide: deps.secrets.hide,
  };
  if (place instanceof Worktree) return runInWorktree(place, { ...command, cwd: check.folder ?? '' }, confinement);
  const inFolder = { ...command, cwd: place };
  return runAndJudge(
    confinement ? await confined(inFolder, { ...placeInFolder(deps.workspace, place), ...confinement }) : inFolder,
  );
}

export async function runCheckOfRun(job: CommandContext, worktree: Worktree, check: Check): Promise<JudgedCommand> {
  const { deps, run } = job;
  const confinement = run.sandbox && ({ purpose: 'check', openings: run.sandbox } as const);
  return unlessDiskFull(await runCheck(job, worktree, { ...check, folder: run.check.folder }, confinement), deps.workspace);
}

/** `ofRun` is the result of the run's check, where the task's own has followed that. */
export type TaskChecks = JudgedCommand & { ofRun?: CheckResult };

export type Checks = [Check] | [ofRun: Check, own: Check];

export const checksOf = ({ run, task }: { run: CheckSettings; task?: Pick<Task, 'check'> }): Checks =>
  task?.check && task.check.command !== run.check.command ? [run.check, task.check] : [run.check];

/** Returns the result of the first check that fails, or else of the last. */
export async function runInOrder([first, own]: Checks, runOne: (check: Check) => Promise<JudgedCommand>): Promise<TaskChecks> {
  const ran = await runOne(first);
  return own && ran.result.outcome === 'passed' ? { ...(await runOne(own)), ofRun: ran.result } : ran;
}

/** Runs the run's check, and then the task's own. */
export const runTaskChecks = (
  job: CommandContext & { task?: Pick<Task, 'id' | 'check'> },
  worktree: Worktree,
): Promise<TaskChecks> => runInOrder(checksOf(job), (check) => runCheckOfRun(job, worktree, check));

/** Each check of a task keeps its own output. */
export function withOwnOutput({ workspace }: JobDeps, { id, attempts }: Task, ran: JudgedCommand): CheckResult {
  const last = attempts.at(-1);
  const earlier = last ? checkResultsOf(last).length : 0;
  return withOutputStored(workspace, ran, id, earlier > 0 ? `${attempts.length}.${earlier + 1}` : String(attempts.length));
}
