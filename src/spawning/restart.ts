import type { Agent, Launch } from '../core/agent/agent.ts';
import { withNewLaunch } from '../core/agent/transitions/process.ts';
import { sessionName } from '../core/mesh/instances.ts';
import { withState } from '../core/messages/message.ts';
import { carryOn } from '../core/messages/prompts.ts';
import { reopenTask } from '../core/messages/protocol.ts';
import { tellAgent } from '../core/messages/queueing.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { readMesh } from '../storage/mesh-config.ts';
import { attempt, statOf } from '../system/files.ts';
import { type Caller, launch, type LaunchDeps } from './launcher.ts';
import { addWorktree } from './worktrees.ts';

const CARRY_ON = 'carry-on';

export interface Relaunch {
  /** Start a new conversation even if the old one could be resumed. */
  fresh: boolean;
  carryOn: boolean;
  note: string;
  staysSuspended?: boolean;
  caller?: Caller;
  cli?: string;
  changes?: Partial<Launch>;
}

export type Restart = (agent: Agent, how: Relaunch) => Promise<void>;

export type RestartDeps = LaunchDeps &
  Pick<Runtime, 'workspace' | 'log' | 'records' | 'ledger' | 'meshes' | 'agentPaths' | 'launching' | 'messageContext'>;

/** Starts a spawned agent again: on its own conversation if it can, otherwise afresh with its open task. */
export async function relaunch(deps: RestartDeps, agent: Agent, how: Relaunch): Promise<void> {
  const { records, workspace } = deps;
  if (!agent.launch) throw new Error(`${agent.id} was not spawned`);
  const cli = how.cli ?? agent.cli;
  // By id, never "the latest": that may be another agent's.
  const resumable = !how.fresh && cli === agent.cli && agent.log !== undefined && statOf(agent.log) !== undefined;
  const resume = resumable ? agent.conversation : undefined;
  const next = { ...agent.launch, ...how.changes, resumed: resume !== undefined, up: false };
  // A stop removes a worktree that holds no work.
  if (next.branch !== undefined && !statOf(next.cwd))
    Object.assign(next, await addWorktree(workspace, sessionName(agent.mesh, agent.name)));
  // Read anew, so that an edited prompt takes effect; but a config that is broken just now must not stop a restart.
  const config = attempt(() => readMesh(workspace, next.template)) ?? deps.meshes.get(next.template);
  const plan = { ...agent, cli, launch: next, config, resume };

  deps.launching.add(agent.id);
  try {
    const place = await launch(deps, plan, agent.place, how.caller ?? { socket: agent.place.socket, env: workspace.env });
    const context = deps.messageContext();
    const { note, staysSuspended = false } = how;
    const launched = { place, cli, launch: { ...next, at: context.now }, note, staysSuspended };
    records.updateAgent(agent.id, (latest) => withNewLaunch(latest, launched));
    const latest = records.agent(agent.id) ?? agent;
    const told = records.pendingFor(agent.id).find((delivery) => delivery.type === CARRY_ON && delivery.state !== 'sent');
    if (!resume) {
      if (told) records.putDelivery(withState(told, 'discarded', context.now, 'Its conversation was not resumed.'));
      reopenTask(context, latest);
    } else if (how.carryOn && !told) {
      const text = carryOn('Your process ended unexpectedly, and has been started again.', latest, deps.agentPaths);
      records.putDelivery({ ...tellAgent(context, agent.id, text), type: CARRY_ON, sequence: 0 });
    }
    deps.log('info', 'spawn', `${agent.id}: ${how.note}, ${resume ? `on conversation ${resume}` : 'with a fresh conversation'}`);
    deps.ledger.store({ durable: true });
  } finally {
    deps.launching.delete(agent.id);
  }
}
