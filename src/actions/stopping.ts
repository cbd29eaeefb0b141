// Ends an agent for good, for a person or because its retry is over.
import type { Agent } from '../core/agent/agent.ts';
import { asStopped } from '../core/agent/transitions/process.ts';
import type { ActionResult } from '../core/requests.ts';
import { cancelTask, holdTasksOf } from '../core/work/abandoning.ts';
import { openTaskOf } from '../core/work/queueing.ts';
import type { Task } from '../core/work/task.ts';
import { counted } from '../core/text.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { retireWorktree } from '../spawning/agent-worktree.ts';
import { isInside } from '../system/files.ts';
import { killPane } from '../system/sessions.ts';
import { type DetachedWorkDeps, endDetachedWork } from './detached-work.ts';

export type StopDeps = DetachedWorkDeps & Pick<Runtime, 'records' | 'tmux' | 'launching' | 'messageContext'>;

/** Lists the agents that work in a folder, or would if they were started again after a crash. */
export function agentsIn(deps: Pick<StopDeps, 'records' | 'monitor'>, folder: string): string[] {
  const worksThere = (agent: Agent): boolean =>
    [agent.launch?.cwd, deps.monitor.watchedProcessOf(agent)?.pane.cwd].some((cwd) => cwd && isInside(folder, cwd));
  return deps.records
    .agents()
    .filter((agent) => agent.ended !== 'stopped' && worksThere(agent))
    .map(({ id }) => id);
}

const heldWords = (held: readonly Task[]): string =>
  `${counted(held.length, 'queued task')} (${held
    .slice(0, 10)
    .map(({ id }) => id)
    .join(', ')}) will not run until you choose: "tx task retry ID [--to AGENT]" or "tx task cancel ID".`;

/** Stops an agent, and returns what was done. The caller must have the agent's loop to itself. */
export async function stopNow(deps: StopDeps, agent: Agent): Promise<ActionResult> {
  const { id, launch, ended, place, task } = agent;
  const latest = (): Agent => deps.records.agent(id) ?? agent;
  let held: Task[];
  let leftRunning: string | undefined;
  deps.launching.add(id);
  try {
    leftRunning = await endDetachedWork(deps, agent);
    // What is left in a dead adopted agent's pane is the person's own shell.
    if (launch || !ended) await killPane(deps.tmux.at(place.socket), place);
    const context = deps.messageContext();
    deps.records.putAgent(asStopped(latest(), context.now));
    const open = openTaskOf(deps.records, latest());
    if (open) cancelTask(context, open, 'stop');
    held = holdTasksOf(context, id);
  } finally {
    deps.launching.delete(id);
  }
  const users = (): string[] => agentsIn(deps, launch?.cwd ?? '');
  const worktree = launch?.branch ? await retireWorktree(deps.workspace, launch.cwd, launch.branch, users) : undefined;
  const text = [
    'Stopped.',
    leftRunning,
    task && `Its task ${task.id} is cancelled.`,
    held.length > 0 && heldWords(held),
    worktree?.text,
  ]
    .filter(Boolean)
    .join(' ');
  return { text, keptWorktree: worktree?.keptWorktree };
}
