// The jobs that commit a candidate and check it, and the one that checks a task outside a run.
import { resolve } from 'node:path';
import { inheritable } from '../../adapters/environment.ts';
import type { Check } from '../../core/check.ts';
import { messageOf } from '../../core/errors.ts';
import type { BranchJobResult, TaskJobResult } from '../../core/work/job-results.ts';
import type { Job } from '../../core/work/jobs.ts';
import type { Task } from '../../core/work/task.ts';
import { candidateOf } from '../../core/work/task.ts';
import { applyWork } from '../../git/merging.ts';
import { Repository } from '../../git/repository.ts';
import { removeSides } from '../../git/resolving.ts';
import { testsChangedSince } from '../../git/tests-by-day.ts';
import { Worktree } from '../../git/worktree.ts';
import { sharesNetwork } from '../../sandbox/places.ts';
import { isWorktreeFolder } from '../../storage/worktree-folders.ts';
import { statOf } from '../../system/files.ts';
import { judged, type JudgedCommand } from '../../system/shell-command.ts';
import { checkWork } from './checking.ts';
import { runCheck, withOwnOutput } from './commands.ts';
import type { JobDeps, TaskJobContext } from './context.ts';
import { answerTrial } from './trial.ts';
import { faultOfTip } from './trying.ts';
import { openWorktreeOf, saveWork, scratchFolderOf } from './worktrees.ts';

/** Puts the work that a revision began with on the present base, so that a diff with it shows nothing of other tasks. */
async function workBeforeRevision(job: TaskJobContext, onto: string): Promise<string | undefined> {
  const { start } = job.task.revision ?? {};
  return (
    start &&
    (await applyWork(job.repository, start, { onto, message: 'Before the revision', scratch: scratchFolderOf(job) })).commit
  );
}

export async function capture(job: TaskJobContext): Promise<TaskJobResult> {
  const worktree = await openWorktreeOf(job);
  const saved = await saveWork(job, worktree);
  const { work, withheld } = saved;
  const stranded = saved.stranded.find(({ isIgnored }) => !isIgnored);
  if (!stranded && withheld.length === 0 && work.conflicts.length === 0)
    await removeSides(worktree, job.task.run.conflicts ?? []);
  const beforeRevision = await workBeforeRevision(job, work.base);
  return {
    kind: 'captured',
    work,
    stranded,
    withheld: job.deps.secrets.hideIn(withheld),
    folder: worktree.folder,
    beforeRevision,
  };
}

export async function check(job: TaskJobContext): Promise<TaskJobResult | BranchJobResult> {
  const { deps, run, task } = job;
  const { commit } = candidateOf(task)?.work ?? { commit: task.run.base };
  const checkOnce = (isRepeat: boolean) => checkWork(job, commit, [task.check ?? run.check], isRepeat);
  const ran = await deps.checkTurns.withRepeat(checkOnce, sharesNetwork(run.sandbox));
  job.throwIfUnwanted();
  const fault = ran.result.outcome === 'passed' ? undefined : await faultOfTip(job);
  return fault ?? { kind: 'checked', result: withOwnOutput(deps, task, ran) };
}

/** A review loop is no agent, so its task is checked where its last implementer worked. */
function lastWorkOn({ records }: JobDeps, task: Task): Task {
  if (!task.agent?.startsWith('review:')) return task;
  return records.tasks().findLast((part) => part.parent === task.id && part.check) ?? task;
}

/** The check gets its agent's environment, so that its result does not depend on who happens to supervise. */
async function runWhereAgentWorks(deps: JobDeps, task: Task, given: Check, signal: AbortSignal): Promise<JudgedCommand> {
  const { workspace, records } = deps;
  const { agent: id = '', folder } = lastWorkOn(deps, task);
  const agent = records.agent(id);
  const cwd = folder === undefined ? ((agent && deps.folderOf(agent)) ?? workspace.root) : resolve(workspace.root, folder);
  if (!statOf(cwd)?.isDirectory()) throw new Error(`its folder ${cwd} is gone`);
  const agentsOwn = agent && (await deps.environmentOf(agent));
  const env = inheritable(agentsOwn ?? { ...workspace.env, PATH: given.path ?? workspace.env.PATH });
  const place = isWorktreeFolder(workspace, cwd) ? Worktree.open(await Repository.open(workspace, env), cwd) : cwd;
  const { sandbox: openings } = deps.config.policy;
  const confinement = openings && (await deps.hasSandbox()) ? ({ purpose: 'check by day', openings } as const) : undefined;
  return runCheck({ deps, env, signal, task }, place, { ...given, folder: undefined }, confinement);
}

export async function checkOutsideRun(
  deps: JobDeps,
  task: Task,
  kind: Job['kind'],
  signal: AbortSignal,
): Promise<TaskJobResult | undefined> {
  const { check: given } = task;
  if (!given) return undefined;
  const checkOnce = (): Promise<JudgedCommand> =>
    runWhereAgentWorks(deps, task, given, signal).catch((error: unknown) =>
      judged(given.command, { kind: 'not-started', why: messageOf(error) }),
    );
  const ran = await (kind === 'trial' ? deps.checkTurns.take(checkOnce) : deps.checkTurns.withRepeat(checkOnce, true));
  signal.throwIfAborted();
  if (kind === 'trial') return answerTrial(deps, task, ran);
  const { folder = '', testsAtStart } = lastWorkOn(deps, task);
  const { workspace, config } = deps;
  const changedTests =
    testsAtStart && (await testsChangedSince(workspace, resolve(workspace.root, folder), config.policy.testPaths, testsAtStart));
  return { kind: 'checked', result: withOwnOutput(deps, task, ran), changedTests };
}
