// What passes from a coordinator to its replacement: its queue, and a summary of what is done, open and failed.
import type { Agent } from '../agent/agent.ts';
import { SUPERVISOR } from '../messages/address.ts';
import { sendOwnMessage } from '../messages/own-messages.ts';
import { oneLine } from '../text.ts';
import {
  changeBoard,
  commandFor,
  type CoordinationContext,
  type Coordinator,
  coordinatorRecord,
  type FileHistory,
  updateCoordinator,
} from './coordinator.ts';
import { queued } from './retries.ts';
import { requeueRetryTask } from './retry-tasks.ts';

const MAX_LISTED_LINES = 50;

function section(title: string, lines: string[]): string {
  const more = lines.length > MAX_LISTED_LINES ? [`and ${lines.length - MAX_LISTED_LINES} more`] : [];
  return [
    `${title} (${lines.length}):`,
    ...[...lines.slice(0, MAX_LISTED_LINES), ...more].map((line) => `- ${oneLine(line, 200)}`),
  ].join('\n');
}

export function handOver(context: CoordinationContext, coordinator: Coordinator): string {
  const { id, items, leases, signalledAt } = coordinator;
  const failures = ({ file, history, status }: FileHistory): string[] => {
    const failed = history.filter((attempt) => attempt.status === 'failed');
    const lines = failed.map(({ attempt, error }) => `${file}, attempt ${attempt}${error ? `: ${error}` : ''}`);
    return status === 'escalated' ? [...lines, `${file}: out of attempts, and the user has been asked`] : lines;
  };
  const open = [
    ...leases.map(({ file, worker }) => `${file}: ${worker?.agent ? `${worker.agent} is on it` : 'taken'}`),
    ...queued(coordinator).map(({ request }) => `${request.file}: ${request.issues.join('; ')}`),
  ];
  return [
    `Hand-over: you are now the coordinator ${id}, in place of one that was lost.`,
    section(
      'Done',
      items.flatMap(({ file, status }) => (status === 'done' ? file : [])),
    ),
    section('Open', open),
    section('Failed', items.flatMap(failures)),
    `The completion signal has ${signalledAt === undefined ? 'not ' : ''}come. Run \`${commandFor(context, 'wait', id)}\` to go on.`,
  ].join('\n\n');
}

/** Queues the hand-over ahead of all else, so that a task that is delivered again is not begun from nothing. */
export function sendHandOver(context: CoordinationContext, id: string, agent: Agent): void {
  const headline = `You are now the coordinator ${id}. This says what is done, open and failed`;
  const message = sendOwnMessage(context, {
    from: SUPERVISOR,
    to: agent.id,
    type: 'hand-over',
    headline,
    body: handOver(context, coordinatorRecord(context, id)),
  });
  context.records.putDelivery({ ...message, sequence: -1 });
  updateCoordinator(context, id, { inherits: undefined });
}

/**
 * Moves a queue in one change of the store, so that no request is ever in both queues or in neither. Later requests follow
 * it.
 */
export function moveQueue(context: CoordinationContext, from: string, to: string): void {
  const old = coordinatorRecord(context, from);
  const replacement = coordinatorRecord(context, to);
  changeBoard(context, { kind: 'move', id: from, to });
  for (const lease of old.leases) requeueRetryTask(context, lease);
  const inFlight = old.leases.filter(({ worker }) => worker);
  for (const { entry } of inFlight) changeBoard(context, { kind: 'lease', id: to, entry });
  const items = [...old.items.filter(({ file }) => !replacement.items.some((item) => item.file === file)), ...replacement.items];
  updateCoordinator(context, to, {
    items,
    leases: [...replacement.leases, ...inFlight],
    settled: [...old.settled, ...replacement.settled],
  });
  const emptied = { items: old.items.filter(({ question }) => question), leases: [], settled: [], offer: undefined };
  updateCoordinator(context, from, {
    ...emptied,
    movedTo: to,
    holder: undefined,
    agent: undefined,
    diedAt: undefined,
    quietSince: context.now,
  });
}
