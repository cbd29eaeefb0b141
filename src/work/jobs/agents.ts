// Starts and stops the agents of a run's task.
import { messageOf } from '../../core/errors.ts';
import { parseObject } from '../../core/json.ts';
import type { TaskJobResult } from '../../core/work/job-results.ts';
import { agentAtWork } from '../../core/work/run-agents.ts';
import { boundsOf, periodsInRun, reviewerOf } from '../../core/work/run.ts';
import { isNoRoomError } from '../../system/disk.ts';
import { findLastLine, Tail } from '../../system/tail.ts';
import type { TaskJobContext } from './context.ts';
import { folderOf } from './worktrees.ts';

const PRICE_SEARCH_BYTES = 256 * 1024;

/** Starts the task's agent or its reviewer in its worktree. It returns a result only if that has failed. */
export async function startAgentOf(job: TaskJobContext, id: string): Promise<TaskJobResult | undefined> {
  const { deps, run, task, env } = job;
  const isReviewer = id === reviewerOf(task.run);
  const cli = (isReviewer ? run.review?.cli : undefined) ?? task.run.cli;
  const own = { cwd: folderOf(job), bounds: boundsOf(run, task, { mayEdit: !isReviewer }) };
  const [mesh = '', agent] = id.split('/');
  const model = run.clis.includes(cli) ? run.model : undefined;
  job.signal.throwIfAborted();
  try {
    await deps.startAgent(id, { mesh, agent, cli, model, env, socket: run.socket, own });
    return undefined;
  } catch (error) {
    if (isNoRoomError(error)) throw error;
    return { kind: 'outside', cause: { kind: 'launch', cli, said: messageOf(error) } };
  }
}

export async function restore(job: TaskJobContext): Promise<TaskJobResult> {
  const agent = agentAtWork(job.task) ?? job.task.run.agent;
  return (await startAgentOf(job, agent)) ?? { kind: 'restored', agent };
}

export const review = async (job: TaskJobContext): Promise<TaskJobResult> =>
  (await startAgentOf(job, reviewerOf(job.task.run))) ?? { kind: 'reviewer-started' };

export async function stopAgentsOf({ deps, task }: TaskJobContext): Promise<void> {
  for (const id of [task.run.agent, reviewerOf(task.run)]) {
    const agent = deps.records.agent(id);
    if (agent) await deps.stopAgent(agent);
  }
}

/** Sums the prices that the CLIs themselves have logged for the task's conversations in this run. */
export async function priceOf({ deps, task }: TaskJobContext): Promise<number | undefined> {
  const periods = periodsInRun(deps.records.tasks(), [task]);
  const prices = new Map<string, number>();
  for (const { cli, logs } of periods) {
    const log = deps.config.clis.get(cli)?.log;
    const priceIn = (line: string): number | undefined => log?.priceUsdIn?.(parseObject(line) ?? {});
    for (const path of log?.priceUsdIn ? logs : []) {
      const start = await findLastLine(path, (line) => priceIn(line) !== undefined, PRICE_SEARCH_BYTES);
      await new Tail(path, start).read(({ text }) => {
        const price = priceIn(text);
        if (price !== undefined) prices.set(path, price);
      });
    }
  }
  return prices.size > 0 ? [...prices.values()].reduce((sum, price) => sum + price) : undefined;
}
