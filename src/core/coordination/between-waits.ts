// What the supervisor does for a coordinator between its waits: it notices a death, takes leases back, and wakes it.
import type { Agent } from '../agent/agent.ts';
import {
  agentOf,
  type Bureau,
  change,
  commandFor,
  type Coordinator,
  hasRequests,
  heirOf,
  idOf,
  isFinished,
  isOurs,
  recordOf,
  update,
} from './coordinator.ts';
import type { Facts } from '../agent/facts.ts';
import { moveQueue, sendHandOver } from './hand-over.ts';
import { withState } from '../messages/message.ts';
import { recovers } from '../policy.ts';
import { tell } from '../messages/queueing.ts';
import { escalateSpent, offerable, putItem, release } from './retries.ts';
import { counted, oneLine } from '../text.ts';
import { acknowledge, hold, reopen, signal, WAKE } from './waiting.ts';

/** As long as the signal's key lives in Redis. */
const KEPT_MS = 3_600_000;
const UNUSED_KEPT_MS = 24 * KEPT_MS;
const FIXED = 'fixed';

/** What is known of a coordinator only while we watch it. */
export interface Pulse {
  /** Its last sign of life, or when we began to watch without a break. */
  aliveAt: number;
  /** A wait of its own is running, or has just ended with `again`. */
  waiting: boolean;
  facts?: Facts;
}

/** Agents that their mesh's config names as coordinators. */
export function markConfigured(bureau: Bureau): void {
  const { book, meshOf } = bureau;
  const held = new Set(book.coordinators().map(({ agent }) => agent));
  const meshes = new Set(book.agents().flatMap(({ launch, ended }) => (launch && !ended ? launch.template : [])));
  const marked = new Map([...meshes].map((template) => [template, meshOf(template)?.coordinators ?? []]));
  for (const agent of book.agents()) {
    if (agent.ended || held.has(agent.id) || !agent.launch || !marked.get(agent.launch.template)?.includes(agent.name)) continue;
    const id = idOf(book, agent);
    if (book.coordinator(id)?.movedTo === undefined && !book.coordinator(id)?.holder) hold(bureau, id, agent);
  }
}

function followSignal(bureau: Bureau, coordinator: Coordinator, ownAck: () => string): void {
  const { id, board, ack, signalledAt, movedTo } = coordinator;
  const ours = isOurs(coordinator) || movedTo !== undefined;
  if (board.signalled && signalledAt === undefined) update(bureau, id, { signalledAt: bureau.now, quietSince: bureau.now });
  if (!ours) {
    if (!ack && board.ack !== undefined && bureau.trusts(board.ack, id))
      update(bureau, id, { ack: { text: board.ack, at: bureau.now } });
    // Its own supervisor has started another run, or the signal has expired unheard.
    if (!board.signalled && signalledAt !== undefined && board.ack === undefined)
      update(bureau, id, { signalledAt: undefined, ack: undefined });
  } else if (ack && board.signalled && board.ack === undefined) {
    // The acknowledgement's key expires long before the signal's, and a repeated signal looks for it.
    change(bureau, { kind: 'ack', id, ack: ack.text });
  } else if (!ack && board.signalled && movedTo !== undefined) {
    const heir = recordOf(bureau, heirOf(bureau.book, id));
    // An id that was only renamed is still waiting, under its new name. One that was replaced has nothing left to do.
    if (coordinator.begun || heir.ack) acknowledge(bureau, id, ownAck());
    else if (heir.signalledAt === undefined) signal(bureau, heir.id);
  }
}

function isDead(bureau: Bureau, coordinator: Coordinator, pulse: Pulse): boolean {
  const agent = agentOf(bureau.book, coordinator);
  if (!coordinator.holder || !coordinator.begun || isFinished(coordinator) || agent?.paused) return false;
  if (coordinator.holder === 'agent' && (!agent || agent.ended)) return true;
  return bureau.now - pulse.aliveAt > bureau.policy.heartbeatMs;
}

/** Since when its turn has been over with nothing else to wait for. */
const idleSince = (agent: Agent | undefined, { facts }: Pulse): number | undefined =>
  agent && agent.awaits.length === 0 && !facts?.backgroundShell && !agent.paused ? agent.closedAt : undefined;

function takeBackLeases(bureau: Bureau, coordinator: Coordinator, pulse: Pulse): void {
  const { book, now, policy } = bureau;
  const agent = agentOf(book, coordinator);
  const idleAt = agent?.reason === 'signal' || agent?.state === 'ready' ? idleSince(agent, pulse) : undefined;
  const excused = agent?.paused || (agent?.state === 'blocked' && agent.reason !== 'signal');
  release(bureau, coordinator.id, ({ worker, birth, at, entry }) => {
    if (worker || coordinator.offer?.entries.includes(entry)) return false;
    if (coordinator.diedAt !== undefined || (birth !== undefined && birth !== agent?.process?.birth)) return true;
    if (idleAt !== undefined && idleAt > at && now - idleAt >= policy.distractionMs) return true;
    return !excused && now - at > policy.leaseMs;
  });
}

/** What a coordinator should be awake for. */
export function workFor(coordinator: Coordinator): string | undefined {
  const requests = offerable(coordinator).length;
  if (requests > 0) return `${counted(requests, 'retry request')} ${requests === 1 ? 'waits' : 'wait'} for you`;
  const signalled = coordinator.signalledAt !== undefined && !coordinator.ack && !coordinator.leases.some(({ worker }) => worker);
  return signalled ? 'the completion signal has come' : undefined;
}

function wake(bureau: Bureau, coordinator: Coordinator, agent: Agent, pulse: Pulse): void {
  const { book, now, policy } = bureau;
  const { id, wakes } = coordinator;
  const work = workFor(coordinator);
  const pending = book.pendingFor(agent.id).filter((delivery) => !(delivery.opensTask && agent.task));
  for (const delivery of pending) {
    const needless = delivery.type === WAKE && delivery.state !== 'sent' && (work === undefined || agent.ended);
    if (needless) book.putDelivery(withState(delivery, 'discarded', now, 'It was no longer needed.'));
  }
  const parked =
    agent.closedAt !== undefined && (agent.state === 'ready' || ['signal', 'ask', 'delegated'].includes(agent.reason ?? ''));
  if (work === undefined || !parked || agent.ended || pending.length > 0 || agent.intent || coordinator.offer) return;
  if (pulse.waiting) return;
  // A wake that led to nothing is repeated as a nudge is, and ends the same way.
  if (wakes > 0 && (!recovers(policy) || now - Math.max(agent.closedAt ?? now, agent.quietSince ?? 0) < policy.distractionMs))
    return;
  if (wakes > policy.maxDistractions) {
    const detail = `It was woken ${wakes} times as the coordinator ${id}, and resolved nothing.`;
    book.putAgent({ ...agent, fault: { reason: 'chronic', at: now, detail } });
    return update(bureau, id, { wakes: 0 });
  }
  const text = `You are the coordinator ${id}, and ${work}. Run \`${commandFor(bureau, 'wait', id)}\` now.`;
  book.putDelivery({ ...tell(bureau, agent.id, text), type: WAKE });
  update(bureau, id, { wakes: wakes + 1 });
}

function followAgent(bureau: Bureau, { id, ack, conversation, begun }: Coordinator, agent: Agent): void {
  const tasks = bureau.book.pendingFor(agent.id).flatMap(({ opensTask, at }) => (opensTask ? at : []));
  if (ack && Math.max(agent.task?.startedAt ?? 0, ...tasks) > ack.at) reopen(bureau, id);
  if (!begun && agent.task) update(bureau, id, { begun: true, quietSince: bureau.now });

  const startsAfresh = agent.launch?.up === false && !agent.launch.resumed;
  if (agent.conversation === conversation || (agent.conversation === undefined && !startsAfresh)) return;
  if (conversation !== undefined && begun && !isFinished(recordOf(bureau, id))) {
    release(bureau, id, ({ worker }) => !worker);
    sendHandOver(bureau, id, agent);
  }
  update(bureau, id, { conversation: agent.conversation });
}

/** One message for all that has been fixed since the last, as each costs its reader a turn. */
function tellRequesters(bureau: Bureau, id: string): void {
  const { book } = bureau;
  const untold = recordOf(bureau, id).items.filter((item) => item.untold !== undefined);
  for (const requester of new Set(untold.flatMap((item) => item.untold ?? []))) {
    if (book.pendingFor(requester).some(({ type }) => type === FIXED)) continue;
    const files: string[] = [];
    for (const item of untold.filter((each) => each.untold === requester)) {
      if (files.length > 0 && files.join(', ').length + item.file.length > 500) break;
      files.push(oneLine(item.file, 500));
      putItem(bureau, id, { ...item, untold: undefined });
    }
    const listens =
      book.agent(requester)?.enlisted && book.agent(requester)?.state !== 'killed' && recordOf(bureau, id).agent !== requester;
    if (listens)
      book.putDelivery({
        ...tell(bureau, requester, `Fixed by ${id}, and ready to be checked: ${files.join(', ')}`),
        type: FIXED,
      });
  }
}

function isSpent({ book, now }: Bureau, coordinator: Coordinator): boolean {
  const { ack, board, holder, quietSince, items, movedTo } = coordinator;
  const agent = agentOf(book, coordinator);
  if (
    hasRequests(coordinator) ||
    coordinator.offer ||
    items.some(({ question }) => question && book.delivery(question.id)?.unread)
  )
    return false;
  if (holder === 'agent' && (!agent || agent.ended === 'stopped') && !ack) return true;
  if (ack) return (!board.signalled && board.ack === undefined) || now - ack.at > KEPT_MS;
  if (movedTo !== undefined) return !book.coordinator(movedTo);
  return holder !== 'agent' && (!holder || coordinator.diedAt !== undefined) && now - quietSince > UNUSED_KEPT_MS;
}

/** `ownAck` acknowledges for an id that nobody is left to wait under. */
export function tend(bureau: Bureau, id: string, pulse: Pulse, ownAck: () => string): void {
  const { book, now } = bureau;
  const latest = (): Coordinator => recordOf(bureau, id);
  const agent = agentOf(book, latest());
  if (latest().movedTo !== undefined && hasRequests(latest()) && heirOf(book, id) !== id) moveQueue(bureau, id, heirOf(book, id));
  followSignal(bureau, latest(), ownAck);
  if (agent) followAgent(bureau, latest(), agent);
  update(bureau, id, { diedAt: isDead(bureau, latest(), pulse) ? (latest().diedAt ?? now) : undefined });
  if (isOurs(latest())) {
    takeBackLeases(bureau, latest(), pulse);
    escalateSpent(bureau, id);
    tellRequesters(bureau, id);
  }
  if (agent) wake(bureau, latest(), agent, pulse);
  if (isSpent(bureau, latest())) book.putCoordinator(id, null);
}

/** Tells each agent's own state machine whether it is a coordinator that has yet to finish. */
export function markAgents({ book }: Bureau, isWaiting: (id: string) => boolean): void {
  const active = new Map(book.coordinators().flatMap((each) => (each.begun && !isFinished(each) ? [[each.agent, each.id]] : [])));
  for (const agent of book.agents()) {
    const id = active.get(agent.id);
    const role = id === undefined ? undefined : isWaiting(id) ? 'waiting' : 'active';
    if (agent.coordinating !== role) book.putAgent({ ...agent, coordinating: role });
  }
}
