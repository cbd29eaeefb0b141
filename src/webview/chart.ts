// Draws the lanes. Only the rows on the screen are visited, and no lane draws more than one rectangle a pixel.
import { type Arrow, between, firstAfter, knownUntil, type Span, type Use, useOf, USES } from '../core/views/timeline.ts';
import type { LaneRow, View } from './view.ts';

export const ROW_PX = 24;
export const AXIS_PX = 24;
const RIGHT_PX = 12;
/** Among more arrows than this, no single one could be followed. */
const ARROW_LIMIT = 150;
const TICKS_S = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200];
/** Colour is not the only sign: how much an agent needs looking at is also its bar's height. */
const HEIGHTS: Record<Use, number> = { working: 14, person: 18, distracted: 18, error: 18, waiting: 8, idle: 3 };
/** These uses win when several spans share a pixel, unless the others take nearly all of it. */
const TROUBLE: Use[] = ['error', 'distracted', 'person'];

/** A nudge is drawn as a triangle, and a reset as a diamond. */
const MARK_CORNERS = {
  nudge: [
    { dx: -5, dy: -11 },
    { dx: 5, dy: -11 },
    { dx: 0, dy: -2 },
  ],
  reset: [
    { dx: 0, dy: -12 },
    { dx: 5.5, dy: -6 },
    { dx: 0, dy: 0 },
    { dx: -5.5, dy: -6 },
  ],
};

export interface Theme extends Record<Use, string> {
  text: string;
  faint: string;
  rule: string;
  page: string;
  focus: string;
  onBar: string;
  font: string;
}

export function readTheme(): Theme {
  const style = getComputedStyle(document.body);
  const names = [...Object.keys(HEIGHTS), 'text', 'faint', 'rule', 'page', 'focus', 'onBar'];
  return {
    ...(Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()])) as unknown as Theme),
    font: style.fontFamily,
  };
}

export const labelPx = (width: number): number => Math.round(Math.min(230, Math.max(110, width * 0.24)));
export const plotPx = (width: number): number => Math.max(1, width - labelPx(width) - RIGHT_PX);
export const clock = (at: number, seconds = true): string =>
  new Date(at).toLocaleTimeString([], {
    hour: '2-digit',
    minute: '2-digit',
    second: seconds ? '2-digit' : undefined,
    hourCycle: 'h23',
  });

export class Chart {
  readonly #left: number;
  readonly #from: number;
  readonly #to: number;
  readonly #scale: number;

  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly view: View,
    private readonly theme: Theme,
    private readonly box: { width: number; height: number; scroll: number },
  ) {
    this.#left = labelPx(box.width);
    this.#to = view.to;
    this.#from = this.#to - view.settings.widthMs;
    this.#scale = plotPx(box.width) / view.settings.widthMs;
  }

  draw(): void {
    const { pen, view, theme, box } = this;
    const first = Math.floor(box.scroll / ROW_PX);
    const shown = view.rows
      .slice(first, first + Math.ceil(box.height / ROW_PX) + 1)
      .map((row, index) => ({ row, y: this.#middleOf(first + index) }));
    const selected = view.selectedRow;
    const ticks = this.#ticks();
    pen.clearRect(0, 0, box.width, box.height);
    pen.textBaseline = 'middle';
    for (const at of ticks) this.#fill(theme.rule, Math.round(this.#x(at)), AXIS_PX, 1, box.height);
    for (const { row, y } of shown) {
      if (!('lane' in row)) continue;
      this.#spans(row, y);
      this.#marks(row, y);
    }
    this.#arrows();
    this.#fill(theme.page, 0, 0, this.#left, box.height);
    for (const { row, y } of shown) {
      if ('lane' in row) this.#label(row, y, row === selected);
      else this.#text(row.mesh, 8, y + 2, box.width / 2, theme.text, 'bold 12px');
    }
    const cursor = view.settings.selected && this.#x(view.moment);
    if (cursor !== undefined && cursor >= this.#left) this.#fill(theme.focus, Math.round(cursor), AXIS_PX, 1, box.height);
    this.#fill(theme.page, 0, 0, box.width, AXIS_PX);
    this.#fill(theme.rule, 0, AXIS_PX - 1, box.width, 1);
    const seconds = (ticks[1] ?? Infinity) - (ticks[0] ?? 0) < 60_000;
    for (const at of ticks)
      if (this.#x(at) + 56 < box.width) this.#text(clock(at, seconds), this.#x(at) + 3, AXIS_PX / 2, 80, theme.faint, '11px');
  }

  #x(at: number): number {
    return this.#left + (at - this.#from) * this.#scale;
  }

  #middleOf(index: number): number {
    return AXIS_PX + index * ROW_PX + ROW_PX / 2 - this.box.scroll;
  }

  #fill(colour: string, x: number, y: number, width: number, height: number): void {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  /** Draws text, cut to fit `room`, and returns the width that it took. */
  #text(text: string, x: number, y: number, room: number, colour: string, font: string): number {
    const { pen } = this;
    pen.font = `${font} ${this.theme.font}`;
    pen.fillStyle = colour;
    let shown = text.slice(0, Math.ceil(room / 3));
    if (shown !== text || pen.measureText(shown).width > room) {
      while (shown && pen.measureText(`${shown}…`).width > room) shown = shown.slice(0, Math.floor(shown.length * 0.92));
      shown &&= `${shown}…`;
    }
    pen.fillText(shown, x, y);
    return pen.measureText(shown).width;
  }

  /** Returns the times of the axis's ticks, which fall on round local times. */
  #ticks(): number[] {
    const stepMs = 1000 * (TICKS_S.find((step) => step * 1000 * this.#scale >= 80) ?? 86_400);
    const offset = new Date(this.#from).getTimezoneOffset() * 60_000;
    const first = Math.ceil((this.#from - offset) / stepMs) * stepMs + offset;
    return Array.from({ length: Math.max(0, Math.floor((this.#to - first) / stepMs) + 1) }, (_, index) => first + index * stepMs);
  }

  #spans({ lane, timeline }: LaneRow, y: number): void {
    const { pen, theme } = this;
    const end = Math.min(this.#to, knownUntil(timeline, this.view.now));
    // The bars are gathered by colour, as changing the pen's colour for each of a day's spans costs more than all else.
    const bars = USES.map((): number[] => []);
    const weights = USES.map(() => 0);
    const captions: [Span, x: number, room: number][] = [];
    let pixel: number | undefined;
    const closePixel = (): void => {
      if (pixel !== undefined) bars[weights.indexOf(Math.max(...weights))]?.push(pixel, 1);
      pixel = undefined;
      weights.fill(0);
    };
    const { spans } = lane;
    for (let index = firstAfter(spans, this.#from, ({ to }) => to); index < spans.length; index += 1) {
      const span = spans[index];
      if (!span || span.from >= end) break;
      const from = this.#x(Math.max(span.from, this.#from));
      const to = this.#x(Math.min(span.to, end));
      const use = useOf(span);
      const slot = USES.indexOf(use);
      const x = Math.floor(from);
      if (pixel !== x || to - from >= 2) closePixel();
      if (to - from < 2) {
        pixel = x;
        weights[slot] = (weights[slot] ?? 0) + (to - from) * (TROUBLE.includes(use) ? 4 : 1);
        if (Math.floor(to) > x + 1) bars[slot]?.push(x + 1, 1);
      } else {
        bars[slot]?.push(x, Math.floor(to) - x - (to - from > 8 ? 1 : 0));
        if (to - from > 48 && HEIGHTS[use] >= 14) captions.push([span, x + 5, to - from - 9]);
      }
    }
    closePixel();
    for (const [slot, use] of USES.entries()) {
      const pairs = bars[slot] ?? [];
      pen.fillStyle = theme[use];
      for (let index = 0; index < pairs.length; index += 2)
        pen.fillRect(pairs[index] ?? 0, Math.round(y - HEIGHTS[use] / 2), pairs[index + 1] ?? 0, HEIGHTS[use]);
    }
    for (const [span, x, room] of captions) this.#text(captionOf(span), x, y + 0.5, room, theme.onBar, '11px');
  }

  /** Draws a lane's nudges, resets, restarts and what became of its tasks, leaving out any that would overlap the one before. */
  #marks({ lane }: LaneRow, y: number): void {
    const { pen, theme } = this;
    let lastX = -Infinity;
    for (const { at, kind } of between(lane.marks, this.#from, this.#to)) {
      const x = this.#x(at);
      if (x - lastX < 9) continue;
      lastX = x;
      if (kind === 'done' || kind === 'setback') {
        this.#fill(theme.page, x - 6, y - 7, 12, 14);
        this.#text(kind === 'done' ? '✓' : '✕', x - 5, y + 1, 20, kind === 'done' ? theme.text : theme.error, 'bold 12px');
        continue;
      }
      pen.beginPath();
      if (kind === 'restart') pen.arc(x, y - 6, 4.5, 0, 2 * Math.PI);
      else for (const { dx, dy } of MARK_CORNERS[kind]) pen.lineTo(x + dx, y + dy);
      pen.closePath();
      pen.fillStyle = theme.text;
      pen.strokeStyle = theme.page;
      pen.lineWidth = 2;
      pen.stroke();
      pen.fill();
    }
  }

  /** An arrow to or from the person, who has no lane, is short. With too many arrows, only the selected agent's are drawn. */
  #arrows(): void {
    const { pen, view, theme, box } = this;
    pen.strokeStyle = theme.text;
    pen.fillStyle = theme.text;
    pen.lineWidth = 1;
    for (const [root, { timeline }] of view.sources) {
      const rows = new Map(
        view.rows.flatMap((row, index) => ('lane' in row && row.root === root ? [[row.lane.id, this.#middleOf(index)]] : [])),
      );
      const isShown = (id: string): boolean => (rows.get(id) ?? -1) > 0 && (rows.get(id) ?? 0) < box.height;
      const latest = (test: (id: string) => boolean): Arrow[] => {
        const found: Arrow[] = [];
        for (let index = firstAfter(timeline.arrows, this.#to, ({ at }) => at) - 1; found.length <= ARROW_LIMIT; index -= 1) {
          const arrow = timeline.arrows[index];
          if (!arrow || arrow.at < this.#from) break;
          if (test(arrow.from) || test(arrow.to)) found.push(arrow);
        }
        return found;
      };
      const all = latest(isShown);
      const own = view.settings.selected?.agent;
      const arrows = all.length <= ARROW_LIMIT ? all : own === undefined ? [] : latest((id) => id === own);
      for (const { at, from, to } of arrows) {
        const x = Math.round(this.#x(at)) + 0.5;
        const start = rows.get(from) ?? (rows.get(to) ?? 0) - 15;
        const tip = rows.get(to) === undefined ? start - 15 : (rows.get(to) ?? 0) - 4 * Math.sign((rows.get(to) ?? 0) - start);
        const back = tip > start ? -5 : 5;
        pen.beginPath();
        pen.moveTo(x, start);
        pen.lineTo(x, tip);
        pen.moveTo(x - 3, tip + back);
        pen.lineTo(x, tip);
        pen.lineTo(x + 3, tip + back);
        pen.stroke();
      }
    }
  }

  #label(row: LaneRow, y: number, selected: boolean): void {
    const { pen, theme, view } = this;
    const span = view.spanOf(row, view.moment);
    if (span) this.#fill(theme[useOf(span)], 14, y - 4, 8, 8);
    const used = this.#text(row.name, 28, y, this.#left - 34, span ? theme.text : theme.faint, '12px');
    if (span) this.#text(span.state, 34 + used, y, this.#left - 40 - used, theme.faint, '11px');
    if (!selected) return;
    pen.strokeStyle = theme.focus;
    pen.lineWidth = 1;
    pen.strokeRect(0.5, Math.round(y - ROW_PX / 2) + 0.5, this.box.width - 1, ROW_PX - 1);
  }
}

const captionOf = ({ state, reason, task, doing }: Span): string =>
  state === 'working' ? task || doing || state : (reason ?? state);
