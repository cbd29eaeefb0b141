// Follows agents in terminals that are not tmux's. They are judged as any other, by the window that has them, and never typed into.
import { BUILT_IN_CLIS, findAgentProcess } from '../adapters/registry.ts';
import { newAgent } from '../core/agent/agent.ts';
import { withLastTurnDismissed } from '../core/agent/last-turn.ts';
import { DEFAULT_POLICY } from '../core/policy.ts';
import { noticesOf } from '../core/views/notices.ts';
import { agentView, type AgentView, type Notice } from '../core/views/snapshot.ts';
import { LedgerTables } from '../storage/records.ts';
import { type FoundAgent, UnsupervisedAgent } from '../supervisor/unsupervised-agent.ts';
import { Branches } from '../system/branches.ts';
import type { Pane } from '../system/panes.ts';
import type { Processes } from '../system/processes.ts';
import type { Screen } from '../system/screen.ts';
import type { VirtualScreen } from '../system/virtual-screen.ts';

const OUTSIDE_MESH = 'editor terminals';
const UNREADABLE =
  "Its terminal's output cannot be read. That needs shell integration, and an agent that was started by name after this window opened.";

/** Returns the CLIs that are followed in the editor's own terminals. */
export const followedClis = () => BUILT_IN_CLIS.filter((cli) => cli.editorTerminal);

export interface OutsideTerminal {
  pid: number;
  name: string;
  cwd: string;
  screen?: VirtualScreen;
  /** When the person last went to this terminal. */
  viewedAt?: number;
}

export interface OutsideObservation {
  agents: (AgentView & { cwd: string })[];
  notices: Notice[];
  /** A change in one of these files is worth another look. */
  watch: string[];
  /** The next look is due this soon, even if no file changes. */
  lookInMs: number;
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
  readonly #followed = new Map<number, UnsupervisedAgent>();
  readonly #branches = new Branches();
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
      // Its terminal is the only place to deal with it, so going there is dealing with it.
      if ((terminal.viewedAt ?? 0) > (followed.agent.lastTurn?.endedAt ?? Infinity))
        followed.agent = withLastTurnDismissed(followed.agent);
      const { facts, watch, againInMs } = await followed.pass({ now, awakeSince: this.#awakeSince }, DEFAULT_POLICY);
      const { agent } = followed;
      observation.watch.push(...watch);
      observation.lookInMs = Math.min(observation.lookInMs, againInMs);
      const isUnknown = !shown && followed.watched.cli.editorTerminal?.needsScreen === true;
      const view = agentView(agent, [], {
        facts: isUnknown ? { ...facts, doubt: UNREADABLE } : facts,
        hasPane: false,
        branch: this.#branches.of(terminal.cwd, now),
      });
      observation.agents.push({
        ...view,
        sessionName: terminal.name,
        terminal: terminal.pid,
        stale: isUnknown,
        cwd: terminal.cwd,
      });
      if (!isUnknown) records.putAgent(agent);
    }
    observation.notices = noticesOf(records, [], () => undefined, now).map((notice) => ({ ...notice, remedy: undefined }));
    return observation;
  }

  async #follow(
    terminal: OutsideTerminal,
    pane: Pane,
    found: FoundAgent | undefined,
    now: number,
  ): Promise<UnsupervisedAgent | undefined> {
    let followed = this.#followed.get(terminal.pid);
    this.#followed.delete(terminal.pid);
    if (!found) return undefined;
    if (!followed?.follows(found)) {
      const cli = found.cli.name;
      const taken = new Set([...this.#followed.values()].map(({ agent }) => agent.name));
      let name = cli;
      for (let copy = 2; taken.has(name); copy += 1) name = `${cli}-${copy}`;
      const place = { socket: '', server: '', session: terminal.name, pane: '' };
      followed = await UnsupervisedAgent.open(
        newAgent({ mesh: OUTSIDE_MESH, name, cli, place }, now),
        found,
        pane,
        this.processes,
        this.home,
      );
    }
    followed.watched.updatePane(pane, found.process, now);
    this.#followed.set(terminal.pid, followed);
    return followed;
  }
}
