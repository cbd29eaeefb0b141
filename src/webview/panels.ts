// The words around the chart. Everything goes in through `textContent`, so an agent's text is only ever text.
import { isPerson, SUPERVISOR } from '../core/messages/address.ts';
import { counted, duration } from '../core/text.ts';
import { between, knownUntil, type Span, totalsOf, type Use, useOf, USES } from '../core/views/timeline.ts';
import { messageTypeWords, stateWords } from '../core/agent/words.ts';
import { clock } from './chart.ts';
import type { View } from './view.ts';

const USE_WORDS: Record<Use, string> = {
  working: 'working',
  person: 'waiting for you',
  distracted: 'distracted',
  error: 'in error',
  waiting: 'waiting for others',
  idle: 'idle',
};
const EVENT_LIMIT = 5;
export const KEYS_HELP =
  'Drag to go back in time, and click a span. Keys: arrows select, Shift+arrows move, + and − zoom, End is live, Enter peeks.';

const nameOf = (address: string): string => (isPerson(address) ? 'you' : address === SUPERVISOR ? 'the supervisor' : address);

function aboutLabel({ state, reason }: Span): string {
  if (state === 'working') return 'Last tool call';
  if (reason === 'question' || reason === 'ask') return 'Question';
  return state === 'error' || reason === 'turn-failed' ? 'Error' : 'About';
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className = '',
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** Replaces an element's children unless they would read the same, so that a screen reader does not say it again. */
function fill(parent: HTMLElement, children: HTMLElement[]): void {
  if (children.map(({ textContent }) => textContent).join('') !== parent.textContent) parent.replaceChildren(...children);
}

export function showSummary(parent: HTMLElement, view: View): void {
  const { ms, nudges } = totalsOf(
    [...view.sources.values()].map(({ timeline }) => timeline),
    view.from,
    view.to,
    view.now,
  );
  const all = USES.reduce((sum, use) => sum + ms[use], 0);
  const share = (use: Use): string => (ms[use] > 0 ? ` (${Math.round((100 * ms[use]) / all) || '<1'}%)` : '');
  const parts = USES.filter((use, index) => index < 3 || ms[use] > 0).map((use) =>
    element('span', '', element('i', `swatch ${use}`), element('b', '', duration(ms[use])), ` ${USE_WORDS[use]}${share(use)}`),
  );
  const outcome = nudges.sent > 0 ? `${nudges.worked} of ${counted(nudges.sent, 'nudge')} worked` : 'no nudges';
  fill(parent, [...parts, element('span', '', outcome)]);
}

/** Describes the fleet as it was at the selected moment, or at the right edge. */
export function momentWords(view: View): string {
  const { moment, settings } = view;
  const uses = view.lanes.flatMap((row) => view.spanOf(row, moment) ?? []).map(useOf);
  const counts = USES.flatMap((use) =>
    uses.includes(use) ? `${uses.filter((each) => each === use).length} ${USE_WORDS[use]}` : [],
  );
  const day = new Date(moment).getDate() === new Date(view.now).getDate() ? '' : ' yesterday';
  return `${settings.end === undefined && !settings.selected ? 'Now' : `At ${clock(moment)}${day}`}: ${counts.join(', ') || 'no agent was being watched'}`;
}

export function showDetails(parent: HTMLElement, view: View): void {
  const row = view.selectedRow;
  const span = row && view.spanOf(row, view.moment);
  if (!row)
    return fill(parent, [
      element('p', 'faint', '▼ nudge  ◆ reset  ● restart  ↓ message  ✓ task done  ✕ task failed or sent back'),
      element('p', 'faint', KEYS_HELP),
    ]);
  const { id, marks } = row.lane;
  if (!span)
    return fill(parent, [
      element('p', '', element('b', '', id), ` was not running, or not being watched, at ${clock(view.moment)}.`),
    ]);

  const until = Math.min(span.to, knownUntil(row.timeline, view.now));
  // What ends a span, such as a nudge, comes in its last instant or just after.
  const events = [
    ...between(marks, span.from, until + 500).map(({ at, kind, worked, text }) => ({
      at,
      text: text ?? `${kind}${worked === undefined ? '' : worked ? ', which worked' : ', which did not work'}`,
    })),
    ...between(row.timeline.arrows, span.from - 500, until).flatMap(({ at, from, to, type, headline }) =>
      from === id || to === id
        ? { at, text: `${messageTypeWords(type)} ${from === id ? `to ${nameOf(to)}` : `from ${nameOf(from)}`}: ${headline}` }
        : [],
    ),
  ].sort((a, b) => a.at - b.at);
  const when =
    span.to === Infinity
      ? `since ${clock(span.from)}`
      : `${clock(span.from)} to ${clock(span.to)}, ${duration(span.to - span.from)}`;
  const line = (name: string, text: string): HTMLElement[] =>
    text ? [element('p', '', element('span', 'faint', `${name} `), text)] : [];
  fill(parent, [
    element(
      'p',
      '',
      element('i', `swatch ${useOf(span)}`),
      element('b', '', id),
      ` ${stateWords(span)} `,
      element('span', 'faint', when),
    ),
    ...line('Task', span.task),
    ...line(aboutLabel(span), span.doing),
    ...events.slice(0, EVENT_LIMIT).flatMap(({ at, text }) => line(clock(at), text)),
    ...line('and', events.length > EVENT_LIMIT ? `${events.length - EVENT_LIMIT} more` : ''),
  ]);
}
