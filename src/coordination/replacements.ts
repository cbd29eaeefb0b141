// Replaces a coordinator, by starting its agent again or by handing its queue to another agent.
import { type Agent, wasCutOff } from '../core/agent/agent.ts';
import { oneMoreRestart } from '../core/agent/step.ts';
import { asEnlisted } from '../core/agent/transitions/work.ts';
import { workFor } from '../core/coordination/between-waits.ts';
import {
  agentOf,
  type CoordinationContext,
  type Coordinator,
  coordinatorRecord,
  isFinished,
  knownIdOf,
  updateCoordinator,
} from '../core/coordination/coordinator.ts';
import { moveQueue, sendHandOver } from '../core/coordination/hand-over.ts';
import { release } from '../core/coordination/retries.ts';
import { hold } from '../core/coordination/waiting.ts';
import { UserError } from '../core/errors.ts';
import { resolveOne } from '../core/messages/address.ts';
import { recovers } from '../core/policy.ts';
import { notRunning, type SpawnRequest } from '../core/requests.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Restart } from '../spawning/restart.ts';
import type { Spawned } from '../spawning/spawn.ts';
import type { Monitor } from '../supervisor/monitor.ts';
import type { Supervisor } from '../supervisor/supervisor.ts';
import type { BackgroundJobs } from './background-jobs.ts';

/** An agent that is started only to take over a queue belongs to this mesh. */
const REPLACEMENT_MESH = 'coordinators';

/** The tmux server and the environment of the person who asked for a replacement. */
type Caller = Pick<SpawnRequest, 'env' | 'socket'>;

export interface ReplacementsDeps extends Pick<Runtime, 'records' | 'launching'> {
  supervisor: Supervisor;
  monitor: Monitor;
  startAgents: (request: SpawnRequest) => Promise<Spawned>;
  restart: Restart;
}

/** Makes a valid agent name from a coordinator's id, which may be longer and have other characters. */
function replacementName(id: string): string {
  const shortened = id.replace(/[^\w-]+/g, '-').slice(-30);
  return `${shortened.replace(/^-+/, '')}-replacement`;
}

function checkReplaceable(coordinator: Coordinator): void {
  const { id, movedTo, holder, diedAt } = coordinator;
  if (isFinished(coordinator) || movedTo !== undefined)
    throw new UserError(
      'refused',
      `${id} has ${movedTo ? `been replaced by ${movedTo}` : 'finished'}.`,
      'It needs no replacement.',
    );
  if (holder === 'other' && diedAt === undefined)
    throw new UserError('refused', `${id} runs elsewhere, and its heartbeat is live.`, 'End it there first.');
}

export class Replacements {
  constructor(
    private readonly deps: ReplacementsDeps,
    private readonly context: () => CoordinationContext,
    private readonly jobs: BackgroundJobs,
  ) {}

  /** Carries out a person's Replace, with the agent at `address` if they name one. Returns a sentence on what was done. */
  async replace(id: string, address: string | undefined, caller: Caller): Promise<string> {
    const { records } = this.deps;
    const coordinator = coordinatorRecord(this.context(), id);
    const oldAgent = agentOf(records, coordinator);
    checkReplaceable(coordinator);
    if (address === undefined && oldAgent?.launch) {
      await this.#restart(oldAgent, [], 'replaced', caller);
      const resumed = records.agent(oldAgent.id)?.launch?.resumed;
      return `${oldAgent.id} is started again, ${resumed ? 'on its own conversation' : 'with a hand-over'}.`;
    }

    const replacementAddress = address ?? (await this.#startReplacement(id, oldAgent?.cli, caller));
    const replacement = resolveOne(records.agents(), replacementAddress);
    if (replacement.ended) throw notRunning(replacement);
    if (replacement.id === oldAgent?.id)
      throw new UserError('usage', `${replacement.id} cannot replace itself.`, 'Leave out --with, or name another agent.');
    this.#handOver(id, replacement);
    return `${replacement.id} has taken over the queue of ${id}.`;
  }

  /**
   * Begins to restart each dead coordinator that has work to do, and whose agent has exited, lost its pane or frozen. A crash is
   * left to the supervisor, which recovers from it as it does for any agent.
   */
  restartDead(context: CoordinationContext): void {
    const { monitor, launching } = this.deps;
    for (const coordinator of context.records.coordinators()) {
      const agent = agentOf(context.records, coordinator);
      if (coordinator.diedAt === undefined || !agent?.launch || agent.ended === 'stopped' || agent.ended === 'crashed') continue;
      const restarts = oneMoreRestart(agent.launch, context.now);
      if (!restarts || !recovers(context.policy) || !workFor(coordinator) || launching.has(agent.id)) continue;
      // If the agent's tmux server has gone too, a reboot or a person has ended everything.
      if (!monitor.serves(agent.place.socket)) continue;
      this.jobs.start(`revive ${agent.id}`, () => this.#restart(agent, restarts, 'revived as a coordinator'));
    }
  }

  /** Returns the id of the new agent. */
  async #startReplacement(id: string, cli: string | undefined, caller: Caller): Promise<string> {
    const { agents } = await this.deps.startAgents({ mesh: REPLACEMENT_MESH, agent: replacementName(id), cli, ...caller });
    return agents[0]?.id ?? '';
  }

  /** An agent that is already a coordinator keeps its own id, and the queue moves there. Any other takes over the id. */
  #handOver(id: string, replacement: Agent): void {
    const { records } = this.deps;
    const context = this.context();
    const newId = knownIdOf(records, replacement) ?? id;
    records.updateAgent(replacement.id, asEnlisted);
    updateCoordinator(context, id, { begun: true });
    if (newId !== id) moveQueue(context, id, newId);
    hold(context, newId, replacement);
    updateCoordinator(context, newId, { begun: true });
    sendHandOver(context, newId, replacement);
  }

  async #restart(agent: Agent, restarts: number[], note: string, caller?: Caller): Promise<void> {
    const { records, supervisor, restart } = this.deps;
    await supervisor.agentLoop(agent.id)?.exclusively(async () => {
      const latest = records.agent(agent.id);
      // Something else may have restarted the agent while this waited for its turn.
      if (!latest || latest.launch?.at !== agent.launch?.at) return;
      await restart(latest, { fresh: false, carryOn: wasCutOff(latest), note, caller, changes: { restarts } });
      const id = knownIdOf(records, agent);
      if (id !== undefined) release(this.context(), id, ({ worker }) => !worker);
    });
    supervisor.lookIn(100);
  }
}
