// The views in the sidebar, and how the person has arranged the first.
import * as vscode from 'vscode';
import { STATES } from '../../core/agent/states.ts';
import { counted } from '../../core/text.ts';
import type { Others } from '../../host/other-workspaces.ts';
import type { Fleet } from '../fleet.ts';
import { forMessage } from '../safe-text.ts';
import { needRows } from './need-rows.ts';
import { otherRows } from './other-rows.ts';
import { type Arrangement, rowsOf, STATE_ICONS } from './rows.ts';
import { taskRows } from './task-rows.ts';
import { type Content, Tree } from './tree.ts';

const SORT_KEY = 'sortByAttention.v1';
const OTHERS_KEY = 'showOtherRepositories.v1';
/** The rows of Needs You give their waits in whole minutes. */
const WAIT_REFRESH_MS = 15_000;

type OtherAgents = Others['agents'];
/** This is passed in, because the engine that has it imports the views. */
type FollowOthers = (show: (agents: OtherAgents, problem?: string) => void) => Promise<vscode.Disposable>;

export class Views implements vscode.Disposable {
  readonly #agents = new Tree('txSquirrel.agents', () => this.#agentContent(), { canSelectMany: true, showCollapseAll: true });
  readonly #needs = new Tree('txSquirrel.needsYou', () => this.#needContent());
  readonly #tasks = new Tree('txSquirrel.tasks', () => this.#taskContent(), { canSelectMany: true });
  readonly #subscription: vscode.Disposable;
  readonly #waitTimer = setInterval(this.#needs.refresh, WAIT_REFRESH_MS);
  #followingOthers: Promise<vscode.Disposable> | undefined;
  #others: { agents: OtherAgents; problem?: string } = { agents: [] };
  /** The filter is not remembered across windows, or an agent could stay hidden for days. */
  #arrangement: Arrangement = { states: [], byAttention: false };

  constructor(
    private readonly fleet: Fleet,
    private readonly memory: vscode.Memento,
    private readonly followOthers: FollowOthers,
  ) {
    this.#subscription = fleet.onDidChange(() => {
      this.#agents.refresh();
      this.#needs.refresh();
      this.#tasks.refresh();
    });
    this.arrange({ byAttention: memory.get(SORT_KEY, false) });
    if (memory.get(OTHERS_KEY, false) && vscode.workspace.isTrusted) void this.showOthers(true);
  }

  dispose(): void {
    clearInterval(this.#waitTimer);
    void this.#followingOthers?.then((following) => following.dispose());
    for (const part of [this.#subscription, this.#agents, this.#needs, this.#tasks]) part.dispose();
  }

  arrange(changes: Partial<Arrangement>): void {
    this.#arrangement = { ...this.#arrangement, ...changes };
    const { states, byAttention } = this.#arrangement;
    if (byAttention !== this.memory.get(SORT_KEY, false)) void this.memory.update(SORT_KEY, byAttention);
    void vscode.commands.executeCommand('setContext', 'txSquirrel.byAttention', byAttention);
    void vscode.commands.executeCommand('setContext', 'txSquirrel.filtered', states.length > 0);
    this.#agents.refresh();
  }

  async showOthers(isShown: boolean): Promise<void> {
    const show = (agents: OtherAgents, problem?: string): void => {
      this.#others = { agents, problem };
      this.#agents.refresh();
    };
    const earlier = this.#followingOthers;
    this.#followingOthers = isShown ? this.followOthers(show) : undefined;
    void this.memory.update(OTHERS_KEY, isShown);
    void vscode.commands.executeCommand('setContext', 'txSquirrel.showsOthers', isShown);
    (await earlier)?.dispose();
    if (!isShown) show([]);
  }

  async chooseFilter(): Promise<void> {
    const agents = this.fleet.views();
    const items = STATES.map((state) => ({
      state,
      label: `$(${STATE_ICONS[state].icon}) ${state}`,
      description: String(agents.filter((agent) => agent.state === state).length),
      picked: this.#arrangement.states.includes(state),
    }));
    const picked = await vscode.window.showQuickPick(items, {
      title: 'Filter by State',
      placeHolder: 'Show only these states',
      canPickMany: true,
    });
    if (picked) this.arrange({ states: picked.map(({ state }) => state) });
  }

  #agentContent(): Content {
    const { fleet } = this;
    const { states } = this.#arrangement;
    const agents = fleet.views();
    const value = agents.filter(({ state, stale }) => !stale && (state === 'distracted' || state === 'error')).length;
    // A message would hide the welcome view, which says the same in more words.
    const problems = fleet.notices().filter((notice) => notice.kind === 'problem' && notice.source.snapshot?.tmux !== 'missing');
    const shown = agents.filter(({ state }) => states.includes(state)).length;
    const filter = states.length > 0 ? [`Showing ${shown} of ${counted(agents.length, 'agent')}: ${states.join(', ')}.`] : [];
    const own = this.fleet.snapshots.flatMap((snapshot) => rowsOf(snapshot, fleet.workspaces.length > 1, this.#arrangement));
    return {
      rows: [...own, ...otherRows(this.#others.agents, this.#arrangement)],
      badge: { value, tooltip: value > 0 ? `${counted(value, 'agent')} distracted or in error` : '' },
      message: forMessage([...problems.map(({ text }) => text), this.#others.problem ?? '', ...filter].join(' ')) || undefined,
    };
  }

  #taskContent(): Content {
    return { rows: taskRows(this.fleet.snapshots, this.fleet.workspaces.length > 1) };
  }

  #needContent(): Content {
    const rows = needRows(this.fleet.snapshots, this.fleet.workspaces.length > 1, Date.now());
    return { rows, description: rows.length > 0 ? String(rows.length) : undefined };
  }
}
