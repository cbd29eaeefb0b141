import { setTimeout as delay } from 'node:timers/promises';
import { ReceiptSearch } from '../adapters/pinned-log.ts';
import type { Agent, Intent } from '../core/agent/agent.ts';
import type { Facts } from '../core/agent/facts.ts';
import { withLogFound } from '../core/agent/transitions/typing.ts';
import { judgeCommand } from '../core/messages/commands.ts';
import { holdsOnly } from '../core/messages/outbox.ts';
import type { PaneReading, Terminal } from '../delivery/terminal.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { randomHex, statOf } from '../system/files.ts';
import { paste, press, settlePaste } from '../system/keys.ts';
import { readPane } from '../system/panes.ts';
import type { Processes } from '../system/processes.ts';
import type { Monitor } from './monitor.ts';
import type { WatchedProcess } from './watched-process.ts';

/** Gemini CLI takes Enter for a line break until 40 ms after it has drawn a paste. */
const PASTE_SETTLE_MS = 150;
const PASTE_SHOW_LIMIT_MS = 3000;

export interface PaneTerminalDeps extends Pick<Runtime, 'records' | 'config' | 'tmux'> {
  monitor: Monitor;
  processes: Processes;
}

/** Delivery reaches an agent's real pane and logs through this. */
export class PaneTerminal implements Terminal {
  #search: { token: string; search: ReceiptSearch } | undefined;

  constructor(
    private readonly deps: PaneTerminalDeps,
    private readonly id: string,
  ) {}

  get #agent(): Agent | undefined {
    return this.deps.records.agent(this.id);
  }

  get #watched(): WatchedProcess | undefined {
    return this.#agent && this.deps.monitor.watchedProcessOf(this.#agent);
  }

  get keepsLog(): boolean {
    return this.deps.config.clis.get(this.#agent?.cli ?? '')?.log !== undefined && !this.#watched?.observer.hasNoLog;
  }

  async read(): Promise<PaneReading | undefined> {
    const agent = this.#agent;
    const watched = this.#watched;
    const at = Date.now();
    const typing = watched?.cli.typing;
    if (!agent || !watched || !typing) return undefined;
    const tmux = this.deps.tmux.at(agent.place.socket);
    const { pane, screen } = await readPane(tmux, agent.place.pane);
    // The process is read after the pane, so that a death since then changes the pane's fingerprint or is seen here.
    const status = (await this.deps.processes.statuses([watched.process.pid])).get(watched.process.pid);
    const same = pane.server === agent.place.server && pane.pid === watched.pane.pid && status?.birth === watched.process.birth;
    if (!same || pane.dead || status.exit) return undefined;

    watched.updatePane(pane, status, at);
    watched.capture(screen, at);
    const { facts } = await watched.observe(Date.now(), this.deps.config.policy);
    const { submit, interrupt } = watched.observer.keys?.(screen) ?? typing;
    const { controls } = watched.observer;
    const pasteAndSubmit = async (text: string, token: string): Promise<boolean> => {
      const pasted = submit !== undefined && (await paste(tmux, pane, text, typing.submitsSeparately ? [] : submit, token));
      if (pasted && typing.submitsSeparately) await this.#submitOnceShown(text);
      return pasted;
    };
    return {
      facts,
      composer: facts.offScreen ? { kind: 'absent' } : typing.composer(screen),
      tmuxHoldReason: pane.inMode ? 'copy-mode' : pane.synchronized ? 'synchronized' : pane.inputOff ? 'input-off' : undefined,
      missingKeys: { submit: submit === undefined, interrupt: interrupt === undefined && !controls },
      lacksApi: typing.needsControls && !controls,
      paste: pasteAndSubmit,
      command: async (text) => {
        if (controls) return (await controls.command(text)) ? 'sent' : 'busy';
        const pasted = await pasteAndSubmit(text, randomHex(6));
        return pasted ? this.#followUpCommand(text, facts) : 'busy';
      },
      submit: async () => submit !== undefined && press(tmux, pane, ...[submit].flat()),
      async interrupt() {
        if (controls) return controls.interrupt();
        if (facts.repeatsEmptyTurns && typing.stopEmptyTurns !== undefined && submit !== undefined)
          return paste(tmux, pane, typing.stopEmptyTurns, submit, randomHex(6));
        return interrupt !== undefined && press(tmux, pane, ...interrupt);
      },
      clearDraft: async () => typing.clearDraft !== undefined && press(tmux, pane, ...typing.clearDraft),
      async choose(digit) {
        const label = (facts.menu ?? facts.review)?.choices.find(({ key }) => key === `${digit}`)?.label ?? '';
        return controls?.choose(`${digit}`) ?? press(tmux, pane, typing.keyForChoice?.(label) ?? `${digit}`);
      },
    };
  }

  /** Submits only a composer that holds this text and nothing else. One that shows it too late is left to the courier's follow-up. */
  async #submitOnceShown(text: string): Promise<void> {
    let wasShown = false;
    for (const end = Date.now() + PASTE_SHOW_LIMIT_MS; Date.now() < end; await delay(PASTE_SETTLE_MS)) {
      const reading = await this.read();
      if (!reading) return;
      const isShown = holdsOnly(reading.composer, text) && !reading.facts.waiting && !reading.facts.turnOpen;
      if (wasShown && isShown && (await reading.submit())) return;
      wasShown = isShown;
    }
  }

  /** A busy CLI can miss the key that submits, or take it for a line break. */
  async #followUpCommand(text: string, before: Facts): Promise<'sent' | 'left-in-composer'> {
    const command = { text, at: performance.now(), before, wasShown: false, resubmitted: false };
    for (;;) {
      await delay(PASTE_SETTLE_MS);
      const reading = await this.read();
      if (!reading) return 'sent';
      const verdict = judgeCommand(command, reading, performance.now());
      if (verdict === 'taken') return 'sent';
      if (verdict === 'left-in-composer') return verdict;
      if (verdict === 'submit') command.resubmitted = await reading.submit();
      command.wasShown ||= holdsOnly(reading.composer, text);
    }
  }

  async marks(): Promise<Record<string, number>> {
    const logs = (await this.#watched?.observer.receiptLogs?.()) ?? [];
    return Object.fromEntries(logs.map((path) => [path, statOf(path)?.size ?? 0]));
  }

  async hasReceipt({ id, at, token, marks, birth }: Intent): Promise<boolean> {
    const log = this.deps.config.clis.get(this.#agent?.cli ?? '')?.log;
    if (!log) return false;
    if (this.#search?.token !== token) this.#search = { token, search: new ReceiptSearch({ id, marks }, log.parser) };
    // A later process's logs are no evidence: a redelivered task has the same id.
    const observer = this.#watched?.process.birth === birth ? this.#watched.observer : undefined;
    const path = await this.#search.search.find((await observer?.receiptLogs?.()) ?? [], at);
    if (path === undefined) return false;
    observer?.confirmLog?.(path);
    if (this.#agent?.process?.birth === birth) this.deps.records.updateAgent(this.id, (agent) => withLogFound(agent, path));
    return true;
  }

  /** With the process gone, so is whatever was pasted and not logged. */
  async settle(token: string): Promise<boolean> {
    const agent = this.#agent;
    if (!agent || agent.ended || agent.process?.birth !== agent.intent?.birth) return true;
    return settlePaste(this.deps.tmux.at(agent.place.socket), agent.place.pane, token);
  }
}
