// Coordinators and review loops as a terminal shows them.
import { ago, oneLine } from '../../core/text.ts';
import { countWords, requestWords, reviewWords, storeWords, waitWords } from '../../core/views/coordination-words.ts';
import type { CoordinationView, CoordinatorView } from '../../core/views/snapshot.ts';
import { paint } from './table.ts';

function section(coordinator: CoordinatorView, now: number): string {
  const { id, agent, heartbeatAt, requests } = coordinator;
  const rows = [
    agent !== null && agent !== id && `Agent:     ${oneLine(agent)}`,
    `Heartbeat: ${heartbeatAt === null ? 'none' : ago(now - Date.parse(heartbeatAt))}`,
    `Requests:  ${countWords(coordinator) || 'none'}`,
    ...requests.map((request) => `  ${oneLine(`${request.file}: ${requestWords(request)}`, 500)}`),
  ];
  return [`${paint(id, 'bold')}: ${waitWords(coordinator)}`, ...rows.filter(Boolean).map((row) => `  ${row}`)].join('\n');
}

export function coordinationText({ store, coordinators, reviews }: CoordinationView, now: number): string {
  const none = 'No coordinators. An agent becomes one by running "tx coord wait", or under "coordinators" in its mesh\'s config.';
  return [
    ...(coordinators.length + reviews.length === 0 ? [none] : coordinators.map((coordinator) => section(coordinator, now))),
    ...reviews.map(
      (review) => `${paint(`Review loop of ${review.mesh}`, 'bold')}: ${oneLine(reviewWords(review))}\n  ${review.headline}`,
    ),
    `Store: ${storeWords(store)}${store.host === undefined ? '' : `; this machine is ${store.host}`}`,
  ].join('\n\n');
}
