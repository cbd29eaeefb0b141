// The command that shows an agent in a terminal of the editor.
import * as vscode from 'vscode';
import { UserError } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import type { AgentView } from '../../core/views/snapshot.ts';
import { type Frame, readFrame } from '../../system/pane-frames.ts';
import { PaneView, type ViewEnd } from '../../system/pane-view.ts';
import { Tmux } from '../../system/tmux.ts';
import type { Fleet, From } from '../fleet.ts';
import { forLabel } from '../safe-text.ts';
import { type Target, targetFor } from '../target.ts';
import { markRead } from './agents.ts';
import { chooseAgents } from './targets.ts';

const peekAt = (agent: From<AgentView>): Thenable<unknown> => vscode.commands.executeCommand('txSquirrel.peek', targetFor(agent));

/** A terminal tab that shows one agent's pane. */
class AgentTab implements vscode.Pseudoterminal {
  readonly #output = new vscode.EventEmitter<string>();
  readonly #closing = new vscode.EventEmitter<void>();
  readonly onDidWrite = this.#output.event;
  readonly onDidClose = this.#closing.event;
  readonly terminal: vscode.Terminal;
  #view: PaneView | undefined;
  hasEnded = false;

  constructor(
    private readonly agent: From<AgentView>,
    private readonly tmux: Tmux,
    private readonly frame: Frame,
  ) {
    const iconPath = new vscode.ThemeIcon('squirrel');
    this.terminal = vscode.window.createTerminal({ name: forLabel(agent.id), pty: this, iconPath, isTransient: true });
  }

  open(size: vscode.TerminalDimensions | undefined): void {
    const view = new PaneView(this.tmux, this.frame, size ?? this.frame.size, {
      write: (text) => this.#output.fire(text),
      isHidden: () => !this.#isActive,
    });
    this.#view = view;
    const switching = vscode.window.onDidChangeActiveTerminal(() => view.refresh());
    void view.ended.then((end) => {
      switching.dispose();
      return this.#showEnd(end);
    });
  }

  handleInput(text: string): void {
    this.#view?.take(text);
  }

  setDimensions(size: vscode.TerminalDimensions): void {
    this.#view?.resize(size);
  }

  close(): void {
    this.hasEnded = true;
    this.#view?.end('left');
  }

  get #isActive(): boolean {
    return vscode.window.activeTerminal === this.terminal;
  }

  /** The tab outlasts its pane. If it closed, the next tab would get the focus, and with it the rest of what is being typed. */
  async #showEnd(end: ViewEnd): Promise<void> {
    this.hasEnded = true;
    if (end === 'left') return this.#closing.fire();
    const id = oneLine(this.agent.id);
    const news = end === 'dead' ? `${id} has ended.` : `The pane of ${id} has closed.`;
    this.#output.fire(`${news} What you type here goes nowhere.\r\n`);
    if (end === 'dead' && this.#isActive) await peekAt(this.agent);
  }
}

/** It holds the latest tab of each agent. */
const tabs = new Map<string, { tab: AgentTab; place: string }>();

function tabFor(agent: From<AgentView>, tmux: Tmux, frame: Frame): AgentTab {
  const key = `${agent.source.host.workspace.root} ${agent.id}`;
  const place = `${frame.server} ${frame.pane}`;
  const known = tabs.get(key);
  if (known?.place === place && !known.tab.hasEnded) return known.tab;
  known?.tab.terminal.dispose();
  const tab = new AgentTab(agent, tmux, frame);
  tabs.set(key, { tab, place });
  return tab;
}

export async function openTerminal(fleet: Fleet, targets: Target[]): Promise<void> {
  const [agent] = await chooseAgents(fleet, targets, 'Open Terminal', ({ hasPane, terminal }) => hasPane || Boolean(terminal));
  if (!agent) return;
  for (const own of agent.terminal ? vscode.window.terminals : [])
    if ((await own.processId) === agent.terminal) {
      fleet.terminalShown.fire(own);
      return own.show();
    }
  if (agent.host) throw new UserError('refused', `${agent.id} is on another machine.`, `Open it on ${agent.host}.`);
  const tmux = new Tmux(agent.socket, process.env);
  const frame = agent.hasPane ? await readFrame(tmux, agent.pane) : undefined;
  if (!frame) throw new UserError('refused', `${agent.id} has no pane any more.`, 'Start it again first.');
  if (frame.isDead) {
    await peekAt(agent);
    return;
  }
  tabFor(agent, tmux, frame).terminal.show();
  await markRead(agent);
}
