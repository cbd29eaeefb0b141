// Gathers the facts about one OpenCode process from its API, and interrupts and answers it there.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { isOpen } from '../../core/agent/transcript.ts';
import { messageOf } from '../../core/errors.ts';
import { stampOf, statOf } from '../../system/files.ts';
import type { AgentProcess, Controls, Observation, Observer, PaneView } from '../cli.ts';
import { number, object, string } from '../json.ts';
import { logFacts, transcriptSince, unloggedEndFacts } from '../log-facts.ts';
import { type Dialog, fetchDialog } from './dialogs.ts';
import { OpenCodePin } from './pin.ts';
import { showsNoConversation, showsWork } from './screen.ts';
import { ScreenObserver } from './screen-observer.ts';
import type { Server } from './server.ts';

/** A prompt is stored before the status says busy, and the end of a turn after it says idle. */
const STATUS_LAG_MS = 1000;
const SOON_MS = 150;
/** A permission prompt changes no file, so an open turn is asked about this often. */
const TURN_POLL_MS = 1000;
/** While OpenCode loads a project or begins its first turn, each answer takes seconds. A pass waits no longer than this. */
const ANSWER_WAIT_MS = 250;
/** Past this time without an answer, the screen is read instead. */
const SILENCE_MS = 10_000;
/** Its own pauses between tries are shorter, so only a provider's `retry-after` is this long. */
const LONG_RETRY_MS = 45_000;
const COMMANDS: Record<string, string> = { '/new': 'session_new', '/compact': 'session_compact' };
const NO_CONVERSATION =
  'Several conversations could be the one that it shows, so its last answer is not known. Its next turn tells them apart.';

export class OpenCodeObserver implements Observer {
  readonly #pin: OpenCodePin;
  readonly #screenObserver: ScreenObserver;
  /** Every OpenCode process writes to this file when one of its messages changes. */
  readonly #database: string;
  #status = { isBusy: false, retrying: '' };
  /** This is the end of the latest long wait for another try, while that wait lasts. */
  #retriesAt: number | undefined;
  #dialog: Dialog | undefined;
  #busyAt = 0;
  #asked = { signs: '', at: 0 };
  #failure: { since: number; why: string } | undefined;
  #hasAnswered = false;
  #asking: Promise<void> | undefined;
  /** One that was seen with no conversation has no earlier turn that only its API could tell of. */
  #wasSeenEmpty = false;

  constructor(
    private readonly subject: AgentProcess,
    private readonly server: Server,
  ) {
    const { XDG_DATA_HOME, HOME = '/' } = subject.env;
    this.#database = join(XDG_DATA_HOME || join(HOME, '.local/share'), 'opencode/opencode.db-wal');
    this.#pin = new OpenCodePin(subject, server);
    this.#screenObserver = new ScreenObserver(subject);
  }

  readonly controls: Controls = {
    interrupt: async () =>
      this.#pin.conversation !== undefined && this.server.post(`/session/${this.#pin.conversation.id}/abort`),
    choose: async (key) => {
      const answer = this.#dialog?.answers.get(key);
      return this.#dialog !== undefined && answer !== undefined && this.server.post(this.#dialog.path, answer);
    },
    command: (text) => this.server.post('/tui/execute-command', { command: COMMANDS[text] }),
  };

  wantsScreen(): boolean {
    return !this.#status.isBusy || this.#failure !== undefined;
  }

  async observe(view: PaneView): Promise<Observation> {
    const { now, screen, pane } = view;
    const shown = await this.#screenObserver.observe(view);
    this.#wasSeenEmpty ||= shown.facts.started && screen !== undefined && showsNoConversation(screen);
    // A request that comes while OpenCode is still starting is kept waiting.
    const mayAsk = this.#hasAnswered || shown.facts.started || shown.facts.waiting !== undefined;
    const isLate = mayAsk && !(await this.#askBriefly(view));
    const whileLate = isLate && !this.#failure ? { rereadInMs: SOON_MS, lookInMs: TURN_POLL_MS / 2 } : undefined;
    if (!this.#hasAnswered) return { ...this.#withoutAnswer(shown, now), ...whileLate };

    const { conversation, source } = this.#pin;
    const transcript = transcriptSince(conversation, this.subject.process.startedAt);
    const { isBusy, retrying } = this.#status;
    const isUnsettled = !isBusy && isOpen(transcript) && now - Math.max(this.#busyAt, transcript.progressAt ?? 0) < STATUS_LAG_MS;
    const showsNewTurn = isLate && view.lookedAt > this.#busyAt + STATUS_LAG_MS && showsWork(screen);
    const turnOpen = isBusy || isUnsettled || showsNewTurn;
    const isUnknown = !conversation && !turnOpen && screen !== undefined && !showsNoConversation(screen);
    const hasJustChanged = now - Math.max(this.#busyAt, transcript.progressAt ?? 0) < STATUS_LAG_MS;
    const isSettlingCall = isBusy && !this.#dialog && now - (transcript.progressAt ?? 0) < STATUS_LAG_MS;
    return {
      facts: {
        ...logFacts(conversation, transcript),
        ...(!turnOpen && unloggedEndFacts(transcript)),
        ...(retrying && { doing: `retrying: ${retrying}` }),
        ...(this.#retriesAt !== undefined && { retriesAt: this.#retriesAt, detail: retrying }),
        started: true,
        turnOpen,
        waiting: !turnOpen && shown.facts.waiting === 'dialog' ? 'dialog' : undefined,
        ...this.#dialog?.facts,
        conversation: conversation?.id,
        logIsCopy: true,
        doubt: this.#doubtAboutPort(now) ?? (isUnknown ? NO_CONVERSATION : undefined),
        // Its animations can be switched off, so a still screen means something only if the API is silent too.
        drawnAt: this.#failure && pane.drawnAt,
        sources: { pin: source, turn: 'its API', waiting: 'its API, and the screen for other dialogs' },
      },
      watch: turnOpen ? [] : [this.#database],
      follow: turnOpen ? [this.#database] : [],
      rereadInMs: isUnsettled || isSettlingCall ? SOON_MS : turnOpen || hasJustChanged ? TURN_POLL_MS : undefined,
      ...whileLate,
    };
  }

  async receiptLogs(): Promise<string[]> {
    return [this.#pin.conversation?.path ?? []].flat();
  }

  #doubtAboutPort(now: number): string | undefined {
    if (!this.#failure || now - this.#failure.since < SILENCE_MS) return undefined;
    return `Its API on port ${this.server.port} of 127.0.0.1 cannot be read (${this.#failure.why}), so its state may be wrong.`;
  }

  #withoutAnswer(shown: Observation, now: number): Observation {
    const doubt = this.#doubtAboutPort(now);
    // What the last supervisor knew is kept, as a crash would need it to resume the conversation.
    const { id, path } = this.#pin.conversation ?? {};
    const started = doubt !== undefined || this.#wasSeenEmpty || this.subject.known.started === true;
    return {
      ...shown,
      facts: { ...shown.facts, started, doubt, conversation: id, log: path },
      rereadInMs: this.#failure && TURN_POLL_MS,
    };
  }

  /** Returns whether all that is known was asked for in this pass. Requests that take longer go on, for a later pass. */
  async #askBriefly(view: PaneView): Promise<boolean> {
    const isFresh = this.#asking === undefined;
    this.#asking ??= this.#ask(view).finally(() => {
      this.#asking = undefined;
    });
    const mayGoOn = this.#hasAnswered || this.#wasSeenEmpty;
    await (mayGoOn ? Promise.race([this.#asking, delay(ANSWER_WAIT_MS)]) : this.#asking);
    return isFresh && this.#asking === undefined;
  }

  /** Asks the API, unless the process is idle and nothing has been drawn or stored since it was last asked. */
  async #ask(view: PaneView): Promise<void> {
    const { now, pane, screen } = view;
    const signs = `${stampOf(statOf(this.#database))} ${pane.drawnAt} ${screen?.cursor.x}`;
    const isIdle = !this.#status.isBusy && !this.#failure && now - this.#asked.at > STATUS_LAG_MS * 3;
    if (isIdle && signs === this.#asked.signs) return;
    if (signs !== this.#asked.signs) this.#asked = { signs, at: now };
    try {
      const statuses = Object.entries(object(await this.server.get('/session/status')));
      const busy = statuses.filter(([, status]) => object(status).type !== 'idle');
      // The start of a turn is told at once. Its end waits for the messages that say how it ended.
      if (busy.length > 0) this.#status.isBusy = true;
      await this.#pin.update(
        busy.map(([id]) => id),
        view,
      );
      await this.#pin.conversation?.update(this.server);
      const transcript = transcriptSince(this.#pin.conversation, this.subject.process.startedAt);
      this.#dialog = busy.length > 0 ? await fetchDialog(this.server, transcript) : undefined;
      this.#status = { isBusy: busy.length > 0, retrying: busy.map(([, status]) => string(object(status).message)).join('') };
      const nextTryAt = Math.max(0, ...busy.map(([, status]) => number(object(status).next)));
      this.#retriesAt = nextTryAt === this.#retriesAt || nextTryAt - now >= LONG_RETRY_MS ? nextTryAt : undefined;
      if (busy.length > 0) this.#busyAt = now;
      this.#failure = undefined;
      this.#hasAnswered = true;
    } catch (error) {
      this.#failure = { since: this.#failure?.since ?? now, why: messageOf(error) };
    }
  }
}
