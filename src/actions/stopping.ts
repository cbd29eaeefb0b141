// Ends an agent for good, for a person or because its retry is over.
import type { Agent } from '../core/agent/agent.ts';
import { asStopped } from '../core/agent/transitions/process.ts';
import { cancelTask } from '../core/messages/protocol.ts';
import { retireWorktree } from '../spawning/worktrees.ts';
import type { Supervisor } from '../supervisor/supervisor.ts';
import { isInside } from '../system/files.ts';
import { killPane } from '../system/sessions.ts';

/** The agents that work in a folder, or would if they were started again after a crash. */
function agentsIn({ site, monitor }: Supervisor, folder: string): string[] {
  const worksThere = (agent: Agent): boolean =>
    [agent.launch?.cwd, monitor.watchedProcessOf(agent)?.pane.cwd].some((cwd) => cwd && isInside(folder, cwd));
  return site.records
    .agents()
    .filter((agent) => agent.ended !== 'stopped' && worksThere(agent))
    .map(({ id }) => id);
}

/** It must be called in the agent's turn. Returns what was done. */
export async function stopNow(supervisor: Supervisor, agent: Agent): Promise<string> {
  const { site } = supervisor;
  const { id, launch, ended, place, task } = agent;
  const latest = (): Agent => site.records.agent(id) ?? agent;
  site.launching.add(id);
  try {
    // What is left in a dead adopted agent's pane is the person's own shell.
    if (launch || !ended) await killPane(site.tmux(place.socket), place);
    const context = site.messageContext();
    cancelTask(context, latest(), 'the user stopped it');
    site.records.putAgent(asStopped(latest(), context.now));
  } finally {
    site.launching.delete(id);
  }
  const users = (): string[] => agentsIn(supervisor, launch?.cwd ?? '');
  const worktree = launch?.branch ? await retireWorktree(site.workspace, launch.cwd, launch.branch, users) : '';
  return ['Stopped.', task ? `Its task ${task.id} is cancelled.` : '', worktree].filter(Boolean).join(' ');
}
