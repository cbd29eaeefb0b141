// The owner's side of what a person asks about tasks.
import { UserError } from '../core/errors.ts';
import type { Outcome } from '../core/requests.ts';
import { summaryOf } from '../core/views/backlog-words.ts';
import { type TaskDetails, taskDetails, type TaskView, taskView } from '../core/views/tasks.ts';
import type { AddFileRequest, BacklogText, FileResult } from '../core/work/backlog-requests.ts';
import { workspaceCommands } from '../core/work/preparation.ts';
import {
  type AddTaskRequest,
  cancelByPerson,
  type DecisionSettings,
  dismissTask,
  planTask,
  retryTask,
  type TaskAction,
  type TaskSettings,
} from '../core/work/requests.ts';
import { isBeingCounted, isDone, isOpen, needsPerson, statusOf, type Task, unknownTask } from '../core/work/task.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { writeItemTextsWhenSent } from '../storage/item-texts.ts';
import { headlineOf } from '../storage/message-file.ts';
import { keepOwnText } from '../storage/own-texts.ts';
import { readTaskArchive } from '../storage/task-archive-reader.ts';
import { wholeTextOf } from '../storage/task-archive.ts';
import type { Supervisor } from '../supervisor/supervisor.ts';
import { randomHex } from '../system/files.ts';
import { yieldToEventLoop } from '../system/time-slice.ts';
import type { Measurer } from '../work/measuring.ts';
import type { WorkLoop } from '../work/work-loop.ts';
import { decide } from './deciding.ts';

export interface TaskActionDeps extends Pick<Runtime, 'workspace' | 'log' | 'records' | 'ledger' | 'config' | 'messageContext'> {
  supervisor: Supervisor;
  workLoop: WorkLoop;
  measurer: Measurer;
}

export class TaskActions {
  constructor(private readonly deps: TaskActionDeps) {
    writeItemTextsWhenSent(deps.workspace, deps.records);
  }

  async add(given: Omit<AddTaskRequest, 'id'> & { id?: string }): Promise<TaskView> {
    const { workspace, records, supervisor, messageContext } = this.deps;
    this.#refuseLongText(given.text, 'task');
    // Its agent may have been started since the last look.
    if (given.to !== undefined) await supervisor.look();
    const request = { ...given, ...(await this.#withoutArchived(given)), id: given.id ?? randomHex(4) };
    const task = planTask(messageContext(), request, headlineOf(request.text));
    records.putTask({ ...task, file: keepOwnText(workspace, `task-${task.id}`, request.text) });
    return taskView(this.#commit(task.id));
  }

  async addFile(given: AddFileRequest): Promise<FileResult> {
    const { addBacklogFile } = await import('./backlog-file.ts');
    if (given.to !== undefined) await this.deps.supervisor.look();
    const result = await addBacklogFile(this.deps, { ...given, ...(await this.#withoutArchived(given)) });
    if (given.dryRun) return result;
    this.deps.log('info', 'tasks', `${given.file}: ${summaryOf(result)}`);
    await yieldToEventLoop();
    this.deps.workLoop.advance();
    this.#store();
    return result;
  }

  /** Returns null for a file from which the ledger has no task, so that any Markdown file can be asked about at little cost. */
  async inspectFile(given: BacklogText): Promise<FileResult | null> {
    if (!this.deps.records.tasks().some(({ origin }) => origin?.file === given.file)) return null;
    return (await import('./backlog-file.ts')).inspectBacklogFile(this.deps, given);
  }

  async act(action: TaskAction, id: string, given: DecisionSettings): Promise<Outcome> {
    const { workspace, log, records, supervisor, workLoop, messageContext } = this.deps;
    await supervisor.look();
    const settings = { ...given, ...(await this.#withoutArchived(given)) };
    if (!records.task(id) && (await readTaskArchive(workspace, { id })).length > 0)
      throw new UserError('refused', `Task ${id} has been archived.`, 'To have it done again, add it as a new task.');
    workLoop.advance();
    const task = this.#find(id);
    this.#refuseLongText(given.text ?? '', 'revision');
    const result =
      action === 'retry' || action === 'cancel' || action === 'dismiss'
        ? { retry: retryTask, cancel: cancelByPerson, dismiss: dismissTask }[action](messageContext(), task, settings)
        : await decide(this.deps, action, id, settings);
    log('info', 'tasks', `${id}: ${action}, by a person`);
    const { status, detail } = taskView(this.#commit(id));
    return action === 'retry' && status !== 'queued' && detail ? { id, ok: false, text: detail } : { id, ok: true, ...result };
  }

  /** Returns the ledger's tasks, with their tokens as they are now. */
  async list(): Promise<TaskView[]> {
    await this.#measureAll();
    return this.deps.records.tasks().map(taskView);
  }

  /** Returns the ledger's tasks that belong in a report, in full. */
  async detailsSince(since: number): Promise<TaskDetails[]> {
    const { workspace, records } = this.deps;
    await this.#measureAll();
    const tasks = records.tasks().filter((task) => isOpen(task) || needsPerson(task) || task.since >= since);
    return tasks.map((task) => taskDetails(task, task.text, workspace.messages));
  }

  /** Returns null if the ledger does not have the task. With `measure`, its tokens and changes are brought up to date first. */
  async details(id: string, measure: boolean): Promise<TaskDetails | null> {
    const { workspace, records, config, measurer } = this.deps;
    if (measure) await measurer.measure(id, { withChanges: true });
    const task = records.task(id);
    if (!task) return null;
    const details = taskDetails(task, wholeTextOf(workspace, records, task, config.policy.maxMessageBytes), workspace.messages);
    const rounds = records.tasks().filter(({ handOff }) => handOff?.first === id);
    return rounds.length > 0 ? { ...details, rounds: rounds.map(taskView) } : details;
  }

  /** Returns the commands of the workspace's config, and which of them are approved. */
  commands(): { command: string; approved: boolean }[] {
    const { records, config } = this.deps;
    return workspaceCommands(config.refresh().policy).map((command) => ({ command, approved: records.isApproved(command) }));
  }

  /** The caller names the commands that the person was shown, so that an edit in between approves nothing unseen. */
  approve(commands: readonly string[]): void {
    const { log, records, workLoop } = this.deps;
    records.setApproved(commands, Date.now());
    log('info', 'tasks', `A person has approved ${commands.length} of the commands of the workspace's config.`);
    workLoop.advance();
    this.#store();
  }

  #refuseLongText(text: string, what: string): void {
    const bytes = Buffer.byteLength(text);
    const limit = this.deps.config.policy.maxMessageBytes;
    if (bytes <= limit) return;
    const problem = `The ${what} has ${bytes} bytes, over the limit of ${limit}.`;
    throw new UserError('refused', problem, 'Put the text in a file and give its path, or raise limits.message_size.');
  }

  #find(id: string): Task {
    const task = this.deps.records.task(id);
    if (!task) throw unknownTask(id);
    return task;
  }

  async #measureAll(): Promise<void> {
    const { records, workLoop, measurer } = this.deps;
    workLoop.advance();
    for (const { id } of records.tasks().filter(isBeingCounted)) await measurer.measure(id);
  }

  /** An archived task that is done holds nothing up. One that is not can never be done, so it cannot be waited for. */
  async #withoutArchived({ after }: TaskSettings): Promise<TaskSettings> {
    const { workspace, records } = this.deps;
    const kept: string[] = [];
    for (const id of after ?? []) {
      const archived = records.task(id) ? undefined : (await readTaskArchive(workspace, { id })).at(-1);
      if (archived && !isDone(archived))
        throw new UserError(
          'refused',
          `Task ${id} ended as ${statusOf(archived)}, and has been archived.`,
          'Leave out that --after.',
        );
      if (!archived) kept.push(id);
    }
    return after ? { after: kept } : {};
  }

  #store(): void {
    if (!this.deps.ledger.store({ durable: true }))
      throw new UserError(
        'failed',
        'That is noted, but the ledger cannot be written, so a restart would lose it.',
        '"tx state" says why.',
      );
  }

  /** Lets the change take effect, stores it, and returns the task as it then is. */
  #commit(id: string): Task {
    this.deps.workLoop.advance();
    this.#store();
    return this.#find(id);
  }
}
