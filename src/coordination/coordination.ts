// The loop for coordinators, review loops and other machines. It runs beside the supervisor's, so a slow Redis delays only this.
import { isDeepStrictEqual } from 'node:util';
import { isElsewhere, isService, templateAmong } from '../core/messages/address.ts';
import { coordinatorNotices, coordinatorView, reviewView } from '../core/views/coordination-view.ts';
import { type Bureau, isFinished, isOurs, meantId, recordOf } from '../core/coordination/coordinator.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { type Delivery, isPending } from '../core/messages/message.ts';
import { fail } from '../core/messages/queueing.ts';
import type { CoordinatorRequest } from '../core/requests.ts';
import { parseObject } from '../core/json.ts';
import { runReview } from '../core/coordination/review.ts';
import type { CoordinationView, Snapshot } from '../core/views/snapshot.ts';
import { markAgents, markConfigured, tend } from '../core/coordination/between-waits.ts';
import { reopen, signal } from '../core/coordination/waiting.ts';
import { checkWorkers, readMail } from '../core/coordination/workers.ts';
import type { Site } from '../runtime/site.ts';
import type { RedisSettings } from '../storage/config.ts';
import { keepLetter, textOf } from '../storage/own-texts.ts';
import { Alarm } from '../system/alarm.ts';
import { Serial } from '../system/serial.ts';
import type { Spawning } from '../actions/spawner.ts';
import type { Part, Supervisor } from '../supervisor/supervisor.ts';
import { isGenuine, makeAck, SECRET } from '../system/signing.ts';
import { Counter } from './coord-requests.ts';
import { FileStore } from './file-store.ts';
import { Peers } from '../peers/peers.ts';
import { Pulses } from './heartbeats.ts';
import { Receipts } from './receipts.ts';
import { Redis } from '../system/redis.ts';
import { RedisStore } from './redis-store.ts';
import { RequestFiles } from './request-files.ts';
import { Staffing } from './worker-pool.ts';
import { Sync } from './sync.ts';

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
  readonly #counter: Counter;
  readonly #staffing: Staffing;
  readonly #receipts: Receipts;
  readonly #pulses = new Pulses();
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
    spawning: Spawning,
  ) {
    const site = (this.#site = supervisor.site);
    this.#backend = this.#connect();
    this.#files = new RequestFiles(site.workspace, (text) => site.report('coordination', text));
    this.#staffing = new Staffing(supervisor, spawning, this.bureau, this.soon);
    this.#receipts = new Receipts(site.records);
    this.#counter = new Counter(site, this.#files, {
      heardFrom: (id) => this.#pulses.heardFrom(recordOf(this.bureau(), id)),
      served: (id, message) => {
        this.#pulses.heardFrom(recordOf(this.bureau(), id), { served: true });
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

  readonly bureau = (): Bureau => {
    const { records, workspace, where, policy } = this.#site;
    return {
      ...this.#site.office(),
      book: records,
      tx: where.tx,
      keep: (id, text) => keepLetter(workspace, id, text),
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
    const id = meantId(this.bureau(), name, undefined);
    if (!this.#site.records.coordinator(id))
      throw new UserError('not-found', `There is no coordinator "${id}".`, '"tx coord status" lists them.');
    if (action !== 'replace') (action === 'signal' ? signal : reopen)(this.bureau(), id);
    const done = { signal: 'Signalled.', reset: 'Its signal and acknowledgement are cleared.' };
    const text = action === 'replace' ? await this.#staffing.replace(id, heir, { env, socket }) : done[action];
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
    return this.#counter.busy || isOpen || isShared || records.outbox().length > 0 || this.#mail().length > 0;
  }

  async stop(): Promise<void> {
    this.#backend.redis?.close();
    await Promise.all([this.#passes.idle(), this.#staffing.idle()]);
    this.#alarm.cancel();
  }

  #connect(): Backend {
    const site = this.#site;
    const settings = site.config.redis;
    if (!settings) return { settings, sync: new Sync(site, new FileStore(site.workspace.private), this.bureau) };
    const redis = new Redis(settings.url);
    const sync = new Sync(site, new RedisStore(redis, settings.prefix), this.bureau);
    return { settings, redis, sync, peers: new Peers(this.supervisor, redis, settings, sync, this.bureau) };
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
      coordinators: records.coordinators().map((each) => coordinatorView(each, records, this.#pulses.of(each))),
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
    markConfigured(this.bureau());
    this.#counter.takeIn(this.bureau());
    if (settings || this.#inUse()) await this.#exchange(sync);
    await this.#receipts.check(Date.now());
    if (isOver()) return;

    this.#decide(sync);
    if (site.records.outbox().length > 0 && !sync.outage) await sync.run();
    if (isOver()) return;
    const stored = site.store({ durable: this.#counter.consumes });
    if (stored) this.#counter.answer(this.bureau(), { store: sync.store.kind, outage: sync.outage }, () => this.#view());
    await this.#pulses.beat(this.bureau(), sync, settings?.host ?? 'local');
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
      if (sync.heartbeats.has(id) && !parseObject(sync.heartbeats.get(id) ?? '')?.host) recordOf(this.bureau(), id);
  }

  #decide(sync: Sync): void {
    const bureau = this.bureau();
    const { records, workspace } = this.#site;
    const { waiters } = this.#counter;
    const mail = this.#mail();
    for (const delivery of mail.filter(({ recipient = '' }) => !this.peers && !isService(recipient)))
      fail(bureau, delivery, this.#refusal(delivery) ?? '');
    const addressed = (kind: string): string[] =>
      mail.flatMap(({ recipient = '' }) => (recipient.startsWith(kind) ? recipient.slice(kind.length) : []));
    for (const id of new Set(addressed('coord:'))) readMail(bureau, id);
    for (const mesh of new Set([...addressed('review:'), ...records.reviews().map((review) => review.mesh)]))
      runReview(bureau, mesh);

    this.#pulses.take(
      bureau,
      sync,
      (id) => waiters.has(id),
      (agent) => this.supervisor.minder(agent)?.facts,
    );
    for (const coordinator of records.coordinators()) {
      const { id, iteration, diedAt } = coordinator;
      checkWorkers(bureau, id);
      tend(bureau, id, this.#pulses.of(coordinator), () => makeAck(id, iteration, bureau.now, workspace.env[SECRET]));
      if (diedAt === undefined && records.coordinator(id)?.diedAt !== undefined)
        this.#site.log('warn', 'coordination', `${id}: dead`);
    }
    this.#counter.offer(bureau);
    markAgents(bureau, (id) => this.#pulses.of(recordOf(bureau, id)).waiting);
    this.#staffing.run(bureau);
  }
}
