// The loop: look at tmux, give each agent a pass, publish. Everything else asks it for an earlier turn.
import { EventEmitter } from 'node:events';
import { type Agent, changedFields } from '../core/agent/agent.ts';
import type { ClockStep } from '../core/agent/clock-step.ts';
import type { AgentEvent } from '../core/agent/events.ts';
import type { Facts } from '../core/agent/facts.ts';
import { isUnusuallyQuiet } from '../core/agent/judge.ts';
import { ROUNDS_PER_LOOK } from '../core/agent/pace.ts';
import type { Coordinator } from '../core/coordination/coordinator.ts';
import { messageOf } from '../core/errors.ts';
import { type Delivery, isPending } from '../core/messages/message.ts';
import { bindWaiting } from '../core/messages/queueing.ts';
import type { Clock } from '../core/policy.ts';
import type { AgentAction } from '../core/requests.ts';
import { noticesOf, shownDeliveries } from '../core/views/notices.ts';
import { iso, messageView, type Role, type Snapshot } from '../core/views/snapshot.ts';
import { Inbox } from '../delivery/inbox.ts';
import type { Site } from '../runtime/site.ts';
import { tmuxSocket } from '../storage/workspace.ts';
import { Alarm } from '../system/alarm.ts';
import { ClockWatch } from '../system/clock.ts';
import type { Processes } from '../system/processes.ts';
import { Serial } from '../system/serial.ts';
import { yieldToEventLoop } from '../system/time-slice.ts';
import { PathWatcher } from '../system/watch.ts';
import { AgentLoop } from './agent-loop.ts';
import { AgentViews } from './agent-views.ts';
import { followClockStep, followEarlierClockStep } from './clock-steps.ts';
import { pruneLedger } from './housekeeping.ts';
import { Monitor } from './monitor.ts';
import { Pace } from './pace.ts';
import { tmuxPaneReader } from './pane-reader.ts';
import { PaneTerminal } from './pane-terminal.ts';
import { Publisher } from './publisher.ts';

/** A timer that is this late means that the machine slept, or that we were stopped. */
const SLEPT_MS = 10_000;
const TIDY_EVERY_MS = 60_000;
/** Nobody waits to hear of a change in these, and the logs have them again after a restart. */
const CLOCKS: readonly (keyof Agent)[] = ['lastActivity', 'closedAt', 'quietSince'];
const OUT_OF_WATCHES =
  'The system has no file watches left, so changes are seen only at each look. Raise fs.inotify.max_user_watches and max_user_instances with sysctl, or close other programs that watch files.';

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
  readonly watcher = new PathWatcher();
  readonly #agentLoops = new Map<string, AgentLoop>();
  readonly #sockets = new Set<string>();
  readonly #views = new AgentViews();
  readonly #pace: Pace;
  readonly #looks = new Serial(() =>
    this.#look()
      .catch((error: unknown) => this.site.log('error', 'monitor', `A look failed: ${messageOf(error)}`))
      .finally(() => this.lookIn(this.site.policy.lookIntervalMs - this.#pace.elapsedMs)),
  );
  readonly #flushAlarm = new Alarm(() => this.#flush());
  readonly #clockWatch = new ClockWatch();
  #clockStep: ClockStep | undefined;
  #thorough = false;
  /** Where the last look's rounds among the resting agents ended. */
  #roundsAt = 0;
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
    followEarlierClockStep(site);
    this.publisher = new Publisher(site, (event) => this.emit(event.type, event));
    this.monitor = new Monitor(site, tmuxPaneReader(site, processes), (id) => this.publisher.files.history(id));
    this.inbox = new Inbox(site, this.watcher);
    this.#pace = new Pace(site, () => void this.look());
    this.#sockets.add(tmuxSocket(site.workspace.env));
    site.onProblem = () => this.changed();
    site.records.onAgent = (before, after) => this.#agentChanged(before, after);
    site.records.onCoordinator = (before, after) => this.emit('coordinator', before, after);
    site.records.onDelivery = (before, after) => {
      // A recipient's own pass holds, sends and takes back. Waking it for that would make a refused paste spin.
      const isNews = after.state === 'queued' ? before?.state !== 'sent' : before?.state !== after.state && !isPending(after);
      if (isNews && after.recipient !== undefined) this.agentLoop(after.recipient)?.wake();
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
    this.#pace.stop();
    this.inbox.close();
    await Promise.all([this.#looks.idle(), ...this.parts.map((part) => part.stop())]);
    await Promise.all([...this.#agentLoops.values()].map((agentLoop) => agentLoop.close()));
    this.#flushAlarm.cancel();
    this.watcher.close();
    await this.site.ledger.close();
    if (!this.site.mayAct()) return;
    if (this.#clockStep) followClockStep(this.site, this.#clockStep);
    this.publisher.flush(Date.now(), { sweep: true });
  }

  /** Once it has been, this supervisor takes no more looks, and must be replaced by a new one. */
  get clockWasSetBack(): boolean {
    this.#clockStep ??= this.#clockWatch.check();
    return this.#clockStep !== undefined;
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  /** Adds a client's tmux server to those that we look at. Returns whether it is new. */
  addSocket(socket: string): boolean {
    return !this.identity.demo && this.#sockets.size < this.#sockets.add(socket).size;
  }

  agentLoop(id: string): AgentLoop | undefined {
    const known = this.#agentLoops.get(id);
    if (known || this.#stopped || !this.site.records.agent(id)) return known;
    const { site, monitor } = this;
    const deps = {
      site,
      monitor,
      watcher: this.watcher,
      clock: () => this.#clock(),
      pace: this.#pace,
      observed: (facts: Facts) => {
        this.publisher.noteSeen(id);
        this.emit('observed', id, facts);
        this.changed(this.#pace.progressDelayMs);
      },
    };
    const agentLoop = new AgentLoop(deps, id, new PaneTerminal(site, monitor, this.processes, id));
    this.#agentLoops.set(id, agentLoop);
    return agentLoop;
  }

  lookIn(ms: number): void {
    this.#pace.lookIn(ms);
  }

  /** Resolves after a look that began after the call. A `thorough` one passes over no agent. */
  look({ thorough = false } = {}): Promise<void> {
    this.#thorough ||= thorough;
    return this.#looks.run();
  }

  snapshot(): Snapshot {
    const { site, identity } = this;
    const { records } = site;
    const now = Date.now();
    const open = records.openDeliveries();
    const viewOf = (agent: Agent) => {
      const agentLoop = this.#agentLoops.get(agent.id);
      return this.#views.of(agent, records.pendingFor(agent.id), {
        facts: agentLoop?.facts,
        nudgeHeld: agentLoop?.nudgeHeld,
        quiet: isUnusuallyQuiet(agent, agentLoop?.facts, now, site.policy),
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
      messages: shownDeliveries(records, open).map(messageView),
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
    this.#pace.begin();
    if (this.#stopped || this.clockWasSetBack || !this.site.mayAct()) return void this.emit('looked');
    site.refreshConfig();
    // Each look checks the config too, so this only makes a change felt sooner.
    this.watcher.set(this.#configChanged, [site.workspace.config, site.workspace.userConfig]);
    const { now } = this.#clock();
    const sockets = new Set(this.#sockets);
    for (const agent of site.records.agents()) if (!agent.ended) sockets.add(agent.place.socket);
    const resting = this.#resting();
    monitor.wantsLookInMs = undefined;
    await Promise.all([...sockets].map((socket) => monitor.look(socket, now, resting)));
    await this.#passAll(resting);
    await yieldToEventLoop();
    if (this.#stopped) return;

    bindWaiting(site.messageContext());
    site.problem('watches', 'monitor', this.watcher.renew() ? undefined : OUT_OF_WATCHES);
    this.inbox.check();
    await yieldToEventLoop();
    if (this.#stopped) return;
    if (now - this.#tidiedAt > TIDY_EVERY_MS) {
      this.#tidiedAt = now;
      pruneLedger(site, now);
    }
    if (monitor.wantsLookInMs !== undefined) this.lookIn(monitor.wantsLookInMs);
    this.#flush();
    this.emit('looked', this.#pace.elapsedMs);
  }

  readonly #configChanged = (): void => this.lookIn(0);

  /** The agents that this look may pass over, unless their panes have changed. */
  #resting(): Set<string> {
    const ids = this.#thorough ? [] : [...this.#agentLoops.values()].filter(({ isResting }) => isResting).map(({ id }) => id);
    const from = this.#roundsAt < ids.length ? this.#roundsAt : 0;
    [this.#thorough, this.#roundsAt] = [false, from + ROUNDS_PER_LOOK];
    return new Set(ids.toSpliced(from, ROUNDS_PER_LOOK));
  }

  async #passAll(resting: ReadonlySet<string>): Promise<void> {
    const passes: Promise<void>[] = [];
    for (const { id } of this.site.records.agents()) {
      const agentLoop = this.agentLoop(id);
      if (this.#stopped) return;
      if (agentLoop && !(resting.has(id) && agentLoop.isResting)) passes.push(agentLoop.pass());
    }
    // A pass that is stuck on a hung tmux must not hold up the next look.
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([
      Promise.all(passes),
      new Promise((resolve) => (timer = setTimeout(resolve, this.site.policy.lookIntervalMs))),
    ]);
    clearTimeout(timer);
    this.#pace.working = [...this.#agentLoops.values()].filter(({ facts }) => facts?.turnOpen && !facts.waiting).length;
  }

  #agentChanged(before: Agent | undefined, after: Agent | undefined): void {
    this.publisher.note(before, after);
    this.emit('agent', before, after);
    if (before && !after) {
      void this.#agentLoops.get(before.id)?.close();
      this.#agentLoops.delete(before.id);
      this.monitor.forget(before.id);
      this.site.problem(`agent ${before.id}`, 'state-manager', undefined);
    }
    if (after && (before?.task !== after.task || before?.coordinating !== after.coordinating)) this.agentLoop(after.id)?.wake();
    if (before?.intent && !after?.intent && this.inbox.waiting) queueMicrotask(() => this.inbox.scan());
    const isNews = !after || changedFields(before, after).some((field) => !CLOCKS.includes(field));
    this.changed(isNews ? 0 : this.#pace.progressDelayMs);
  }

  /** Has the ledger stored, and clients told, soon. */
  changed(withinMs = 0): void {
    if (!this.#stopped) this.#flushAlarm.ringIn(withinMs);
  }

  #flush(): void {
    this.#flushAlarm.cancel();
    if (this.#stopped || !this.site.mayAct()) return;
    if (!this.publisher.flush(Date.now())) this.changed();
    this.emit('changed');
  }
}
