// The window's view of every workspace that it has open, and of the demo.
import * as vscode from 'vscode';
import { messageOf, UserError } from '../core/errors.ts';
import type { AgentView, Notice, Snapshot } from '../core/views/snapshot.ts';
import type { Demo, startDemo } from '../demo/demo.ts';
import type { startBackgroundOwner } from '../host/background.ts';
import type { Host } from '../host/host.ts';
import { openWorkspace, type Workspace } from '../storage/workspace.ts';
import { attempt, isInside } from '../system/files.ts';
import type { OutsideObservation } from './outside-agents.ts';

/** The parts of the engine that the fleet uses. They are passed in, because the engine's commands import this file. */
interface FleetEngine {
  Host: typeof Host;
  startBackgroundOwner: typeof startBackgroundOwner;
  startDemo: typeof startDemo;
  DEMO_LIMIT: number;
}

/** A source is one workspace, or the demo, with the latest that its owner has said. */
export interface Source {
  host: Host;
  /** The owner's snapshot, with the agents in this window's own terminals. */
  snapshot?: Snapshot;
  /** The owner's snapshot as it came. */
  ownerSnapshot?: Snapshot;
  failure?: string;
}

/** Something that came from one source, with the way back to it. */
export type From<T> = T & { source: Source };

export class Fleet {
  readonly #sources = new Map<string, Source>();
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  /** The editor raises no event when a terminal that is active already is shown again, so our commands raise this one. */
  readonly terminalShown = new vscode.EventEmitter<vscode.Terminal>();
  /** Resolves once the window's folders are among the sources. */
  attached: Promise<unknown> = Promise.resolve();
  #closed = false;
  /** This is kept for closing, by when an update may have deleted the files that it was loaded from. */
  #engine: FleetEngine | undefined;
  #demo: Promise<Demo> | undefined;
  #demoSource: Source | undefined;
  #outside: Pick<OutsideObservation, 'agents' | 'notices'> = { agents: [], notices: [] };

  constructor(
    readonly script: string,
    private readonly output: vscode.LogOutputChannel,
    private readonly loadEngine: () => Promise<FleetEngine>,
  ) {}

  /** The open folders' workspaces, without the demo. */
  get workspaces(): Source[] {
    return [...this.#sources.values()];
  }

  get sources(): Source[] {
    return this.#demoSource ? [...this.workspaces, this.#demoSource] : this.workspaces;
  }

  get demoRunning(): boolean {
    return this.#demo !== undefined;
  }

  get snapshots(): Snapshot[] {
    return this.sources.flatMap(({ snapshot }) => snapshot ?? []);
  }

  /** Returns one list out of every snapshot, with the source of each item. */
  all<T>(listOf: (snapshot: Snapshot) => readonly T[]): From<T>[] {
    return this.sources.flatMap((source) =>
      source.snapshot ? listOf(source.snapshot).map((item) => ({ ...item, source })) : [],
    );
  }

  agents(): From<AgentView>[] {
    return this.all(({ agents }) => agents);
  }

  /** Returns the agents without their sources, for work at each change, where a copy of every agent would cost too much. */
  views(): AgentView[] {
    return this.sources.flatMap(({ snapshot }) => snapshot?.agents ?? []);
  }

  notices(): From<Notice>[] {
    return this.sources.flatMap((source) => {
      const own: Notice[] = source.failure ? [{ id: `problem:${source.failure}`, kind: 'problem', text: source.failure }] : [];
      return [...(source.snapshot?.notices ?? []), ...own].map((notice) => ({ ...notice, source }));
    });
  }

  /** Follows the window's folders. With `anew` it reconnects those that are attached already, as is needed when trust is granted. */
  async attach({ anew = false } = {}): Promise<void> {
    const following = this.loadEngine().then((engine) => (this.#closed ? [] : this.#follow(engine, anew)));
    this.attached = following;
    await Promise.all((await following).map((source) => this.#detach(source)));
  }

  /** Returns the sources that it has dropped. */
  #follow(engine: FleetEngine, anew: boolean): Source[] {
    this.#engine = engine;
    const folders = vscode.workspace.workspaceFolders?.filter((folder) => folder.uri.scheme === 'file') ?? [];
    const open = folders.flatMap((folder) => attempt(() => openWorkspace(folder.uri.fsPath, process.env)) ?? []);
    const gone = this.workspaces.filter(({ host }) => anew || !open.some(({ root }) => root === host.workspace.root));
    for (const { host } of gone) this.#sources.delete(host.workspace.root);
    for (const workspace of open)
      if (!this.#sources.has(workspace.root)) this.#sources.set(workspace.root, this.#connect(engine, workspace));
    this.#changed.fire();
    return gone;
  }

  showOutside({ agents, notices }: OutsideObservation): void {
    if (JSON.stringify({ agents, notices }) === JSON.stringify(this.#outside)) return;
    this.#outside = { agents, notices };
    for (const source of this.workspaces) this.#update(source, source.ownerSnapshot);
  }

  async startDemo(wanted?: number, { isNight = false } = {}): Promise<void> {
    const { startDemo, DEMO_LIMIT } = await this.loadEngine();
    const size = wanted && Math.min(wanted, DEMO_LIMIT);
    if (this.#demo) throw new UserError('refused', 'The demo is already running.', 'End it with "TX: Stop Demo".');
    let latest: Snapshot | undefined;
    const show = (snapshot: Snapshot): void => {
      latest = snapshot;
      if (this.#demoSource) this.#update(this.#demoSource, snapshot);
    };
    this.#demo = startDemo(this.script, process.env, show, { agents: size, isNight });
    try {
      const { host } = await this.#demo;
      this.#demoSource = { host, snapshot: latest };
    } catch (error) {
      this.#demo = undefined;
      throw error;
    } finally {
      this.#changed.fire();
    }
  }

  async stopDemo(): Promise<void> {
    const running = await this.#demo?.catch(() => undefined);
    this.#demo = undefined;
    this.#demoSource = undefined;
    this.#changed.fire();
    await running?.close();
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#changed.dispose();
    await Promise.all([this.stopDemo(), ...this.workspaces.map((source) => this.#detach(source))]);
  }

  #connect({ Host }: FleetEngine, workspace: Workspace): Source {
    const source: Source = {
      host: new Host(workspace, {
        role: 'editor',
        script: this.script,
        watchOnly: !vscode.workspace.isTrusted,
        // The channel is disposed as soon as the window starts to close, while the supervisor still has things to say.
        onLog: ({ level, component, message }) => attempt(() => this.output[level](`[${component}] ${message}`)),
        onSnapshot: (snapshot) => this.#update(source, snapshot),
        onError: (error) => {
          source.failure = messageOf(error);
        },
      }),
    };
    return source;
  }

  #update(source: Source, snapshot: Snapshot | undefined): void {
    const sourceFor = (cwd: string): Source | undefined =>
      this.workspaces.find(({ host }) => isInside(host.workspace.root, cwd)) ?? this.workspaces[0];
    const agents = this.#outside.agents.filter(({ cwd }) => sourceFor(cwd) === source);
    const notices = this.#outside.notices.filter((notice) => agents.some(({ id }) => id === notice.agent));
    source.ownerSnapshot = snapshot;
    source.snapshot = snapshot && {
      ...snapshot,
      agents: [...snapshot.agents, ...agents],
      notices: [...snapshot.notices, ...notices],
    };
    if (snapshot) source.failure = undefined;
    this.#changed.fire();
  }

  /** Work must not go unwatched because a window closed. If another window takes over first, the new process just ends. */
  async #detach({ host }: Source): Promise<void> {
    const hasWorkLeft = await host.close('its window is closing');
    if (hasWorkLeft) void this.#engine?.startBackgroundOwner(host.workspace, this.script);
  }
}
