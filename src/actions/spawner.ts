// Spawns agents, one request at a time, whether a person or a message asks.
import { setTimeout as delay } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import { START_LIMIT_MS } from '../core/agent/judge.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { couldExist } from '../core/messages/address.ts';
import { wouldUndoStop } from '../core/messages/auto-spawn.ts';
import type { Delivery } from '../core/messages/message.ts';
import { failDelivery } from '../core/messages/queueing.ts';
import type { Outcome, SpawnRequest } from '../core/requests.ts';
import type { AgentView } from '../core/views/snapshot.ts';
import { reasonWords, remedyFor } from '../core/agent/words.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { type Exclusively, type Spawned } from '../spawning/spawn.ts';
import { callerOf } from '../adapters/environment.ts';
import type { Monitor } from '../supervisor/monitor.ts';
import type { Publisher } from '../supervisor/publisher.ts';
import type { Supervisor } from '../supervisor/supervisor.ts';
import { yieldToEventLoop } from '../system/time-slice.ts';

/** A process takes a moment to end after its pane has gone. */
const DYING_WAIT_MS = 3000;

const isStarting = (agent: AgentView): boolean => agent.state === 'spawned' || agent.state === 'initializing';

function outcomeOf(agent: AgentView, kept: boolean, stopped: boolean): Outcome {
  const { id, state, reason, detail, cli, sessionName } = agent;
  if (stopped) return { id, ok: true, text: `${kept ? 'It was running' : 'It was started'}, and has since been stopped.` };
  if (state === 'killed') return { id, ok: false, text: `${cli} exited at once. See why with "tx attach ${id}".` };
  if (isStarting(agent)) return { id, ok: false, text: `${cli} is still starting. Look at it with "tx attach ${id}".` };
  if (state === 'error' && reason) {
    const remedy =
      reason === 'start-failed' ? `See its screen with "tx attach ${id}", mend the cause, and spawn it again.` : remedyFor(agent);
    return {
      id,
      ok: kept || reason === 'login',
      text: [`${cli} ${reasonWords(reason)}.`, detail, remedy].filter(Boolean).join(' '),
    };
  }
  if (reason === 'dialog')
    return {
      id,
      ok: true,
      text: `${cli} is waiting at a dialog, such as its question about trusting the folder. ${remedyFor(agent)}`,
    };
  return { id, ok: true, text: kept ? `Already running (${state}).` : `Ready: ${cli}, in the tmux session ${sessionName}.` };
}

export interface SpawnerDeps extends Pick<Runtime, 'workspace' | 'events' | 'records' | 'config' | 'messageContext'> {
  supervisor: Supervisor;
  monitor: Monitor;
  publisher: Publisher;
  startAgents: (request: SpawnRequest, exclusively: Exclusively) => Promise<Spawned>;
}

export class Spawner {
  readonly #launches = new Mutex();
  /** The ids of the messages that have had their one automatic start. */
  readonly #tried = new Set<string>();

  constructor(private readonly deps: SpawnerDeps) {
    deps.events.on('looked', () => this.#spawnForMessages());
  }

  /** Resolves once each agent is ready, has failed, or waits at a dialog. */
  async spawn(request: SpawnRequest): Promise<{ outcomes: Outcome[]; task?: string }> {
    const { deps } = this;
    const { supervisor } = deps;
    const { agents, task } = await this.start(request);
    const views = (): AgentView[] => supervisor.snapshot().agents.filter((view) => agents.some(({ id }) => id === view.id));
    const end = Date.now() + START_LIMIT_MS + 5000;
    while (views().some(isStarting) && Date.now() < end && !supervisor.stopped) await delay(50);
    const outcomes = views().map((view) => {
      const kept = agents.some(({ id, kept }) => id === view.id && kept);
      return outcomeOf(view, kept, deps.records.agent(view.id)?.ended === 'stopped');
    });
    // The caller may read their state files next, also one that had been deleted.
    for (const { id } of agents) deps.publisher.renew(id);
    while (!supervisor.stopped && !deps.publisher.flush(Date.now())) await yieldToEventLoop();
    return { task, outcomes };
  }

  /** Resolves once no launch is under way. */
  async idle(): Promise<void> {
    await this.#launches.waitForUnlock();
  }

  /** Resolves once the panes are there. An agent is passed over if, when its turn comes, it is no longer `wanted`. */
  start(request: SpawnRequest, wanted: () => boolean = () => true): Promise<Spawned> {
    const { deps } = this;
    const { supervisor } = deps;
    return this.#launches.runExclusive(async () => {
      await supervisor.look();
      const end = Date.now() + DYING_WAIT_MS;
      while (deps.monitor.unsure.size > 0 && Date.now() < end) {
        await delay(100);
        await supervisor.look();
      }
      if (supervisor.stopped) throw new UserError('unreachable', 'The supervisor changed hands.');
      try {
        return await deps.startAgents(request, (id, job) => {
          const ifWanted = async (): Promise<void> => (wanted() ? job() : undefined);
          return supervisor.agentLoop(id)?.exclusively(ifWanted) ?? ifWanted();
        });
      } finally {
        supervisor.lookIn(50);
      }
    });
  }

  #spawnForMessages(): void {
    const { records, config, workspace } = this.deps;
    if (!config.policy.autoSpawn || this.deps.supervisor.stopped) return;
    // An agent in `error` has used up its restarts, and waits for a person.
    const dead = records.agents().filter((agent) => agent.launch && agent.state === 'killed');
    const waiting = [...records.pendingFor(undefined), ...dead.flatMap((agent) => records.pendingFor(agent.id))];
    for (const id of this.#tried) if (!waiting.some((delivery) => delivery.id === id)) this.#tried.delete(id);

    const asked = new Set<string>();
    for (const delivery of waiting.filter(({ id }) => !this.#tried.has(id))) {
      const address = delivery.recipient ?? delivery.to;
      const [mesh = '', agent] = address.split('/');
      this.#tried.add(delivery.id);
      const wanted = (): boolean => !wouldUndoStop(records.agents(), delivery);
      if (!wanted() || asked.has(address) || !couldExist(address)) continue;
      asked.add(address);
      const caller = callerOf(workspace.env);
      this.start({ mesh, agent, ...caller }, wanted).catch((error: unknown) => this.#couldNotStart(delivery, error));
    }
  }

  #couldNotStart({ id }: Delivery, error: unknown): void {
    const { deps } = this;
    const { stopped } = deps.supervisor;
    const delivery = deps.records.delivery(id);
    if (!stopped && delivery?.state === 'held')
      failDelivery(deps.messageContext(), delivery, `Its recipient could not be started: ${messageOf(error)}`);
  }
}
