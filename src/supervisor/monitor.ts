// The monitor takes one look at one tmux server, to find which agents live, which have come and which have gone.
import { join } from 'node:path';
import { isScript } from '../adapters/cli.ts';
import { findAgentProcess } from '../adapters/registry.ts';
import type { Agent, Place, Transition } from '../core/agent/agent.ts';
import { endingOf } from '../core/agent/process-ending.ts';
import type { Facts } from '../core/agent/facts.ts';
import { withPlace, withProcessEnded, withProcessFound } from '../core/agent/transitions/process.ts';
import { messageOf } from '../core/errors.ts';
import type { Snapshot } from '../core/views/snapshot.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { Pane } from '../system/panes.ts';
import type { Process, ProcessStatus } from '../system/processes.ts';
import { TimeSlice } from '../system/time-slice.ts';
import { TmuxError } from '../system/tmux.ts';
import { adopt, type AdoptionDeps, isInWorkspace, placeOf, taggedId } from './adoption.ts';
import type { Claims } from './claims.ts';
import type { PaneReader } from './pane-reader.ts';
import type { FoundAgent } from './unsupervised-agent.ts';
import { WatchedProcess } from './watched-process.ts';

/** A launcher script may still be about to start the real program. */
const PROVISIONAL_MS = 10_000;
/** A command of the user's own that we do not recognise is taken to be the CLI that they say it is. */
const UNRECOGNISED_MS = 3000;
/** A pane reports its program's end a moment after the process table does. */
const EXIT_REPORT_MS = 250;

interface Look {
  socket: string;
  at: number;
  statuses: Map<number, ProcessStatus>;
  trees: Map<number, Process[]>;
}

export interface MonitorDeps
  extends AdoptionDeps, Pick<Runtime, 'workspace' | 'log' | 'problems' | 'records' | 'config' | 'launching'> {
  paneReader: PaneReader;
  claims: Claims;
  /** Returns the history that an earlier agent of this id has left in its state file. */
  historyOf: (id: string) => Transition[];
}

function describeExit(exit: Pane['exit'] | undefined): string {
  if (exit?.signal) return `It was killed by signal ${exit.signal}.`;
  return exit?.status ? `It exited with status ${exit.status}.` : '';
}

export class Monitor {
  readonly watchedProcesses = new Map<string, WatchedProcess>();
  /** These are the agents about which the last look could say nothing, each with the time since when. */
  readonly unsure = new Map<string, number>();
  /** It tells how each ended agent's process ended, which the ledger does not keep. */
  readonly #endDetails = new Map<string, Pick<Facts, 'signalled' | 'detail'>>();
  readonly #servers = new Map<string, Snapshot['tmux']>();
  readonly #panes = new Map<string, Map<string, Pane>>();
  /** It holds, by socket, when each pane without an agent was last searched. */
  readonly #searched = new Map<string, Map<string, number>>();
  /** A look sets this when it has found a process that is still starting or ending. */
  wantsLookInMs: number | undefined;

  constructor(private readonly deps: MonitorDeps) {}

  get tmux(): Snapshot['tmux'] {
    const states = [...this.#servers.values()];
    return (['failing', 'ok', 'missing'] as const).find((state) => states.includes(state)) ?? 'no-server';
  }

  /** Returns the facts of an agent that has no live process, or undefined if it has one or we cannot tell. */
  factsWithoutProcess(agent: Agent): Facts | undefined {
    const facts = { started: false, turnOpen: false, sources: { life: 'tmux and the process table' } };
    if (agent.ended)
      return { ...facts, ...this.#endDetails.get(agent.id), life: agent.ended === 'stopped' ? 'exited' : agent.ended };
    return agent.process || this.unsure.has(agent.id) ? undefined : { ...facts, life: 'launching' };
  }

  /** Returns undefined if the agent has ended, or the last look was unsure of it. */
  watchedProcessOf(agent: Agent): WatchedProcess | undefined {
    const watched = this.watchedProcesses.get(agent.id);
    return !agent.ended && !this.unsure.has(agent.id) && watched?.process.birth === agent.process?.birth ? watched : undefined;
  }

  serves(socket: string): boolean {
    return this.#servers.get(socket) === 'ok';
  }

  hasPane({ place }: Agent): boolean {
    return this.#paneAt(place) !== undefined;
  }

  forget(id: string): void {
    for (const map of [this.watchedProcesses, this.unsure, this.#endDetails]) map.delete(id);
  }

  /** A look that fails changes nothing. It passes over the `resting` agents whose panes are as they were. */
  async look(socket: string, at: number, resting: ReadonlySet<string> = new Set()): Promise<void> {
    const key = `tmux ${socket}`;
    try {
      const panes = await this.deps.paneReader.list(socket).catch((error: unknown) => {
        if (error instanceof TmuxError && error.kind === 'no-server') return undefined;
        throw error;
      });
      this.#servers.set(socket, panes ? 'ok' : 'no-server');
      const isPaneMissing = await this.#reconcile(socket, panes ?? [], at, resting);
      const warning = `tmux does not list the pane of an agent that is still running (${socket}). Its state is held.`;
      this.deps.problems.set(key, 'monitor', isPaneMissing ? warning : undefined);
    } catch (error) {
      const missing = error instanceof TmuxError && error.kind === 'missing';
      this.#servers.set(socket, missing ? 'missing' : 'failing');
      this.deps.problems.set(
        key,
        'monitor',
        missing ? error.message : `A look at ${socket} failed (${messageOf(error)}). States are held until one succeeds.`,
      );
    }
  }

  #paneAt({ socket, server, pane: id }: Place): Pane | undefined {
    const pane = this.#panes.get(socket)?.get(id);
    return pane?.server === server ? pane : undefined;
  }

  /** Brings the records into line with the panes. Returns whether a living agent's pane was missing. */
  async #reconcile(socket: string, panes: Pane[], at: number, resting: ReadonlySet<string>): Promise<boolean> {
    this.#panes.set(socket, new Map(panes.map((pane) => [pane.id, pane])));
    const { contested, leftToOthers } = this.deps.claims.giveUpWeakerClaims(socket, panes);
    const { agents, passedOver } = this.#chooseAgents(socket, at, resting, contested);
    const paneOf = (agent: Agent): Pane | undefined => this.#paneAt(agent.place);
    const living = agents.filter((agent) => !agent.ended);
    const pids = living.flatMap((agent) => [agent.process?.pid, paneOf(agent)?.dead ? paneOf(agent)?.pid : undefined]);
    const statuses = await this.deps.paneReader.processes.statuses(pids.filter((pid) => pid !== undefined));

    const settled = new Set(living.filter((agent) => this.#isSettled(agent, statuses, at)).map(paneOf));
    const owned = new Set(agents.map(paneOf));
    const unsettled = panes.filter((pane) => !pane.dead && !passedOver.has(pane) && !settled.has(pane));
    const trees = await this.#searchPanes(socket, at, unsettled, new Set(living.map(paneOf)), leftToOthers);

    const look = { socket, at, statuses, trees };
    let isPaneMissing = false;
    const slice = new TimeSlice();
    for (const agent of agents) {
      if (slice.isUsedUp) await slice.renew();
      if ((await this.#follow(agent.id, paneOf(agent), look)) === 'pane-missing') isPaneMissing = true;
    }
    for (const pane of unsettled.filter((each) => !owned.has(each) && trees.has(each.pid))) {
      if (slice.isUsedUp) await slice.renew();
      await this.#adoptAgentIn(pane, look);
    }
    await this.#captureScreens(socket, at, passedOver);
    return isPaneMissing;
  }

  /** Returns the agents that this look must follow, and the panes of those that it need not or may not. */
  #chooseAgents(
    socket: string,
    at: number,
    resting: ReadonlySet<string>,
    contested: ReadonlySet<string>,
  ): { agents: Agent[]; passedOver: Set<Pane> } {
    const agents: Agent[] = [];
    const passedOver = new Set<Pane>();
    for (const agent of this.#agentsAt(socket)) {
      const pane = this.#paneAt(agent.place);
      if (pane && contested.has(agent.id)) {
        if (!this.unsure.has(agent.id)) this.unsure.set(agent.id, at);
        passedOver.add(pane);
      } else if (pane && resting.has(agent.id) && this.watchedProcessOf(agent)?.pane === pane) {
        passedOver.add(pane);
      } else {
        agents.push(agent);
      }
    }
    return { agents, passedOver };
  }

  /** Returns the processes, by the pane's pid, of those panes in which an agent may have started or ended. */
  async #searchPanes(
    socket: string,
    at: number,
    panes: Pane[],
    withLivingAgent: ReadonlySet<Pane | undefined>,
    leftToOthers: ReadonlySet<Pane>,
  ): Promise<Look['trees']> {
    const searchedAt = this.#searched.get(socket);
    const keyOf = (pane: Pane): string => `${pane.id} ${pane.fingerprint}`;
    // Nothing has started in a pane that has drawn nothing since well before it was last searched.
    const hasDrawn = (pane: Pane): boolean => pane.drawnAt + PROVISIONAL_MS > (searchedAt?.get(keyOf(pane)) ?? 0);
    const isWorthSearching = (pane: Pane): boolean =>
      withLivingAgent.has(pane) || ((hasDrawn(pane) || leftToOthers.has(pane)) && isInWorkspace(this.deps.workspace, pane));
    const trees = await this.deps.paneReader.processes.inPanes(panes.filter(isWorthSearching));
    this.#searched.set(socket, new Map(panes.map((pane) => [keyOf(pane), at])));
    return trees;
  }

  async #captureScreens(socket: string, at: number, passedOver: ReadonlySet<Pane>): Promise<void> {
    const watchedProcesses = this.#agentsAt(socket)
      .map((agent) => this.watchedProcessOf(agent))
      .filter((watched): watched is WatchedProcess => watched !== undefined && !passedOver.has(watched.pane));
    const wanted = watchedProcesses.filter((watched) => watched.needsCapture).map((watched) => watched.pane.id);
    const screens = wanted.length > 0 ? await this.deps.paneReader.capture(socket, wanted) : undefined;
    for (const watched of watchedProcesses) watched.capture(screens?.get(watched.pane.id), at);
  }

  #agentsAt(socket: string): Agent[] {
    return this.deps.records.agents().filter(({ place }) => place.socket === socket);
  }

  #aliveStatus({ process }: Agent, statuses: Look['statuses']): ProcessStatus | undefined {
    const status = process && statuses.get(process.pid);
    return status && status.birth === process.birth && !status.exit ? status : undefined;
  }

  /** Returns whether its process is known and lives, so that its pane need not be searched. */
  #isSettled(agent: Agent, statuses: Look['statuses'], at: number): boolean {
    const watched = this.watchedProcesses.get(agent.id);
    const status = this.#aliveStatus(agent, statuses);
    if (!watched || !status || watched.process.birth !== status.birth || !status.foreground) return false;
    if (watched.cli !== this.deps.config.clis.get(agent.cli)) return false;
    return agent.launch?.up !== false && !(isScript(watched.process) && at - watched.process.startedAt < PROVISIONAL_MS);
  }

  async #follow(id: string, pane: Pane | undefined, look: Look): Promise<'pane-missing' | undefined> {
    const { records, launching } = this.deps;
    const agent = records.agent(id);
    if (!agent || launching.has(id) || (agent.launch?.at ?? 0) >= look.at) return undefined;
    const status = this.#aliveStatus(agent, look.statuses);
    if (!pane && status?.foreground && !agent.ended) {
      return this.#markUnsure(id, look.at) ? undefined : 'pane-missing';
    }

    const found = pane && this.#findProcess(agent, pane, look);
    const watched = this.watchedProcesses.get(id);
    const isSameProcess =
      status &&
      watched?.process.birth === status.birth &&
      (!found || (found.process.pid === status.pid && found.cli === watched.cli));
    if (pane && !pane.dead && isSameProcess && !agent.ended) {
      this.unsure.delete(id);
      watched.updatePane(pane, status, look.at);
      if (pane.session !== agent.place.session) records.putAgent(withPlace(agent, placeOf(look.socket, pane)));
    } else if (pane && found && agent.ended !== 'stopped') {
      if (agent.ended && !agent.launch && this.deps.claims.leavesToOther(agent.place, found.process.pid, agent)) return undefined;
      await this.#attach(agent, pane, found, look);
    } else if (pane && !pane.dead && !agent.process && !agent.ended) {
      if (look.at - agent.since < PROVISIONAL_MS) this.wantsLookInMs = EXIT_REPORT_MS;
    } else if (!agent.ended) {
      await this.#recordEnd(agent, pane, look);
    }
    return undefined;
  }

  #findProcess({ launch, cli, process, ended }: Agent, pane: Pane, look: Look): FoundAgent | undefined {
    const tree = look.trees.get(pane.pid) ?? [];
    const own = launch && this.deps.config.clis.get(cli);
    const found = findAgentProcess(tree, own ? [own] : this.deps.config.clis.values());
    const [root] = tree;
    if (found || !own || !root || ended || look.at - launch.at < UNRECOGNISED_MS) return found;
    // A wrapper that outlives the agent inside it does not become the agent.
    return (process?.pid ?? root.pid) === root.pid ? { cli: own, process: root } : undefined;
  }

  /** Holds an agent's state as it is. Returns true while it is worth waiting for another quick look. */
  #markUnsure(id: string, at: number): boolean {
    const since = this.unsure.get(id) ?? at;
    this.unsure.set(id, since);
    if (at - since < EXIT_REPORT_MS) this.wantsLookInMs = EXIT_REPORT_MS;
    return at - since < EXIT_REPORT_MS;
  }

  async #adoptAgentIn(pane: Pane, look: Look): Promise<void> {
    const { deps } = this;
    const found = findAgentProcess(look.trees.get(pane.pid) ?? [], deps.config.clis.values());
    const id = taggedId(deps.workspace, pane);
    const known = id === undefined ? undefined : deps.records.agent(id);
    if (!found || (id !== undefined && deps.launching.has(id)) || (known && (!known.ended || (known.launch?.at ?? 0) >= look.at)))
      return;
    if (id === undefined && this.deps.claims.leavesToOther(placeOf(look.socket, pane), found.process.pid)) return;
    const agent = known
      ? withPlace(known, placeOf(look.socket, pane))
      : adopt(deps, look.socket, pane, found.cli.name, this.deps.historyOf, look.at);
    deps.records.putAgent(agent);
    deps.log('info', 'monitor', `${agent.id}: found ${found.cli.name} in pane ${pane.id}`);
    await this.#attach(agent, pane, found, look);
  }

  async #attach(agent: Agent, pane: Pane, { cli, process }: FoundAgent, look: Look): Promise<void> {
    const { processes } = this.deps.paneReader;
    const env = await processes.environment(process.pid, cli.variables);
    if (this.deps.launching.has(agent.id) || this.deps.records.agent(agent.id)?.launch?.at !== agent.launch?.at) return;
    const same = !agent.ended && agent.process?.pid === process.pid && agent.process.birth === process.birth;
    const waiting = ['permission', 'question', 'dialog', 'login'].includes(agent.reason ?? '');
    const subject = {
      process,
      processes,
      cwd: pane.cwd,
      env: { HOME: this.deps.workspace.env.HOME ?? '/', ...env },
      copiesFolder: join(this.deps.workspace.private, 'conversations'),
      known: same ? { log: agent.log, started: agent.process?.started, waiting } : {},
    };
    const watched = new WatchedProcess(cli, process, cli.observer(subject), pane, processes);
    watched.updatePane(pane, process, look.at);
    this.forget(agent.id);
    this.watchedProcesses.set(agent.id, watched);
    if (same) return;
    this.deps.records.updateAgent(agent.id, (latest) => withProcessFound(latest, cli.name, process, look.at));
  }

  async #recordEnd(agent: Agent, pane: Pane | undefined, look: Look): Promise<void> {
    const known = pane?.exit.status !== undefined || pane?.exit.signal !== undefined;
    const exit = pane?.dead ? (known ? pane.exit : look.statuses.get(pane.pid)?.exit) : undefined;
    if (this.#markUnsure(agent.id, look.at) && pane && !known) return;

    const leftCleanly = this.watchedProcesses.get(agent.id)?.observer.leftCleanly?.();
    const ended = endingOf({ pane, exit, leftCleanly, spawned: agent.launch !== undefined });
    // A CLI that would not start has said why on its way out.
    const lastOutput = pane && agent.launch?.up === false ? await this.deps.paneReader.lastOutput(look.socket, pane.id) : '';
    const latest = this.deps.records.agent(agent.id);
    if (!latest || latest.ended || latest.launch?.at !== agent.launch?.at || this.deps.launching.has(agent.id)) return;
    this.forget(agent.id);
    this.#endDetails.set(agent.id, {
      signalled: exit?.signal !== undefined,
      detail: pane ? `${describeExit(exit)} ${lastOutput}`.trim() : 'Its pane or its tmux server is gone.',
    });
    this.deps.records.putAgent(withProcessEnded(latest, ended));
  }
}
