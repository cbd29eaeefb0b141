// The loop for coordinators, review loops and other machines. It runs beside the supervisor's, so a slow Redis delays only this.
import { isDeepStrictEqual } from 'node:util';
import { markAgents, markConfigured, superviseCoordinator } from '../core/coordination/between-waits.ts';
import { type CoordinationContext, coordinatorRecord, isFinished, isOurs, meantId } from '../core/coordination/coordinator.ts';
import { reopen, signal } from '../core/coordination/waiting.ts';
import { followRetryTasks } from '../core/coordination/workers.ts';
import { messageOf } from '../core/errors.ts';
import type { CoordinatorRequest } from '../core/requests.ts';
import { coordinatorNotices, coordinatorView, reviewView } from '../core/views/coordination-view.ts';
import type { CoordinationView, Snapshot } from '../core/views/snapshot.ts';
import type { Peers } from '../peers/peers.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { Alarm } from '../system/alarm.ts';
import { Serial } from '../system/serial.ts';
import { makeAck, SECRET } from '../system/signing.ts';
import type { PathWatcher } from '../system/watch.ts';
import { checkCoordinatorExists } from './apply-request.ts';
import { BackgroundJobs } from './background-jobs.ts';
import { type ContextDeps, coordinationContext } from './context.ts';
import { CoordRequests, type CoordRequestsDeps } from './coord-requests.ts';
import { Heartbeats } from './heartbeats.ts';
import { Receipts } from './receipts.ts';
import { Replacements, type ReplacementsDeps } from './replacements.ts';
import { RequestFiles } from './request-files.ts';
import { failMessagesToOtherMachines, isForAnotherMachine, pendingExternalMessages, runServices } from './service-messages.ts';
import { connectStore, type StoreConnection, type StoreConnectionDeps } from './store-connection.ts';
import { WorkerPool, type WorkerPoolDeps } from './worker-pool.ts';

const POLL_MS = 250;
/** However often a pass is asked for, passes stay this far apart. */
const MIN_GAP_MS = 40;

type DepsOfParts = ContextDeps & CoordRequestsDeps & ReplacementsDeps & StoreConnectionDeps & WorkerPoolDeps;

export interface CoordinationDeps extends DepsOfParts, Pick<Runtime, 'events' | 'machines' | 'mayAct'> {
  watcher: PathWatcher;
}

export class Coordination {
  readonly #requestFiles: RequestFiles;
  readonly #requests: CoordRequests;
  readonly #jobs: BackgroundJobs;
  readonly #workers: WorkerPool;
  readonly #replacements: Replacements;
  readonly #receipts: Receipts;
  readonly #heartbeats = new Heartbeats();
  readonly #alarm = new Alarm(() => void this.pass());
  readonly #passes = new Serial(() => this.#runPassAndReport());
  #connection: StoreConnection;
  #firstPass: Promise<void> | undefined;
  #lastPassAt = 0;
  /** What the snapshot showed of coordination after the last pass, as JSON. */
  #lastShown = '';
  #supervisorHasLooked = false;

  constructor(private readonly deps: CoordinationDeps) {
    const { workspace, log, events, problems, records } = deps;
    this.#connection = connectStore(deps, this.context);
    this.#requestFiles = new RequestFiles(workspace, (text) => problems.report('coordination', text));
    this.#jobs = new BackgroundJobs(log, this.soon);
    this.#workers = new WorkerPool(deps, this.context, this.#jobs);
    this.#replacements = new Replacements(deps, this.context, this.#jobs);
    this.#receipts = new Receipts(records);
    this.#requests = new CoordRequests(deps, this.#requestFiles, {
      heardFrom: (id) => this.#heartbeats.heardFrom(coordinatorRecord(this.context(), id)),
      served: (id, messageId) => {
        this.#heartbeats.heardFrom(coordinatorRecord(this.context(), id), { served: true });
        if (messageId !== undefined) this.#receipts.expect(messageId, Date.now());
      },
    });
    this.#publishMachines();
    events.on('looked', () => {
      this.#supervisorHasLooked = true;
      this.soon();
    });
    events.on('changed', () => {
      if (this.#isInUse()) this.soon();
    });
  }

  get peers(): Peers | undefined {
    return this.#connection.peers;
  }

  readonly context = (): CoordinationContext => coordinationContext(this.deps);

  /** Asks for a pass as soon as one is allowed. */
  readonly soon = (): void => {
    if (!this.deps.supervisor.stopped) this.#alarm.ringIn(Math.max(0, this.#lastPassAt + MIN_GAP_MS - performance.now()));
  };

  /** Resolves after a pass that began after the call. */
  pass(): Promise<void> {
    return this.#passes.run();
  }

  /** Resolves after one pass. A supervisor that has just started knows of no other machine until then. */
  async firstPass(): Promise<void> {
    this.#firstPass ??= this.pass();
    await this.#firstPass;
  }

  /** Carries out a person's Signal, Reset or Replace. Returns a sentence on what was done. */
  async command(request: CoordinatorRequest): Promise<string> {
    const { supervisor, log } = this.deps;
    await supervisor.look();
    await this.pass();
    const context = this.context();
    const id = meantId(context, request.id, undefined);
    checkCoordinatorExists(context, id);
    const text = await this.#perform(id, request);
    log('info', 'coordination', `${id}: ${request.action}, by a person`);
    await this.pass();
    return text;
  }

  /** Adds the coordinators, and the agents of other machines, to the supervisor's snapshot. */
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
    const hasLiveCoordinator = records
      .coordinators()
      .some((each) => isOurs(each) && !isFinished(each) && each.diedAt === undefined);
    const sharesAgents = this.#connection.settings?.acceptRemote === true && records.agents().some(({ ended }) => !ended);
    const hasUnsent = records.outbox().length > 0 || pendingExternalMessages(records).length > 0;
    return this.#requests.hasWaitingCaller || hasLiveCoordinator || sharesAgents || hasUnsent;
  }

  async stop(): Promise<void> {
    this.#connection.redis?.close();
    await Promise.all([this.#passes.idle(), this.#jobs.idle()]);
    this.#alarm.cancel();
  }

  async #perform(id: string, { action, heir: replacement, env, socket }: CoordinatorRequest): Promise<string> {
    switch (action) {
      case 'signal':
        signal(this.context(), id);
        return 'Signalled.';
      case 'reset':
        reopen(this.context(), id);
        return 'Its signal and acknowledgement are cleared.';
      case 'replace':
        return this.#replacements.replace(id, replacement, { env, socket });
    }
  }

  #isInUse(): boolean {
    const { records } = this.deps;
    return [records.coordinators(), records.reviews(), records.outbox(), pendingExternalMessages(records)].some(
      (rows) => rows.length > 0,
    );
  }

  #mustStop(): boolean {
    return this.deps.supervisor.stopped || !this.deps.mayAct();
  }

  /** Tells the rest of the owner which other machines a message can be addressed to. */
  #publishMachines(): void {
    this.deps.machines.current = this.peers?.machines;
  }

  #view(): CoordinationView {
    const { records } = this.deps;
    const { sync, settings } = this.#connection;
    return {
      store: {
        kind: sync.store.kind,
        connected: sync.outage === undefined,
        waiting: records.outbox().length,
        host: settings?.host,
      },
      coordinators: records.coordinators().map((each) => coordinatorView(each, records, this.#heartbeats.livenessOf(each))),
      reviews: records.reviews().map((review) => reviewView(review, records)),
    };
  }

  async #runPassAndReport(): Promise<void> {
    const { problems } = this.deps;
    try {
      await this.#runPass();
      problems.set('coordination', 'coordination', undefined);
    } catch (error) {
      problems.set('coordination', 'coordination', `Coordinators cannot be served: ${messageOf(error)}`);
    }
  }

  /** A pass reads the requests and the store, decides, stores the ledger, and only then answers. */
  async #runPass(): Promise<void> {
    const { records, ledger, watcher } = this.deps;
    this.#alarm.cancel();
    this.#lastPassAt = performance.now();
    // Before the first look, every agent would seem to be unknown or gone.
    if (this.#mustStop() || !this.#supervisorHasLooked) return;
    this.#reconnectIfConfigChanged();
    const { sync, peers, settings } = this.#connection;
    watcher.set(this.soon, [this.#requestFiles.folder]);
    markConfigured(this.context());
    this.#requests.takeIn(this.context());
    if (settings || this.#isInUse()) await sync.runAndDiscover();
    this.#publishMachines();
    await this.#receipts.check(Date.now());
    if (this.#mustStop()) return;

    this.#decide();
    if (records.outbox().length > 0 && !sync.outage) await sync.run();
    if (this.#mustStop()) return;
    const stored = ledger.store({ durable: this.#requests.needsDurableLedger });
    if (stored) this.#requests.answer(this.context(), { store: sync.store.kind, outage: sync.outage }, () => this.#view());
    await this.#heartbeats.writeDue(this.context(), sync, settings?.host ?? 'local');
    await peers?.run(pendingExternalMessages(records).filter(isForAnotherMachine));
    this.#publishMachines();

    this.#announceIfChanged();
    if (!this.#mustStop() && (settings || this.#isInUse())) this.#alarm.ringIn(POLL_MS);
  }

  #reconnectIfConfigChanged(): void {
    const { config, problems } = this.deps;
    if (isDeepStrictEqual(config.current.redis, this.#connection.settings)) return;
    this.#connection.redis?.close();
    this.#connection = connectStore(this.deps, this.context);
    this.#publishMachines();
    problems.set('store', 'coordination', undefined);
  }

  #decide(): void {
    const { records, workspace, supervisor, log } = this.deps;
    const context = this.context();
    const messages = pendingExternalMessages(records);
    if (!this.peers) failMessagesToOtherMachines(context, messages);
    runServices(context, messages);

    const isWaiting = (id: string) => this.#requests.waiters.has(id);
    const factsOf = (agentId: string) => supervisor.agentLoop(agentId)?.facts;
    this.#heartbeats.update(context, this.#connection.sync, isWaiting, factsOf);
    for (const coordinator of records.coordinators()) {
      const { id, iteration, diedAt } = coordinator;
      const signAck = () => makeAck(id, iteration, context.now, workspace.env[SECRET]);
      followRetryTasks(context, id);
      superviseCoordinator(context, id, this.#heartbeats.livenessOf(coordinator), signAck);
      if (diedAt === undefined && records.coordinator(id)?.diedAt !== undefined) log('warn', 'coordination', `${id}: dead`);
    }
    this.#requests.offerEvents(context);
    markAgents(context, (id) => this.#heartbeats.livenessOf(coordinatorRecord(context, id)).waiting);
    this.#workers.run(context);
    this.#replacements.restartDead(context);
  }

  #announceIfChanged(): void {
    const { records, config, supervisor } = this.deps;
    const shown = JSON.stringify([this.#view(), coordinatorNotices(records, config.policy, Date.now())]);
    if (shown !== this.#lastShown) supervisor.changed();
    this.#lastShown = shown;
  }
}
