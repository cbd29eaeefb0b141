// The loop for tasks. It runs beside the supervisor's, so that a slow check or a long log delays nothing else.
import type { Agent } from '../core/agent/agent.ts';
import { messageOf } from '../core/errors.ts';
import { advanceTasks } from '../core/tasks/advance.ts';
import { mayRun } from '../core/tasks/checks.ts';
import { takeDueEvents } from '../core/tasks/events.ts';
import { isBeingCounted, type Task } from '../core/tasks/task.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { Alarm } from '../system/alarm.ts';
import { Serial } from '../system/serial.ts';
import { Archiver, type ArchivingDeps } from './archiving.ts';
import { CheckRunner, type CheckRunnerDeps } from './check-runner.ts';
import type { Measurer } from './measuring.ts';

/** However many records change, the tasks are gone through at most this often. */
const MIN_GAP_MS = 25;
/** A change in one of these fields of an agent can move one of its tasks on. */
const AGENT_FIELDS = ['task', 'closedAt', 'ended', 'log', 'coordinating'] as const;

export interface TaskLoopDeps extends CheckRunnerDeps, ArchivingDeps, Pick<Runtime, 'events'> {
  measurer: Measurer;
}

export class TaskLoop {
  readonly #checks: CheckRunner;
  readonly #archiver: Archiver;
  readonly #alarm = new Alarm(() => this.advance());
  readonly #slowWork = new Serial(() => this.#measureAndAnnounce());
  #advancedAt = 0;
  #supervisorHasLooked = false;
  #stopped = false;

  constructor(private readonly deps: TaskLoopDeps) {
    const { events, records } = deps;
    this.#checks = new CheckRunner(deps, this.#soon);
    this.#archiver = new Archiver(deps);
    events.on('looked', () => {
      this.#supervisorHasLooked = true;
      this.advance();
    });
    records.events.on('task', (before, after) => this.#taskChanged(before, after));
    records.events.on('delivery', (_, { opensTask }) => opensTask && this.#soon());
    records.events.on('agent', (before, after) => this.#agentChanged(before, after));
  }

  /** Brings every task up to date, and starts or ends checks. What takes longer follows in the background. */
  advance(): void {
    const { problems, messageContext } = this.deps;
    this.#alarm.cancel();
    this.#advancedAt = performance.now();
    if (!this.#mayWork) return;
    try {
      const context = messageContext();
      advanceTasks(context);
      this.#wakeAt(this.#checks.update(context.now));
      problems.set('tasks', 'tasks', undefined);
    } catch (error) {
      problems.set('tasks', 'tasks', `Tasks cannot be moved on: ${messageOf(error)}`);
    }
    void this.#slowWork.run();
  }

  /** Returns whether a task would be neglected if nobody supervised. One that waits for a person or for a run would not. */
  hasWork(): boolean {
    const { records } = this.deps;
    return records
      .tasks()
      .some(
        (task) =>
          task.isUnannounced ??
          (task.status === 'checking' ? mayRun(records, task) : task.status !== 'queued' && isBeingCounted(task)),
      );
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#alarm.cancel();
    await Promise.all([this.#checks.stop(), this.#slowWork.idle(), this.deps.measurer.idle()]);
  }

  /** Before the first look, the ledger may still say that a turn is closed which is open. */
  get #mayWork(): boolean {
    return this.#supervisorHasLooked && !this.#stopped && this.deps.mayAct();
  }

  readonly #soon = (): void => this.#wakeIn(this.#advancedAt + MIN_GAP_MS - performance.now());

  #wakeIn(ms: number): void {
    if (!this.#stopped && ms < Infinity) this.#alarm.ringIn(Math.max(0, ms));
  }

  #wakeAt(at: number): void {
    this.#wakeIn(at - Date.now());
  }

  #taskChanged(before: Task | undefined, after: Task): void {
    if (before?.status === after.status && before.since === after.since) return;
    const why = after.cause ? ` (${after.cause})` : '';
    if (before?.status !== after.status)
      this.deps.log('info', 'tasks', `${after.id}: ${before?.status ?? 'new'} -> ${after.status}${why}`);
    this.#soon();
  }

  #agentChanged(before: Agent | undefined, after: Agent | undefined): void {
    const mayHaveTasks = (after ?? before)?.enlisted && this.deps.records.tasks().length > 0;
    if (mayHaveTasks && AGENT_FIELDS.some((field) => before?.[field] !== after?.[field])) this.#soon();
  }

  /** A task's event follows its measuring, so that it has the tokens, and the storing of the ledger, so that it is true. */
  async #measureAndAnnounce(): Promise<void> {
    const { events, problems, records, ledger, measurer } = this.deps;
    try {
      if (this.#mayWork) this.#wakeAt(await measurer.update(Date.now()));
      if (!this.#mayWork) return;
      const ended = records.tasks().filter(({ isUnannounced }) => isUnannounced);
      await Promise.all(ended.map(({ id }) => measurer.measure(id)));
      const due = this.#mayWork ? takeDueEvents(records, Date.now()) : [];
      if (due.length > 0) ledger.store();
      for (const event of due) events.emit(event.type, event);
      if (this.#mayWork) await this.#archiver.update(Date.now());
      problems.set('task events', 'tasks', undefined);
    } catch (error) {
      problems.set('task events', 'tasks', `Ended tasks cannot be announced: ${messageOf(error)}`);
    }
  }
}
