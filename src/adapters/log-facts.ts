// What every observer that reads a log shares: the facts from that log, and the timing of a start-up.
import type { Facts } from '../core/agent/facts.ts';
import { EMPTY_TURN_LIMIT } from '../core/agent/loops.ts';
import type { Proposal } from '../core/agent/proposals.ts';
import { EMPTY_TRANSCRIPT, type Transcript } from '../core/agent/transcript.ts';
import { oneLine } from '../core/text.ts';
import type { AgentProcess } from './cli.ts';

/** What is known of a log that is being followed. */
interface FollowedLog {
  path: string | undefined;
  makesSense: boolean;
  transcript: Transcript;
}

/** A composer must stay this long in a new process, because a start-up offer can cover it just after it shows. */
const STAY_MS = 600;
/** Most CLIs start within the first of these times. On a slow machine, some take many times as long. */
const USUAL_START_MS = 10_000;
const SLOW_START_MS = 60_000;
/** A shorter sleep is a pause in the work, and showing each would make the state flicker. */
const SHORTEST_SLEEP_MS = 60_000;

/** A killed turn is never closed, not even by a resume. What an earlier process left says nothing about this one. */
export function transcriptSince(log: FollowedLog | undefined, startedAt: number): Transcript {
  if (!log?.makesSense) return EMPTY_TRANSCRIPT;
  const { transcript } = log;
  const { model, context, lastAnswer, progressAt } = transcript;
  return (progressAt ?? 0) >= startedAt ? transcript : { ...EMPTY_TRANSCRIPT, model, context, lastAnswer };
}

/** Returns the facts that come from the log in the same way for every CLI. */
export function logFacts(log: FollowedLog | undefined, transcript: Transcript): Partial<Facts> {
  const call = transcript.openCalls.at(-1);
  return {
    log: log?.path,
    turn: transcript.turn,
    busyWith: call && 'tool',
    doing: call && oneLine(call.label, 80),
    inCoordWait: call?.isCoordWait,
    looping: transcript.looping,
    repeatsEmptyTurns: (transcript.emptyTurns ?? 0) >= EMPTY_TURN_LIMIT,
    wakeUps: transcript.wakeUps,
    sleepsUntil: call?.at !== undefined && (call.sleepsMs ?? 0) >= SHORTEST_SLEEP_MS ? call.at + (call.sleepsMs ?? 0) : undefined,
    lastAnswer: transcript.lastAnswer,
    progressAt: transcript.progressAt,
    model: transcript.model,
    context: transcript.context,
    detail: transcript.turn?.error,
    warning:
      log && !log.makesSense ? `Its log has stopped making sense (${log.path}), so its state is read from the pane.` : undefined,
  };
}

/** Returns what differs from `logFacts` when the CLI is idle although its log has a turn open. Nothing says how that turn ended. */
export const unloggedEndFacts = ({ turn, progressAt }: Transcript, endedAt = progressAt): Partial<Facts> =>
  turn?.outcome === 'open' ? { turn: { ...turn, outcome: 'interrupted', endedAt }, busyWith: undefined, doing: undefined } : {};

export const proposalsOf = ({ openCalls }: Transcript): Proposal[] => openCalls.flatMap(({ proposals }) => proposals ?? []);

/** Tells when a CLI's start-up is over. */
export class StartUp {
  #shownAt: number | undefined;
  #over: boolean;
  private readonly processStartedAt: number;

  constructor({ process, known }: AgentProcess) {
    this.#over = known.started ?? false;
    this.processStartedAt = process.startedAt;
  }

  get over(): boolean {
    return this.#over;
  }

  /** A CLI is `usable` if its composer shows or a turn runs, with no dialog in the way. It is known to have been so `since` then. */
  note(usable: boolean, now: number, since = now): void {
    this.#shownAt = usable ? Math.min(this.#shownAt ?? now, since) : undefined;
    this.#over ||= this.#shownAt !== undefined && (now - this.#shownAt >= STAY_MS || now - this.processStartedAt > SLOW_START_MS);
  }

  /** A starting CLI gets quick looks, but not for ever. */
  lookInMs(now: number): number | undefined {
    if (this.#over) return undefined;
    const ageMs = now - this.processStartedAt;
    if (this.#shownAt !== undefined || ageMs < USUAL_START_MS) return 300;
    return ageMs < SLOW_START_MS ? 1000 : undefined;
  }
}

/** Measures how long something has been true without a break. */
export class Streak {
  #since: number | undefined;

  constructor(alreadyTrue = false) {
    this.#since = alreadyTrue ? -Infinity : undefined;
  }

  lasted(isTrue: boolean, now: number, ms: number): boolean {
    this.#since = isTrue ? (this.#since ?? now) : undefined;
    return this.#since !== undefined && now - this.#since >= ms;
  }
}
