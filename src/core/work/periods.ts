// Keeps track of when, and in which logs, a task was worked on, and holds it to its token budget.
import type { Agent } from '../agent/agent.ts';
import { withTurnToStop } from '../agent/transitions/work.ts';
import { failTask } from './abandoning.ts';
import { holderOf } from './effects.ts';
import { causeOf, isIn, statusOf, type Task, type TaskContext, type TaskState, type Tokens, type WorkPeriod } from './task.ts';

const withLastPeriod = (task: Task, period: WorkPeriod): Task => ({ ...task, periods: task.periods.with(-1, period) });

/** A period that is still open goes on, as when a reset has the task delivered again. */
export function withPeriodBegun<T extends Task>(task: T, { id, cli, log }: Agent, from: number): T {
  const last = task.periods.at(-1);
  if (last?.agent === id && last.cli === cli && last.to === undefined) return task;
  const earlier = task.periods.map((period) => ({ ...period, to: period.to ?? from }));
  return { ...task, periods: [...earlier, { agent: id, cli, from, logs: log ? [log] : [], input: 0, output: 0 }] };
}

/** Returns when the agent stopped working on the task, or undefined if it still may be. */
function endOfWork(task: Task, agent: Agent | undefined, now: number): number | undefined {
  const isBackInQueue = statusOf(task) === 'queued' && causeOf(task) === undefined;
  if (agent?.task?.id === task.id || isBackInQueue) return undefined;
  if (!agent || agent.ended) return now;
  if (agent.task) return agent.task.startedAt;
  // A turn can open and close between two passes, and `closedAt` is then that of an earlier one.
  return agent.closedAt === undefined ? undefined : Math.max(agent.closedAt, task.since);
}

/** Adds the agent's present log to a task's open period, and ends the period once the task's last turn has closed. */
export function followPeriod(records: TaskState, task: Task, now: number): void {
  const period = task.periods.at(-1);
  if (!period || period.to !== undefined) return;
  const agent = records.agent(period.agent);
  const log = agent?.cli === period.cli ? agent.log : undefined;
  const logs = log === undefined || period.logs.includes(log) ? period.logs : [...period.logs, log];
  const to = endOfWork(task, agent, now);
  if (logs !== period.logs || to !== undefined) records.putTask(withLastPeriod(task, { ...period, logs, to }));
}

/** A log can be deleted while its task is open, so a count never goes down. */
export function withTokens(task: Task, index: number, tokens: Tokens, isFinal: boolean): Task {
  const period = task.periods[index];
  if (!period) return task;
  const input = Math.max(period.input, tokens.input);
  const output = Math.max(period.output, tokens.output);
  if (input === period.input && output === period.output && !isFinal) return task;
  return { ...task, periods: task.periods.with(index, { ...period, input, output, isCounted: isFinal || undefined }) };
}

const LISTED_DENIALS = 20;

export function withDenied(task: Task, calls: readonly string[]): Task {
  const denied = [...new Set([...(task.denied ?? []), ...calls])].slice(0, LISTED_DENIALS);
  return denied.length > (task.denied?.length ?? 0) ? { ...task, denied } : task;
}

/** Whether a run has or had the task, or the task that it reviews. */
export const wasInRun = (records: TaskState, { run, parent = '' }: Task): boolean =>
  (run ?? records.task(parent)?.run) !== undefined;

export const budgetOf = ({ policy }: TaskContext, task: Task): number =>
  task.tokenBudget ?? task.run?.tokenBudget ?? policy.taskTokenBudget;

/** Fails a task that its agent is still working on past its budget, and has the turn interrupted. A Retry gets the budget anew. */
export function enforceBudget(context: TaskContext, task: Task): void {
  const { records, now } = context;
  const budget = budgetOf(context, task);
  const { input = 0, output = 0 } = task.periods.at(-1) ?? {};
  const holder = holderOf(records, task);
  if (!isIn(task, 'working') || !holder || budget === 0 || input + output <= budget) return;
  records.putAgent(withTurnToStop(holder, now));
  failTask(context, task, { kind: 'budget', used: input + output, budget });
}
