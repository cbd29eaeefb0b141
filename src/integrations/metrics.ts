// Keeps the Prometheus metrics. No label is an agent's id or anything that an agent wrote, so the number of series is bounded.
import type * as Prometheus from 'prom-client';
import { STATES } from '../core/agent/states.ts';
import type { Coordinator } from '../core/coordination/coordinator.ts';
import { messageOf } from '../core/errors.ts';
import { templateOf } from '../core/messages/address.ts';
import { isPending } from '../core/messages/message.ts';
import type { Snapshot } from '../core/views/snapshot.ts';
import { needsPerson, OPEN_STATUSES, statusOf, tokensOf } from '../core/work/task.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { guardedListener } from './guarded-listener.ts';

const LABEL_LIMIT = 30;

function defineInstruments({ Registry, Counter, Gauge, Histogram }: typeof Prometheus) {
  const registry = new Registry();
  const optionsOf = (name: string, help: string, labelNames: string[]) => ({ name, help, labelNames, registers: [registry] });
  const counter = (name: string, help: string, ...labels: string[]) => new Counter(optionsOf(name, help, labels));
  const gauge = (name: string, help: string, ...labels: string[]) => new Gauge(optionsOf(name, help, labels));
  const histogram = (name: string, help: string, buckets: number[], ...labels: string[]) =>
    new Histogram({ ...optionsOf(name, help, labels), buckets });
  const quickBuckets = [0.01, 0.05, 0.1, 0.5, 1, 2, 5, 10];
  const slowBuckets = [1, 5, 10, 30, 60, 120, 300, 600, 1800];
  return {
    registry,
    agents: gauge('tx_agents', 'Agents in each state.', 'state'),
    transitions: counter('tx_transitions_total', 'Changes of state.', 'from', 'to'),
    distractions: counter('tx_distractions_total', 'Times that an agent became distracted.', 'reason'),
    recoveries: counter('tx_recoveries_total', 'Times that an agent came back from a distraction or an error.', 'from'),
    delivery: histogram(
      'tx_delivery_latency_seconds',
      "From taking a message in to its receipt, with any wait for its recipient's turn.",
      [...quickBuckets, 60, 300, 1800],
    ),
    openTasks: gauge('tx_open_tasks', 'Tasks that have not ended.', 'status'),
    tasksNeedingYou: gauge('tx_tasks_needing_you', 'Tasks that have failed or are held, and wait for a person.'),
    tasksDone: counter('tx_tasks_done_total', 'Tasks that are done, by whether they are verified.', 'verified'),
    tasksHeld: counter('tx_tasks_held_total', "Times that a task was held for a person's decision.", 'reason'),
    tasksFailed: counter('tx_tasks_failed_total', 'Tasks that have failed.', 'reason'),
    tasksRejected: counter('tx_tasks_rejected_total', 'Times that a person has rejected a task.'),
    taskTokens: counter('tx_task_tokens_total', 'Tokens that tasks have used.', 'direction'),
    meshesFinished: counter('tx_meshes_finished_total', 'Times that a mesh has finished.'),
    queue: gauge('tx_queue_depth', 'Messages that are not delivered yet.'),
    deadLetters: gauge('tx_dead_letters', 'Messages that have failed, and are not retried or discarded.'),
    look: histogram(
      'tx_look_duration_seconds',
      'How long a look at tmux and the agents takes.',
      [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5],
    ),
    store: gauge('tx_store_up', "1 if the coordinators' store can be reached."),
    // This gauge has claude-flow-novice's name. Prometheus allows `_total` only for counters and for metrics of no declared type.
    coordinators: Object.assign(gauge('blocking_coordinators_total', 'Coordinators at present.', 'swarm_id', 'phase', 'status'), {
      type: 'untyped',
    }),
    blocking: histogram(
      'blocking_duration_seconds',
      'How long a coordinator waited for an event.',
      slowBuckets,
      'swarm_id',
      'coordinator_id',
      'status',
    ),
    signal: histogram(
      'signal_delivery_latency_seconds',
      'From a signal to its acknowledgement.',
      quickBuckets,
      'sender_id',
      'receiver_id',
      'signal_type',
    ),
    heartbeats: counter('heartbeat_failures_total', 'Coordinators that were found dead.', 'coordinator_id', 'failure_type'),
    timeouts: counter('timeout_events_total', 'Waits that timed out.', 'coordinator_id', 'timeout_type'),
  };
}
type Instruments = ReturnType<typeof defineInstruments>;

export interface MetricsDeps extends Pick<Runtime, 'events' | 'problems' | 'records' | 'meshes'> {
  snapshot: () => Snapshot;
}

export class Metrics {
  #instruments: Promise<Instruments> | undefined;
  readonly #labelValues = new Set<string>();

  constructor(private readonly deps: MetricsDeps) {
    const { events, records, problems } = deps;
    events.on('agent:state:changed', ({ oldState, newState }) =>
      this.#record(({ transitions }) => transitions.inc({ from: oldState ?? 'none', to: newState })),
    );
    events.on('agent:distracted', ({ reason }) =>
      this.#record(({ distractions }) => distractions.inc({ reason: reason ?? 'none' })),
    );
    events.on('agent:recovered', ({ oldState }) =>
      this.#record(({ recoveries }) => recoveries.inc({ from: oldState ?? 'none' })),
    );
    events.on('task:done', ({ verified }) => this.#record(({ tasksDone }) => tasksDone.inc({ verified: String(verified) })));
    events.on('task:held', ({ reason }) => this.#record(({ tasksHeld }) => tasksHeld.inc({ reason: reason ?? 'none' })));
    events.on('task:failed', ({ reason }) => this.#record(({ tasksFailed }) => tasksFailed.inc({ reason: reason ?? 'none' })));
    events.on('mesh:finished', () => this.#record(({ meshesFinished }) => meshesFinished.inc()));
    records.events.on('task', (before, after) => {
      if (before && statusOf(before) !== 'rejected' && statusOf(after) === 'rejected')
        this.#record(({ tasksRejected }) => tasksRejected.inc());
      for (const direction of ['input', 'output'] as const) {
        const added = tokensOf(after)[direction] - (before ? tokensOf(before)[direction] : 0);
        if (added > 0) this.#record(({ taskTokens }) => taskTokens.inc({ direction }, added));
      }
    });
    records.events.on('delivery', (before, { state, since, at }) => {
      if (state === 'delivered' && before && before.state !== state)
        this.#record(({ delivery }) => delivery.observe(Math.max(0, since - at) / 1000));
    });
    events.on('looked', (tookMs) => {
      if (tookMs !== undefined && this.#instruments) this.#record(({ look }) => look.observe(tookMs / 1000));
    });
    records.events.on(
      'coordinator',
      guardedListener(problems, 'metrics', (before, after) => this.#coordinatorChanged(before, after)),
    );
  }

  async text(): Promise<string> {
    const instruments = await this.#load();
    const { agents, coordination } = this.deps.snapshot();
    const open = this.deps.records.openDeliveries();
    for (const state of STATES)
      instruments.agents.set({ state }, agents.filter((agent) => agent.state === state && !agent.host).length);
    const tasks = this.deps.records.tasks();
    for (const status of [...OPEN_STATUSES, 'held'])
      instruments.openTasks.set({ status }, tasks.filter((task) => statusOf(task) === status).length);
    instruments.tasksNeedingYou.set(tasks.filter(needsPerson).length);
    instruments.queue.set(open.filter(isPending).length);
    instruments.deadLetters.set(open.filter(({ state }) => state === 'failed').length);
    instruments.store.set(Number(coordination?.store.connected ?? true));
    instruments.coordinators.reset();
    for (const { id, agent, state, signalled } of coordination?.coordinators ?? [])
      instruments.coordinators.inc({
        swarm_id: this.#labelsOf(id, agent ?? undefined).swarm_id,
        phase: signalled ? 'signalled' : 'open',
        status: state,
      });
    return instruments.registry.metrics();
  }

  /** The library is loaded with the first agent or the first scrape, so an empty workspace does not pay for it. */
  #load(): Promise<Instruments> {
    this.#instruments ??= import('prom-client').then(defineInstruments);
    return this.#instruments;
  }

  #record(change: (instruments: Instruments) => void): void {
    this.#load()
      .then(change)
      .catch((error: unknown) =>
        this.deps.problems.set('metrics', 'integrations', `Metrics cannot be kept: ${messageOf(error)}`),
      );
  }

  /** Returns the value itself, or `other` for a new value once there are too many. */
  #boundedLabel(value: string): string {
    if (!this.#labelValues.has(value) && this.#labelValues.size >= LABEL_LIMIT) return 'other';
    this.#labelValues.add(value);
    return value;
  }

  /** The labels leave out the id of a mesh's instance, which would make a new series for every run. */
  #labelsOf(id: string, agent: string | undefined): { swarm_id: string; coordinator_id: string } {
    const withoutInstanceId = (name: string): string => (this.deps.meshes.get(name)?.persistent ? name : templateOf(name));
    return {
      swarm_id: this.#boundedLabel(withoutInstanceId(agent?.split('/')[0] ?? 'none')),
      coordinator_id: this.#boundedLabel(id.split('/').map(withoutInstanceId).join('/')),
    };
  }

  #coordinatorChanged(before: Coordinator, after: Coordinator): void {
    const { ack, signalledAt, diedAt, holder } = after;
    const servedEvent = after.iteration > before.iteration ? before.offer?.event : undefined;
    const acknowledged = ack && !before.ack;
    const died = diedAt !== undefined && before.diedAt === undefined;
    if (!servedEvent && !acknowledged && !died) return;
    const labels = this.#labelsOf(after.id, after.agent);
    const { coordinator_id } = labels;
    const ended = holder === 'agent' && this.deps.records.agent(after.agent ?? '')?.ended !== undefined;
    this.#record(({ blocking, timeouts, signal, heartbeats }) => {
      if (servedEvent)
        blocking.observe(
          { ...labels, status: servedEvent },
          Math.max(0, after.quietSince - (before.waitingSince ?? before.quietSince)) / 1000,
        );
      if (servedEvent === 'timeout') timeouts.inc({ coordinator_id, timeout_type: 'wait' });
      // A signal is the word `true`, and does not say who sent it.
      if (acknowledged && ack)
        signal.observe(
          { sender_id: 'unknown', receiver_id: coordinator_id, signal_type: 'completion' },
          Math.max(0, ack.at - (signalledAt ?? ack.at)) / 1000,
        );
      if (died) heartbeats.inc({ coordinator_id, failure_type: ended ? 'process' : 'expired' });
    });
  }
}
