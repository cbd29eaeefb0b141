// The loop for runs. It runs beside the supervisor's and the tasks', and does nothing while there is no run.
import { coordinationContext, type ContextDeps } from '../coordination/context.ts';
import { messageOf } from '../core/errors.ts';
import { advanceRun } from '../core/runs/advance.ts';
import type { Observed } from '../core/runs/agents.ts';
import { runEventOf } from '../core/runs/events.ts';
import { isLive, isRecent, type Run, type RunContext } from '../core/runs/run.ts';
import { advanceTasks } from '../core/tasks/advance.ts';
import { setOwnConfig } from '../git/own-config.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { Alarm } from '../system/alarm.ts';
import { attempt } from '../system/files.ts';
import type { JobDeps } from './job-context.ts';
import { JobRunner } from './job-runner.ts';
import { RunSession } from './run-session.ts';

/** However many records change, the run is gone through at most this often. */
const MIN_GAP_MS = 25;
const SESSION_CHECK_MS = 10_000;

export interface RunLoopDeps extends JobDeps, ContextDeps, Pick<Runtime, 'events' | 'problems' | 'ledger' | 'mayAct'> {
  observed: () => Observed;
}

export class RunLoop {
  readonly session: RunSession;
  readonly #jobs: JobRunner;
  readonly #alarm = new Alarm(() => this.advance());
  #advancedAt = 0;
  #sessionCheckedAt = -Infinity;
  /** A new supervisor does not know whether the last one has closed the run's session. */
  #maySessionBeOpen = true;
  #supervisorHasLooked = false;
  #stopped = false;

  constructor(private readonly deps: RunLoopDeps) {
    const { events, records } = deps;
    this.session = new RunSession(deps);
    this.#jobs = new JobRunner({ ...deps, session: this.session, runContext: this.context }, this.#soon);
    events.on('looked', () => {
      this.#supervisorHasLooked = true;
      this.advance();
    });
    records.events.on('task', this.#soon);
    records.events.on('agent', (before, after) => {
      const hasNews = before?.since !== after?.since || before?.closedAt !== after?.closedAt;
      if (after?.launch?.bounds && hasNews) this.#soon();
      // What the agent runs, such as an install, must not reach the person's git settings any more than the set-up may.
      if (after?.launch?.bounds && after.launch.up && !before?.launch?.up)
        attempt(() => setOwnConfig(after.launch?.cwd ?? '', true));
    });
    records.events.on('run', (before, after) => this.#runChanged(before, after));
  }

  /** The context holds the present time, so it must be made anew after each `await`. */
  readonly context = (): RunContext => ({
    ...coordinationContext(this.deps),
    records: this.deps.records,
    paths: this.deps.agentPaths,
  });

  advance(): void {
    const { records, problems, mayAct, observed } = this.deps;
    this.#alarm.cancel();
    this.#advancedAt = performance.now();
    const before = records.run();
    if (!before || !this.#supervisorHasLooked || this.#stopped || !mayAct()) return;
    try {
      if (isLive(records)) {
        const context = this.context();
        advanceTasks(context);
        advanceRun(context, observed());
      }
      const run = records.run() ?? before;
      this.#wakeIn(this.#jobs.update(run, Date.now()) - Date.now());
      this.#followSession(run);
      if (run.isUnannounced) this.#announce(run);
      problems.set('run', 'run', undefined);
    } catch (error) {
      problems.set('run', 'run', `The run cannot be moved on: ${messageOf(error)}`);
    }
  }

  hasWork(): boolean {
    return isLive(this.deps.records);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#alarm.cancel();
    await Promise.all([this.#jobs.stop(), this.session.idle()]);
  }

  readonly #soon = (): void => {
    if (this.deps.records.run()) this.#wakeIn(this.#advancedAt + MIN_GAP_MS - performance.now());
  };

  #wakeIn(ms: number): void {
    if (!this.#stopped && ms < Infinity) this.#alarm.ringIn(Math.max(0, ms));
  }

  #runChanged(before: Run | undefined, { id, branch, status, detail }: Run): void {
    if (before?.id !== id || before.status !== status)
      this.deps.log(
        detail ? 'warn' : 'info',
        'run',
        `The run into ${branch} ${status === 'ended' ? 'has' : 'is'} ${status}. ${detail ?? ''}`.trim(),
      );
    this.#soon();
  }

  #followSession(run: Run): void {
    const { records, problems } = this.deps;
    const isNeeded = isLive(records);
    if (isNeeded && performance.now() - this.#sessionCheckedAt >= SESSION_CHECK_MS) {
      this.#sessionCheckedAt = performance.now();
      this.session.open(run).then(
        () => problems.set('run session', 'run', undefined),
        (error: unknown) => problems.set('run session', 'run', `The run's tmux session cannot be started: ${messageOf(error)}`),
      );
    } else if (!isNeeded && this.#maySessionBeOpen) {
      problems.set('run session', 'run', undefined);
      // A session that stays by mistake shows the run's last status, and does no harm.
      if (isRecent(run, Date.now())) this.session.close(run).catch(() => undefined);
    }
    this.#maySessionBeOpen = isNeeded;
  }

  #announce(run: Run): void {
    const { records, ledger, events } = this.deps;
    records.putRun({ ...run, isUnannounced: undefined });
    ledger.store({ durable: true });
    events.emit('run:finished', runEventOf(run, records.tasks()));
  }
}
