// Folds the events of a CLI's log into what is known of its latest turn.
import { endOf, oneLine, startOf } from '../text.ts';
import type { WakeUp } from './agent.ts';
import { type CallTrace, isLooping, LOOP_WINDOW } from './loops.ts';
import { type Proposal, textsOf } from './proposals.ts';

type TurnOutcome = 'done' | 'interrupted' | 'failed' | 'limited' | 'open';

export interface TurnEnd {
  outcome: Exclude<TurnOutcome, 'open'>;
  error?: string;
  /** Whether the failure is a refused or missing credential. */
  login?: boolean;
  /** Whether the failure is that the conversation no longer fits the model's context. */
  isContextFull?: boolean;
  /** An old release logs no end; its answer is taken for one until a tool call follows. */
  tentative?: boolean;
}

/** The two ends of something that the model said, which overlap if it is short. */
export interface Answer {
  start: string;
  end: string;
  /** Parts with the same key are one answer. */
  key?: string;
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
  /** What the model has said since its last tool call. */
  answer?: Answer;
  /** The plan that the turn has proposed, for a CLI that asks about it once the turn is over. */
  plan?: string;
  /** Whether it has had neither a typed prompt nor a tool call. */
  isEmpty?: boolean;
  /** Whether the conversation has been compacted since the turn ended. */
  wasCompacted?: boolean;
  /** Whether it is known only from what a screen shows. */
  isFromScreen?: boolean;
}

interface PermissionRequest {
  id: string;
  proposal?: Proposal;
}

/** What a log record means, in terms that are the same for every CLI. */
export type LogEvent = { at?: number } & (
  | { kind: 'turn-start'; isAutomatic?: boolean }
  | { kind: 'prompt'; text: string; typed: boolean; starts: 'always' | 'if-closed' | 'never' }
  | { kind: 'output' }
  | { kind: 'answer'; text: string; key?: string }
  | { kind: 'plan'; text: string }
  | { kind: 'compacted'; context?: number }
  | { kind: 'wake-up'; id: string; firesAt: number; repeatsForMs?: number }
  // This is a sign of life that says nothing about whether a turn is open.
  | { kind: 'progress' }
  | {
      kind: 'call';
      id: string;
      label: string;
      proposals?: Proposal[];
      signature: string;
      waits: boolean;
      sleepsMs?: number;
      isCoordWait?: boolean;
    }
  | { kind: 'result'; id: string; signature: string; isDenied?: boolean }
  | ({ kind: 'permission-asked' } & PermissionRequest)
  | { kind: 'permission-answered'; id: string }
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
  /** The requests that wait for a person, oldest first, for a CLI that logs them. */
  permissionRequests?: readonly PermissionRequest[];
  progressAt?: number;
  lastPrompt?: string;
  lastAnswer?: string;
  /** How many empty turns came right before this one, which is empty too. */
  emptyTurns?: number;
  wakeUps?: readonly WakeUp[];
  model?: string;
  context?: { used: number; window?: number };
}

export const EMPTY_TRANSCRIPT: Transcript = { openCalls: [], finishedCalls: [], looping: false };
const NO_CALLS = EMPTY_TRANSCRIPT;
const OPEN_CALL_LIMIT = 200;
const TEXT_LIMITS = { id: 200, label: 400, prompt: 200, error: 2000, model: 100, answerStart: 600, answerEnd: 4000 };
/** A proposal is kept to be shown to whoever approves it, so it is kept whole or not at all. This is for all open calls together. */
const PROPOSAL_CHARACTERS = 500_000;
const WAKE_UP_LIMIT = 50;
/** A turn that a CLI starts by itself follows the last within 0.2 s. */
export const EMPTY_TURN_GAP_MS = 2000;
const OUR_MARKER = /\[tx [\w.-]+\]/;

export const isOpen = (transcript: Transcript): boolean => transcript.turn?.outcome === 'open';

export const hasFailed = (turn: Turn | undefined): boolean =>
  turn?.outcome === 'failed' && !(turn.isContextFull && turn.wasCompacted);

export const answerOf = (text: string, key?: string): Answer => ({
  start: startOf(text, TEXT_LIMITS.answerStart),
  end: endOf(text, TEXT_LIMITS.answerEnd),
  key,
});

function withTurnStarted(transcript: Transcript, at: number): Transcript {
  const { turn, emptyTurns = 0 } = transcript;
  const followsEmptyTurn = turn?.isEmpty && turn.outcome === 'done' && at - (turn.endedAt ?? 0) < EMPTY_TURN_GAP_MS;
  return {
    ...transcript,
    ...NO_CALLS,
    ...(transcript.permissionRequests && { permissionRequests: [] }),
    turn: { startedAt: at, outcome: 'open', isEmpty: true },
    emptyTurns: followsEmptyTurn ? emptyTurns + 1 : 0,
    progressAt: at,
  };
}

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
  return {
    ...transcript,
    lastPrompt: startOf(event.text, TEXT_LIMITS.prompt),
    emptyTurns: 0,
    turn: { ...transcript.turn, personAt, isEmpty: undefined },
  };
}

/** A turn that is `done` still takes an answer, as each block of a message is logged with the message's end. */
function withAnswer(transcript: Transcript, text: string, key: string | undefined): Transcript {
  const { turn } = transcript;
  if (!turn || text.trim() === '') return transcript;
  const earlier = key !== undefined && turn.answer?.key === key ? turn.answer : undefined;
  const joined = answerOf((earlier?.end ?? '') + text, key);
  const answer = earlier ? { ...joined, start: startOf(earlier.start + text, TEXT_LIMITS.answerStart) } : joined;
  return { ...transcript, lastAnswer: answer.end, turn: { ...turn, answer } };
}

const sizeOf = ({ proposals = [] }: Pick<Call, 'proposals'>): number =>
  proposals.flatMap(textsOf).reduce((sum, text) => sum + text.length, 0);

function withCall(before: Transcript, event: Call, at: number): Transcript {
  const transcript = withProgress(before, at, true);
  const { turn, openCalls } = transcript;
  if (turn?.outcome !== 'open') return transcript;
  const fits = [...openCalls, event].reduce((sum, call) => sum + sizeOf(call), 0) <= PROPOSAL_CHARACTERS;
  const texts = { id: startOf(event.id, TEXT_LIMITS.id), label: startOf(event.label, TEXT_LIMITS.label) };
  const call = { ...event, ...texts, proposals: fits ? event.proposals : undefined };
  return {
    ...transcript,
    turn: turn.isEmpty || turn.answer ? { ...turn, isEmpty: undefined, answer: undefined } : turn,
    emptyTurns: 0,
    openCalls: [...openCalls, call].slice(-OPEN_CALL_LIMIT),
  };
}

function withPermissionRequest(transcript: Transcript, { id, proposal }: PermissionRequest): Transcript {
  const earlier = (transcript.permissionRequests ?? []).slice(-OPEN_CALL_LIMIT);
  const proposals = [...earlier, { proposal }].flatMap((request) => request.proposal ?? []);
  const request = {
    id: startOf(id, TEXT_LIMITS.id),
    proposal: sizeOf({ proposals }) <= PROPOSAL_CHARACTERS ? proposal : undefined,
  };
  return { ...transcript, permissionRequests: [...earlier, request] };
}

function withWakeUp(transcript: Transcript, event: Extract<LogEvent, { kind: 'wake-up' }>, at: number): Transcript {
  const id = startOf(event.id, TEXT_LIMITS.id);
  const wakeUp = { id, setAt: at, at: event.firesAt, repeatsUntil: event.repeatsForMs && at + event.repeatsForMs };
  const others = transcript.wakeUps?.filter((other) => other.id !== id) ?? [];
  return { ...transcript, wakeUps: [...others, wakeUp].slice(-WAKE_UP_LIMIT) };
}

function withCompaction(transcript: Transcript, used: number | undefined, at: number): Transcript {
  const { turn } = transcript;
  const context = used === undefined ? transcript.context : { ...transcript.context, used };
  if (isOpen(transcript)) return { ...transcript, context, progressAt: at };
  return turn ? { ...transcript, context, turn: { ...turn, wasCompacted: true } } : transcript;
}

function withCallResult(transcript: Transcript, id: string, signature: string, at: number): Transcript {
  const call = transcript.openCalls.find((open) => open.id === id);
  if (!call) return foldEvent(transcript, { kind: 'progress', at });
  const trace = { signature: `${call.signature}>${signature}`, waits: call.waits };
  const finishedCalls = [...transcript.finishedCalls, trace].slice(-LOOP_WINDOW);
  const openCalls = transcript.openCalls.filter((open) => open !== call);
  return { ...transcript, openCalls, finishedCalls, looping: isLooping(finishedCalls), progressAt: at };
}

function withTurnEnded(
  transcript: Transcript,
  { outcome, error: errorText, login, isContextFull, tentative }: TurnEnd,
  at: number,
): Transcript {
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
    turn: { ...turn, outcome, error, login, isContextFull, tentative, endedAt: at },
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
    case 'answer':
      return withAnswer(transcript, event.text, event.key && startOf(event.key, TEXT_LIMITS.id));
    case 'plan':
      return transcript.turn && event.text.length <= PROPOSAL_CHARACTERS
        ? { ...transcript, turn: { ...transcript.turn, plan: event.text } }
        : transcript;
    case 'compacted':
      return withCompaction(transcript, event.context, at);
    case 'wake-up':
      return withWakeUp(transcript, event, at);
    case 'call':
      return withCall(transcript, event, at);
    case 'result':
      return withCallResult(transcript, startOf(event.id, TEXT_LIMITS.id), event.signature, at);
    case 'permission-asked':
      return withPermissionRequest(transcript, event);
    case 'permission-answered':
      return { ...transcript, permissionRequests: transcript.permissionRequests?.filter(({ id }) => id !== event.id) };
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
  (event.kind === 'turn-start' && !event.isAutomatic) || (event.kind === 'prompt' && event.starts === 'always');
