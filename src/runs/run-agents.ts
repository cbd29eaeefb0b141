// Starts and stops the agents of a run's task.
import { setTimeout as delay } from 'node:timers/promises';
import type { Agent } from '../core/agent/agent.ts';
import { withBounds } from '../core/agent/transitions/process.ts';
import { messageOf } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import { withState } from '../core/messages/message.ts';
import { boundsOf, periodsInRun, reviewerOf } from '../core/runs/run.ts';
import type { OutsideCause } from '../core/runs/transitions.ts';
import { paneTag } from '../runtime/tmux-servers.ts';
import { isNoRoomError } from '../system/disk.ts';
import { attempt } from '../system/files.ts';
import { killPane, panesTagged } from '../system/sessions.ts';
import { findLastLine, Tail } from '../system/tail.ts';
import type { TaskJobContext } from './job-context.ts';

/** A CLI writes its last records as it exits. */
const EXIT_WAIT_MS = 3000;
const PRICE_SEARCH_BYTES = 256 * 1024;

/** This fails the task, for a cause that is not the task's. */
export class OutsideError extends Error {
  constructor(readonly outside: OutsideCause) {
    super(outside.why);
  }
}

/** A supervisor that was killed while it started an agent has left a pane that the ledger does not have. */
async function killUnrecordedPanes({ deps, run, env }: TaskJobContext, id: string): Promise<void> {
  const tmux = deps.tmux.at(run.socket, env);
  for (const pane of await panesTagged(tmux, paneTag(deps.workspace, id)))
    if (deps.records.agent(id)?.place.pane !== pane.pane) await killPane(tmux, pane);
}

/** Starts the task's agent or its reviewer, unless it runs. One that was lost goes on with its conversation. */
export async function startAgentOf(job: TaskJobContext, id: string, cwd: string): Promise<void> {
  const { deps, run, task, env } = job;
  const isReviewer = id === reviewerOf(task.run);
  const cli = (isReviewer ? run.review?.cli : undefined) ?? task.run.cli;
  const bounds = boundsOf(run, task, { mayEdit: !isReviewer });
  const [mesh = '', agent] = id.split('/');
  const model = run.clis.includes(cli) ? run.model : undefined;
  await killUnrecordedPanes(job, id);
  job.signal.throwIfAborted();
  await deps.startAgent({ mesh, agent, cli, model, env, socket: run.socket, own: { cwd, bounds } }).catch((error: unknown) => {
    if (isNoRoomError(error)) throw error;
    throw new OutsideError({
      kind: 'start',
      cli,
      why: `the CLI ${cli} could not be started: ${messageOf(error).replace(/\.$/, '')}`,
    });
  });
  // An agent that was found by its pane's tag alone has no bounds in its record, and a restart would leave them out.
  deps.records.updateAgent(id, (latest) => withBounds(latest, bounds));
}

async function hasExited({ process: running }: Agent): Promise<void> {
  const end = Date.now() + EXIT_WAIT_MS;
  while (running && attempt(() => process.kill(running.pid, 0)) && Date.now() < end) await delay(25);
}

export async function stopAgentsOf(job: TaskJobContext): Promise<void> {
  const { deps, task } = job;
  const { records } = deps;
  for (const id of [task.run.agent, reviewerOf(task.run)]) {
    const agent = records.agent(id);
    if (!agent) continue;
    if (agent.ended !== 'stopped') await deps.stopAgent(agent);
    if (!agent.ended) await hasExited(agent);
    for (const delivery of records.pendingFor(id).filter(({ state }) => state !== 'sent'))
      records.putDelivery(withState(delivery, 'discarded', Date.now(), 'Its agent has left the run.'));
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
