// Gathers the facts about one Codex process from its log, its title and its screen.
import { join } from 'node:path';
import type { Facts, Waiting } from '../../core/agent/facts.ts';
import { isOpen, type Transcript, type Turn } from '../../core/agent/transcript.ts';
import type { Json } from '../../core/json.ts';
import type { Pane } from '../../system/panes.ts';
import type { Screen } from '../../system/screen.ts';
import { type AgentProcess, type Keys, type Observation, type Observer, type PaneView, programOf } from '../cli.ts';
import { logFacts, proposalsOf, StartUp, Streak, transcriptSince } from '../log-facts.ts';
import { readCommandLine } from './command-line.ts';
import { chooseKeys } from './keymap.ts';
import { nextPaneTurn } from './pane-turns.ts';
import { CodexPin } from './pin.ts';
import {
  dialogKind,
  readComposer,
  readLeftThread,
  readTitle,
  showsBackgroundShell,
  showsCompaction,
  showsEmptyTurns,
  showsGoal,
  showsVimInsert,
  showsWork,
  type Title,
} from './screen.ts';
import { homeOf, readSettings, settingOf } from './settings.ts';
import { dayFolder } from './threads.ts';

/** The cursor also hides for an instant while the screen is redrawn. */
const HIDDEN_MS = 100;
/** Without a log, only a look can see a turn end. */
const TITLE_POLL_MS = 1000;
const DISAGREEMENT_MS = 3000;
const BRIEF_SPIN_MS = 900;
const LAUNCH_SPIN_MS = 5000;
/** An approval dialog follows its tool call by about this much, and is never logged. */
const DIALOG_DELAY_MS = 300;
/** A screen that scrolls as fast as empty turns come is often caught half drawn. */
const EMPTY_TURNS_HELD_MS = 5000;

export class CodexObserver implements Observer {
  readonly #home: string;
  readonly #pin: CodexPin;
  /** Without animations, a healthy turn may draw nothing for a long time. */
  readonly #animates: boolean;
  readonly #startUp: StartUp;
  readonly #hidden: Streak;
  readonly #spinning: Streak;
  readonly #disagreement = new Streak();
  #scannedAt = -Infinity;
  #titleSpins = false;
  #named = false;
  #lastCall: string | undefined;
  #waiting: Waiting | undefined;
  /** The turn as the pane shows it, for when no log can be trusted. */
  #paneTurn: Turn | undefined;
  #paneAnswer: string | undefined;
  #emptyTurnsSeenAt = -Infinity;
  #needsScreen = true;
  #observed = false;
  #turnOpen = false;

  constructor(private readonly subject: AgentProcess) {
    this.#home = homeOf(subject.env, subject.cwd);
    this.#pin = new CodexPin(subject, this.#home);
    this.#animates = settingOf(this.#settings(), 'tui', 'animations') !== false;
    this.#startUp = new StartUp(subject);
    this.#hidden = new Streak(subject.known.waiting);
    this.#spinning = new Streak(subject.known.started);
  }

  wantsScreen(pane: Pane): boolean {
    return this.#needsScreen || !pane.cursor.visible;
  }

  async observe(view: PaneView): Promise<Observation> {
    const { pane, screen, now, lookedAt } = view;
    const pin = this.#pin;
    const title = readTitle(pane.title);
    // Threads only change hands with something drawn in the pane, or with a first prompt.
    const rescan = (lookedAt > this.#scannedAt && pane.drawnAt > this.#scannedAt) || (!pin.shared && !pin.log && now > lookedAt);
    if (rescan) this.#scannedAt = lookedAt;
    if (!this.#turnOpen) pin.leave(readLeftThread(screen));
    await pin.update(title, now, rescan);

    const paneBusy = title.busy || (!this.#titleSpins && showsWork(screen));
    const waiting = this.#readWaiting(view);
    const launching = title.busy && !showsWork(screen) && now - this.subject.process.startedAt < LAUNCH_SPIN_MS;
    const titled = pane.title !== '' || now - this.subject.process.startedAt > LAUNCH_SPIN_MS;
    const usable = screen !== undefined && readComposer(screen).kind !== 'absent' && titled && !launching;
    // Codex sets its title only once its launch dialogs are over, so a process that is first seen with a title has started.
    this.#startUp.note(usable, now, this.#observed || pane.title === '' ? undefined : this.subject.process.startedAt);
    this.#observed = true;

    const trusted = this.#checkLog(title, paneBusy, view);
    const transcript = this.#transcript();
    // A process that runs its own turns and has no rollout yet has had no turn, whatever its title says.
    const byPane = pin.log ? !trusted : pin.shared;
    // The title also spins for a moment after /new, with nothing at work on the screen.
    const spinsOn = this.#spinning.lasted(paneBusy, lookedAt, BRIEF_SPIN_MS);
    const isTurn = paneBusy && this.#startUp.over && (this.#turnOpen || spinsOn || showsWork(screen) || waiting !== undefined);
    const facts: Partial<Facts> = byPane ? this.#fromPane(isTurn, view) : this.#fromLog(transcript, view);
    this.#turnOpen = facts.turnOpen === true;
    const silent = now - (facts.progressAt ?? now) > view.policy.stallMs / 2;
    this.#needsScreen = byPane || !this.#startUp.over || !this.#turnOpen || silent;

    const call = transcript.openCalls.at(-1)?.id;
    const mayAsk = call !== undefined && call !== this.#lastCall;
    this.#lastCall = call;
    const byTitle = byPane && paneBusy && !waiting ? TITLE_POLL_MS : undefined;
    const unsure = pane.cursor.visible === (this.#waiting !== undefined) && this.#startUp.over;
    const plan = isOpen(transcript) ? undefined : transcript.turn?.plan;
    const logs = [pin.log, ...pin.busyChildren].flatMap((log) => log?.path ?? []);
    return {
      facts: {
        ...facts,
        turnOpen: this.#turnOpen,
        started: this.#startUp.over || (this.#turnOpen && !byPane),
        waiting,
        backgroundShell: !this.#turnOpen && showsBackgroundShell(screen),
        conversation: pin.conversation,
        detached: pin.shared,
        drawnAt: this.#animates ? pane.drawnAt : undefined,
        sources: {
          pin: pin.source,
          turn: byPane ? `its title, which is "${pane.title}"` : 'its log',
          waiting: `its cursor, which is ${pane.cursor.visible ? 'visible' : 'hidden'}`,
        },
      },
      proposals: plan === undefined ? proposalsOf(transcript) : [{ kind: 'plan', text: plan }],
      watch: [...(this.#turnOpen ? [] : logs), ...(pin.log || pin.shared ? [] : [dayFolder(this.#home, now)])],
      follow: this.#turnOpen ? logs : [],
      // Each prompt is appended to the history, also the first of a thread that we have not seen yet.
      hints: [join(this.#home, 'history.jsonl'), ...(byPane ? [dayFolder(this.#home, now)] : [])],
      lookInMs: unsure && !waiting ? HIDDEN_MS : this.#startUp.lookInMs(now),
      optionalLookInMs: mayAsk ? DIALOG_DELAY_MS : byTitle,
    };
  }

  /** The settings are read each time, because /keymap changes them in a running process. */
  keys(screen: Screen): Keys {
    return chooseKeys(this.#settings(), { idle: !this.#turnOpen && !showsWork(screen), inserting: showsVimInsert(screen) });
  }

  receiptLogs(): Promise<string[]> {
    return this.#pin.candidates();
  }

  confirmLog(path: string): void {
    this.#pin.confirm(path);
    this.#scannedAt = -Infinity;
  }

  leftCleanly(): boolean | undefined {
    return this.#turnOpen ? false : undefined;
  }

  #settings(): Json[] {
    const { process, cwd } = this.subject;
    return readSettings(this.#home, cwd, readCommandLine(programOf(process).args));
  }

  /** The daemon carries a turn on after its pane's process has gone, so there an earlier process's turn still counts. */
  #transcript(): Transcript {
    return transcriptSince(this.#pin.log, this.#pin.shared ? 0 : this.subject.process.startedAt);
  }

  #readWaiting({ pane, screen, lookedAt }: PaneView): Waiting | undefined {
    const drawn = screen?.lines.some((line) => line !== '') ?? false;
    const hidden = !pane.cursor.visible && screen?.cursor.visible === false && drawn;
    const redrawing =
      showsWork(screen) && screen?.lines.some((line, y) => line.startsWith('›') && screen.lines[y - 1]?.startsWith('───'));
    this.#waiting = this.#hidden.lasted(hidden && !redrawing, lookedAt, HIDDEN_MS) ? dialogKind(screen, pane.title) : undefined;
    return this.#waiting;
  }

  /** Returns false if the pinned log cannot be believed. A pin that rested on a receipt is released instead. */
  #checkLog(title: Title, paneBusy: boolean, { lookedAt }: PaneView): boolean {
    const pin = this.#pin;
    const open = isOpen(this.#transcript()) || pin.busyChildren.length > 0;
    this.#titleSpins ||= title.spins && (open || pin.shared) && this.#startUp.over;
    // Only a title that has been seen to spin says anything by standing still.
    const differs = pin.log !== undefined && (this.#titleSpins || paneBusy) && !this.#waiting && open !== paneBusy;
    const lasting = this.#disagreement.lasted(differs, lookedAt, DISAGREEMENT_MS);
    const renewed = this.#named && !title.named;
    this.#named = title.named;
    if (pin.isInferred && (lasting || renewed)) pin.release();
    // A title also spins while tool servers start, and a frozen or custom one says nothing: the process's own log stands.
    return pin.log?.makesSense === true;
  }

  #fromLog(transcript: Transcript, { screen }: PaneView): Partial<Facts> {
    const facts = { ...logFacts(this.#pin.log, transcript), turnOpen: isOpen(transcript) };
    // An old release's answer only ends the turn if the pane agrees.
    if (transcript.turn?.tentative && showsWork(screen)) return { ...facts, turnOpen: true };
    if (this.#pin.busyChildren.length > 0)
      return { ...facts, turnOpen: true, busyWith: 'sub-agent', doing: facts.doing ?? 'sub-agents' };
    return facts.turnOpen && showsCompaction(screen) ? { ...facts, busyWith: 'compaction', doing: 'compacting' } : facts;
  }

  #fromPane(looksBusy: boolean, view: PaneView): Partial<Facts> {
    if (showsEmptyTurns(view.screen)) this.#emptyTurnsSeenAt = view.lookedAt;
    const repeatsEmptyTurns = showsGoal(view.screen) && view.lookedAt - this.#emptyTurnsSeenAt < EMPTY_TURNS_HELD_MS;
    const busy = looksBusy || repeatsEmptyTurns;
    // A dialog covers what the turn has said.
    if (busy || !this.#waiting) this.#paneTurn = nextPaneTurn(this.#paneTurn, busy, view);
    this.#paneAnswer = this.#paneTurn?.answer?.end ?? this.#paneAnswer;
    return {
      turnOpen: busy,
      turn: this.#paneTurn,
      lastAnswer: this.#paneAnswer,
      repeatsEmptyTurns,
      detail: this.#paneTurn?.error,
      log: undefined,
      warning: logFacts(this.#pin.log, this.#transcript()).warning,
      doubt:
        this.#pin.log || !this.#startUp.over
          ? undefined
          : "It runs under Codex's shared daemon, where its log cannot be told for certain. Its state is read from the pane.",
    };
  }
}
