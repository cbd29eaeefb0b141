// The timeline page: its controls, and when it is drawn.
import type { JournalBatch } from '../core/views/timeline.ts';
import { AXIS_PX, Chart, labelPx, plotPx, readTheme, ROW_PX } from './chart.ts';
import { element, KEYS_HELP, momentWords, showDetails, showSummary } from './panels.ts';
import { DAY_MS, MINUTE_MS, type Settings, View } from './view.ts';

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): Settings | undefined;
  setState(state: Settings): void;
};

const ZOOMS = { '1m': 1, '5m': 5, '15m': 15, '1h': 60, '6h': 360, '24h': 1440 };
/** Adding up a whole day takes several frames' time, so it waits for a pause. */
const SUMMARY_MS = 250;
const DRAG_PX = 4;

const editor = acquireVsCodeApi();
const view = new View(editor.getState());
let theme = readTheme();
let frame = 0;
let summaryTimer = 0;

function button(text: string, label: string, action: () => void): HTMLButtonElement {
  const made = Object.assign(element('button', '', text), { ariaLabel: label });
  made.addEventListener('click', () => {
    action();
    changed();
  });
  return made;
}

function goLive(): void {
  view.settings = { widthMs: view.settings.widthMs };
}

const zooms = Object.entries(ZOOMS).map(([text, minutes]) => ({
  minutes,
  control: button(text, `Show ${text}`, () => zoomAtSelection(minutes * MINUTE_MS)),
}));
const live = button('Live', 'Follow the present', goLive);
const moment = element('span', 'moment');
const summary = element('section', 'summary');
const details = element('section', 'details');
const canvas = element('canvas');
const spacer = element('div');
const empty = element('p', 'empty');
const lanes = Object.assign(element('div', 'lanes', canvas, spacer), {
  tabIndex: 0,
  role: 'application',
  ariaLabel: `Timeline. ${KEYS_HELP}`,
});
Object.assign(summary, { ariaLabel: 'Where the time went' });
Object.assign(details, { ariaLabel: 'The selected span', ariaLive: 'polite' });
document.body.append(element('header', '', ...zooms.map(({ control }) => control), live, moment), summary, empty, lanes, details);

function draw(): void {
  frame = 0;
  const { clientWidth: width, clientHeight: height, scrollTop: scroll } = lanes;
  const pen = canvas.getContext('2d');
  const ratio = window.devicePixelRatio;
  const size = { width: Math.round(width * ratio), height: Math.round(height * ratio) };
  if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  spacer.style.height = `${Math.max(0, AXIS_PX + view.rows.length * ROW_PX + 8 - height)}px`;
  pen?.setTransform(ratio, 0, 0, ratio, 0, 0);
  if (pen) new Chart(pen, view, theme, { width, height, scroll }).draw();

  for (const { minutes, control } of zooms) control.ariaPressed = String(minutes * MINUTE_MS === view.settings.widthMs);
  live.ariaPressed = String(view.settings.end === undefined);
  moment.textContent = view.loaded ? momentWords(view) : 'Reading the rest of the day…';
  empty.hidden = view.rows.length > 0;
  empty.textContent = view.loaded
    ? 'Nothing has happened yet. Agents appear here once they run in tmux; "TX: Start Demo" shows some.'
    : 'Reading the journal…';
  showDetails(details, view);
}

function redraw(): void {
  frame ||= requestAnimationFrame(draw);
  summaryTimer ||= window.setTimeout(() => {
    summaryTimer = 0;
    showSummary(summary, view);
  }, SUMMARY_MS);
}

function changed(): void {
  editor.setState(view.settings);
  redraw();
}

/** Returns where in the plot a pointer is, from 0 to 1. */
const shareAt = (clientX: number): number =>
  (clientX - lanes.getBoundingClientRect().left - labelPx(lanes.clientWidth)) / plotPx(lanes.clientWidth);

function zoomAtSelection(widthMs: number): void {
  view.zoom(widthMs, Math.min(1, Math.max(0, (view.moment - view.from) / view.settings.widthMs)));
}

function peek(): void {
  const row = view.selectedRow;
  if (row) editor.postMessage({ kind: 'peek', root: row.root, agent: row.lane.id });
}

function revealSelected(): void {
  const row = view.selectedRow;
  const top = row ? view.rows.indexOf(row) * ROW_PX : lanes.scrollTop + ROW_PX;
  lanes.scrollTop = Math.max(Math.min(lanes.scrollTop, top - ROW_PX), top + AXIS_PX + ROW_PX - lanes.clientHeight);
}

function pan(share: number): void {
  view.moveTo(view.to + share * view.settings.widthMs);
  view.settings.selected = undefined;
}

const KEY_HANDLERS: Record<string, (shift: boolean) => void> = {
  ArrowUp: () => view.stepLane(-1),
  ArrowDown: () => view.stepLane(1),
  PageUp: () => view.stepLane(-10),
  PageDown: () => view.stepLane(10),
  ArrowLeft: (shift) => (shift ? pan(-0.25) : view.stepSpan(-1)),
  ArrowRight: (shift) => (shift ? pan(0.25) : view.stepSpan(1)),
  '+': () => zoomAtSelection(view.settings.widthMs / 2),
  '=': () => zoomAtSelection(view.settings.widthMs / 2),
  '-': () => zoomAtSelection(view.settings.widthMs * 2),
  Home: () => pan(-DAY_MS / view.settings.widthMs),
  End: goLive,
  Escape: () => {
    view.settings.selected = undefined;
  },
  Enter: peek,
};

lanes.addEventListener('keydown', (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEY_HANDLERS, event.key)) return;
  event.preventDefault();
  KEY_HANDLERS[event.key]?.(event.shiftKey);
  revealSelected();
  changed();
});

let press: { x: number; to: number; dragged: boolean } | undefined;
canvas.addEventListener('pointerdown', (event) => {
  press = { x: event.clientX, to: view.to, dragged: false };
  canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener('pointermove', ({ clientX }) => {
  if (!press) return;
  press.dragged ||= Math.abs(clientX - press.x) > DRAG_PX;
  if (!press.dragged) return;
  view.settings.selected = undefined;
  view.moveTo(press.to - (shareAt(clientX) - shareAt(press.x)) * view.settings.widthMs);
  redraw();
});
canvas.addEventListener('pointerup', ({ clientX, offsetY }) => {
  const row = view.rows[Math.floor((offsetY - AXIS_PX + lanes.scrollTop) / ROW_PX)];
  const share = shareAt(clientX);
  if (press && !press.dragged && offsetY > AXIS_PX && row && 'lane' in row)
    view.select(row, share < 0 ? view.moment : view.from + Math.min(share, 1) * view.settings.widthMs);
  else if (!press?.dragged) view.settings.selected = undefined;
  press = undefined;
  changed();
});
canvas.addEventListener('pointercancel', () => {
  press = undefined;
});
canvas.addEventListener('dblclick', peek);
canvas.addEventListener(
  'wheel',
  (event) => {
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (event.ctrlKey || event.metaKey)
      view.zoom(view.settings.widthMs * 1.003 ** event.deltaY, Math.min(1, Math.max(0, shareAt(event.clientX))));
    else if (sideways || event.shiftKey) pan((sideways ? event.deltaX : event.deltaY) / plotPx(lanes.clientWidth));
    else return;
    event.preventDefault();
    changed();
  },
  { passive: false },
);

lanes.addEventListener('scroll', redraw);
new ResizeObserver(redraw).observe(lanes);
new MutationObserver(() => {
  theme = readTheme();
  redraw();
}).observe(document.documentElement, { attributeFilter: ['style'] });
window.addEventListener('message', ({ data, origin }: MessageEvent<JournalBatch>) => {
  if (origin !== window.origin) return;
  view.receive(data);
  if (data.kind === 'now') redraw();
  if (data.kind !== 'previewed') return;
  draw();
  showSummary(summary, view);
  requestAnimationFrame(() => {
    performance.mark('first-paint-of-lanes');
    editor.postMessage({ kind: 'drawn' });
  });
});
editor.postMessage({ kind: 'ready' });
lanes.focus();
