// The processes that coordination starts and ends: fresh agents for retries, and replacements for dead coordinators.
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
import { release, resolve } from '../core/coordination/retries.ts';
import { hold } from '../core/coordination/waiting.ts';
import { assignWorker, idleWorkers, nextWorker, type WorkerPlan } from '../core/coordination/workers.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { resolveOne } from '../core/messages/address.ts';
import { discardDelivery } from '../core/messages/protocol.ts';
import { recovers } from '../core/policy.ts';
import { notRunning, type SpawnRequest } from '../core/requests.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { type Restart } from '../spawning/restart.ts';
import type { Spawned } from '../spawning/spawn.ts';
import { inheritable, tmuxSocket } from '../storage/workspace.ts';
import type { Monitor } from '../supervisor/monitor.ts';
import type { Supervisor } from '../supervisor/supervisor.ts';
import { environmentOf } from '../system/sessions.ts';

/** A look that began before a worker was stopped would take its pane for a new agent's, if its record were gone. */
const FORGET_AFTER_MS = 3000;
const REPLACEMENTS = 'coordinators';

export interface WorkerPoolDeps extends Pick<Runtime, 'workspace' | 'log' | 'records' | 'tmux' | 'launching'> {
  supervisor: Supervisor;
  monitor: Monitor;
  startAgents: (request: SpawnRequest) => Promise<Spawned>;
  restart: Restart;
  stop: (agent: Agent) => Promise<string>;
}

export class WorkerPool {
  /** Jobs under way, by what they are about. */
  readonly #jobs = new Map<string, Promise<void>>();
  readonly #failedAt = new Map<string, number>();

  constructor(
    private readonly deps: WorkerPoolDeps,
    private readonly context: () => CoordinationContext,
    private readonly changed: () => void,
  ) {}

  /** Starts what is due, and does not wait for it. */
  run(context: CoordinationContext): void {
    for (const coordinator of context.records.coordinators()) {
      // One start at a time, as two could choose the same name.
      const plan = this.#jobs.has('start') || this.#isFull(context) ? undefined : nextWorker(context, coordinator);
      if (plan) this.#job('start', () => this.#startWorker(coordinator.id, plan));
      this.#revive(context, coordinator);
    }
    // The one that is being started has no lease yet.
    for (const worker of idleWorkers(context)) if (!this.#jobs.has('start') || !isNew(worker)) this.#retire(context, worker);
  }

  async idle(): Promise<void> {
    await Promise.all(this.#jobs.values());
  }

  /** A person's Replace. Returns what was done. */
  async replace(id: string, address: string | undefined, caller: Pick<SpawnRequest, 'env' | 'socket'>): Promise<string> {
    const { records } = this.deps;
    const coordinator = coordinatorRecord(this.context(), id);
    const old = agentOf(records, coordinator);
    if (isFinished(coordinator) || coordinator.movedTo !== undefined)
      throw new UserError(
        'refused',
        `${id} has ${coordinator.movedTo ? `been replaced by ${coordinator.movedTo}` : 'finished'}.`,
        'It needs no replacement.',
      );
    if (coordinator.holder === 'other' && coordinator.diedAt === undefined)
      throw new UserError('refused', `${id} runs elsewhere, and its heartbeat is live.`, 'End it there first.');
    if (address === undefined && old?.launch) {
      await this.#relaunch(old, [], 'replaced', caller);
      return `${old.id} is started again, ${records.agent(old.id)?.launch?.resumed ? 'on its own conversation' : 'with a hand-over'}.`;
    }

    const name = `${id
      .replace(/[^\w-]+/g, '-')
      .slice(-30)
      .replace(/^-+/, '')}-replacement`;
    const started =
      address === undefined
        ? await this.deps.startAgents({ mesh: REPLACEMENTS, agent: name, cli: old?.cli, ...caller })
        : undefined;
    const heir = resolveOne(records.agents(), started?.agents[0]?.id ?? address ?? '');
    if (heir.ended) throw notRunning(heir);
    if (heir.id === old?.id)
      throw new UserError('usage', `${heir.id} cannot replace itself.`, 'Leave out --with, or name another agent.');
    const context = this.context();
    const own = knownIdOf(records, heir) ?? id;
    records.updateAgent(heir.id, asEnlisted);
    updateCoordinator(context, id, { begun: true });
    if (own !== id) moveQueue(context, id, own);
    hold(context, own, heir);
    updateCoordinator(context, own, { begun: true });
    sendHandOver(context, own, heir);
    return `${heir.id} has taken over the queue of ${id}.`;
  }

  #isFull({ records, policy }: CoordinationContext): boolean {
    return records.agents().filter(({ launch, ended }) => launch && !ended).length >= policy.maxAgents;
  }

  #job(key: string, work: () => Promise<unknown>): void {
    const { deps } = this;
    // A failure that would only come again at once is not tried on every pass.
    if (this.#jobs.has(key) || Date.now() - (this.#failedAt.get(key) ?? 0) < 10_000) return;
    const job = work().then(
      () => void this.#failedAt.delete(key),
      (error: unknown) => (this.#failedAt.set(key, Date.now()), deps.log('warn', 'coordination', `${key}: ${messageOf(error)}`)),
    );
    this.#jobs.set(
      key,
      job.finally(() => (this.#jobs.delete(key), this.changed())),
    );
  }

  async #startWorker(id: string, { lease, mesh, name, like }: WorkerPlan): Promise<void> {
    const { deps } = this;
    const { monitor } = deps;
    const { env: own } = deps.workspace;
    const socket = like?.place.socket ?? tmuxSocket(own);
    const session = like?.launch && monitor.hasPane(like) ? await environmentOf(deps.tmux.at(socket), like.place.pane) : {};
    const env = inheritable({ ...own, ...session, PATH: like?.launch?.path ?? own.PATH });
    try {
      const { agents } = await this.deps.startAgents({
        mesh,
        agent: name,
        cli: like?.cli,
        env,
        socket,
        own: { cwd: like?.launch?.cwd, worker: true },
      });
      assignWorker(this.context(), id, lease.entry, agents[0]?.id ?? '');
    } catch (error) {
      if (this.deps.supervisor.stopped || !deps.records.coordinator(id)?.leases.some(({ entry }) => entry === lease.entry))
        return;
      resolve(this.context(), id, {
        file: lease.file,
        failed: true,
        note: `No agent could be started for it: ${messageOf(error)}`,
      });
    }
  }

  #retire(context: CoordinationContext, worker: Agent): void {
    const { deps } = this;
    const agentLoop = this.deps.supervisor.agentLoop(worker.id);
    if (agentLoop && worker.ended !== 'stopped')
      return this.#job(`stop ${worker.id}`, () => agentLoop.exclusively(() => deps.stop(agentLoop.agent ?? worker)));
    if (context.now - worker.since < FORGET_AFTER_MS) return;
    for (const delivery of deps.records.pendingFor(worker.id)) discardDelivery(context, delivery);
    deps.records.removeAgent(worker.id);
  }

  /** A crash is mended as any agent's is. This is for one that has exited, lost its pane or frozen, and is needed. */
  #revive(context: CoordinationContext, coordinator: Coordinator): void {
    const agent = agentOf(context.records, coordinator);
    if (coordinator.diedAt === undefined || !agent?.launch || agent.ended === 'stopped' || agent.ended === 'crashed') return;
    const restarts = oneMoreRestart(agent.launch, context.now);
    // Without its tmux server, a reboot or a person has ended everything.
    if (!restarts || !recovers(context.policy) || !workFor(coordinator) || !this.deps.monitor.serves(agent.place.socket)) return;
    if (!this.deps.launching.has(agent.id))
      this.#job(`revive ${agent.id}`, () => this.#relaunch(agent, restarts, 'revived as a coordinator'));
  }

  async #relaunch(agent: Agent, restarts: number[], note: string, caller?: Pick<SpawnRequest, 'env' | 'socket'>): Promise<void> {
    const { deps } = this;
    await this.deps.supervisor.agentLoop(agent.id)?.exclusively(async () => {
      const latest = deps.records.agent(agent.id);
      if (!latest || latest.launch?.at !== agent.launch?.at) return;
      await deps.restart(latest, { fresh: false, carryOn: wasCutOff(latest), note, caller, changes: { restarts } });
      const id = knownIdOf(deps.records, agent);
      if (id !== undefined) release(this.context(), id, ({ worker }) => !worker);
    });
    this.deps.supervisor.lookIn(100);
  }
}

const isNew = ({ history }: Agent): boolean => !history.some(({ to }) => to === 'working' || to === 'error' || to === 'killed');
