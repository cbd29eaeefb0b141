// Runs the checks of reported tasks, a few at a time. The ledger alone says which are due, so one that a kill cut off runs again.
import { join, resolve } from 'node:path';
import { inheritable } from '../adapters/environment.ts';
import { type Agent, fileStem } from '../core/agent/agent.ts';
import { messageOf } from '../core/errors.ts';
import { type CommandEnding, judgeEnding, tailOf } from '../core/tasks/check-output.ts';
import { checkDueAt, mayRun, takeCheckResult } from '../core/tasks/checks.ts';
import { type Check, type CheckResult, lastReportOf, type Task } from '../core/tasks/task.ts';
import { plain } from '../core/text.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { makeSharedFolder } from '../storage/workspace.ts';
import { attempt, statOf, writeAtomic } from '../system/files.ts';
import { environmentOf } from '../system/sessions.ts';
import { runShellCommand } from '../system/shell-command.ts';

/** Outputs lie below the message folder, which every spawned agent may read. */
const OUTPUT_FOLDER = 'checks';

export interface CheckRunnerDeps extends Pick<
  Runtime,
  'workspace' | 'log' | 'records' | 'ledger' | 'config' | 'tmux' | 'agentPaths' | 'messageContext' | 'mayAct'
> {
  /** Returns the folder that a living agent is in. */
  folderOf: (agent: Agent) => string | undefined;
  hasPane: (agent: Agent) => boolean;
}

interface Run {
  /** Names the report and the command. A run whose key is no longer its task's is ended. */
  key: string;
  stopping: AbortController;
  finished: Promise<void>;
}

const keyOf = (task: Task | undefined): string | undefined =>
  task?.status === 'checking' ? `${lastReportOf(task)?.id} ${task.check?.command}` : undefined;

export class CheckRunner {
  readonly #runs = new Map<string, Run>();

  constructor(
    private readonly deps: CheckRunnerDeps,
    private readonly onFinished: () => void,
  ) {}

  /** Starts the checks that are due, and ends those that are no longer wanted. Returns when to ask again. */
  update(now: number): number {
    const { records, config } = this.deps;
    for (const [id, { key, stopping }] of this.#runs) if (key !== keyOf(records.task(id))) stopping.abort();
    const waiting = records
      .tasks()
      .filter((task) => task.status === 'checking' && mayRun(records, task) && !this.#runs.has(task.id));
    let nextAt = Infinity;
    for (const task of waiting.sort((a, b) => a.since - b.since)) {
      const dueAt = checkDueAt(records, task) ?? Infinity;
      if (dueAt > now) nextAt = Math.min(nextAt, dueAt);
      else if (task.check && this.#runs.size < config.policy.maxRunningChecks) this.#start(task, task.check);
    }
    return nextAt;
  }

  async stop(): Promise<void> {
    const runs = [...this.#runs.values()];
    for (const { stopping } of runs) stopping.abort();
    await Promise.all(runs.map(({ finished }) => finished));
  }

  #start(task: Task, check: Check): void {
    const stopping = new AbortController();
    const finished = this.#run(task, check, stopping.signal).finally(() => {
      this.#runs.delete(task.id);
      this.onFinished();
    });
    this.#runs.set(task.id, { key: keyOf(task) ?? '', stopping, finished });
  }

  async #run(task: Task, check: Check, signal: AbortSignal): Promise<void> {
    const { log, records, ledger, agentPaths, messageContext, mayAct } = this.deps;
    const startedAt = performance.now();
    log('info', 'tasks', `${task.id}: its check starts`);
    const { ending, output } = await this.#execute(task, check, signal).catch((error: unknown) => ({
      ending: { kind: 'not-started', why: messageOf(error) } as const,
      output: '',
    }));
    const latest = records.task(task.id);
    if (signal.aborted || !latest || keyOf(latest) !== keyOf(task) || !mayAct()) return;
    const text = plain(output);
    const result: CheckResult = {
      command: check.command,
      ...judgeEnding(ending, text),
      tail: tailOf(text),
      file: this.#storeOutput(task, text),
      durationMs: Math.round(performance.now() - startedAt),
    };
    log(result.outcome === 'passed' ? 'info' : 'warn', 'tasks', `${task.id}: its check ${result.summary}`);
    takeCheckResult(messageContext(), latest, result, agentPaths);
    ledger.store({ durable: true });
  }

  /** A review loop is no agent, so its task is checked where its last implementer worked. */
  #workerOf(task: Task): { agent: Agent | undefined; folder: string | undefined } {
    const { records } = this.deps;
    const part =
      task.agent?.startsWith('review:') && records.tasks().findLast(({ parent, check }) => parent === task.id && check);
    const { agent = '', folder } = part || task;
    return { agent: records.agent(agent), folder };
  }

  /** The check gets its agent's environment, so that its result does not depend on who happens to supervise. */
  async #execute(task: Task, check: Check, signal: AbortSignal): Promise<{ ending: CommandEnding; output: string }> {
    const { workspace, config, tmux, folderOf, hasPane } = this.deps;
    const { agent, folder } = this.#workerOf(task);
    const cwd = folder === undefined ? ((agent && folderOf(agent)) ?? workspace.root) : resolve(workspace.root, folder);
    if (!statOf(cwd)?.isDirectory()) throw new Error(`its folder ${cwd} is gone`);
    const sessionEnv =
      agent?.launch && hasPane(agent) ? await environmentOf(tmux.at(agent.place.socket), agent.place.pane).catch(() => ({})) : {};
    const PATH = check.path ?? agent?.launch?.path ?? workspace.env.PATH;
    const env = { ...inheritable({ ...workspace.env, ...sessionEnv, PATH }), TX_TASK: task.id };
    return runShellCommand({
      command: check.command,
      cwd,
      env,
      timeoutMs: check.timeoutMs ?? config.policy.checkTimeoutMs,
      signal,
    });
  }

  /** An output that cannot be stored must not lose the result, which has its last lines. */
  #storeOutput(task: Task, text: string): string | undefined {
    const { workspace } = this.deps;
    const file = `${OUTPUT_FOLDER}/${fileStem(task.id)}-${task.attempts.length}.txt`;
    return attempt(() => {
      makeSharedFolder(workspace, join(workspace.messages, OUTPUT_FOLDER));
      writeAtomic(join(workspace.messages, file), text);
      return file;
    });
  }
}
