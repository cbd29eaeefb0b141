// Starts a spawned agent's process again, and sees to it that the agent takes up its work.
import { basename } from 'node:path';
import type { Agent, Launch } from '../core/agent/agent.ts';
import { withNewLaunch } from '../core/agent/transitions/process.ts';
import { withState } from '../core/messages/message.ts';
import { carryOn } from '../core/messages/prompts.ts';
import { reopenTask } from '../core/work/protocol.ts';
import { tellAgent } from '../core/messages/queueing.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { readMesh } from '../storage/mesh-config.ts';
import { attempt, statOf } from '../system/files.ts';
import { worktreeFor } from './agent-worktree.ts';
import { type Caller, launch, type LaunchDeps } from './launcher.ts';

/** The type of the message that tells a resumed agent to carry on. */
const CARRY_ON = 'carry-on';

export interface Relaunch {
  /** Whether to start a new conversation even if the old one could be resumed. */
  fresh: boolean;
  /** Whether to tell the agent to carry on, if its conversation is resumed. */
  carryOn: boolean;
  /** The reason for the restart, as the agent's history and the log give it. */
  note: string;
  /** Whether the restart is a person's Reset. */
  isReset?: boolean;
  staysSuspended?: boolean;
  caller?: Caller;
  cli?: string;
  changes?: Partial<Launch>;
}

export type Restart = (agent: Agent, how: Relaunch) => Promise<void>;

export type RestartDeps = LaunchDeps &
  Pick<Runtime, 'log' | 'records' | 'ledger' | 'meshes' | 'secrets' | 'launching' | 'messageContext'>;

/** Starts a spawned agent again: on its own conversation if it can, otherwise afresh with its open task. */
export async function relaunch(deps: RestartDeps, agent: Agent, how: Relaunch): Promise<void> {
  const { workspace, log, records, ledger, meshes, agentPaths, launching, messageContext } = deps;
  if (!agent.launch) throw new Error(`${agent.id} was not spawned`);
  const cli = how.cli ?? agent.cli;
  // A conversation is resumed by its id, because the CLI's latest conversation may be another agent's.
  const resumable = !how.fresh && cli === agent.cli && agent.log !== undefined && statOf(agent.log) !== undefined;
  const resume = resumable ? agent.conversation : undefined;
  const nextLaunch = { ...agent.launch, ...how.changes, resumed: resume !== undefined, up: false, byReset: how.isReset };
  // A stop removes a worktree that holds no work, so the worktree may have to be made again.
  if (nextLaunch.branch !== undefined && !statOf(nextLaunch.cwd))
    Object.assign(nextLaunch, await worktreeFor(deps, basename(nextLaunch.cwd), how.caller));
  // The config is read anew, so that an edited prompt takes effect. One that is broken just now must not stop a restart.
  const config = attempt(() => readMesh(workspace, nextLaunch.template)) ?? meshes.get(nextLaunch.template);
  const plan = { ...agent, cli, launch: nextLaunch, config, resume };

  launching.add(agent.id);
  try {
    const place = await launch(deps, plan, agent.place, how.caller ?? { socket: agent.place.socket, env: workspace.env });
    const context = messageContext();
    const { note, staysSuspended = false } = how;
    const launched = { place, cli, launch: { ...nextLaunch, at: context.now }, note, staysSuspended };
    records.updateAgent(agent.id, (latest) => withNewLaunch(latest, launched));
    const latest = records.agent(agent.id) ?? agent;
    const waitingCarryOn = records.pendingFor(agent.id).find(({ type, state }) => type === CARRY_ON && state !== 'sent');
    if (!resume) {
      if (waitingCarryOn)
        records.putDelivery(withState(waitingCarryOn, 'discarded', context.now, 'Its conversation was not resumed.'));
      reopenTask(context, latest);
    } else if (how.carryOn && !waitingCarryOn) {
      const text = carryOn('Your process ended unexpectedly, and has been started again.', latest, agentPaths);
      const delivery = tellAgent(context, agent.id, text);
      // The lowest sequence puts the message ahead of all others that wait.
      records.putDelivery({ ...delivery, type: CARRY_ON, sequence: 0 });
    }
    log('info', 'spawn', `${agent.id}: ${how.note}, ${resume ? `on conversation ${resume}` : 'with a fresh conversation'}`);
    ledger.store({ durable: true });
  } finally {
    launching.delete(agent.id);
  }
}
