import type { Cli, Observation, Observer } from '../adapters/cli.ts';
import { firstWordsOfDialog } from '../adapters/dialog-words.ts';
import type { Facts } from '../core/agent/facts.ts';
import type { Proposal } from '../core/agent/proposals.ts';
import type { Policy } from '../core/policy.ts';
import type { Pane } from '../system/panes.ts';
import type { Process, Processes, ProcessStatus } from '../system/processes.ts';
import type { Screen } from '../system/screen.ts';

/** A status file can tell of a dialog before the screen shows it. */
const DRAWING_MS = 1000;

/** It holds what is known of one live agent process between looks. */
export class WatchedProcess {
  status: ProcessStatus;
  screen: Screen | undefined;
  capturedAt = 0;
  lookedAt = 0;
  #firstLookedAt = Infinity;
  #pausedAt: number | undefined;
  #still = false;
  #askedAt: number | undefined;

  constructor(
    readonly cli: Cli,
    readonly process: Process,
    readonly observer: Observer,
    public pane: Pane,
    private readonly processes: Processes,
  ) {
    this.status = process;
  }

  /** Captures follow output, so an idle agent costs none. */
  get needsCapture(): boolean {
    return this.#wantsScreen && (!this.screen || this.pane.drawnAt > this.capturedAt);
  }

  /** It is the time for which looks have seen nothing drawn. */
  get stillForMs(): number {
    return this.needsCapture ? 0 : this.lookedAt - Math.max(this.pane.drawnAt, this.#firstLookedAt);
  }

  /** Takes in one look. An older one that arrives late is ignored. */
  updatePane(pane: Pane, status: ProcessStatus, lookedAt: number): void {
    this.#firstLookedAt = Math.min(this.#firstLookedAt, lookedAt);
    if (lookedAt < this.lookedAt) return;
    this.pane = pane;
    this.status = status;
    this.lookedAt = lookedAt;
  }

  /** Without a capture, an old screen is kept only if nothing has been drawn since. */
  capture(screen: Screen | undefined, at: number): void {
    if (at < this.capturedAt) return;
    if (screen) {
      this.screen = screen;
      this.capturedAt = at;
    } else if (this.pane.drawnAt > this.capturedAt && !this.#wantsScreen) {
      this.screen = undefined;
    }
  }

  async observe(now: number, policy: Policy): Promise<Omit<Observation, 'facts'> & { facts: Facts }> {
    const { pane, screen, lookedAt, status } = this;
    const observation = await this.observer.observe({ pane, screen, lookedAt, now, policy });
    const facts: Facts = { ...observation.facts, life: status.stopped || !status.foreground ? 'paused' : 'running' };
    facts.viewedAt = pane.viewedAt;
    facts.sources = { ...facts.sources, life: 'the process table' };

    // Stillness counts only as far as a look has seen it.
    this.#still = facts.turnOpen && lookedAt - (facts.drawnAt ?? Infinity) >= policy.distractionMs;
    if (facts.turnOpen && facts.life === 'paused') {
      // A shell or a sibling pane goes on drawing, and a child goes on logging, while the agent itself is stopped.
      this.#pausedAt ??= Math.min(facts.drawnAt ?? lookedAt, lookedAt);
      facts.drawnAt = this.#pausedAt;
    } else if (facts.turnOpen && (!this.#still || (await this.#mayBeStill(facts)))) {
      facts.drawnAt = undefined;
    }
    if (facts.life !== 'paused') this.#pausedAt = undefined;

    const asks = facts.waiting === 'permission' || facts.waiting === 'question';
    const isInDialog = facts.waiting === 'dialog';
    this.#askedAt = asks || isInDialog ? (this.#askedAt ?? now) : undefined;
    // A CLI that is answered through its API describes its dialogs there too.
    if (asks && screen && !facts.offScreen && !this.observer.controls)
      Object.assign(facts, this.#readDialog(screen, observation.proposals ?? []));
    if (isInDialog && screen && !facts.offScreen) {
      facts.waitingChoice = this.cli.typing?.waitingChoice?.(screen);
      const limitsWords = facts.turn?.outcome === 'limited' ? facts.detail : undefined;
      facts.detail = limitsWords ?? firstWordsOfDialog(screen);
    }
    const isUnread = asks ? !facts.menu && !facts.review : isInDialog && !screen;
    const undrawn = isUnread && now - (this.#askedAt ?? 0) < DRAWING_MS;
    return {
      ...observation,
      facts,
      lookInMs: undrawn ? Math.min(observation.lookInMs ?? Infinity, DRAWING_MS / 4) : observation.lookInMs,
    };
  }

  #readDialog(screen: Screen, proposals: readonly Proposal[]): Pick<Facts, 'menu' | 'review'> {
    const { typing } = this.cli;
    const menu = typing?.menu?.(
      screen,
      proposals.flatMap((proposal) => (proposal.kind === 'command' ? proposal.text : [])),
    );
    const review = typing?.review?.(screen, proposals);
    // A command that is whole on the screen needs nothing more.
    return { menu, review: menu && review?.proposal.kind === 'command' ? undefined : review };
  }

  get #wantsScreen(): boolean {
    return this.#still || this.#askedAt !== undefined || (this.observer.wantsScreen?.(this.pane) ?? true);
  }

  /** A healthy CLI repaints its timer, but not while its transcript or an editor covers it. A running tool is work too. */
  async #mayBeStill({ busyWith, offScreen }: Facts): Promise<boolean> {
    if (offScreen || !this.screen || this.cli.typing?.composer(this.screen).kind === 'absent') return true;
    if (this.cli.isMotionless?.(this.screen)) return true;
    return busyWith === 'tool' ? this.processes.hasChildren(this.process.pid) : busyWith !== undefined;
  }
}
