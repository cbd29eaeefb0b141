// Starts a fresh agent, a worker, for each retry that a coordinator hands out, and stops it when the retry is over.
import type { Agent } from '../core/agent/agent.ts';
import type { CoordinationContext } from '../core/coordination/coordinator.ts';
import { resolve } from '../core/coordination/retries.ts';
import { assignWorker, idleWorkers, nextWorker, type WorkerPlan } from '../core/coordination/workers.ts';
import { messageOf } from '../core/errors.ts';
import { discardDelivery } from '../core/work/protocol.ts';
import type { SpawnRequest } from '../core/requests.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Spawned } from '../spawning/spawn.ts';
import { inheritable } from '../adapters/environment.ts';
import { tmuxSocket } from '../storage/workspace.ts';
import type { Monitor } from '../supervisor/monitor.ts';
import type { Supervisor } from '../supervisor/supervisor.ts';
import { environmentOf } from '../system/sessions.ts';
import type { BackgroundJobs } from './background-jobs.ts';

/**
 * A stopped worker's record is kept this long. A look that began before the stop would otherwise take the worker's pane for a
 * new agent's.
 */
const FORGET_AFTER_MS = 3000;
/** All starts share one key, so that only one runs at a time: two could choose the same name. */
const START_JOB = 'start';

export interface WorkerPoolDeps extends Pick<Runtime, 'workspace' | 'records' | 'tmux'> {
  supervisor: Supervisor;
  monitor: Monitor;
  startAgents: (request: SpawnRequest) => Promise<Spawned>;
  stop: (agent: Agent) => Promise<string>;
}

const isAtAgentLimit = ({ records, policy }: CoordinationContext): boolean =>
  records.agents().filter(({ launch, ended }) => launch && !ended).length >= policy.maxAgents;

const hasNotWorkedYet = ({ history }: Agent): boolean =>
  !history.some(({ to }) => to === 'working' || to === 'error' || to === 'killed');

export class WorkerPool {
  constructor(
    private readonly deps: WorkerPoolDeps,
    private readonly context: () => CoordinationContext,
    private readonly jobs: BackgroundJobs,
  ) {}

  /** Begins the starts and stops that are due, and does not wait for them. */
  run(context: CoordinationContext): void {
    for (const coordinator of context.records.coordinators()) {
      if (this.jobs.isRunning(START_JOB) || isAtAgentLimit(context)) break;
      const plan = nextWorker(context, coordinator);
      if (plan) this.jobs.start(START_JOB, () => this.#startWorker(coordinator.id, plan));
    }
    for (const worker of idleWorkers(context)) {
      // The worker that is being started has no lease yet, so it only seems to be idle.
      const mayBeStarting = this.jobs.isRunning(START_JOB) && hasNotWorkedYet(worker);
      if (!mayBeStarting) this.#removeWorker(context, worker);
    }
  }

  /** The worker gets the CLI, the folder and the environment of the agent `like`, if the plan names one. */
  async #startWorker(coordinatorId: string, { lease, mesh, name, like }: WorkerPlan): Promise<void> {
    const { workspace, records, tmux, monitor, supervisor, startAgents } = this.deps;
    const socket = like?.place.socket ?? tmuxSocket(workspace.env);
    const sessionEnv = like?.launch && monitor.hasPane(like) ? await environmentOf(tmux.at(socket), like.place.pane) : {};
    const env = inheritable({ ...workspace.env, ...sessionEnv, PATH: like?.launch?.path ?? workspace.env.PATH });
    try {
      const own = { cwd: like?.launch?.cwd, worker: true };
      const { agents } = await startAgents({ mesh, agent: name, cli: like?.cli, env, socket, own });
      assignWorker(this.context(), coordinatorId, lease.entry, agents[0]?.id ?? '');
    } catch (error) {
      const isStillLeased = records.coordinator(coordinatorId)?.leases.some(({ entry }) => entry === lease.entry);
      if (supervisor.stopped || !isStillLeased) return;
      const note = `No agent could be started for it: ${messageOf(error)}`;
      resolve(this.context(), coordinatorId, { file: lease.file, failed: true, note });
    }
  }

  /** Stops the worker, and on a later pass removes its record. */
  #removeWorker(context: CoordinationContext, worker: Agent): void {
    const { records, supervisor, stop } = this.deps;
    const agentLoop = supervisor.agentLoop(worker.id);
    if (agentLoop && worker.ended !== 'stopped') {
      this.jobs.start(`stop ${worker.id}`, () => agentLoop.exclusively(() => stop(agentLoop.agent ?? worker)));
      return;
    }
    if (context.now - worker.since < FORGET_AFTER_MS) return;
    for (const delivery of records.pendingFor(worker.id)) discardDelivery(context, delivery);
    records.removeAgent(worker.id);
  }
}
