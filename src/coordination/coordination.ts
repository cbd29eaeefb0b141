// The loop for coordinators, review loops and other machines. It runs beside the supervisor's, so a slow Redis delays only this.
import { isDeepStrictEqual } from 'node:util';
import { markAgents, markConfigured, superviseCoordinator } from '../core/coordination/between-waits.ts';
import { type CoordinationContext, coordinatorRecord, isFinished, isOurs, meantId } from '../core/coordination/coordinator.ts';
import { runReview } from '../core/coordination/review.ts';
import { reopen, signal } from '../core/coordination/waiting.ts';
import { checkWorkers, takeInMessages } from '../core/coordination/workers.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import { isElsewhere, isService } from '../core/messages/address.ts';
import { type Delivery, isPending } from '../core/messages/message.ts';
import { failDelivery } from '../core/messages/queueing.ts';
import type { CoordinatorRequest } from '../core/requests.ts';
import { coordinatorNotices, coordinatorView, reviewView } from '../core/views/coordination-view.ts';
import type { CoordinationView, Snapshot } from '../core/views/snapshot.ts';
import { Peers, type PeersDeps } from '../peers/peers.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { RedisSettings } from '../storage/config.ts';
import { keepOwnText, textOf } from '../storage/own-texts.ts';
import { Alarm } from '../system/alarm.ts';
import { Redis } from '../system/redis.ts';
import { Serial } from '../system/serial.ts';
import { isGenuine, makeAck, SECRET } from '../system/signing.ts';
import type { PathWatcher } from '../system/watch.ts';
import { CoordRequests, type CoordRequestsDeps } from './coord-requests.ts';
import { FileStore } from './file-store.ts';
import { Heartbeats } from './heartbeats.ts';
import { Receipts } from './receipts.ts';
import { RedisStore } from './redis-store.ts';
import { RequestFiles } from './request-files.ts';
import { Sync, type SyncDeps } from './store-sync.ts';
import { WorkerPool, type WorkerPoolDeps } from './worker-pool.ts';

const POLL_MS = 250;
/** However many hints arrive, passes stay this far apart. */
const GAP_MS = 40;
const DISCOVER_MS = 2000;
const DISCOVERED_LIMIT = 200;

interface Backend {
  settings: RedisSettings | undefined;
  sync: Sync;
  redis?: Redis;
  peers?: Peers;
}

export interface CoordinationDeps
  extends
    WorkerPoolDeps,
    SyncDeps,
    CoordRequestsDeps,
    PeersDeps,
    Pick<
      Runtime,
      | 'workspace'
      | 'log'
      | 'events'
      | 'problems'
      | 'records'
      | 'ledger'
      | 'config'
      | 'machines'
      | 'agentPaths'
      | 'mayAct'
      | 'messageContext'
    > {
  watcher: PathWatcher;
}

export class Coordination {
  readonly #files: RequestFiles;
  readonly #requests: CoordRequests;
  readonly #workers: WorkerPool;
  readonly #receipts: Receipts;
  readonly #heartbeats = new Heartbeats();
  readonly #alarm = new Alarm(() => void this.pass());
  readonly #passes = new Serial(() =>
    this.#run().then(
      () => this.deps.problems.set('coordination', 'coordination', undefined),
      (error: unknown) =>
        this.deps.problems.set('coordination', 'coordination', `Coordinators cannot be served: ${messageOf(error)}`),
    ),
  );
  #backend: Backend;
  #first: Promise<void> | undefined;
  #passedAt = 0;
  #discoveredAt = 0;
  #shown = '';
  #looked = false;

  constructor(private readonly deps: CoordinationDeps) {
    this.#backend = this.#connect();
    this.#files = new RequestFiles(deps.workspace, (text) => deps.problems.report('coordination', text));
    this.#workers = new WorkerPool(deps, this.context, this.soon);
    this.#receipts = new Receipts(deps.records);
    this.#requests = new CoordRequests(deps, this.#files, {
      heardFrom: (id) => this.#heartbeats.heardFrom(coordinatorRecord(this.context(), id)),
      served: (id, message) => {
        this.#heartbeats.heardFrom(coordinatorRecord(this.context(), id), { served: true });
        if (message !== undefined) this.#receipts.expect(message, Date.now());
      },
    });
    this.#publishMachines();
    deps.events.on('looked', () => ((this.#looked = true), this.soon()));
    deps.events.on('changed', () => this.#inUse() && this.soon());
  }

  get peers(): Peers | undefined {
    return this.#backend.peers;
  }

  readonly context = (): CoordinationContext => {
    const { records, workspace, agentPaths, config } = this.deps;
    return {
      ...this.deps.messageContext(),
      records: records,
      tx: agentPaths.tx,
      keep: (id, text) => keepOwnText(workspace, id, text),
      textOf: (delivery) => textOf(workspace, delivery, config.policy.maxMessageBytes),
      trusts: (ack, id) => isGenuine(ack, id, workspace.env[SECRET]),
    };
  };

  readonly soon = (): void => {
    if (!this.deps.supervisor.stopped) this.#alarm.ringIn(Math.max(0, this.#passedAt + GAP_MS - performance.now()));
  };

  /** Resolves after a pass that began after the call. */
  pass(): Promise<void> {
    return this.#passes.run();
  }

  /** A supervisor that has just started knows of no other machine until it has asked. */
  async firstPass(): Promise<void> {
    this.#first ??= this.pass();
    await this.#first;
  }

  /** What a person asks for. Returns what was done. */
  async command({ action, id: name, heir, env, socket }: CoordinatorRequest): Promise<string> {
    await this.deps.supervisor.look();
    await this.pass();
    const id = meantId(this.context(), name, undefined);
    if (!this.deps.records.coordinator(id))
      throw new UserError('not-found', `There is no coordinator "${id}".`, '"tx coord status" lists them.');
    if (action !== 'replace') (action === 'signal' ? signal : reopen)(this.context(), id);
    const done = { signal: 'Signalled.', reset: 'Its signal and acknowledgement are cleared.' };
    const text = action === 'replace' ? await this.#workers.replace(id, heir, { env, socket }) : done[action];
    this.deps.log('info', 'coordination', `${id}: ${action}, by a person`);
    await this.pass();
    return text;
  }

  extend(snapshot: Snapshot): Snapshot {
    const { records, config } = this.deps;
    return {
      ...snapshot,
      agents: [...snapshot.agents, ...(this.peers?.agents() ?? [])],
      notices: [...snapshot.notices, ...coordinatorNotices(records, config.policy, Date.now())],
      coordination: this.#view(),
    };
  }

  hasWork(): boolean {
    const { records } = this.deps;
    const isOpen = records.coordinators().some((each) => isOurs(each) && !isFinished(each) && each.diedAt === undefined);
    const isShared = this.#backend.settings?.acceptRemote === true && records.agents().some(({ ended }) => !ended);
    return this.#requests.busy || isOpen || isShared || records.outbox().length > 0 || this.#mail().length > 0;
  }

  async stop(): Promise<void> {
    this.#backend.redis?.close();
    await Promise.all([this.#passes.idle(), this.#workers.idle()]);
    this.#alarm.cancel();
  }

  #connect(): Backend {
    const deps = this.deps;
    const settings = deps.config.current.redis;
    if (!settings) return { settings, sync: new Sync(deps, new FileStore(deps.workspace.private), this.context) };
    const redis = new Redis(settings.url);
    const sync = new Sync(deps, new RedisStore(redis, settings.prefix), this.context);
    return { settings, redis, sync, peers: new Peers(deps, redis, settings, sync, this.context) };
  }

  #inUse(): boolean {
    const { records } = this.deps;
    return records.coordinators().length + records.reviews().length + records.outbox().length + this.#mail().length > 0;
  }

  /** What waits for a part of the supervisor, or for another machine. */
  #mail(): Delivery[] {
    return this.deps.records.openDeliveries().filter((delivery) => isPending(delivery) && isElsewhere(delivery.recipient ?? ''));
  }

  #publishMachines(): void {
    this.deps.machines.current = this.peers?.machines;
  }

  #view(): CoordinationView {
    const { records } = this.deps;
    const { sync, settings } = this.#backend;
    return {
      store: {
        kind: sync.store.kind,
        connected: sync.outage === undefined,
        waiting: records.outbox().length,
        host: settings?.host,
      },
      coordinators: records.coordinators().map((each) => coordinatorView(each, records, this.#heartbeats.of(each))),
      reviews: records.reviews().map(reviewView),
    };
  }

  async #run(): Promise<void> {
    const deps = this.deps;
    const isOver = (): boolean => this.deps.supervisor.stopped || !deps.mayAct();
    this.#alarm.cancel();
    this.#passedAt = performance.now();
    // Before the first look, every agent would seem to be unknown or gone.
    if (isOver() || !this.#looked) return;
    if (!isDeepStrictEqual(deps.config.current.redis, this.#backend.settings)) {
      this.#backend.redis?.close();
      this.#backend = this.#connect();
      this.#publishMachines();
      deps.problems.set('store', 'coordination', undefined);
    }
    const { sync, peers, settings } = this.#backend;
    this.deps.watcher.set(this.soon, [this.#files.folder]);
    markConfigured(this.context());
    this.#requests.takeIn(this.context());
    if (settings || this.#inUse()) await this.#exchange(sync);
    this.#publishMachines();
    await this.#receipts.check(Date.now());
    if (isOver()) return;

    this.#decide(sync);
    if (deps.records.outbox().length > 0 && !sync.outage) await sync.run();
    if (isOver()) return;
    const stored = deps.ledger.store({ durable: this.#requests.consumes });
    if (stored) this.#requests.answer(this.context(), { store: sync.store.kind, outage: sync.outage }, () => this.#view());
    await this.#heartbeats.beat(this.context(), sync, settings?.host ?? 'local');
    await peers?.run(this.#mail().filter(({ recipient }) => !isService(recipient ?? '')));
    this.#publishMachines();

    const shown = JSON.stringify([this.#view(), coordinatorNotices(deps.records, deps.config.policy, Date.now())]);
    if (shown !== this.#shown) this.deps.supervisor.changed();
    this.#shown = shown;
    if (!isOver() && (settings || this.#inUse())) this.#alarm.ringIn(POLL_MS);
  }

  /** Also finds the coordinators of other tools, by their heartbeats. Another supervisor shows its own. */
  async #exchange(sync: Sync): Promise<void> {
    const { records } = this.deps;
    let found: string[] = [];
    if (!sync.outage && Date.now() - this.#discoveredAt > DISCOVER_MS && records.coordinators().length < DISCOVERED_LIMIT) {
      this.#discoveredAt = Date.now();
      await sync.guarded(async () => void (found = (await sync.store.discover()).slice(0, DISCOVERED_LIMIT)));
    }
    await sync.run(found);
    for (const id of found)
      if (sync.heartbeats.has(id) && !parseObject(sync.heartbeats.get(id) ?? '')?.host) coordinatorRecord(this.context(), id);
  }

  #decide(sync: Sync): void {
    const context = this.context();
    const { records, workspace } = this.deps;
    const { waiters } = this.#requests;
    const mail = this.#mail();
    for (const delivery of mail.filter(({ recipient = '' }) => !this.peers && !isService(recipient)))
      failDelivery(context, delivery, context.refuses?.(delivery) ?? '');
    const addressed = (kind: string): string[] =>
      mail.flatMap(({ recipient = '' }) => (recipient.startsWith(kind) ? recipient.slice(kind.length) : []));
    for (const id of new Set(addressed('coord:'))) takeInMessages(context, id);
    for (const mesh of new Set([...addressed('review:'), ...records.reviews().map((review) => review.mesh)]))
      runReview(context, mesh);

    this.#heartbeats.take(
      context,
      sync,
      (id) => waiters.has(id),
      (agent) => this.deps.supervisor.agentLoop(agent)?.facts,
    );
    for (const coordinator of records.coordinators()) {
      const { id, iteration, diedAt } = coordinator;
      checkWorkers(context, id);
      superviseCoordinator(context, id, this.#heartbeats.of(coordinator), () =>
        makeAck(id, iteration, context.now, workspace.env[SECRET]),
      );
      if (diedAt === undefined && records.coordinator(id)?.diedAt !== undefined)
        this.deps.log('warn', 'coordination', `${id}: dead`);
    }
    this.#requests.offer(context);
    markAgents(context, (id) => this.#heartbeats.of(coordinatorRecord(context, id)).waiting);
    this.#workers.run(context);
  }
}
