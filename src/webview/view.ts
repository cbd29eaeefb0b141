// What the page is showing: which lanes, which stretch of time, and what is selected.
import {
  addEntry,
  emptyTimeline,
  firstAfter,
  forget,
  type JournalBatch,
  knownUntil,
  type Lane,
  parseEntry,
  type Span,
  spanAt,
  type Timeline,
} from '../core/views/timeline.ts';

export const MINUTE_MS = 60_000;
export const DAY_MS = 1440 * MINUTE_MS;

export interface LaneRow {
  root: string;
  timeline: Timeline;
  lane: Lane;
  name: string;
}
export type Row = LaneRow | { mesh: string };

/** The editor keeps these settings while the tab is hidden. */
export interface Settings {
  widthMs: number;
  /** The time at the right edge. Without one, that is now. */
  end?: number;
  selected?: { root: string; agent: string; at: number };
}

export class View {
  rows: Row[] = [];
  loaded = false;
  readonly sources = new Map<string, { label: string; timeline: Timeline }>();
  /** Each root's whole day takes the place of its preview once it has all come. */
  readonly #whole = new Map<string, Timeline>();
  #skewMs = 0;
  #laneCount = 0;
  #forgotAt = 0;

  constructor(public settings: Settings = { widthMs: 15 * MINUTE_MS }) {}

  get now(): number {
    return Date.now() + this.#skewMs;
  }

  get to(): number {
    return this.settings.end ?? this.now;
  }

  get from(): number {
    return this.to - this.settings.widthMs;
  }

  /** The moment whose states the labels show. */
  get moment(): number {
    return this.settings.selected?.at ?? this.to;
  }

  get lanes(): LaneRow[] {
    return this.rows.filter((row) => 'lane' in row);
  }

  get selectedRow(): LaneRow | undefined {
    const { selected } = this.settings;
    return selected && this.lanes.find(({ root, lane }) => root === selected.root && lane.id === selected.agent);
  }

  spanOf({ lane, timeline }: LaneRow, at: number): Span | undefined {
    return spanAt(lane, at, knownUntil(timeline, this.now));
  }

  receive(batch: JournalBatch): void {
    if (batch.kind === 'now') this.#finishRead(batch);
    else if (batch.kind !== 'previewed') this.#addLines(batch);
  }

  #addLines({ kind, root, label, text }: Extract<JournalBatch, { text: string }>): void {
    const timeline = (kind === 'lines' && this.#whole.get(root)) || emptyTimeline();
    for (const entry of text.split('\n').map(parseEntry)) if (entry) addEntry(timeline, entry);
    if (kind === 'lines') this.#whole.set(root, timeline);
    if (!this.sources.has(root)) this.sources.set(root, { label, timeline });
    if (kind === 'preview') this.#arrange();
  }

  /** The editor sends the time once it has passed on all that the journals hold. */
  #finishRead({ now, roots }: Extract<JournalBatch, { kind: 'now' }>): void {
    for (const [root, source] of this.sources) {
      const whole = this.#whole.get(root) ?? source.timeline;
      if (whole === source.timeline) continue;
      source.timeline = whole;
      this.#forgotAt = 0;
    }
    // The message took a while to come, so a small difference does not mean that the clocks differ.
    if (Math.abs(now - this.now) > 2000) this.#skewMs = now - Date.now();
    for (const root of this.sources.keys()) {
      if (roots.includes(root)) continue;
      this.sources.delete(root);
      this.#whole.delete(root);
    }
    const timelines = [...this.sources.values()].map(({ timeline }) => timeline);
    const timeToForget = this.now - this.#forgotAt > 10 * MINUTE_MS;
    if (timeToForget) {
      this.#forgotAt = this.now;
      for (const timeline of timelines) forget(timeline, this.now - DAY_MS - 60 * MINUTE_MS);
    }
    const count = timelines.reduce((sum, { lanes }) => sum + lanes.size, 0);
    if (timeToForget || count !== this.#laneCount) this.#arrange();
    this.#laneCount = count;
    this.loaded = true;
  }

  /** Keeps the time under `anchor`, a share of the width, where it is. */
  zoom(widthMs: number, anchor = 1): void {
    const width = Math.min(DAY_MS, Math.max(MINUTE_MS, widthMs));
    const end = this.from + anchor * this.settings.widthMs + (1 - anchor) * width;
    this.settings.widthMs = width;
    this.moveTo(end);
  }

  moveTo(end: number): void {
    const earliest = this.now - DAY_MS + this.settings.widthMs;
    const bounded = Math.max(end, earliest);
    this.settings.end = bounded >= this.now - this.settings.widthMs / 500 ? undefined : bounded;
  }

  select({ root, lane }: LaneRow, at: number): void {
    this.settings.selected = { root, agent: lane.id, at };
    if (at < this.from || at > this.to) this.moveTo(at + this.settings.widthMs / 2);
  }

  /** Moves the selection to the lane above or below, at the same moment. */
  stepLane(by: number): void {
    const { lanes, selectedRow } = this;
    const row = selectedRow ? lanes[Math.min(lanes.length - 1, Math.max(0, lanes.indexOf(selectedRow) + by))] : lanes[0];
    if (row) this.select(row, this.moment);
  }

  stepSpan(by: -1 | 1): void {
    const row = this.selectedRow;
    if (!row) return this.stepLane(0);
    const { spans } = row.lane;
    const index = firstAfter(spans, this.moment, ({ to }) => to);
    // From a gap, the span that `index` names is already the next.
    const span = spans[by > 0 && !this.spanOf(row, this.moment) ? index : index + by];
    if (span) this.select(row, (span.from + Math.min(span.to, knownUntil(row.timeline, this.now))) / 2);
  }

  #arrange(): void {
    this.rows = [...this.sources].flatMap(([root, { label, timeline }]) => {
      const meshOf = (lane: Lane | undefined): string | undefined => lane?.id.slice(0, lane.id.indexOf('/'));
      const order = (a = '', b = ''): number => a.localeCompare(b, undefined, { numeric: true });
      const lanes = [...timeline.lanes.values()].sort((a, b) => order(meshOf(a), meshOf(b)) || order(a.id, b.id));
      return lanes.flatMap((lane, index): Row[] => [
        ...(meshOf(lane) === meshOf(lanes[index - 1])
          ? []
          : [{ mesh: [meshOf(lane), label !== meshOf(lane) && label].filter(Boolean).join(' · ') }]),
        { root, timeline, lane, name: lane.id.slice(lane.id.indexOf('/') + 1) },
      ]);
    });
  }
}
