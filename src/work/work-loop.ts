// The one loop for tasks and runs. It runs beside the supervisor's, so that a slow check or a long log delays nothing else.
import type { Agent } from '../core/agent/agent.ts';
import { messageOf } from '../core/errors.ts';
import { runEventOf } from '../core/views/run-event.ts';
import { haltWords } from '../core/views/run-facts.ts';
import { advanceTasks } from '../core/work/advance.ts';
import { mayRun } from '../core/work/checks.ts';
import { takeDueEvents } from '../core/work/events.ts';
import { advanceRun } from '../core/work/queue.ts';
import type { Observed } from '../core/work/run-agents.ts';
import { isLive, type Run } from '../core/work/run.ts';
import { causeOf, isBeingCounted, isIn, statusOf, type Task } from '../core/work/task.ts';
import { setOwnConfig } from '../git/own-config.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { Alarm } from '../system/alarm.ts';
import { attempt } from '../system/files.ts';
import { Serial } from '../system/serial.ts';
import { Archiver, type ArchivingDeps } from './archiving.ts';
import { JobRunner, type JobRunnerDeps } from './job-runner.ts';
import type { Measurer } from './measuring.ts';
import type { RunSession } from './run-session.ts';

/** However many records change, the tasks are gone through at most this often. */
const MIN_GAP_MS = 25;
/** A change in one of these fields of an agent can move one of its tasks on. */
const AGENT_FIELDS = ['task', 'closedAt', 'ended', 'log', 'coordinating'] as const;

export interface WorkLoopDeps extends Omit<JobRunnerDeps, 'environmentOfRun'>, ArchivingDeps, Pick<Runtime, 'events'> {
  measurer: Measurer;
  session: Pick<RunSession, 'environmentOf' | 'follow' | 'idle'>;
  observed: () => Observed;
}

export class WorkLoop {
  readonly #jobs: JobRunner;
  readonly #archiver: Archiver;
  readonly #alarm = new Alarm(() => this.advance());
  readonly #slowWork = new Serial(() => this.#measureAndAnnounce());
  #advancedAt = 0;
  #supervisorHasLooked = false;
  #stopped = false;

  constructor(private readonly deps: WorkLoopDeps) {
    const { events, records } = deps;
    this.#jobs = new JobRunner({ ...deps, environmentOfRun: (run) => deps.session.environmentOf(run) }, this.#soon);
    this.#archiver = new Archiver(deps);
    events.on('looked', () => {
      this.#supervisorHasLooked = true;
      this.advance();
    });
    records.events.on('task', (before, after) => this.#taskChanged(before, after));
    records.events.on('run', (before, after) => this.#runChanged(before, after));
    records.events.on('delivery', (_, { opensTask }) => opensTask && this.#soon());
    records.events.on('agent', (before, after) => this.#agentChanged(before, after));
  }

  /** Brings every task and the run up to date, and starts or ends jobs. What takes longer follows in the background. */
  advance(): void {
    const { problems, records, session, observed } = this.deps;
    this.#alarm.cancel();
    this.#advancedAt = performance.now();
    if (!this.#mayWork) return;
    try {
      const context = this.deps.context();
      advanceTasks(context);
      if (isLive(records)) advanceRun(context, observed());
      this.#wakeAt(this.#jobs.update(context.now));
      session.follow();
      this.#announceRun();
      problems.set('tasks', 'tasks', undefined);
    } catch (error) {
      problems.set('tasks', 'tasks', `Tasks cannot be moved on: ${messageOf(error)}`);
    }
    void this.#slowWork.run();
  }

  /** Returns whether a task would be neglected if nobody supervised. One that waits for a person or for a run would not. */
  hasWork(): boolean {
    const { records } = this.deps;
    const isBusy = (task: Task): boolean =>
      task.isUnannounced ??
      (isIn(task, 'verifying') ? mayRun(records, task) : statusOf(task) !== 'queued' && isBeingCounted(task));
    return isLive(records) || records.tasks().some(isBusy);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#alarm.cancel();
    await Promise.all([this.#jobs.stop(), this.#slowWork.idle(), this.deps.measurer.idle(), this.deps.session.idle()]);
  }

  /** Before the first look, the ledger may still say that a turn is closed which is open. */
  get #mayWork(): boolean {
    return this.#supervisorHasLooked && !this.#stopped && this.deps.mayAct();
  }

  readonly #soon = (): void => this.#wakeIn(this.#advancedAt + MIN_GAP_MS - performance.now());

  #now(): number {
    return this.deps.context().now;
  }

  #wakeIn(ms: number): void {
    if (!this.#stopped && ms < Infinity) this.#alarm.ringIn(Math.max(0, ms));
  }

  #wakeAt(at: number): void {
    this.#wakeIn(at - this.#now());
  }

  #taskChanged(before: Task | undefined, after: Task): void {
    if (
      before?.phase === after.phase &&
      before.run === after.run &&
      before.periods === after.periods &&
      before.trials === after.trials
    )
      return;
    const [from, to] = [before ? statusOf(before) : 'new', statusOf(after)];
    const cause = causeOf(after);
    // A backlog file can bring a thousand tasks at once, and has one line for them all.
    if (from !== to && (before || !after.origin))
      this.deps.log('info', 'tasks', `${after.id}: ${from} -> ${to}${cause ? ` (${cause})` : ''}`);
    this.#soon();
  }

  #runChanged(before: Run | undefined, run: Run): void {
    const { id, branch, status, halt } = run;
    const words = `The run into ${branch} ${status === 'ended' ? 'has' : 'is'} ${status}. ${haltWords(run) ?? ''}`;
    if (before?.id !== id || before.status !== status) this.deps.log(halt ? 'warn' : 'info', 'run', words.trim());
    this.#soon();
  }

  #agentChanged(before: Agent | undefined, after: Agent | undefined): void {
    const mayHaveTasks = (after ?? before)?.enlisted && this.deps.records.tasks().length > 0;
    const isOfRun = after?.launch?.bounds !== undefined;
    const hasNews =
      AGENT_FIELDS.some((field) => before?.[field] !== after?.[field]) || (isOfRun && before?.since !== after.since);
    if (mayHaveTasks && hasNews) this.#soon();
    // What the agent runs, such as an install, must not reach the person's git settings any more than the set-up may.
    if (isOfRun && after.launch?.up && !before?.launch?.up) attempt(() => setOwnConfig(after.launch?.cwd ?? '', true));
  }

  #announceRun(): void {
    const { records, ledger, events } = this.deps;
    const run = records.run();
    if (!run?.isUnannounced) return;
    records.putRun({ ...run, isUnannounced: undefined });
    ledger.store({ durable: true });
    events.emit('run:finished', runEventOf(run, records.tasks()));
  }

  /** A task's event follows its measuring, so that it has the tokens, and the storing of the ledger, so that it is true. */
  async #measureAndAnnounce(): Promise<void> {
    const { events, problems, records, ledger, measurer } = this.deps;
    try {
      if (this.#mayWork) this.#wakeAt(await measurer.update(this.#now()));
      if (!this.#mayWork) return;
      const ended = records.tasks().filter(({ isUnannounced }) => isUnannounced);
      await Promise.all(ended.map(({ id }) => measurer.measure(id)));
      const due = this.#mayWork ? takeDueEvents(records, this.#now()) : [];
      if (due.length > 0) ledger.store();
      for (const event of due) events.emit(event.type, event);
      if (this.#mayWork) await this.#archiver.update(this.#now());
      problems.set('task events', 'tasks', undefined);
    } catch (error) {
      problems.set('task events', 'tasks', `Ended tasks cannot be announced: ${messageOf(error)}`);
    }
  }
}
