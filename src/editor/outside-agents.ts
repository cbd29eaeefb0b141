// Follows agents in terminals that are not tmux's. They are judged as any other, by the window that has them, and never typed into.
import { BUILT_IN_CLIS, findAgentProcess } from '../adapters/registry.ts';
import { type Agent, newAgent } from '../core/agent/agent.ts';
import { step } from '../core/agent/step.ts';
import { DEFAULT_POLICY } from '../core/policy.ts';
import { noticesOf } from '../core/views/notices.ts';
import { agentView, type AgentView, type Notice } from '../core/views/snapshot.ts';
import { LedgerTables } from '../storage/records.ts';
import { WatchedProcess } from '../supervisor/watched-process.ts';
import type { Pane } from '../system/panes.ts';
import type { Processes } from '../system/processes.ts';
import type { Screen } from '../system/screen.ts';
import type { VirtualScreen } from '../system/virtual-screen.ts';

const OUTSIDE_MESH = 'editor terminals';
const UNREAD =
  "Its terminal's output cannot be read. That needs shell integration, and an agent that was started by name after this window opened.";

/** Returns the CLIs that are followed in the editor's own terminals. */
export const followedClis = () => BUILT_IN_CLIS.filter((cli) => cli.editorTerminal);

export interface OutsideTerminal {
  pid: number;
  name: string;
  cwd: string;
  screen?: VirtualScreen;
}

export interface OutsideObservation {
  agents: (AgentView & { cwd: string })[];
  notices: Notice[];
  /** A change in one of these files is worth another look. */
  watch: string[];
  /** The next look is due this soon, even if no file changes. */
  lookInMs: number;
}

interface Followed {
  watched: WatchedProcess;
  agent: Agent;
}

function paneOf({ pid, name, cwd, screen }: OutsideTerminal, shown: Screen | undefined, now: number): Pane {
  const modes = { dead: false, exit: {}, inMode: false, inputOff: false, synchronized: false, alternateScreen: false };
  const output = {
    title: screen?.title ?? '',
    drawnAt: screen?.drawnAt ?? now,
    cursor: shown?.cursor ?? { x: 0, y: 0, visible: true },
  };
  return { ...modes, ...output, id: '', server: '', session: name, pid, tty: '', cwd, tag: '', fingerprint: '' };
}

export class OutsideAgents {
  /** The agents are kept by the pid of their terminal's shell. */
  readonly #followed = new Map<number, Followed>();
  #lookedAt = 0;
  #awakeSince = 0;

  constructor(
    private readonly processes: Processes,
    private readonly home: string,
  ) {}

  async look(terminals: readonly OutsideTerminal[]): Promise<OutsideObservation> {
    const trees = await this.processes.inPanes(terminals.map(({ pid }) => ({ pid, tty: '' })));
    const now = Date.now();
    if (now - this.#lookedAt > 5 * DEFAULT_POLICY.lookIntervalMs) this.#awakeSince = now;
    // After the clock is set back, all that is known of these agents lies in the future.
    if (now < this.#lookedAt) {
      this.#followed.clear();
      this.#awakeSince = now;
    }
    this.#lookedAt = now;
    const observation: OutsideObservation = { agents: [], notices: [], watch: [], lookInMs: DEFAULT_POLICY.lookIntervalMs };
    const records = new LedgerTables();
    for (const pid of this.#followed.keys()) if (!terminals.some((terminal) => terminal.pid === pid)) this.#followed.delete(pid);

    for (const terminal of terminals) {
      const shown = terminal.screen?.read();
      const pane = paneOf(terminal, shown, now);
      const found = findAgentProcess(trees.get(terminal.pid) ?? [], followedClis());
      const followed = await this.#follow(terminal, pane, found, now);
      if (!followed) continue;
      followed.watched.capture(shown, now);
      const {
        facts,
        watch,
        follow = [],
        hints = [],
        lookInMs,
        optionalLookInMs,
        rereadInMs,
      } = await followed.watched.observe(now, DEFAULT_POLICY);
      const { agent, wakeAt } = step(
        followed.agent,
        { ...facts, watchOnly: true },
        { now, awakeSince: this.#awakeSince },
        DEFAULT_POLICY,
      );
      followed.agent = agent;
      observation.watch.push(...watch, ...follow, ...hints);
      const waits = [observation.lookInMs, lookInMs, optionalLookInMs, rereadInMs, (wakeAt ?? Infinity) - now];
      observation.lookInMs = Math.min(...waits.filter((ms) => ms !== undefined));
      const unread = !shown && followed.watched.cli.editorTerminal?.needsScreen === true;
      const view = agentView(agent, [], { facts: unread ? { ...facts, doubt: UNREAD } : facts, hasPane: false });
      observation.agents.push({ ...view, sessionName: terminal.name, terminal: terminal.pid, stale: unread, cwd: terminal.cwd });
      if (!unread) records.putAgent(agent);
    }
    observation.notices = noticesOf(records, [], () => undefined, now).map((notice) => ({ ...notice, remedy: undefined }));
    return observation;
  }

  async #follow(
    terminal: OutsideTerminal,
    pane: Pane,
    found: ReturnType<typeof findAgentProcess>,
    now: number,
  ): Promise<Followed | undefined> {
    const known = this.#followed.get(terminal.pid);
    if (found && known?.watched.process.pid === found.process.pid && known.watched.process.birth === found.process.birth) {
      known.watched.updatePane(pane, found.process, now);
      return known;
    }
    this.#followed.delete(terminal.pid);
    if (!found) return undefined;
    const { cli, process } = found;
    const { processes } = this;
    const env = { HOME: this.home, ...(await processes.environment(process.pid, cli.variables)) };
    const watched = new WatchedProcess(
      cli,
      process,
      cli.observer({ process, processes, env, cwd: terminal.cwd, known: {} }),
      pane,
      processes,
    );
    watched.updatePane(pane, process, now);
    const taken = new Set([...this.#followed.values()].map(({ agent }) => agent.name));
    let name = cli.name;
    for (let copy = 2; taken.has(name); copy += 1) name = `${cli.name}-${copy}`;
    const place = { socket: '', server: '', session: terminal.name, pane: '' };
    const agent = {
      ...newAgent({ mesh: OUTSIDE_MESH, name, cli: cli.name, place }, now),
      process: { pid: process.pid, birth: process.birth },
    };
    this.#followed.set(terminal.pid, { watched, agent });
    return this.#followed.get(terminal.pid);
  }
}
