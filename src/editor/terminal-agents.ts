// Finds agents in this window's own terminals.
import { homedir } from 'node:os';
import { Mutex } from 'async-mutex';
import { messageOf } from '../core/errors.ts';
import { Alarm } from '../system/alarm.ts';
import { processesFor } from '../system/platform.ts';
import { VirtualScreen } from '../system/virtual-screen.ts';
import { PathWatcher } from '../system/watch.ts';
import type { Fleet } from './fleet.ts';
import { followedClis, OutsideAgents, type OutsideTerminal } from './outside-agents.ts';
import * as vscode from 'vscode';

const AFTER_OUTPUT_MS = 400;
const GAP_MS = 100;

const namesFollowedCli = (commandLine: string): boolean =>
  followedClis().some(({ command }) => new RegExp(String.raw`\b${command}\b`).test(commandLine));

export class TerminalAgents implements vscode.Disposable {
  readonly #agents = new OutsideAgents(processesFor(process.env), homedir());
  readonly #pids = new WeakMap<vscode.Terminal, number>();
  readonly #screens = new WeakMap<vscode.Terminal, VirtualScreen>();
  readonly #viewedAt = new WeakMap<vscode.Terminal, number>();
  readonly #watcher = new PathWatcher();
  readonly #alarm = new Alarm(() => {
    void this.#looks.runExclusive(() => this.#look());
  });
  readonly #subscription: vscode.Disposable;
  readonly #looks = new Mutex();
  #disposed = false;

  constructor(
    private readonly fleet: Fleet,
    private readonly output: vscode.LogOutputChannel,
  ) {
    const { window } = vscode;
    this.#subscription = vscode.Disposable.from(
      window.onDidOpenTerminal((terminal) => this.#notePid(terminal)),
      window.onDidCloseTerminal(this.#lookSoon),
      window.onDidChangeActiveTerminal(this.#noteViewed),
      fleet.terminalShown.event(this.#noteViewed),
      window.onDidStartTerminalShellExecution(({ terminal, execution }) => {
        // The output of any other command is private, so it is not read.
        if (namesFollowedCli(execution.commandLine.value)) void this.#read(terminal, execution.read());
      }),
    );
    for (const terminal of window.terminals) void this.#notePid(terminal);
  }

  dispose(): void {
    this.#disposed = true;
    this.#subscription.dispose();
    this.#alarm.cancel();
    this.#watcher.close();
  }

  readonly #noteViewed = (terminal: vscode.Terminal | undefined): void => {
    if (terminal) this.#viewedAt.set(terminal, Date.now());
    this.#lookSoon();
  };

  readonly #lookSoon = (): void => this.#lookIn(0);

  #lookIn(ms: number): void {
    if (!this.#disposed) this.#alarm.ringIn(Math.max(ms, GAP_MS));
  }

  async #notePid(terminal: vscode.Terminal): Promise<void> {
    const pid = await terminal.processId;
    if (pid !== undefined && pid > 0) this.#pids.set(terminal, pid);
    this.#lookSoon();
  }

  async #read(terminal: vscode.Terminal, output: AsyncIterable<string>): Promise<void> {
    const screen = await VirtualScreen.open();
    this.#screens.set(terminal, screen);
    for await (const data of output) {
      await screen.write(data);
      this.#lookIn(AFTER_OUTPUT_MS);
    }
    if (this.#screens.get(terminal) === screen) this.#screens.delete(terminal);
    screen.close();
    this.#lookSoon();
  }

  async #look(): Promise<void> {
    const fallback = this.fleet.workspaces[0]?.host.workspace.root;
    const terminals = vscode.window.terminals.flatMap((terminal): OutsideTerminal[] => {
      const pid = this.#pids.get(terminal);
      const cwd = terminal.shellIntegration?.cwd?.fsPath ?? fallback;
      return pid === undefined || cwd === undefined
        ? []
        : [{ pid, cwd, name: terminal.name, screen: this.#screens.get(terminal), viewedAt: this.#viewedAt.get(terminal) }];
    });
    try {
      const observation = await this.#agents.look(terminals);
      if (this.#disposed) return;
      this.#watcher.set(this.#lookSoon, observation.watch);
      this.#watcher.renew();
      this.fleet.showOutside(observation);
      if (terminals.length > 0) this.#lookIn(observation.lookInMs);
    } catch (error) {
      this.output.warn(`A look at the terminals failed: ${messageOf(error)}`);
      this.#lookIn(10_000);
    }
  }
}
