// The owner's side of what a person asks about runs.
import { basename, relative, resolve } from 'node:path';
import { messageOf, UserError } from '../core/errors.ts';
import type { AddFileRequest } from '../core/work/backlog-requests.ts';
import { asOfNow, optionsIn, type RunOptions } from '../core/work/run-options.ts';
import { actOnRun, beginRun, refuseSecondRun, type RunAction, type RunPlan, type RunRequest } from '../core/work/run-requests.ts';
import { asHalted } from '../core/work/run-transitions.ts';
import { hasRunWorktree, hasStarted, type Run, type RunContext, type RunTask } from '../core/work/run.ts';
import type { Task } from '../core/work/task.ts';
import { OWN_BRANCH_PREFIX } from '../git/repository.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { realPath } from '../storage/folder-record.ts';
import { archiveLatestRun, runsWith } from '../storage/run-archive.ts';
import { randomHex } from '../system/files.ts';
import { folderOfTask } from '../work/jobs/worktrees.ts';
import { type PlanningDeps, planRun } from '../work/planning.ts';
import { RunSession } from '../work/run-session.ts';
import { isFolderOfRun } from '../work/run-worktrees.ts';
import { WorkLoop } from '../work/work-loop.ts';

export interface RunActionDeps extends PlanningDeps, Pick<Runtime, 'log' | 'ledger' | 'messageContext'> {
  workLoop: Pick<WorkLoop, 'advance'>;
  session: Pick<RunSession, 'remember' | 'open' | 'close'>;
  context: () => RunContext;
}

export class RunActions {
  constructor(private readonly deps: RunActionDeps) {}

  plan(request: RunRequest): Promise<RunPlan> {
    return planRun(this.deps, request);
  }

  /** Plans as if the file had been added, and adds nothing. */
  async planWithFile(request: RunRequest, backlog: AddFileRequest): Promise<RunPlan> {
    const { recordsWithFile } = await import('./backlog-file.ts');
    const { records, warnings } = await recordsWithFile(this.deps, backlog);
    const plan = await planRun({ ...this.deps, records }, request);
    return { ...plan, warnings: [...warnings, ...plan.warnings] };
  }

  /** Resolves once the run is recorded. It is `starting` until its check has passed on the starting commit. */
  async start(request: RunRequest): Promise<{ id: string; plan: RunPlan }> {
    const { workspace, records, session, context } = this.deps;
    const plan = await this.plan(request);
    // Another run may have been started while git was answering.
    refuseSecondRun(records);
    const earlier = records.run();
    archiveLatestRun(workspace, records);
    const id = randomHex(3);
    session.remember(id, request.env);
    const options = optionsIn({ ...request, cwd: request.cwd && relative(workspace.root, realPath(request.cwd) ?? request.cwd) });
    beginRun(context(), plan, { id, socket: request.socket, path: request.env.PATH ?? '', options });
    const run = records.run() as Run;
    await session
      .open(run)
      .catch((error: unknown) =>
        records.putRun(asHalted(records.run() ?? run, 'git', { kind: 'problem', problem: messageOf(error) }, Date.now())),
      );
    if (earlier) await session.close(earlier).catch(() => undefined);
    this.#commit();
    return { id, plan };
  }

  /** They are in the ledger and the archive, which neither an agent nor a cloned repository can write. */
  rememberedOptions(): RunOptions | null {
    const { workspace, records, context } = this.deps;
    const options = runsWith(workspace, records.run()).findLast(hasStarted)?.options;
    return options ? asOfNow({ ...options, cwd: resolve(workspace.root, options.cwd ?? '') }, context().now) : null;
  }

  /** Returns the records that a landing is planned from. */
  forLanding(): { run?: Run; tasks: Task[] } {
    const { records } = this.deps;
    return { run: records.run(), tasks: [...records.tasks()] };
  }

  act(action: RunAction): string {
    const text = actOnRun(this.deps.context(), action);
    this.deps.log('info', 'run', `${action}, by a person`);
    this.#commit();
    return text;
  }

  /** The notice of a run's end stands until its report has been asked for. */
  markReportRead(): void {
    const run = this.deps.records.run();
    if (run?.status === 'ended' && !run.isReportRead) this.deps.records.putRun({ ...run, isReportRead: true });
  }

  usesFolder(folder: string): boolean {
    const { workspace, records } = this.deps;
    const run = records.run();
    const isOfRun = run !== undefined && run.status !== 'ended' && isFolderOfRun(run, folder);
    // A branch whose task has no worktree just now is asked about by the folder of its own name.
    const isOfTask = (task: RunTask): boolean =>
      folderOfTask(workspace, task) === folder || task.run.branch === `${OWN_BRANCH_PREFIX}${basename(folder)}`;
    return isOfRun || records.tasks().filter(hasRunWorktree).some(isOfTask);
  }

  #commit(): void {
    this.deps.workLoop.advance();
    if (!this.deps.ledger.store({ durable: true }))
      throw new UserError(
        'failed',
        'That is noted, but the ledger cannot be written, so nothing happens until it can.',
        '"tx state" says why.',
      );
  }
}
