// The loop: it looks at tmux, gives each agent a pass, and publishes what has changed.
import { type Agent, changedFields } from '../core/agent/agent.ts';
import { isUnusuallyQuiet } from '../core/agent/judge.ts';
import { restingToCheck } from '../core/agent/pace.ts';
import { messageOf } from '../core/errors.ts';
import { type Delivery, isPending } from '../core/messages/message.ts';
import { assignWaitingMessages } from '../core/messages/queueing.ts';
import { nudgesUnfinished } from '../core/policy.ts';
import { lostServerNotices, resumeCommandOf } from '../core/views/lost-agents.ts';
import { noticesOf, shownDeliveries } from '../core/views/notices.ts';
import { agentView, type AgentView, iso, messageView, type Role, type Snapshot } from '../core/views/snapshot.ts';
import type { Inbox } from '../delivery/inbox.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { isRecent } from '../core/work/run.ts';
import { runNotices } from '../core/views/run-notices.ts';
import { runView } from '../core/views/run-view.ts';
import { shownTasks } from '../core/views/tasks.ts';
import { tmuxSocket } from '../storage/workspace.ts';
import { Alarm } from '../system/alarm.ts';
import { Branches } from '../system/branches.ts';
import type { ChangeWatcher } from '../system/change-watcher.ts';
import { Serial } from '../system/serial.ts';
import { yieldToEventLoop } from '../system/time-slice.ts';
import type { PathWatcher } from '../system/watch.ts';
import type { AgentLoop } from './agent-loop.ts';
import type { SupervisorClock } from './clock.ts';
import type { Monitor } from './monitor.ts';
import type { Pace } from './pace.ts';
import type { Publisher } from './publisher.ts';

const PRUNE_EVERY_MS = 60_000;
/** Nobody waits to hear of a change in these fields, and the logs have them again after a restart. */
const TIMING_FIELDS: readonly (keyof Agent)[] = ['lastActivity', 'closedAt', 'quietSince'];
const OUT_OF_WATCHES =
  'The system has no file watches left, so changes are seen only every few seconds. Raise fs.inotify.max_user_watches and max_user_instances with sysctl, or close other programs that watch files.';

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
  folderWatcher: ChangeWatcher;
  createAgentLoop: (id: string) => AgentLoop;
  pruneLedger: (now: number) => void;
}

export class Supervisor {
  readonly #agentLoops = new Map<string, AgentLoop>();
  readonly #sockets = new Set<string>();
  readonly #views = new WeakMap<Agent, { inputs: unknown[]; view: AgentView }>();
  readonly branches = new Branches();
  readonly #looks = new Serial(() => this.#lookAndSchedule());
  readonly #publishAlarm = new Alarm(() => this.#publish());
  #nextLookIsThorough = false;
  /** Each look checks some of the resting agents too. This is where among them the next one goes on. */
  #nextRestingIndex = 0;
  #hasWatches = true;
  #prunedAt = 0;
  #stopped = false;

  constructor(private readonly deps: SupervisorDeps) {
    const { workspace, records, events, problems, pace, publisher } = deps;
    this.#sockets.add(tmuxSocket(workspace.env));
    pace.on('lookDue', () => void this.look());
    problems.on('changed', () => this.changed());
    records.events.on('agent', (before, after) => this.#agentChanged(before, after));
    records.events.on('delivery', (before, after) => this.#deliveryChanged(before, after));
    records.events.on('task', () => this.changed());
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
    const { watcher, folderWatcher, ledger, clock, publisher, mayAct } = this.deps;
    await Promise.all([...this.#agentLoops.values()].map((agentLoop) => agentLoop.close()));
    this.#publishAlarm.cancel();
    watcher.close();
    await Promise.all([folderWatcher.close(), ledger.close()]);
    if (!mayAct()) return;
    clock.moveTimers();
    publisher.flush(Date.now(), { sweep: true });
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  /** Adds a client's tmux server to those that we look at, and returns whether it is new. A demo keeps to its own. */
  addSocket(socket: string): boolean {
    if (this.deps.identity.demo || this.#sockets.has(socket)) return false;
    this.#sockets.add(socket);
    return true;
  }

  /** Returns an agent's own loop, which is made when it is first needed. */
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

  /** Resolves after a look that began after the call. A `thorough` one skips no resting agent. */
  look({ thorough = false } = {}): Promise<void> {
    this.#nextLookIsThorough ||= thorough;
    return this.#looks.run();
  }

  /** Asks for the ledger to be stored, and clients told, within this time. */
  changed(withinMs = 0): void {
    if (!this.#stopped) this.#publishAlarm.ringIn(withinMs);
  }

  snapshot(): Snapshot {
    const { workspace, problems, records, meshes, identity, monitor } = this.deps;
    const now = Date.now();
    const open = records.openDeliveries();
    const run = records.run();
    const view = run && isRecent(run, now) ? runView(run, records.tasks()) : undefined;
    const agents = records.agents().map((agent) => this.#viewOf(agent, now));
    return {
      v: 1,
      at: iso(now),
      root: workspace.root,
      demo: identity.demo,
      owner: { role: identity.role, pid: process.pid },
      tmux: monitor.tmux,
      agents,
      messages: shownDeliveries(records, open).map(messageView),
      tasks: shownTasks(records.tasks()),
      notices: [
        ...lostServerNotices(agents),
        ...noticesOf(records, open, meshes.get, now),
        ...(run && view ? runNotices(run, view) : []),
        ...problems.notices(),
      ],
      run: view,
    };
  }

  /** Returns whether any agent or message would be neglected if nobody supervised. */
  hasWork(): boolean {
    const { records, inbox, config } = this.deps;
    const mayBeRecovered = ({ launch, ended }: Agent): boolean =>
      !ended && (launch !== undefined || nudgesUnfinished(config.policy));
    const needsSupervision = (agent: Agent): boolean =>
      Boolean(agent.task ?? agent.intent) || mayBeRecovered(agent) || records.pendingFor(agent.id).length > 0;
    return inbox.waiting || records.pendingFor(undefined).length > 0 || records.agents().some(needsSupervision);
  }

  /** An agent's row is made again only when something that it shows has changed. */
  #viewOf(agent: Agent, now: number): AgentView {
    const { records, config, monitor } = this.deps;
    const agentLoop = this.#agentLoops.get(agent.id);
    const pending = records.pendingFor(agent.id);
    const live = {
      facts: agentLoop?.facts,
      nudgeHeld: agentLoop?.nudgeHeld,
      quiet: isUnusuallyQuiet(agent, agentLoop?.facts, now, config.policy),
      hasPane: monitor.hasPane(agent),
      branch: this.branches.of(monitor.watchedProcessOf(agent)?.pane.cwd, now),
      resumeCommand: resumeCommandOf(agent, config.clis.get(agent.cli)?.resumeCommand),
    };
    const inputs = [pending, ...Object.values(live)];
    const made = this.#views.get(agent);
    if (made?.inputs.every((input, index) => input === inputs[index])) return made.view;
    const view = agentView(agent, pending, live);
    this.#views.set(agent, { inputs, view });
    return view;
  }

  async #lookAndSchedule(): Promise<void> {
    const { log, config, pace } = this.deps;
    try {
      await this.#look();
    } catch (error) {
      log('error', 'monitor', `A look failed: ${messageOf(error)}`);
    }
    this.lookIn(config.policy.lookIntervalMs - pace.elapsedMs);
  }

  async #look(): Promise<void> {
    const { events, records, clock, pace, monitor, inbox, mayAct, messageContext } = this.deps;
    pace.begin();
    if (this.#stopped || clock.wasSetBack || !mayAct()) {
      events.emit('looked');
      return;
    }
    this.#refreshConfigs();
    const { now } = clock.read();
    const sockets = new Set(this.#sockets);
    for (const agent of records.agents()) if (!agent.ended) sockets.add(agent.place.socket);
    const skipped = this.#restingToSkip();
    monitor.wantsLookInMs = undefined;
    await Promise.all([...sockets].map((socket) => monitor.look(socket, now, skipped)));
    await this.#passAll(skipped);
    await yieldToEventLoop();
    if (this.#stopped) return;

    assignWaitingMessages(messageContext());
    inbox.check();
    this.#renewWatches();
    await yieldToEventLoop();
    if (this.#stopped) return;
    if (now - this.#prunedAt > PRUNE_EVERY_MS) {
      this.#prunedAt = now;
      this.deps.pruneLedger(now);
    }
    if (monitor.wantsLookInMs !== undefined) this.lookIn(monitor.wantsLookInMs);
    this.#publish();
    events.emit('looked', pace.elapsedMs);
  }

  #refreshConfigs(): void {
    const { workspace, config, meshes, folderWatcher } = this.deps;
    meshes.refresh();
    config.refresh();
    // Each look reads a config that has changed, so watching only makes a change felt sooner.
    for (const path of [workspace.config, workspace.userConfig]) folderWatcher.watch(path, this.#configChanged);
  }

  readonly #configChanged = (name?: string): void => {
    if (name !== undefined) this.lookIn(0);
  };

  #renewWatches(): void {
    const { problems, watcher, folderWatcher } = this.deps;
    this.#hasWatches = watcher.renew() && !folderWatcher.isOutOfWatches;
    problems.set('watches', 'monitor', this.#hasWatches ? undefined : OUT_OF_WATCHES);
  }

  /** Returns the agents that this look may skip, unless their panes have changed. */
  #restingToSkip(): Set<string> {
    const resting = this.#nextLookIsThorough ? [] : [...this.#agentLoops.values()].filter(({ isResting }) => isResting);
    const firstChecked = this.#nextRestingIndex < resting.length ? this.#nextRestingIndex : 0;
    this.#nextLookIsThorough = false;
    const checked = restingToCheck(resting.length, this.#hasWatches);
    this.#nextRestingIndex = firstChecked + checked;
    return new Set(resting.toSpliced(firstChecked, checked).map(({ id }) => id));
  }

  async #passAll(skipped: ReadonlySet<string>): Promise<void> {
    const { records, config, pace } = this.deps;
    const passes: Promise<void>[] = [];
    for (const { id } of records.agents()) {
      const agentLoop = this.agentLoop(id);
      if (this.#stopped) return;
      if (agentLoop && !(skipped.has(id) && agentLoop.isResting)) passes.push(agentLoop.pass());
    }
    // A pass that is stuck on a hung tmux must not hold up the next look.
    let timer: NodeJS.Timeout | undefined;
    const nextLookDue = new Promise((resolve) => {
      timer = setTimeout(resolve, config.policy.lookIntervalMs);
    });
    await Promise.race([Promise.all(passes), nextLookDue]);
    clearTimeout(timer);
    pace.working = [...this.#agentLoops.values()].filter(({ facts }) => facts?.turnOpen && !facts.waiting).length;
  }

  #agentChanged(before: Agent | undefined, after: Agent | undefined): void {
    const { publisher, inbox, pace } = this.deps;
    publisher.note(before, after);
    if (before && !after) this.#forget(before.id);
    if (after && (before?.task !== after.task || before?.coordinating !== after.coordinating)) this.agentLoop(after.id)?.wake();
    // A message from this agent may have been waiting for the receipt of the one that it answers.
    if (before?.intent && !after?.intent && inbox.waiting) queueMicrotask(() => inbox.scan());
    const isUrgent = !after || changedFields(before, after).some((field) => !TIMING_FIELDS.includes(field));
    this.changed(isUrgent ? 0 : pace.progressDelayMs);
  }

  #forget(id: string): void {
    void this.#agentLoops.get(id)?.close();
    this.#agentLoops.delete(id);
    this.deps.monitor.forget(id);
    this.deps.problems.set(`agent ${id}`, 'state-manager', undefined);
  }

  #deliveryChanged(before: Delivery | undefined, after: Delivery): void {
    // A recipient's own pass holds, sends and takes back. Waking it for that would make a refused paste spin.
    const needsPass = after.state === 'queued' ? before?.state !== 'sent' : before?.state !== after.state && !isPending(after);
    if (needsPass && after.recipient !== undefined) this.agentLoop(after.recipient)?.wake();
    this.changed();
  }

  #publish(): void {
    const { publisher, events, mayAct } = this.deps;
    this.#publishAlarm.cancel();
    if (this.#stopped || !mayAct()) return;
    const isFinished = publisher.flush(Date.now());
    if (!isFinished) this.changed();
    events.emit('changed');
  }
}
