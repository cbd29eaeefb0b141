// The loop for coordinators, review loops and other machines. It runs beside the supervisor's, so a slow Redis delays only this.
import { isDeepStrictEqual } from 'node:util';
import type { Spawner } from '../actions/spawner.ts';
import { markAgents, markConfigured, superviseCoordinator } from '../core/coordination/between-waits.ts';
import { type CoordinationContext, coordinatorRecord, isFinished, isOurs, meantId } from '../core/coordination/coordinator.ts';
import { runReview } from '../core/coordination/review.ts';
import { reopen, signal } from '../core/coordination/waiting.ts';
import { checkWorkers, takeInMessages } from '../core/coordination/workers.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import { isElsewhere, isService, templateAmong } from '../core/messages/address.ts';
import { type Delivery, isPending } from '../core/messages/message.ts';
import { failDelivery } from '../core/messages/queueing.ts';
import type { CoordinatorRequest } from '../core/requests.ts';
import { coordinatorNotices, coordinatorView, reviewView } from '../core/views/coordination-view.ts';
import type { CoordinationView, Snapshot } from '../core/views/snapshot.ts';
import { Peers } from '../peers/peers.ts';
import type { Site } from '../runtime/site.ts';
import type { RedisSettings } from '../storage/config.ts';
import { keepOwnText, textOf } from '../storage/own-texts.ts';
import type { Part, Supervisor } from '../supervisor/supervisor.ts';
import { Alarm } from '../system/alarm.ts';
import { Redis } from '../system/redis.ts';
import { Serial } from '../system/serial.ts';
import { isGenuine, makeAck, SECRET } from '../system/signing.ts';
import { CoordRequests } from './coord-requests.ts';
import { FileStore } from './file-store.ts';
import { Heartbeats } from './heartbeats.ts';
import { Receipts } from './receipts.ts';
import { RedisStore } from './redis-store.ts';
import { RequestFiles } from './request-files.ts';
import { Sync } from './sync.ts';
import { WorkerPool } from './worker-pool.ts';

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

export class Coordination implements Part {
  readonly #site: Site;
  readonly #files: RequestFiles;
  readonly #requests: CoordRequests;
  readonly #workers: WorkerPool;
  readonly #receipts: Receipts;
  readonly #heartbeats = new Heartbeats();
  readonly #alarm = new Alarm(() => void this.pass());
  readonly #passes = new Serial(() =>
    this.#run().then(
      () => this.#site.problem('coordination', 'coordination', undefined),
      (error: unknown) =>
        this.#site.problem('coordination', 'coordination', `Coordinators cannot be served: ${messageOf(error)}`),
    ),
  );
  #backend: Backend;
  #first: Promise<void> | undefined;
  #passedAt = 0;
  #discoveredAt = 0;
  #shown = '';
  #looked = false;

  constructor(
    private readonly supervisor: Supervisor,
    spawner: Spawner,
  ) {
    const site = (this.#site = supervisor.site);
    this.#backend = this.#connect();
    this.#files = new RequestFiles(site.workspace, (text) => site.report('coordination', text));
    this.#workers = new WorkerPool(supervisor, spawner, this.context, this.soon);
    this.#receipts = new Receipts(site.records);
    this.#requests = new CoordRequests(site, this.#files, {
      heardFrom: (id) => this.#heartbeats.heardFrom(coordinatorRecord(this.context(), id)),
      served: (id, message) => {
        this.#heartbeats.heardFrom(coordinatorRecord(this.context(), id), { served: true });
        if (message !== undefined) this.#receipts.expect(message, Date.now());
      },
    });
    site.refuses = (delivery) => this.#refusal(delivery);
    supervisor.on('looked', () => ((this.#looked = true), this.soon()));
    supervisor.on('changed', () => this.#inUse() && this.soon());
  }

  get peers(): Peers | undefined {
    return this.#backend.peers;
  }

  readonly context = (): CoordinationContext => {
    const { records, workspace, where, policy } = this.#site;
    return {
      ...this.#site.messageContext(),
      records: records,
      tx: where.tx,
      keep: (id, text) => keepOwnText(workspace, id, text),
      textOf: (delivery) => textOf(workspace, delivery, policy.maxMessageBytes),
      trusts: (ack, id) => isGenuine(ack, id, workspace.env[SECRET]),
    };
  };

  readonly soon = (): void => {
    if (!this.supervisor.stopped) this.#alarm.ringIn(Math.max(0, this.#passedAt + GAP_MS - performance.now()));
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
    await this.supervisor.look();
    await this.pass();
    const id = meantId(this.context(), name, undefined);
    if (!this.#site.records.coordinator(id))
      throw new UserError('not-found', `There is no coordinator "${id}".`, '"tx coord status" lists them.');
    if (action !== 'replace') (action === 'signal' ? signal : reopen)(this.context(), id);
    const done = { signal: 'Signalled.', reset: 'Its signal and acknowledgement are cleared.' };
    const text = action === 'replace' ? await this.#workers.replace(id, heir, { env, socket }) : done[action];
    this.#site.log('info', 'coordination', `${id}: ${action}, by a person`);
    await this.pass();
    return text;
  }

  extend(snapshot: Snapshot): Snapshot {
    const { records, policy } = this.#site;
    return {
      ...snapshot,
      agents: [...snapshot.agents, ...(this.peers?.agents() ?? [])],
      notices: [...snapshot.notices, ...coordinatorNotices(records, policy, Date.now())],
      coordination: this.#view(),
    };
  }

  hasWork(): boolean {
    const { records } = this.#site;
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
    const site = this.#site;
    const settings = site.config.redis;
    if (!settings) return { settings, sync: new Sync(site, new FileStore(site.workspace.private), this.context) };
    const redis = new Redis(settings.url);
    const sync = new Sync(site, new RedisStore(redis, settings.prefix), this.context);
    return { settings, redis, sync, peers: new Peers(this.supervisor, redis, settings, sync, this.context) };
  }

  #inUse(): boolean {
    const { records } = this.#site;
    return records.coordinators().length + records.reviews().length + records.outbox().length + this.#mail().length > 0;
  }

  /** What waits for a part of the supervisor, or for another machine. */
  #mail(): Delivery[] {
    return this.#site.records.openDeliveries().filter((delivery) => isPending(delivery) && isElsewhere(delivery.recipient ?? ''));
  }

  #refusal(delivery: Delivery): string | undefined {
    const { records, meshOf } = this.#site;
    const [kind = '', rest = ''] = delivery.to.split(/:(.*)/s);
    if (kind === 'coord')
      return records.coordinator(rest) || delivery.type === 'task-complete' ? undefined : `There is no coordinator "${rest}".`;
    if (kind === 'review')
      return meshOf(templateAmong(records.agents(), rest))?.reviewLoop ? undefined : `The mesh ${rest} has no "review_loop".`;
    if (this.peers) return this.peers.refusal(kind, delivery.inReplyTo !== undefined);
    return `"${kind}" would be another machine, and no Redis is configured. Check the address with "tx state".`;
  }

  #view(): CoordinationView {
    const { records } = this.#site;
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
    const site = this.#site;
    const isOver = (): boolean => this.supervisor.stopped || !site.mayAct();
    this.#alarm.cancel();
    this.#passedAt = performance.now();
    // Before the first look, every agent would seem to be unknown or gone.
    if (isOver() || !this.#looked) return;
    if (!isDeepStrictEqual(site.config.redis, this.#backend.settings)) {
      this.#backend.redis?.close();
      this.#backend = this.#connect();
      site.problem('store', 'coordination', undefined);
    }
    const { sync, peers, settings } = this.#backend;
    this.supervisor.watcher.set(this.soon, [this.#files.folder]);
    markConfigured(this.context());
    this.#requests.takeIn(this.context());
    if (settings || this.#inUse()) await this.#exchange(sync);
    await this.#receipts.check(Date.now());
    if (isOver()) return;

    this.#decide(sync);
    if (site.records.outbox().length > 0 && !sync.outage) await sync.run();
    if (isOver()) return;
    const stored = site.store({ durable: this.#requests.consumes });
    if (stored) this.#requests.answer(this.context(), { store: sync.store.kind, outage: sync.outage }, () => this.#view());
    await this.#heartbeats.beat(this.context(), sync, settings?.host ?? 'local');
    await peers?.run(this.#mail().filter(({ recipient }) => !isService(recipient ?? '')));

    const shown = JSON.stringify([this.#view(), coordinatorNotices(site.records, site.policy, Date.now())]);
    if (shown !== this.#shown) this.supervisor.changed();
    this.#shown = shown;
    if (!isOver() && (settings || this.#inUse())) this.#alarm.ringIn(POLL_MS);
  }

  /** Also finds the coordinators of other tools, by their heartbeats. Another supervisor shows its own. */
  async #exchange(sync: Sync): Promise<void> {
    const { records } = this.#site;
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
    const { records, workspace } = this.#site;
    const { waiters } = this.#requests;
    const mail = this.#mail();
    for (const delivery of mail.filter(({ recipient = '' }) => !this.peers && !isService(recipient)))
      failDelivery(context, delivery, this.#refusal(delivery) ?? '');
    const addressed = (kind: string): string[] =>
      mail.flatMap(({ recipient = '' }) => (recipient.startsWith(kind) ? recipient.slice(kind.length) : []));
    for (const id of new Set(addressed('coord:'))) takeInMessages(context, id);
    for (const mesh of new Set([...addressed('review:'), ...records.reviews().map((review) => review.mesh)]))
      runReview(context, mesh);

    this.#heartbeats.take(
      context,
      sync,
      (id) => waiters.has(id),
      (agent) => this.supervisor.agentLoop(agent)?.facts,
    );
    for (const coordinator of records.coordinators()) {
      const { id, iteration, diedAt } = coordinator;
      checkWorkers(context, id);
      superviseCoordinator(context, id, this.#heartbeats.of(coordinator), () =>
        makeAck(id, iteration, context.now, workspace.env[SECRET]),
      );
      if (diedAt === undefined && records.coordinator(id)?.diedAt !== undefined)
        this.#site.log('warn', 'coordination', `${id}: dead`);
    }
    this.#requests.offer(context);
    markAgents(context, (id) => this.#heartbeats.of(coordinatorRecord(context, id)).waiting);
    this.#workers.run(context);
  }
}
