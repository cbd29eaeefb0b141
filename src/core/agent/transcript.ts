// Folds the events of a CLI's log into what is known of its latest turn.
import { oneLine, startOf } from '../text.ts';
import { type CallTrace, isLooping, LOOP_WINDOW } from './loops.ts';

export type TurnOutcome = 'done' | 'interrupted' | 'failed' | 'limited' | 'open';

export interface TurnEnd {
  outcome: Exclude<TurnOutcome, 'open'>;
  error?: string;
  /** Whether the failure is a refused or missing credential. */
  login?: boolean;
  /** An old release logs no end; its answer is taken for one until a tool call follows. */
  tentative?: boolean;
}

export interface Turn extends Omit<TurnEnd, 'outcome'> {
  startedAt: number;
  endedAt?: number;
  outcome: TurnOutcome;
  /** When a person last typed a prompt of their own into it. */
  personAt?: number;
  resetsAt?: number;
  /** Whether the CLI has said that it will carry on by itself when the limit resets. */
  resumesItself?: boolean;
}

/** What a log record means, in terms that are the same for every CLI. */
export type LogEvent = { at?: number } & (
  | { kind: 'turn-start' }
  | { kind: 'prompt'; text: string; typed: boolean; starts: 'always' | 'if-closed' | 'never' }
  | { kind: 'output' }
  // This is a sign of life that says nothing about whether a turn is open.
  | { kind: 'progress' }
  | { kind: 'call'; id: string; label: string; command?: string; signature: string; waits: boolean; isCoordWait?: boolean }
  | { kind: 'result'; id: string; signature: string }
  | ({ kind: 'turn-end' } & TurnEnd)
  | { kind: 'limit'; resetsAt?: number; resumesItself?: boolean }
  | { kind: 'usage'; key: string; input: number; output: number; context: number; window?: number }
  | { kind: 'model'; model: string }
  // This stands for a line too long to parse, of which only the start is known.
  | { kind: 'oversized'; head: string }
);

type Call = Extract<LogEvent, { kind: 'call' }>;

/** All that is remembered of a log. It stays small however long the log is. */
export interface Transcript {
  turn?: Turn;
  openCalls: readonly Call[];
  finishedCalls: readonly CallTrace[];
  looping: boolean;
  progressAt?: number;
  lastPrompt?: string;
  model?: string;
  context?: { used: number; window?: number };
}

export const EMPTY_TRANSCRIPT: Transcript = { openCalls: [], finishedCalls: [], looping: false };
const NO_CALLS = EMPTY_TRANSCRIPT;
const OPEN_CALL_LIMIT = 200;
const TEXT_LIMITS = { id: 200, label: 400, prompt: 200, error: 2000, model: 100, command: 8000 };
const OUR_MARKER = /\[tx [\w.-]+\]/;

export const isOpen = (transcript: Transcript): boolean => transcript.turn?.outcome === 'open';

const withTurnStarted = (transcript: Transcript, at: number): Transcript => ({
  ...transcript,
  ...NO_CALLS,
  turn: { startedAt: at, outcome: 'open' },
  progressAt: at,
});

/** Records that the model is at work. A log can begin mid-turn, and a hook or an old release can carry on past an answer. */
function withProgress(transcript: Transcript, at: number, reopens: boolean): Transcript {
  const { turn } = transcript;
  if (!turn) return withTurnStarted(transcript, at);
  if (turn.outcome === 'open') return { ...transcript, progressAt: at };
  if (!turn.tentative && !(reopens && turn.outcome === 'done')) return transcript;
  return { ...transcript, progressAt: at, turn: { startedAt: turn.startedAt, personAt: turn.personAt, outcome: 'open' } };
}

function withPrompt(before: Transcript, event: Extract<LogEvent, { kind: 'prompt' }>, at: number): Transcript {
  // Claude Code can write a log's first prompt after the answer to it.
  const late = before.lastPrompt === undefined && before.turn !== undefined && at < before.turn.startedAt;
  if (late) return { ...before, lastPrompt: startOf(event.text, TEXT_LIMITS.prompt) };
  const starts = event.starts === 'always' || (event.starts === 'if-closed' && !isOpen(before));
  const transcript = starts ? withTurnStarted(before, at) : before;
  if (!event.typed || transcript.turn?.outcome !== 'open') return transcript;
  const personAt = OUR_MARKER.test(event.text) ? transcript.turn.personAt : at;
  return { ...transcript, lastPrompt: startOf(event.text, TEXT_LIMITS.prompt), turn: { ...transcript.turn, personAt } };
}

function withCallResult(transcript: Transcript, id: string, signature: string, at: number): Transcript {
  const call = transcript.openCalls.find((open) => open.id === id);
  if (!call) return foldEvent(transcript, { kind: 'progress', at });
  const trace = { signature: `${call.signature}>${signature}`, waits: call.waits };
  const finishedCalls = [...transcript.finishedCalls, trace].slice(-LOOP_WINDOW);
  const openCalls = transcript.openCalls.filter((open) => open !== call);
  return { ...transcript, openCalls, finishedCalls, looping: isLooping(finishedCalls), progressAt: at };
}

function withTurnEnded(transcript: Transcript, { outcome, error: errorText, login, tentative }: TurnEnd, at: number): Transcript {
  const turn = transcript.turn ?? { startedAt: at, outcome: 'open' };
  // Several records can close one turn. The first says how, unless it only said `done`.
  if (turn.outcome !== 'open' && turn.outcome !== 'done') return transcript;
  if (tentative && transcript.openCalls.length > 0) return transcript;
  const error = errorText && startOf(errorText, TEXT_LIMITS.error);
  // A remark between two calls must not hide a loop.
  const finishedCalls = tentative ? transcript.finishedCalls : [];
  return {
    ...transcript,
    ...NO_CALLS,
    finishedCalls,
    progressAt: at,
    turn: { ...turn, outcome, error, login, tentative, endedAt: at },
  };
}

export function foldEvent(transcript: Transcript, event: LogEvent): Transcript {
  const at = event.at ?? transcript.progressAt ?? 0;
  switch (event.kind) {
    case 'turn-start':
      return withTurnStarted(transcript, at);
    case 'prompt':
      return withPrompt(transcript, event, at);
    case 'output':
      return withProgress(transcript, at, false);
    case 'progress':
      return isOpen(transcript) ? { ...transcript, progressAt: at } : transcript;
    case 'call': {
      const next = withProgress(transcript, at, true);
      // A command is kept to be shown to whoever approves it, so it is kept whole or not at all.
      const command = event.command && event.command.length <= TEXT_LIMITS.command ? event.command : undefined;
      const call = { ...event, command, id: startOf(event.id, TEXT_LIMITS.id), label: startOf(event.label, TEXT_LIMITS.label) };
      return isOpen(next) ? { ...next, openCalls: [...next.openCalls, call].slice(-OPEN_CALL_LIMIT) } : next;
    }
    case 'result':
      return withCallResult(transcript, startOf(event.id, TEXT_LIMITS.id), event.signature, at);
    case 'turn-end':
      return withTurnEnded(transcript, event, at);
    case 'limit': {
      const { turn } = transcript;
      const limit = { resetsAt: event.resetsAt ?? turn?.resetsAt, resumesItself: event.resumesItself ?? turn?.resumesItself };
      return turn ? { ...transcript, turn: { ...turn, ...limit } } : transcript;
    }
    case 'usage':
      return { ...transcript, context: { used: event.context, window: event.window } };
    case 'model':
      return event.model === transcript.model ? transcript : { ...transcript, model: oneLine(event.model, TEXT_LIMITS.model) };
    case 'oversized': {
      // It was most likely a tool's result. If its start does not say whose, no call may be left open for ever.
      const others = transcript.openCalls.filter((call) => !event.head.includes(call.id));
      return { ...transcript, ...NO_CALLS, openCalls: others.length < transcript.openCalls.length ? others : [] };
    }
  }
}

/** Whether folding from this event on gives the same turn as folding the whole log. */
export const startsAfresh = (event: LogEvent): boolean =>
  event.kind === 'turn-start' || (event.kind === 'prompt' && event.starts === 'always');
