// Runs the checks of reported tasks, a few at a time. The ledger alone says which are due, so one that a kill cut off runs again.
import { resolve } from 'node:path';
import { inheritable } from '../adapters/environment.ts';
import type { Agent } from '../core/agent/agent.ts';
import { messageOf } from '../core/errors.ts';
import { checkDueAt, mayRun, takeCheckResult } from '../core/tasks/checks.ts';
import { type Check, isHeldByRun, lastReportOf, type Task } from '../core/tasks/task.ts';
import { Repository } from '../git/repository.ts';
import { Worktree } from '../git/worktree.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { withOutputStored } from '../storage/check-outputs.ts';
import { isWorktreeFolder } from '../storage/worktree-folders.ts';
import { joinedPaths, statOf } from '../system/files.ts';
import { processesFor } from '../system/platform.ts';
import { environmentOf } from '../system/sessions.ts';
import { judged, type JudgedCommand, runAndJudge } from '../system/shell-command.ts';
import { runInWorktree } from '../worktrees/preparing.ts';

export interface CheckRunnerDeps extends Pick<
  Runtime,
  'workspace' | 'log' | 'records' | 'ledger' | 'config' | 'secrets' | 'tmux' | 'agentPaths' | 'messageContext' | 'mayAct'
> {
  /** Returns the folder that a living agent is in. */
  folderOf: (agent: Agent) => string | undefined;
  hasPane: (agent: Agent) => boolean;
}

interface RunningCheck {
  /** Names the report and the command. A check whose key is no longer its task's is ended. */
  key: string;
  stopping: AbortController;
  finished: Promise<void>;
}

const keyOf = (task: Task | undefined): string | undefined =>
  task?.status === 'checking' ? `${lastReportOf(task)?.id} ${task.check?.command}` : undefined;

export class CheckRunner {
  readonly #running = new Map<string, RunningCheck>();

  constructor(
    private readonly deps: CheckRunnerDeps,
    private readonly onFinished: () => void,
  ) {}

  /** Starts the checks that are due, and ends those that are no longer wanted. Returns when to ask again. */
  update(now: number): number {
    const { records, config } = this.deps;
    for (const [id, { key, stopping }] of this.#running) if (key !== keyOf(records.task(id))) stopping.abort();
    // A run checks its own tasks, since it commits their work first.
    const waiting = records
      .tasks()
      .filter((task) => task.status === 'checking' && !isHeldByRun(task) && mayRun(records, task) && !this.#running.has(task.id));
    let nextAt = Infinity;
    for (const task of waiting.sort((a, b) => a.since - b.since)) {
      const dueAt = checkDueAt(records, task) ?? Infinity;
      if (dueAt > now) nextAt = Math.min(nextAt, dueAt);
      else if (task.check && this.#running.size < config.policy.maxRunningChecks) this.#start(task, task.check);
    }
    return nextAt;
  }

  async stop(): Promise<void> {
    const running = [...this.#running.values()];
    for (const { stopping } of running) stopping.abort();
    await Promise.all(running.map(({ finished }) => finished));
  }

  #start(task: Task, check: Check): void {
    const stopping = new AbortController();
    const finished = this.#run(task, check, stopping.signal).finally(() => {
      this.#running.delete(task.id);
      this.onFinished();
    });
    this.#running.set(task.id, { key: keyOf(task) ?? '', stopping, finished });
  }

  async #run(task: Task, check: Check, signal: AbortSignal): Promise<void> {
    const { workspace, log, records, ledger, agentPaths, messageContext, mayAct } = this.deps;
    log('info', 'tasks', `${task.id}: its check starts`);
    const ran = await this.#execute(task, check, signal).catch((error: unknown) =>
      judged(check.command, { kind: 'not-started', why: messageOf(error) }),
    );
    const latest = records.task(task.id);
    if (signal.aborted || !latest || keyOf(latest) !== keyOf(task) || !mayAct()) return;
    const result = withOutputStored(workspace, ran, task.id, task.attempts.length);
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

  /** A spawned agent's is in its tmux session. A shell has made that of one which a person started, so only its process has it. */
  async #environmentOf(agent: Agent | undefined): Promise<NodeJS.ProcessEnv> {
    const { workspace, tmux, hasPane } = this.deps;
    if (agent?.launch) {
      const kept = hasPane(agent) ? await environmentOf(tmux.at(agent.place.socket), agent.place.pane) : {};
      return { ...(Object.keys(kept).length > 0 ? kept : workspace.env), PATH: agent.launch.path };
    }
    const running = agent?.ended ? undefined : agent?.process;
    const own =
      running &&
      (await processesFor(workspace.env)
        .environment(running.pid)
        .catch(() => undefined));
    return own?.PATH ? own : workspace.env;
  }

  /** The check gets its agent's environment, so that its result does not depend on who happens to supervise. */
  async #execute(task: Task, check: Check, signal: AbortSignal): Promise<JudgedCommand> {
    const { workspace, config, secrets, folderOf } = this.deps;
    const { agent, folder } = this.#workerOf(task);
    const cwd = folder === undefined ? ((agent && folderOf(agent)) ?? workspace.root) : resolve(workspace.root, folder);
    if (!statOf(cwd)?.isDirectory()) throw new Error(`its folder ${cwd} is gone`);
    const agentsOwn = await this.#environmentOf(agent);
    const PATH = agentsOwn === workspace.env ? (check.path ?? agentsOwn.PATH) : joinedPaths(agentsOwn.PATH, check.path);
    const env = { ...inheritable({ ...agentsOwn, PATH }), TX_TASK: task.id };
    const timeoutMs = check.timeoutMs ?? config.policy.checkTimeoutMs;
    const command = { command: check.command, env, timeoutMs, signal, hide: secrets.hide };
    if (!isWorktreeFolder(workspace, cwd)) return runAndJudge({ ...command, cwd });
    return runInWorktree(Worktree.open(await Repository.open(workspace, env), cwd), { ...command, cwd: '' });
  }
}
