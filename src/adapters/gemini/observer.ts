// Gathers the facts about one Gemini CLI process. Its title says whether a turn is open, and its log says what is in that turn.
import { isOpen } from '../../core/agent/transcript.ts';
import type { Screen } from '../../system/screen.ts';
import type { AgentProcess, Observation, Observer, PaneView } from '../cli.ts';
import { logFacts, proposalsOf, StartUp, transcriptSince, unloggedEndFacts } from '../log-facts.ts';
import { GeminiPin } from './pin.ts';
import { readComposer, readWaiting, showsNoConversation, showsResuming, showsWork, titleShowsWork } from './screen.ts';

/** The title and the screen follow the log within this time. */
const TITLE_LAG_MS = 1000;
const TITLE_LOOK_MS = 200;
/** A conversation that has not been shown by then is taken to be empty. */
const RESUME_WAIT_MS = 40_000;
const NO_LOG =
  'Several conversations in its folder could be its own, so only its title is read. Your next prompt or message tells them apart.';

export class GeminiObserver implements Observer {
  readonly #pin: GeminiPin;
  readonly #startUp: StartUp;

  constructor(private readonly subject: AgentProcess) {
    this.#pin = new GeminiPin(subject);
    this.#startUp = new StartUp(subject);
  }

  async observe(view: PaneView): Promise<Observation> {
    const { now, lookedAt, screen, pane } = view;
    await this.#pin.update(view);
    const { log, conversation, source, folder } = this.#pin;
    const transcript = transcriptSince(log, this.subject.process.startedAt);

    const waiting = screen && readWaiting(screen);
    const byTitle = titleShowsWork(pane.title);
    const isPaneBehind = lookedAt < (transcript.progressAt ?? 0) + TITLE_LAG_MS;
    const showsTurn = byTitle ?? (showsWork(screen) || (waiting !== undefined && isOpen(transcript)));
    // A message that is logged without its tool calls may be the last of its turn, and only the pane tells.
    const turnOpen = showsTurn || (isOpen(transcript) && isPaneBehind);
    const takesPrompts = screen !== undefined && readComposer(screen).kind !== 'absent' && !this.#isResuming(screen, now);
    this.#startUp.note(!waiting && takesPrompts, now);
    const hasConversation = this.#startUp.over && screen !== undefined && !waiting && !turnOpen && !showsNoConversation(screen);
    return {
      facts: {
        ...logFacts(log, transcript),
        ...(!turnOpen && unloggedEndFacts(transcript)),
        started: this.#startUp.over || (turnOpen && !waiting),
        turnOpen,
        waiting,
        conversation,
        doubt: !log && hasConversation && this.#pin.recentLogs().length > 1 ? NO_LOG : undefined,
        drawnAt: pane.drawnAt,
        sources: { pin: source, turn: byTitle === undefined ? 'the screen' : 'its title', waiting: 'the screen' },
      },
      proposals: proposalsOf(transcript),
      watch: log ? [log.path] : [],
      hints: log || !folder ? [] : [folder],
      lookInMs: this.#startUp.lookInMs(now),
      optionalLookInMs: isPaneBehind ? TITLE_LOOK_MS : undefined,
    };
  }

  /** On a busy machine the composer shows long before any sign of the resume, and a prompt would be sent without the conversation. */
  #isResuming(screen: Screen, now: number): boolean {
    const { argv, startedAt } = this.subject.process;
    const resumes = argv.some((word) => /^(-r|--resume)(=|$)/.test(word));
    return showsResuming(screen) || (resumes && showsNoConversation(screen) && now < startedAt + RESUME_WAIT_MS);
  }

  async receiptLogs(): Promise<string[]> {
    return this.#pin.recentLogs();
  }

  confirmLog(path: string): void {
    this.#pin.confirm(path, 'our own message turned up in it');
  }
}
