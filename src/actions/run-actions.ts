// The owner's side of what a person asks about runs.
import { messageOf, UserError } from '../core/errors.ts';
import { actOnRun, beginRun, refuseSecondRun, type RunAction, type RunPlan, type RunRequest } from '../core/runs/requests.ts';
import { isTaken, type Run } from '../core/runs/run.ts';
import { asHalted } from '../core/runs/transitions.ts';
import { type PlanningDeps, planRun } from '../runs/planning.ts';
import type { RunLoop } from '../runs/run-loop.ts';
import { folderOfTask, mergeFolderOf } from '../runs/run-worktrees.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { randomHex } from '../system/files.ts';

export interface RunActionDeps extends PlanningDeps, Pick<Runtime, 'log' | 'ledger'> {
  runLoop: RunLoop;
}

export class RunActions {
  constructor(private readonly deps: RunActionDeps) {}

  plan(request: RunRequest): Promise<RunPlan> {
    return planRun(this.deps, request);
  }

  /** Resolves once the run is recorded. It is `starting` until its check has passed on the starting commit. */
  async start(request: RunRequest): Promise<{ id: string; plan: RunPlan }> {
    const { records, runLoop } = this.deps;
    const { session } = runLoop;
    const plan = await this.plan(request);
    // Another run may have been started while git was answering.
    refuseSecondRun(records);
    const earlier = records.run();
    const id = randomHex(3);
    session.remember(id, request.env);
    beginRun(runLoop.context(), plan, { id, socket: request.socket, path: request.env.PATH ?? '' });
    const run = records.run() as Run;
    await session
      .open(run)
      .catch((error: unknown) => records.putRun(asHalted(records.run() ?? run, 'git', messageOf(error), Date.now())));
    if (earlier) await session.close(earlier).catch(() => undefined);
    this.#commit();
    return { id, plan };
  }

  act(action: RunAction): string {
    const text = actOnRun(this.deps.runLoop.context(), action);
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
    const isForMerging = run !== undefined && run.status !== 'ended' && mergeFolderOf(workspace, run) === folder;
    return isForMerging || records.tasks().some((task) => isTaken(task) && folderOfTask(workspace, task) === folder);
  }

  #commit(): void {
    this.deps.runLoop.advance();
    if (!this.deps.ledger.store({ durable: true }))
      throw new UserError(
        'failed',
        'That is noted, but the ledger cannot be written, so nothing happens until it can.',
        '"tx state" says why.',
      );
  }
}
