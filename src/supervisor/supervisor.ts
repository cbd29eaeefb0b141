// The loop: look at tmux, give each agent a pass, publish. Everything else asks it for an earlier turn.
import { type Agent, changedFields } from '../core/agent/agent.ts';
import { isUnusuallyQuiet } from '../core/agent/judge.ts';
import { ROUNDS_PER_LOOK } from '../core/agent/pace.ts';
import { messageOf } from '../core/errors.ts';
import { type Delivery, isPending } from '../core/messages/message.ts';
import { bindWaiting } from '../core/messages/queueing.ts';
import { noticesOf, shownDeliveries } from '../core/views/notices.ts';
import { iso, messageView, type Role, type Snapshot } from '../core/views/snapshot.ts';
import type { Inbox } from '../delivery/inbox.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { tmuxSocket } from '../storage/workspace.ts';
import { Alarm } from '../system/alarm.ts';
import { Serial } from '../system/serial.ts';
import { yieldToEventLoop } from '../system/time-slice.ts';
import type { PathWatcher } from '../system/watch.ts';
import type { AgentLoop } from './agent-loop.ts';
import { AgentViews } from './agent-views.ts';
import type { SupervisorClock } from './clock.ts';
import type { Monitor } from './monitor.ts';
import type { Pace } from './pace.ts';
import type { Publisher } from './publisher.ts';

const TIDY_EVERY_MS = 60_000;
/** Nobody waits to hear of a change in these, and the logs have them again after a restart. */
const CLOCKS: readonly (keyof Agent)[] = ['lastActivity', 'closedAt', 'quietSince'];
const OUT_OF_WATCHES =
  'The system has no file watches left, so changes are seen only at each look. Raise fs.inotify.max_user_watches and max_user_instances with sysctl, or close other programs that watch files.';

export interface SupervisorDeps extends Pick<
  Runtime,
  'workspace' | 'log' | 'events' | 'problems' | 'records' | 'ledger' | 'config' | 'meshes' | 'mayAct' | 'messageContext'
> {
  identity: { role: Role; demo: boolean };
  clock: SupervisorClock;
  pace: Pace;
  monitor: Monitor;
  inbox: Inbox;
  publisher: Publisher;
  watcher: PathWatcher;
  createAgentLoop: (id: string) => AgentLoop;
  pruneLedger: (now: number) => void;
}

export class Supervisor {
  readonly #agentLoops = new Map<string, AgentLoop>();
  readonly #sockets = new Set<string>();
  readonly #views = new AgentViews();
  readonly #looks = new Serial(() =>
    this.#look()
      .catch((error: unknown) => this.deps.log('error', 'monitor', `A look failed: ${messageOf(error)}`))
      .finally(() => this.lookIn(this.deps.config.policy.lookIntervalMs - this.deps.pace.elapsedMs)),
  );
  readonly #flushAlarm = new Alarm(() => this.#flush());
  #thorough = false;
  /** Where the last look's rounds among the resting agents ended. */
  #roundsAt = 0;
  #tidiedAt = 0;
  #stopped = false;

  constructor(private readonly deps: SupervisorDeps) {
    const { workspace, records, events, problems, pace, publisher } = deps;
    this.#sockets.add(tmuxSocket(workspace.env));
    pace.on('lookDue', () => void this.look());
    problems.on('changed', () => this.changed());
    records.events.on('agent', (before, after) => this.#agentChanged(before, after));
    records.events.on('delivery', (before, after) => this.#deliveryChanged(before, after));
    events.on('scriptEnded', (id) => this.agentLoop(id)?.wake());
    events.on('observed', (id) => {
      publisher.noteSeen(id);
      this.changed(pace.progressDelayMs);
    });
  }

  /** Resolves once the first look has been taken, so that nobody is shown an empty workspace that is not. */
  start(): Promise<void> {
    return this.look();
  }

  /** Starts no more looks or passes, and resolves once the present look is over. `close` must follow. */
  stop(): Promise<void> {
    this.#stopped = true;
    this.deps.pace.stop();
    this.deps.inbox.close();
    return this.#looks.idle();
  }

  /** Resolves once nothing more will be typed, and all that has changed is on disk. */
  async close(): Promise<void> {
    const { watcher, ledger, clock, publisher, mayAct } = this.deps;
    await Promise.all([...this.#agentLoops.values()].map((agentLoop) => agentLoop.close()));
    this.#flushAlarm.cancel();
    watcher.close();
    await ledger.close();
    if (!mayAct()) return;
    clock.moveTimers();
    publisher.flush(Date.now(), { sweep: true });
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  /** Adds a client's tmux server to those that we look at. Returns whether it is new. */
  addSocket(socket: string): boolean {
    return !this.deps.identity.demo && this.#sockets.size < this.#sockets.add(socket).size;
  }

  agentLoop(id: string): AgentLoop | undefined {
    const known = this.#agentLoops.get(id);
    if (known || this.#stopped || !this.deps.records.agent(id)) return known;
    const agentLoop = this.deps.createAgentLoop(id);
    this.#agentLoops.set(id, agentLoop);
    return agentLoop;
  }

  lookIn(ms: number): void {
    this.deps.pace.lookIn(ms);
  }

  /** Resolves after a look that began after the call. A `thorough` one passes over no agent. */
  look({ thorough = false } = {}): Promise<void> {
    this.#thorough ||= thorough;
    return this.#looks.run();
  }

  snapshot(): Snapshot {
    const { deps } = this;
    const { records, identity } = deps;
    const now = Date.now();
    const open = records.openDeliveries();
    const viewOf = (agent: Agent) => {
      const agentLoop = this.#agentLoops.get(agent.id);
      return this.#views.of(agent, records.pendingFor(agent.id), {
        facts: agentLoop?.facts,
        nudgeHeld: agentLoop?.nudgeHeld,
        quiet: isUnusuallyQuiet(agent, agentLoop?.facts, now, deps.config.policy),
        hasPane: this.deps.monitor.hasPane(agent),
      });
    };
    return {
      v: 1,
      at: iso(now),
      root: deps.workspace.root,
      demo: identity.demo,
      owner: { role: identity.role, pid: process.pid },
      tmux: this.deps.monitor.tmux,
      agents: records.agents().map(viewOf),
      messages: shownDeliveries(records, open).map(messageView),
      notices: [...noticesOf(records, open, deps.meshes.get, now), ...deps.problems.notices()],
    };
  }

  /** Whether anything would be neglected if nobody supervised. */
  hasWork(): boolean {
    const { records } = this.deps;
    const busy = (agent: Agent): boolean =>
      Boolean(agent.task ?? agent.intent ?? (agent.launch && !agent.ended)) || records.pendingFor(agent.id).length > 0;
    const mail = this.deps.inbox.waiting || records.pendingFor(undefined).length > 0;
    return mail || records.agents().some(busy);
  }

  async #look(): Promise<void> {
    const { deps } = this;
    const { monitor, clock, events } = deps;
    this.deps.pace.begin();
    if (this.#stopped || clock.wasSetBack || !deps.mayAct()) {
      events.emit('looked');
      return;
    }
    deps.meshes.refresh();
    deps.config.refresh();
    // Each look checks the config too, so this only makes a change felt sooner.
    this.deps.watcher.set(this.#configChanged, [deps.workspace.config, deps.workspace.userConfig]);
    const { now } = clock.read();
    const sockets = new Set(this.#sockets);
    for (const agent of deps.records.agents()) if (!agent.ended) sockets.add(agent.place.socket);
    const resting = this.#resting();
    monitor.wantsLookInMs = undefined;
    await Promise.all([...sockets].map((socket) => monitor.look(socket, now, resting)));
    await this.#passAll(resting);
    await yieldToEventLoop();
    if (this.#stopped) return;

    bindWaiting(deps.messageContext());
    deps.problems.set('watches', 'monitor', this.deps.watcher.renew() ? undefined : OUT_OF_WATCHES);
    this.deps.inbox.check();
    await yieldToEventLoop();
    if (this.#stopped) return;
    if (now - this.#tidiedAt > TIDY_EVERY_MS) {
      this.#tidiedAt = now;
      deps.pruneLedger(now);
    }
    if (monitor.wantsLookInMs !== undefined) this.lookIn(monitor.wantsLookInMs);
    this.#flush();
    events.emit('looked', this.deps.pace.elapsedMs);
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
    for (const { id } of this.deps.records.agents()) {
      const agentLoop = this.agentLoop(id);
      if (this.#stopped) return;
      if (agentLoop && !(resting.has(id) && agentLoop.isResting)) passes.push(agentLoop.pass());
    }
    // A pass that is stuck on a hung tmux must not hold up the next look.
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([
      Promise.all(passes),
      new Promise((resolve) => (timer = setTimeout(resolve, this.deps.config.policy.lookIntervalMs))),
    ]);
    clearTimeout(timer);
    this.deps.pace.working = [...this.#agentLoops.values()].filter(({ facts }) => facts?.turnOpen && !facts.waiting).length;
  }

  #agentChanged(before: Agent | undefined, after: Agent | undefined): void {
    this.deps.publisher.note(before, after);
    if (before && !after) {
      void this.#agentLoops.get(before.id)?.close();
      this.#agentLoops.delete(before.id);
      this.deps.monitor.forget(before.id);
      this.deps.problems.set(`agent ${before.id}`, 'state-manager', undefined);
    }
    if (after && (before?.task !== after.task || before?.coordinating !== after.coordinating)) this.agentLoop(after.id)?.wake();
    if (before?.intent && !after?.intent && this.deps.inbox.waiting) queueMicrotask(() => this.deps.inbox.scan());
    const isNews = !after || changedFields(before, after).some((field) => !CLOCKS.includes(field));
    this.changed(isNews ? 0 : this.deps.pace.progressDelayMs);
  }

  #deliveryChanged(before: Delivery | undefined, after: Delivery): void {
    // A recipient's own pass holds, sends and takes back. Waking it for that would make a refused paste spin.
    const isNews = after.state === 'queued' ? before?.state !== 'sent' : before?.state !== after.state && !isPending(after);
    if (isNews && after.recipient !== undefined) this.agentLoop(after.recipient)?.wake();
    this.changed();
  }

  /** Has the ledger stored, and clients told, soon. */
  changed(withinMs = 0): void {
    if (!this.#stopped) this.#flushAlarm.ringIn(withinMs);
  }

  #flush(): void {
    this.#flushAlarm.cancel();
    if (this.#stopped || !this.deps.mayAct()) return;
    if (!this.deps.publisher.flush(Date.now())) this.changed();
    this.deps.events.emit('changed');
  }
}
