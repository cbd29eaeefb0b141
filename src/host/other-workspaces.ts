// Lists the agents of a tmux server that belong to other workspaces. It starts no supervisor, types nothing and writes nothing.
import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { findAgentProcess, knownClis } from '../adapters/registry.ts';
import { Client } from '../api/client.ts';
import { type Agent, newAgent } from '../core/agent/agent.ts';
import { withFolder } from '../core/agent/transitions/process.ts';
import { resumeCommandOf } from '../core/views/lost-agents.ts';
import { noticesOf } from '../core/views/notices.ts';
import { agentView, type AgentView, type Notice } from '../core/views/snapshot.ts';
import { loadConfig } from '../storage/config.ts';
import { allFolderRecords } from '../storage/folder-record.ts';
import { readLedger } from '../storage/ledger-reader.ts';
import { LedgerTables } from '../storage/records.ts';
import { nearestRoot, openWorkspace, tmuxSocket, type Workspace } from '../storage/workspace.ts';
import { meshOfSession, placeOf } from '../supervisor/adoption.ts';
import { type FoundAgent, UnsupervisedAgent } from '../supervisor/unsupervised-agent.ts';
import { Branches } from '../system/branches.ts';
import { attempt } from '../system/files.ts';
import { PaneList } from '../system/pane-list.ts';
import { captureScreens, type Pane } from '../system/panes.ts';
import { processesFor } from '../system/platform.ts';
import type { Processes } from '../system/processes.ts';
import { Tmux, TmuxError } from '../system/tmux.ts';

const OWNER_WAIT_MS = 2000;
/** An observer believes a screen only when it has seen it twice, which takes up to a second. */
const SETTLING_LOOK_MS = 350;
const SETTLING_LOOKS = 4;
const CRASH_SHOWN_MS = 24 * 3_600_000;

export interface Others {
  agents: (AgentView & { root: string })[];
  notices: Notice[];
}

interface Candidate extends FoundAgent {
  pane: Pane;
}

/** An agent in a folder that is in no repository has that folder as its root. */
const rootOf = ({ cwd }: Pane): string => nearestRoot(cwd) ?? cwd;

export class OtherWorkspaces {
  readonly #socket: string;
  readonly #tmux: Tmux;
  readonly #processes: Processes;
  readonly #paneList = new PaneList();
  readonly #branches = new Branches();
  /** The agents that no running supervisor knows, by pane. */
  readonly #unsupervised = new Map<string, UnsupervisedAgent>();
  /** The panes of the last look, and the repositories in which an agent has been seen. */
  #panes: readonly Pane[] = [];
  readonly #roots = new Set<string>();
  readonly #awakeSince = Date.now();
  #isSettling = false;
  #hasLooked = false;

  /** `home` gives the user's environment and config. */
  constructor(private readonly home: Workspace) {
    this.#socket = tmuxSocket(home.env);
    this.#tmux = new Tmux(this.#socket, home.env);
    this.#processes = processesFor(home.env);
  }

  /** Returns the agents other than those in `shown`, once their states can be believed. */
  async look(shown: readonly AgentView[]): Promise<Others> {
    let others = await this.#lookOnce(shown);
    for (let looks = 1; this.#isSettling && looks < SETTLING_LOOKS; looks += 1) {
      await delay(SETTLING_LOOK_MS);
      others = await this.#lookOnce(shown);
    }
    return others;
  }

  async #lookOnce(shown: readonly AgentView[]): Promise<Others> {
    const candidates = await this.#findAgents(shown);
    await this.#noteEnded(candidates);
    this.#isSettling = false;
    for (const { pane } of candidates) this.#roots.add(rootOf(pane));
    // A repository whose only agent has crashed has no pane that would lead to it.
    if (!this.#hasLooked) for (const { root } of allFolderRecords(dirname(this.home.private))) this.#roots.add(root);
    this.#hasLooked = true;
    const roots = [...this.#roots].sort();
    const parts = await Promise.all(
      roots.map((root) =>
        this.#lookAt(
          root,
          candidates.filter(({ pane }) => rootOf(pane) === root),
        ),
      ),
    );
    return { agents: parts.flatMap(({ agents }) => agents), notices: parts.flatMap(({ notices }) => notices) };
  }

  /** An agent that has crashed stays on the list for as long as its pane does, and until another starts there. */
  async #noteEnded(candidates: readonly Candidate[]): Promise<void> {
    for (const [id, followed] of this.#unsupervised) {
      if (candidates.some(({ pane }) => pane.id === id)) continue;
      const pane = this.#panes.find((each) => each.id === id && each.server === followed.agent.place.server);
      const { pid } = followed.watched.process;
      const isGone = followed.agent.ended !== undefined || !(await this.#processes.statuses([pid])).get(pid)?.foreground;
      if (pane && isGone) followed.end(pane, { now: Date.now(), awakeSince: this.#awakeSince }, loadConfig(this.home).policy);
      const isShown = pane && followed.agent.state === 'error' && isGone && Date.now() - followed.agent.since < CRASH_SHOWN_MS;
      if (!isShown) this.#unsupervised.delete(id);
    }
  }

  async #findAgents(shown: readonly AgentView[]): Promise<Candidate[]> {
    const all = await this.#paneList.read(this.#tmux, Date.now()).catch((error: unknown) => {
      if (error instanceof TmuxError && (error.kind === 'no-server' || error.kind === 'missing')) return [];
      throw error;
    });
    this.#panes = all;
    const taken = new Set(shown.flatMap(({ socket, pane, pid }) => (socket === this.#socket && pid !== null ? pane : [])));
    const panes = all.filter(({ id, dead, cwd }) => !dead && cwd !== '' && !taken.has(id));
    const trees = await this.#processes.inPanes(panes);
    const clis = [...knownClis(loadConfig(this.home).clis).values()];
    return panes.flatMap((pane) => {
      const found = findAgentProcess(trees.get(pane.pid) ?? [], clis);
      return found ? { ...found, pane } : [];
    });
  }

  /** A workspace's own supervisor knows its tasks and its names, so it is asked first. */
  async #lookAt(root: string, candidates: Candidate[]): Promise<Others> {
    const workspace = attempt(() => openWorkspace('/', { ...this.home.env, TX_ROOT: root }));
    const snapshot = workspace && (await new Client(workspace, true).state(OWNER_WAIT_MS).catch(() => undefined));
    const isOf = (agent: AgentView, { pane }: Candidate): boolean =>
      agent.socket === this.#socket && agent.pane === pane.id && agent.pid !== null;
    const hasEndedBadly = ({ pid, state, host, wasLostWithServer }: AgentView): boolean =>
      pid === null && !host && root !== this.home.root && (state === 'error' || wasLostWithServer !== undefined);
    const supervised =
      snapshot?.agents.filter((agent) => hasEndedBadly(agent) || candidates.some((candidate) => isOf(agent, candidate))) ?? [];
    const rest = candidates.filter((candidate) => !supervised.some((agent) => isOf(agent, candidate)));
    const records = new LedgerTables();
    const agents = [...supervised];
    for (const candidate of rest) agents.push(await this.#follow(candidate, workspace, agents, records));
    for (const { agent, watched } of snapshot ? [] : this.#unsupervised.values()) {
      if (!agent.ended || rootOf(watched.pane) !== root) continue;
      const resumeCommand = resumeCommandOf(withFolder(agent, watched.pane.cwd), watched.cli.resumeCommand);
      records.putAgent(agent);
      agents.push(agentView(agent, [], { hasPane: true, resumeCommand }));
    }
    if (agents.length === 0) this.#roots.delete(root);
    const theirs = snapshot?.notices.filter((notice) => supervised.some(({ id }) => id === notice.agent)) ?? [];
    const notices = [...theirs, ...noticesOf(records, [], () => undefined, Date.now())];
    return {
      agents: agents.map((agent) => ({ ...agent, root })),
      notices: notices.map((notice) => ({
        ...notice,
        id: `${root} ${notice.id}`,
        remedy: notice.remedy && `In ${root}: ${notice.remedy}`,
      })),
    };
  }

  async #follow(
    candidate: Candidate,
    workspace: Workspace | undefined,
    named: readonly AgentView[],
    records: LedgerTables,
  ): Promise<AgentView> {
    const { pane, process } = candidate;
    const { policy } = loadConfig(workspace ?? this.home);
    const now = Date.now();
    let followed = this.#unsupervised.get(pane.id);
    const isNew = !followed?.follows(candidate);
    if (!followed || isNew) {
      const record = this.#recordFor(candidate, workspace, named, now);
      followed = await UnsupervisedAgent.open(record, candidate, pane, this.#processes, this.home.env.HOME ?? homedir());
      this.#unsupervised.set(pane.id, followed);
    }
    const { watched } = followed;
    watched.updatePane(pane, process, now);
    watched.capture(watched.needsCapture ? (await captureScreens(this.#tmux, [pane.id])).get(pane.id) : undefined, now);
    const { facts, againInMs } = await followed.pass({ now, awakeSince: this.#awakeSince }, policy);
    this.#isSettling ||= isNew || againInMs < SETTLING_LOOK_MS;
    records.putAgent(followed.agent);
    return agentView(followed.agent, [], { facts, hasPane: true, branch: this.#branches.of(pane.cwd, now) });
  }

  /** An earlier supervisor's record of the same process has its name, and whether its answer was read. */
  #recordFor(
    { pane, process, cli }: Candidate,
    workspace: Workspace | undefined,
    named: readonly AgentView[],
    now: number,
  ): Agent {
    const stored = (workspace && attempt(() => readLedger(workspace).records.agents())) ?? [];
    const earlier = stored.find(
      (agent) => !agent.ended && agent.process?.pid === process.pid && agent.process.birth === process.birth,
    );
    if (earlier) return earlier;
    const mesh = meshOfSession(pane);
    const followedHere = [...this.#unsupervised.values()]
      .filter(({ watched }) => rootOf(watched.pane) === rootOf(pane))
      .map(({ agent }) => agent);
    const taken = new Set([...stored.filter(({ ended }) => !ended), ...named, ...followedHere].map(({ id }) => id));
    let name = cli.name;
    for (let copy = 2; taken.has(`${mesh}/${name}`); copy += 1) name = `${cli.name}-${copy}`;
    return newAgent({ mesh, name, cli: cli.name, place: placeOf(this.#socket, pane) }, now);
  }
}
