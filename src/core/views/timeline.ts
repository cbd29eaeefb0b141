// The journal's entries, and the lanes that they add up to.
import { type Reason, REASONS, type State, STATES } from '../agent/states.ts';

const MARKS = ['nudge', 'reset', 'restart'] as const;

/** Entries are arrays, because a busy day has some hundred thousand of them. */
export type Entry =
  | [at: number, kind: 'state', agent: string, state: State, reason: Reason | '', task: string, doing: string]
  | [at: number, kind: 'doing', agent: string, doing: string]
  | [at: number, kind: (typeof MARKS)[number], agent: string]
  | [at: number, kind: 'message', from: string, to: string, type: string, headline: string]
  /** Something has become of an agent's task. `good` is `yes` if the task is done, and `no` if it has failed or was sent back. */
  | [at: number, kind: 'task', agent: string, good: 'yes' | 'no', text: string]
  /** A supervisor starts, or is still there. */
  | [at: number, kind: 'start' | 'beat'];

/**
 * What the editor sends the page. A `preview` is the latest file, to show while the day loads, and `previewed` follows the last of them. `now` is the supervisor's
 * clock, which a remote window's may differ from.
 */
export type JournalBatch =
  | { kind: 'lines' | 'preview'; root: string; label: string; text: string }
  | { kind: 'previewed' }
  | { kind: 'now'; now: number; roots: string[] };

export const BEAT_MS = 30_000;
/** If the journal has no entry for longer than this, no supervisor was looking. */
export const SILENCE_MS = 3 * BEAT_MS;
const TAKEOVER_MS = 3000;

export interface Span {
  from: number;
  /** The end is Infinity while the span lasts. */
  to: number;
  state: State;
  reason?: Reason;
  task: string;
  /** Its last tool call that is known. */
  doing: string;
}

interface Mark {
  at: number;
  kind: (typeof MARKS)[number] | 'done' | 'setback';
  /** What has become of a task, for the kinds `done` and `setback`. */
  text?: string;
  /** For a nudge, this says whether the task, or without one the turn, was finished before the agent stopped short again. */
  worked?: boolean;
}

export interface Arrow {
  at: number;
  from: string;
  to: string;
  type: string;
  headline: string;
}

export interface Lane {
  id: string;
  spans: Span[];
  marks: Mark[];
  /** The nudge whose outcome is open. */
  pending?: { mark: Mark; isForTask: boolean };
}

/** A timeline is changed in place, as a day's worth is too much to copy for each entry. */
export interface Timeline {
  lanes: Map<string, Lane>;
  arrows: Arrow[];
  lastAt: number;
}

export const emptyTimeline = (): Timeline => ({ lanes: new Map(), arrows: [], lastAt: 0 });

const LENGTHS: Record<string, number> = {
  state: 7,
  doing: 4,
  nudge: 3,
  reset: 3,
  restart: 3,
  message: 6,
  task: 5,
  start: 2,
  beat: 2,
};

/** Returns undefined for a header, a line that was cut short, and a kind that a later release has added. */
export function parseEntry(line: string): Entry | undefined {
  try {
    const entry: unknown = JSON.parse(line);
    if (!Array.isArray(entry) || !Number.isFinite(entry[0]) || !(entry.length >= (LENGTHS[entry[1]] ?? Infinity)))
      return undefined;
    if (!entry.every((field, index) => index === 0 || typeof field === 'string')) return undefined;
    if (entry[1] === 'state' && !REASONS.includes(entry[4])) entry[4] = '';
    return entry[1] !== 'state' || STATES.includes(entry[3]) ? (entry as Entry) : undefined;
  } catch {
    return undefined;
  }
}

function closeSpan(lane: Lane, at: number): void {
  const last = lane.spans.at(-1);
  if (last?.to === Infinity) last.to = at;
  if (last && last.to === last.from) lane.spans.pop();
}

function recordNudgeOutcome(lane: Lane | undefined, worked: boolean): void {
  if (!lane?.pending) return;
  lane.pending.mark.worked = worked;
  lane.pending = undefined;
}

/** With no task to report, a nudge has worked once the turn that it began has ended with nothing left undone. */
function followNudgeWithoutTask(lane: Lane, state: State, reason: Reason | ''): void {
  // A turn that ends with a question is in the journal as a wait for a person.
  const hasEnded = state === 'ready' || reason === 'question';
  if (hasEnded && lane.pending?.isForTask === false) recordNudgeOutcome(lane, true);
}

function enterState(
  lane: Lane,
  at: number,
  [, , , state, given, task, doing]: Extract<Entry, [number, 'state', ...unknown[]]>,
): void {
  const reason = given || undefined;
  const last = lane.spans.at(-1);
  // Each file of the journal, and each supervisor, begins by saying again how things stand.
  if (last && last.to >= at && last.state === state && last.reason === reason && last.task === task) {
    last.to = Infinity;
    return;
  }
  closeSpan(lane, at);
  if (state === 'distracted' || state === 'error' || state === 'killed') recordNudgeOutcome(lane, false);
  if (state !== 'killed') lane.spans.push({ from: at, to: Infinity, state, reason, task, doing });
}

export function addEntry(timeline: Timeline, entry: Entry): void {
  const { lanes, lastAt } = timeline;
  // A clock that is set back must not put spans out of order.
  const at = Math.max(entry[0], lastAt);
  timeline.lastAt = at;
  if (entry[1] === 'start' || at - lastAt > SILENCE_MS)
    for (const lane of lanes.values()) closeSpan(lane, at - lastAt < TAKEOVER_MS ? at : lastAt);
  if (entry.length === 2) return;
  if (entry[1] === 'message') {
    const [, , from, to, type, headline] = entry;
    timeline.arrows.push({ at, from, to, type, headline });
    if (type === 'task-complete') recordNudgeOutcome(lanes.get(from), true);
    return;
  }
  const lane = lanes.get(entry[2]) ?? { id: entry[2], spans: [], marks: [] };
  const last = lane.spans.at(-1);
  lanes.set(lane.id, lane);
  if (entry[1] === 'state') {
    enterState(lane, at, entry);
    // Its report may wait for a busy recipient, and so reach the journal later.
    if (entry[3] === 'completing') recordNudgeOutcome(lane, true);
    followNudgeWithoutTask(lane, entry[3], entry[4]);
  } else if (entry[1] === 'doing') {
    if (last) last.doing = entry[3];
  } else if (entry[1] === 'task') {
    lane.marks.push({ at, kind: entry[3] === 'yes' ? 'done' : 'setback', text: entry[4] });
  } else if (MARKS.includes(entry[1])) {
    const mark = { at, kind: entry[1] };
    lane.marks.push(mark);
    if (mark.kind !== 'restart') recordNudgeOutcome(lane, false);
    if (mark.kind === 'nudge') lane.pending = { mark, isForTask: Boolean(last?.task) };
  }
}

/** Returns the index of the first item whose time is after `at`. */
export function firstAfter<T>(items: readonly T[], at: number, timeOf: (item: T) => number): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(items[middle] as T) > at) high = middle;
    else low = middle + 1;
  }
  return low;
}

export const between = <T extends { at: number }>(items: readonly T[], from: number, to: number): T[] =>
  items.slice(
    firstAfter(items, from - 1, ({ at }) => at),
    firstAfter(items, to, ({ at }) => at),
  );

/** Returns the time up to which the spans that have not ended can be vouched for. */
export const knownUntil = ({ lastAt }: Timeline, now: number): number => (now - lastAt > SILENCE_MS ? lastAt : now);

export function spanAt({ spans }: Lane, at: number, until: number): Span | undefined {
  const span = spans[firstAfter(spans, at, ({ to }) => to)];
  return span && span.from <= at && at <= until ? span : undefined;
}

/** Drops what ended before `at`, so that a timeline that stays open does not grow for ever. */
export function forget(timeline: Timeline, at: number): void {
  timeline.arrows = between(timeline.arrows, at, Infinity);
  for (const lane of timeline.lanes.values()) {
    lane.spans = lane.spans.slice(firstAfter(lane.spans, at, ({ to }) => to));
    lane.marks = between(lane.marks, at, Infinity);
    if (lane.spans.length === 0) timeline.lanes.delete(lane.id);
  }
}

export const USES = ['working', 'person', 'distracted', 'error', 'waiting', 'idle'] as const;
export type Use = (typeof USES)[number];

export function useOf({ state, reason }: Pick<Span, 'state' | 'reason'>): Use {
  if (state === 'working' || state === 'completing') return 'working';
  if (state === 'distracted' || state === 'error') return state;
  if (state !== 'blocked') return 'idle';
  return reason === 'permission' || reason === 'question' || reason === 'dialog' || reason === 'person' ? 'person' : 'waiting';
}

export interface Totals {
  ms: Record<Use, number>;
  nudges: { sent: number; worked: number };
}

/** Adds up where the agents' time went between two moments. */
export function totalsOf(timelines: Iterable<Timeline>, from: number, to: number, now: number): Totals {
  const totals = { ms: { working: 0, person: 0, distracted: 0, error: 0, waiting: 0, idle: 0 }, nudges: { sent: 0, worked: 0 } };
  for (const timeline of timelines) {
    const end = Math.min(to, knownUntil(timeline, now));
    for (const { spans, marks } of timeline.lanes.values()) {
      for (let index = firstAfter(spans, from, (span) => span.to); index < spans.length; index += 1) {
        const span = spans[index];
        if (!span || span.from >= end) break;
        totals.ms[useOf(span)] += Math.max(0, Math.min(span.to, end) - Math.max(span.from, from));
      }
      const nudges = between(marks, from, to).filter(({ kind }) => kind === 'nudge');
      totals.nudges.sent += nudges.length;
      totals.nudges.worked += nudges.filter(({ worked }) => worked).length;
    }
  }
  return totals;
}
