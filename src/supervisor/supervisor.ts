// The loop: look at tmux, give each agent a pass, publish. Everything else asks it for an earlier turn.
import { EventEmitter } from 'node:events';
import { dirname } from 'node:path';
import { type FSWatcher, watch } from 'chokidar';
import type { Agent } from '../core/agent.ts';
import type { Coordinator } from '../core/coordinator.ts';
import { messageOf } from '../core/errors.ts';
import type { AgentEvent } from '../core/events.ts';
import type { Facts } from '../core/facts.ts';
import { isUnusuallyQuiet } from '../core/judge.ts';
import { type Delivery, isPending } from '../core/message.ts';
import { noticesOf } from '../core/notices.ts';
import type { Clock } from '../core/policy.ts';
import { bindWaiting } from '../core/post.ts';
import type { AgentAction } from '../core/requests.ts';
import { agentView, iso, messageView, type Role, type Snapshot } from '../core/snapshot.ts';
import { Inbox } from '../delivery/inbox.ts';
import type { Site } from '../meshes/site.ts';
import { tmuxSocket } from '../storage/workspace.ts';
import { statOf } from '../system/files.ts';
import type { Processes } from '../system/processes.ts';
import { PathWatcher } from '../system/watch.ts';
import { Alarm } from './alarm.ts';
import { tidy } from './housekeeping.ts';
import { Minder } from './minder.ts';
import { Monitor, realEyes } from './monitor.ts';
import { Publisher } from './publisher.ts';
import { PaneTerminal } from './terminal.ts';

/** However many hints arrive, looks stay this far apart. */
const LOOK_GAP_MS = 100;
/** A timer that is this late means that the machine slept, or that we were stopped. */
const SLEPT_MS = 10_000;
const TIDY_EVERY_MS = 60_000;

type Events = Record<AgentEvent['type'], [AgentEvent]> & {
  changed: [];
  looked: [tookMs?: number];
  /** These come in the middle of the supervisor's own work, so a listener may only take note. */
  agent: [before: Agent | undefined, after: Agent | undefined];
  delivery: [before: Delivery | undefined, after: Delivery];
  coordinator: [before: Coordinator, after: Coordinator];
  observed: [id: string, facts: Facts];
  acted: [action: AgentAction, id: string];
};

/** Something that runs beside the loop, and shares its snapshot and its life. */
export interface Part {
  extend?(snapshot: Snapshot): Snapshot;
  hasWork?(): boolean;
  stop(): Promise<void>;
}

export class Supervisor extends EventEmitter<Events> {
  readonly monitor: Monitor;
  readonly inbox: Inbox;
  readonly publisher: Publisher;
  readonly parts: Part[] = [];
  readonly #minders = new Map<string, Minder>();
  readonly #sockets = new Set<string>();
  readonly #watcher = new PathWatcher();
  readonly #lookAlarm = new Alarm(() => void this.look());
  readonly #flushAlarm = new Alarm(() => this.#flush());
  #configWatcher: FSWatcher | undefined;
  #watchedConfigs = '';
  #looking: Promise<void> = Promise.resolve();
  #nextLook: Promise<void> | undefined;
  #lookedAt = 0;
  #tidiedAt = 0;
  #seenAt = Date.now();
  #awakeSince = Date.now();
  #stopped = false;

  constructor(
    readonly site: Site,
    private readonly processes: Processes,
    private readonly identity: { role: Role; demo: boolean },
  ) {
    super();
    this.publisher = new Publisher(site, (event) => this.emit(event.type, event));
    this.monitor = new Monitor(site, realEyes(site, processes), (id) => this.publisher.files.history(id));
    this.inbox = new Inbox(site);
    this.#sockets.add(tmuxSocket(site.workspace.env));
    site.onProblem = () => this.changed();
    site.records.onAgent = (before, after) => this.#agentChanged(before, after);
    site.records.onCoordinator = (before, after) => this.emit('coordinator', before, after);
    site.records.onDelivery = (before, after) => {
      // A recipient's own pass holds, sends and takes back. Waking it for that would make a refused paste spin.
      const isNews = after.state === 'queued' ? before?.state !== 'sent' : before?.state !== after.state && !isPending(after);
      if (isNews && after.recipient !== undefined) this.minder(after.recipient)?.wake();
      this.emit('delivery', before, after);
      this.changed();
    };
  }

  /** Resolves once the first look has been taken, so that nobody is shown an empty workspace that is not. */
  start(): Promise<void> {
    return this.look();
  }

  /** Resolves once nothing more will be typed or written. */
  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all([
      this.inbox.close(),
      this.#configWatcher?.close(),
      this.#looking,
      ...this.parts.map((part) => part.stop()),
    ]);
    await Promise.all([...this.#minders.values()].map((minder) => minder.close()));
    for (const alarm of [this.#lookAlarm, this.#flushAlarm]) alarm.cancel();
    this.#watcher.close();
    if (this.site.mayAct()) this.publisher.flush(Date.now(), { sweep: true });
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  /** Adds a client's tmux server to those that we look at. Returns whether it is new. */
  addSocket(socket: string): boolean {
    return !this.identity.demo && this.#sockets.size < this.#sockets.add(socket).size;
  }

  minder(id: string): Minder | undefined {
    const known = this.#minders.get(id);
    if (known || this.#stopped || !this.site.records.agent(id)) return known;
    const { site, monitor } = this;
    const around = {
      site,
      monitor,
      watcher: this.#watcher,
      clock: () => this.#clock(),
      lookIn: this.lookIn,
      observed: (facts: Facts) => (this.emit('observed', id, facts), this.changed()),
    };
    const minder = new Minder(around, id, new PaneTerminal(site, monitor, this.processes, id));
    this.#minders.set(id, minder);
    return minder;
  }

  readonly lookIn = (ms: number): void => {
    if (!this.#stopped) this.#lookAlarm.ringIn(Math.max(ms, this.#lookedAt + LOOK_GAP_MS - performance.now()));
  };

  /** Resolves after a look that began after the call. Looks never overlap or pile up. */
  look(): Promise<void> {
    this.#nextLook ??= this.#looking.then(() => {
      this.#nextLook = undefined;
      this.#looking = this.#look()
        .catch((error: unknown) => this.site.log('error', 'monitor', `A look failed: ${messageOf(error)}`))
        .finally(() => this.lookIn(this.site.policy.lookIntervalMs - (performance.now() - this.#lookedAt)));
      return this.#looking;
    });
    return this.#nextLook;
  }

  snapshot(): Snapshot {
    const { site, identity } = this;
    const { records } = site;
    const now = Date.now();
    const open = records.openDeliveries();
    const viewOf = (agent: Agent) => {
      const minder = this.#minders.get(agent.id);
      return agentView(agent, records.pendingFor(agent.id), {
        facts: minder?.facts,
        nudgeHeld: minder?.nudgeHeld,
        quiet: isUnusuallyQuiet(agent, minder?.facts, now, site.policy),
        hasPane: this.monitor.hasPane(agent),
      });
    };
    const own: Snapshot = {
      v: 1,
      at: iso(now),
      root: site.workspace.root,
      demo: identity.demo,
      owner: { role: identity.role, pid: process.pid },
      tmux: this.monitor.tmux,
      agents: records.agents().map(viewOf),
      // What waits behind another message is only counted, on its recipient's row.
      messages: open.filter(({ state }) => state !== 'queued').map(messageView),
      notices: [...noticesOf(records, open, site.meshOf, now), ...site.problems()],
    };
    return this.parts.reduce((snapshot, part) => part.extend?.(snapshot) ?? snapshot, own);
  }

  /** Whether anything would be neglected if nobody supervised. */
  hasWork(): boolean {
    const { records } = this.site;
    const busy = (agent: Agent): boolean =>
      Boolean(agent.task ?? agent.intent ?? (agent.launch && !agent.ended)) || records.pendingFor(agent.id).length > 0;
    const mail = this.inbox.waiting || records.pendingFor(undefined).length > 0;
    return mail || records.agents().some(busy) || this.parts.some((part) => part.hasWork?.());
  }

  #clock(): Clock {
    const now = Date.now();
    if (Math.abs(now - this.#seenAt) > this.site.policy.lookIntervalMs + SLEPT_MS) this.#awakeSince = now;
    this.#seenAt = now;
    return { now, awakeSince: this.#awakeSince };
  }

  async #look(): Promise<void> {
    const { site, monitor } = this;
    this.#lookAlarm.cancel();
    this.#lookedAt = performance.now();
    if (this.#stopped || !this.site.mayAct()) return void this.emit('looked');
    site.refreshConfig();
    this.#watchConfig();
    const { now } = this.#clock();
    const sockets = new Set([
      ...this.#sockets,
      ...site.records.agents().flatMap((agent) => (agent.ended ? [] : agent.place.socket)),
    ]);
    monitor.wantsLookInMs = undefined;
    await Promise.all([...sockets].map((socket) => monitor.look(socket, now)));
    if (this.#stopped) return;

    // A pass that is stuck on a hung tmux must not hold up the next look.
    const passes = Promise.all(site.records.agents().map((agent) => this.minder(agent.id)?.pass() ?? Promise.resolve()));
    await Promise.race([passes, new Promise((resolve) => setTimeout(resolve, site.policy.lookIntervalMs).unref())]);
    if (this.#stopped) return;
    bindWaiting(site.office());
    this.inbox.check();
    if (now - this.#tidiedAt > TIDY_EVERY_MS) {
      this.#tidiedAt = now;
      tidy(site, now);
    }
    if (monitor.wantsLookInMs !== undefined) this.lookIn(monitor.wantsLookInMs);
    this.#flush();
    this.emit('looked', performance.now() - this.#lookedAt);
  }

  /** Each look checks the config too, so this only makes a change felt sooner. */
  #watchConfig(): void {
    const { config, userConfig } = this.site.workspace;
    const folders = [config, userConfig].map((path) => dirname(path)).filter((folder) => statOf(folder));
    if (folders.join() === this.#watchedConfigs) return;
    this.#watchedConfigs = folders.join();
    void this.#configWatcher?.close();
    this.#configWatcher = watch(folders, { depth: 0, ignoreInitial: true })
      .on('all', () => this.lookIn(0))
      .on('error', (error) => this.site.log('warn', 'config', `The config is only polled: ${messageOf(error)}`));
  }

  #agentChanged(before: Agent | undefined, after: Agent | undefined): void {
    this.publisher.note(before, after);
    this.emit('agent', before, after);
    if (before && !after) {
      void this.#minders.get(before.id)?.close();
      this.#minders.delete(before.id);
      this.monitor.forget(before.id);
      this.site.problem(`agent ${before.id}`, 'state-manager', undefined);
    }
    if (after && (before?.task !== after.task || before?.coordinating !== after.coordinating)) this.minder(after.id)?.wake();
    if (before?.intent && !after?.intent && this.inbox.waiting) queueMicrotask(() => this.inbox.scan());
    this.changed();
  }

  /** Has the ledger stored, and clients told, soon. */
  changed(): void {
    if (!this.#stopped) this.#flushAlarm.ringIn(0);
  }

  #flush(): void {
    if (this.#stopped || !this.site.mayAct()) return;
    this.publisher.flush(Date.now());
    this.emit('changed');
  }
}
