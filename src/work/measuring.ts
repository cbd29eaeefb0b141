// Measures what tasks cost and what they changed, and writes that into their records.
import { resolve } from 'node:path';
import { Mutex } from 'async-mutex';
import type { Agent } from '../core/agent/agent.ts';
import { SETTLE_MS } from '../core/agent/judge.ts';
import { messageOf } from '../core/errors.ts';
import { commitMessage } from '../core/work/commit-message.ts';
import { budgetOf, enforceBudget, wasInRun, withDenied, withTokens } from '../core/work/periods.ts';
import { isBeingCounted, isIn, isLastInFolder, type Task } from '../core/work/task.ts';
import { commitForAgent, treeOfWork } from '../git/capturing.ts';
import { changesBetween } from '../git/changes.ts';
import { Repository } from '../git/repository.ts';
import { testsAsTheyAre } from '../git/tests-by-day.ts';
import { Worktree } from '../git/worktree.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { storedFolder } from '../storage/worktree-folders.ts';
import { DenialFinder } from './denial-finder.ts';
import { TokenCounter } from './token-counter.ts';

export interface MeasuringDeps extends Pick<Runtime, 'workspace' | 'log' | 'records' | 'config' | 'secrets' | 'messageContext'> {
  folderOf: (agent: Agent) => string | undefined;
}

export class Measurer {
  /** The counters of the periods that are still being counted, by task and period. */
  readonly #counters = new Map<string, TokenCounter>();
  readonly #denialFinders = new Map<string, DenialFinder>();
  /** One measurement of a task waits for the one before, since a counter reads its logs in order. */
  readonly #turns = new Map<string, Mutex>();
  /** When each task was last measured, and what its `since` was then. */
  readonly #measured = new Map<string, { at: number; since: number }>();

  constructor(private readonly deps: MeasuringDeps) {}

  /** Notes the folder that a task is about to be done in, and what a worktree holds before it. */
  readonly beforeTask = async (id: string, agentId: string): Promise<void> => {
    const { workspace, records, secrets, folderOf } = this.deps;
    const agent = records.agent(agentId);
    const cwd = agent && folderOf(agent);
    if (cwd === undefined) return;
    const folder = storedFolder(workspace, cwd);
    if (records.task(id)?.folder === folder) return;
    const branch = agent?.launch?.branch;
    // The agent's last task is measured first, or it would be credited with this one's changes.
    const earlier = records.tasks().filter((task) => task.id !== id && task.agent === agentId && isBeingCounted(task));
    await Promise.all(earlier.map((task) => this.measure(task.id)));
    const before =
      branch === undefined
        ? undefined
        : await this.#openWorktree(cwd)
            .then((worktree) => treeOfWork(worktree, secrets.sourceIn))
            .catch(this.#noteFailure(id));
    const changes = branch === undefined || before === undefined ? undefined : { branch, before };
    const testsAtStart = records.task(id)?.check
      ? await testsAsTheyAre(workspace, cwd, this.deps.config.policy.testPaths)
      : undefined;
    records.updateTask(id, (task) => ({ ...task, folder, changes, testsAtStart }));
  };

  /**
   * Measures the tasks that need it, and returns when to ask again. A task is measured when its status changes, and a last time
   * after its last turn. Only a budget or a run is worth reading logs for in between, and not each time that another task moves on.
   */
  async update(now: number): Promise<number> {
    const { records, config, messageContext } = this.deps;
    let nextAt = Infinity;
    for (const task of records.tasks().filter(isBeingCounted)) {
      const finalAt = (task.periods.at(-1)?.to ?? Infinity) + SETTLE_MS;
      const measured = this.#measured.get(task.id);
      const hasNews = !isIn(task, 'working') && measured?.since !== task.since;
      const isOutdated = performance.now() - (measured?.at ?? -Infinity) >= config.policy.lookIntervalMs / 2;
      const hasBudget = isIn(task, 'working') && (budgetOf(messageContext(), task) > 0 || wasInRun(records, task));
      if (finalAt > now) nextAt = Math.min(nextAt, finalAt);
      if (finalAt <= now || hasNews || (hasBudget && isOutdated)) await this.measure(task.id);
    }
    return nextAt;
  }

  /** Brings a task's tokens up to date, and with `withChanges` also its changed files. It never rejects. */
  async measure(id: string, { withChanges = false } = {}): Promise<void> {
    const turn = this.#turns.get(id) ?? new Mutex();
    this.#turns.set(id, turn);
    await turn.runExclusive(() => this.#measure(id, withChanges)).catch(this.#noteFailure(id));
    if (!turn.isLocked()) this.#turns.delete(id);
  }

  async idle(): Promise<void> {
    await Promise.all([...this.#turns.values()].map((turn) => turn.waitForUnlock()));
  }

  async #openWorktree(folder: string): Promise<Worktree> {
    return Worktree.open(await Repository.open(this.deps.workspace), folder);
  }

  #noteFailure(id: string): (error: unknown) => undefined {
    return (error) => {
      this.deps.log('warn', 'tasks', `${id} could not be measured: ${messageOf(error)}`);
      return undefined;
    };
  }

  async #measure(id: string, withChanges: boolean): Promise<void> {
    const { records, config, secrets, messageContext } = this.deps;
    const task = records.task(id);
    if (!task || !isBeingCounted(task)) return;
    this.#measured.set(id, { at: performance.now(), since: task.since });
    const isAgentOnOtherWork = (records.agent(task.agent ?? '')?.task?.id ?? id) !== id;
    const wantsChanges = withChanges || !isIn(task, 'working') || task.periods.at(-1)?.to !== undefined;
    if (wantsChanges && !(isAgentOnOtherWork && task.changes?.after))
      await this.#measureChanges(task).catch(this.#noteFailure(id));
    for (const [index, period] of task.periods.entries()) {
      if (period.isCounted) continue;
      const key = `${id} ${index}`;
      const log = config.clis.get(period.cli)?.log;
      const counter = this.#counters.get(key) ?? (log && new TokenCounter(log));
      // A log trails the end of its turn by a moment.
      const isFinal = messageContext().now >= (period.to ?? Infinity) + SETTLE_MS;
      const tokens = (await counter?.count(period)) ?? period;
      if (counter && !isFinal) this.#counters.set(key, counter);
      else this.#counters.delete(key);
      const finder = log && wasInRun(records, task) ? (this.#denialFinders.get(key) ?? new DenialFinder(log)) : undefined;
      const denied = (await finder?.find(period))?.map(secrets.hide) ?? [];
      if (finder && !isFinal) this.#denialFinders.set(key, finder);
      else this.#denialFinders.delete(key);
      records.updateTask(id, (latest) => withDenied(withTokens(latest, index, tokens, isFinal), denied));
    }
    const measured = records.task(id);
    if (measured) enforceBudget(messageContext(), measured);
    if (!measured || !isBeingCounted(measured)) this.#measured.delete(id);
  }

  async #measureChanges(task: Task): Promise<void> {
    const { workspace, records, config, secrets } = this.deps;
    const { id, folder, changes } = task;
    // A run records the changes itself, as it commits them.
    if (!changes || folder === undefined || changes.branch === task.run?.branch) return;
    const worktree = await this.#openWorktree(resolve(workspace.root, folder));
    const after = await treeOfWork(worktree, secrets.sourceIn);
    if (after !== changes.after) {
      const measured = { ...changes, ...(await changesBetween(worktree.repository, changes.before, after)) };
      records.updateTask(id, (latest) => (latest.changes?.before === changes.before ? { ...latest, changes: measured } : latest));
    }
    const cannotCommit = task.periods.some(({ cli }) => config.clis.get(cli)?.cannotCommitInWorktree);
    if (cannotCommit && isLastInFolder(records.tasks(), task))
      await commitForAgent(worktree, changes.branch, commitMessage(task), secrets.sourceIn);
  }
}
