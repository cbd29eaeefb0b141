// Coordination as the snapshot shows it.
import { agentOf, type CoordinationState, type Coordinator, isFinished } from '../coordination/coordinator.ts';
import { attemptOf, queued } from '../coordination/retries.ts';
import { parseRequest } from '../coordination/retry-request.ts';
import type { Review } from '../work/review-record.ts';
import type { Policy } from '../policy.ts';
import { counted, duration, oneLine } from '../text.ts';
import { type CoordinatorView, iso, type Notice, type RequestView, type ReviewView } from './snapshot.ts';

const REQUEST_LIMIT = 100;
/** A coordinator that is about to start, or to be started again, needs no notice for this long. */
const GRACE_MS = 3000;
const UNCLAIMED_MS = 2 * 60_000;

function requestsOf(coordinator: Coordinator): RequestView[] {
  const issuesOf = (entry: string): string => oneLine(parseRequest(entry)?.issues.join('; ') ?? '', 300);
  const taken = coordinator.leases.map(({ entry, file, attempt, worker }): RequestView => {
    return { file, attempt, issues: issuesOf(entry), state: 'leased', worker: worker?.agent ?? null };
  });
  const takenElsewhere = coordinator.leases.length > 0 ? [] : coordinator.board.leased;
  const onBoard = (queue: typeof takenElsewhere, state: 'leased' | 'queued'): RequestView[] =>
    queued({ ...coordinator, board: { ...coordinator.board, queue } })
      .slice(0, REQUEST_LIMIT)
      .map(({ entry, request }) => {
        return {
          file: request.file,
          attempt: attemptOf(coordinator, entry, request),
          issues: issuesOf(entry),
          state,
          worker: null,
        };
      });
  const escalated = coordinator.items.flatMap(({ file, question, asked, attempts }): RequestView[] =>
    question
      ? [{ file, attempt: Math.max(asked, attempts), issues: issuesOf(question.entry), state: 'escalated', worker: null }]
      : [],
  );
  const waiting = [...onBoard(takenElsewhere, 'leased'), ...onBoard(coordinator.board.queue, 'queued')];
  return [...escalated, ...taken, ...waiting].slice(0, REQUEST_LIMIT);
}

function stateOf(coordinator: Coordinator, records: CoordinationState, waiting: boolean): CoordinatorView['state'] {
  if (coordinator.movedTo !== undefined) return 'replaced';
  if (isFinished(coordinator)) return 'finished';
  if (coordinator.diedAt !== undefined) return 'dead';
  if (!coordinator.holder) return 'unclaimed';
  if (!coordinator.begun) return 'idle';
  if (waiting) return 'waiting';
  return agentOf(records, coordinator)?.closedAt === undefined ? 'working' : 'parked';
}

export function coordinatorView(
  coordinator: Coordinator,
  records: CoordinationState,
  live: { waiting: boolean; lastHeartbeatAt?: number },
): CoordinatorView {
  const { id, agent, board, items, signalledAt, ack, movedTo } = coordinator;
  return {
    id,
    agent: agent ?? null,
    state: stateOf(coordinator, records, live.waiting),
    heartbeatAt: live.lastHeartbeatAt === undefined ? null : iso(live.lastHeartbeatAt),
    signalled: signalledAt !== undefined,
    acknowledged: ack !== undefined,
    replacedBy: movedTo ?? null,
    queued: board.queue.length,
    leased: board.leased.length,
    resolved: items.filter(({ status }) => status === 'done').length,
    requests: requestsOf(coordinator),
  };
}

export const reviewView = ({ mesh, task, phase, round, seats, consensus }: Review, records: CoordinationState): ReviewView => ({
  mesh,
  task,
  headline: records.task(task)?.headline ?? '',
  phase,
  round,
  consensus: consensus ?? null,
  awaits: seats.flatMap(({ agent, score }) => (score === undefined ? agent : [])),
});

export function coordinatorNotices(records: CoordinationState, policy: Policy, now: number): Notice[] {
  return records.coordinators().flatMap((coordinator): Notice[] => {
    const { id, diedAt, quietSince, holder, board } = coordinator;
    const agent = agentOf(records, coordinator);
    const notice = (key: number, text: string, remedy: string): Notice[] => [
      { id: `stuck:${id}:${key}`, kind: 'stuck', text, remedy, agent: agent?.id, coordinator: id },
    ];
    const waiting = board.queue.length > 0 ? ` It has ${counted(board.queue.length, 'request')} waiting.` : '';
    if (diedAt !== undefined) {
      // A plain redis-cli loop leaves at the signal, without a word.
      if (holder === 'other' && coordinator.signalledAt !== undefined && !waiting) return [];
      const cause = holder === 'agent' && (!agent || agent.ended) ? 'its process has ended' : 'its heartbeat has expired';
      return now - diedAt < GRACE_MS
        ? []
        : notice(diedAt, `The coordinator ${id} is dead: ${cause}.${waiting}`, `tx coord replace ${id}`);
    }
    if (!holder && waiting && now - quietSince >= UNCLAIMED_MS)
      return notice(
        quietSince,
        `Nobody waits as the coordinator ${id}.${waiting}`,
        `Check the id, or start one: tx coord replace ${id}`,
      );
    const parked = agent?.reason === 'signal' && agent.closedAt !== undefined && coordinator.leases.length === 0;
    if (!parked || now - Math.max(quietSince, agent.closedAt ?? now) < policy.waitTimeoutMs) return [];
    return notice(
      quietSince,
      `The coordinator ${id} has had no request or signal for ${duration(policy.waitTimeoutMs)}.`,
      `tx coord signal ${id}`,
    );
  });
}
