// What the supervisor does for a coordinator between its waits: it notices a death, takes leases back, and wakes it.
import type { Agent } from '../agent/agent.ts';
import type { Facts } from '../agent/facts.ts';
import { withFault } from '../agent/transitions/recovery.ts';
import { withCoordinatorRole } from '../agent/transitions/work.ts';
import { withState } from '../messages/message.ts';
import { tellAgent } from '../messages/queueing.ts';
import { recovers } from '../policy.ts';
import { counted, oneLine } from '../text.ts';
import {
  agentOf,
  changeBoard,
  commandFor,
  type CoordinationContext,
  type Coordinator,
  coordinatorRecord,
  hasRequests,
  idOf,
  isFinished,
  isOurs,
  replacementOf,
  updateCoordinator,
} from './coordinator.ts';
import { moveQueue, sendHandOver } from './hand-over.ts';
import { escalateSpent, offerable, putHistory, release } from './retries.ts';
import { acknowledge, hold, reopen, signal, WAKE } from './waiting.ts';

/** A finished coordinator is kept as long as the signal's key lives in Redis. */
const FINISHED_KEPT_MS = 3_600_000;
const UNUSED_KEPT_MS = 24 * FINISHED_KEPT_MS;
const FIXED_MESSAGE_TYPE = 'fixed';

/** What is known of a coordinator only while we watch it. */
export interface Liveness {
  /** Its last sign of life, or when we began to watch without a break. */
  aliveAt: number;
  /** Whether a wait of its own is running, or has just ended with `again`. */
  waiting: boolean;
  facts?: Facts;
}

/** Gives a coordinator's id to each agent that its mesh's config names as a coordinator. */
export function markConfigured(context: CoordinationContext): void {
  const { records, meshOf } = context;
  const held = new Set(records.coordinators().map(({ agent }) => agent));
  const meshes = new Set(records.agents().flatMap(({ launch, ended }) => (launch && !ended ? launch.template : [])));
  const marked = new Map([...meshes].map((template) => [template, meshOf(template)?.coordinators ?? []]));
  for (const agent of records.agents()) {
    if (agent.ended || held.has(agent.id) || !agent.launch || !marked.get(agent.launch.template)?.includes(agent.name)) continue;
    const id = idOf(records, agent);
    if (records.coordinator(id)?.movedTo === undefined && !records.coordinator(id)?.holder) hold(context, id, agent);
  }
}

function followSignal(context: CoordinationContext, coordinator: Coordinator, ownAck: () => string): void {
  const { id, board, ack, signalledAt, movedTo } = coordinator;
  const ours = isOurs(coordinator) || movedTo !== undefined;
  if (board.signalled && signalledAt === undefined)
    updateCoordinator(context, id, { signalledAt: context.now, quietSince: context.now });
  if (!ours) {
    if (!ack && board.ack !== undefined && context.trustsAck(board.ack, id))
      updateCoordinator(context, id, { ack: { text: board.ack, at: context.now } });
    // Its own supervisor has started another run, or the signal has expired unheard.
    if (!board.signalled && signalledAt !== undefined && board.ack === undefined)
      updateCoordinator(context, id, { signalledAt: undefined, ack: undefined });
  } else if (ack && board.signalled && board.ack === undefined) {
    // The acknowledgement's key expires long before the signal's, and a repeated signal looks for it.
    changeBoard(context, { kind: 'ack', id, ack: ack.text });
  } else if (!ack && board.signalled && movedTo !== undefined) {
    const replacement = coordinatorRecord(context, replacementOf(context.records, id));
    // An id that was only renamed is still waiting, under its new name. One that was replaced has nothing left to do.
    if (coordinator.begun || replacement.ack) acknowledge(context, id, ownAck());
    else if (replacement.signalledAt === undefined) signal(context, replacement.id);
  }
}

function isDead(context: CoordinationContext, coordinator: Coordinator, liveness: Liveness): boolean {
  const agent = agentOf(context.records, coordinator);
  if (!coordinator.holder || !coordinator.begun || isFinished(coordinator) || agent?.paused) return false;
  if (coordinator.holder === 'agent' && (!agent || agent.ended)) return true;
  return context.now - liveness.aliveAt > context.policy.heartbeatMs;
}

/** Returns the time since which the agent's turn has been over, with nothing else to wait for. */
const idleSince = (agent: Agent | undefined, { facts }: Liveness): number | undefined =>
  agent && agent.awaits.length === 0 && !facts?.backgroundShell && !agent.paused ? agent.closedAt : undefined;

function takeBackLeases(context: CoordinationContext, coordinator: Coordinator, liveness: Liveness): void {
  const { records, now, policy } = context;
  const agent = agentOf(records, coordinator);
  const idleAt = agent?.reason === 'signal' || agent?.state === 'ready' ? idleSince(agent, liveness) : undefined;
  const isHeldUp = agent?.paused || (agent?.state === 'blocked' && agent.reason !== 'signal');
  release(context, coordinator.id, ({ worker, birth, at, entry }) => {
    if (worker || coordinator.offer?.entries.includes(entry)) return false;
    if (coordinator.diedAt !== undefined || (birth !== undefined && birth !== agent?.process?.birth)) return true;
    if (idleAt !== undefined && idleAt > at && now - idleAt >= policy.distractionMs) return true;
    return !isHeldUp && now - at > policy.leaseMs;
  });
}

/** Returns, in words, what a coordinator should be awake for, or undefined if there is nothing. */
export function workFor(coordinator: Coordinator): string | undefined {
  const requests = offerable(coordinator).length;
  if (requests > 0) return `${counted(requests, 'retry request')} ${requests === 1 ? 'waits' : 'wait'} for you`;
  const signalled = coordinator.signalledAt !== undefined && !coordinator.ack && !coordinator.leases.some(({ worker }) => worker);
  return signalled ? 'the completion signal has come' : undefined;
}

function wake(context: CoordinationContext, coordinator: Coordinator, agent: Agent, liveness: Liveness): void {
  const { records, now, policy } = context;
  const { id, wakes } = coordinator;
  const work = workFor(coordinator);
  const pending = records.pendingFor(agent.id).filter((delivery) => !(delivery.opensTask && agent.task));
  for (const delivery of pending) {
    const needless = delivery.type === WAKE && delivery.state !== 'sent' && (work === undefined || agent.ended);
    if (needless) records.putDelivery(withState(delivery, 'discarded', now, 'It was no longer needed.'));
  }
  const isIdle =
    agent.closedAt !== undefined && (agent.state === 'ready' || ['signal', 'ask', 'delegated'].includes(agent.reason ?? ''));
  if (work === undefined || !isIdle || agent.ended || pending.length > 0 || agent.intent || coordinator.offer) return;
  if (liveness.waiting) return;
  // A wake that led to nothing is repeated as a nudge is, and ends the same way.
  if (wakes > 0 && (!recovers(policy) || now - Math.max(agent.closedAt ?? now, agent.quietSince ?? 0) < policy.distractionMs))
    return;
  if (wakes > policy.maxDistractions) {
    const detail = `It was woken ${wakes} times as the coordinator ${id}, and resolved nothing.`;
    records.putAgent(withFault(agent, { reason: 'chronic', at: now, detail }));
    updateCoordinator(context, id, { wakes: 0 });
    return;
  }
  const text = `You are the coordinator ${id}, and ${work}. Run \`${commandFor(context, 'wait', id)}\` now.`;
  records.putDelivery({ ...tellAgent(context, agent.id, text), type: WAKE });
  updateCoordinator(context, id, { wakes: wakes + 1 });
}

function followAgent(context: CoordinationContext, { id, ack, conversation, begun }: Coordinator, agent: Agent): void {
  const tasks = context.records.pendingFor(agent.id).flatMap(({ opensTask, at }) => (opensTask ? at : []));
  if (ack && Math.max(agent.task?.startedAt ?? 0, ...tasks) > ack.at) reopen(context, id);
  if (!begun && agent.task) updateCoordinator(context, id, { begun: true, quietSince: context.now });

  const startsAfresh = agent.launch?.up === false && !agent.launch.resumed;
  if (agent.conversation === conversation || (agent.conversation === undefined && !startsAfresh)) return;
  if (conversation !== undefined && begun && !isFinished(coordinatorRecord(context, id))) {
    release(context, id, ({ worker }) => !worker);
    sendHandOver(context, id, agent);
  }
  updateCoordinator(context, id, { conversation: agent.conversation });
}

/** Sends each requester one message for all that has been fixed since the last, as each message costs its reader a turn. */
function tellRequesters(context: CoordinationContext, id: string): void {
  const { records } = context;
  const unreported = coordinatorRecord(context, id).items.filter((item) => item.untold !== undefined);
  for (const requester of new Set(unreported.flatMap((item) => item.untold ?? []))) {
    if (records.pendingFor(requester).some(({ type }) => type === FIXED_MESSAGE_TYPE)) continue;
    const files: string[] = [];
    for (const item of unreported.filter((each) => each.untold === requester)) {
      if (files.length > 0 && files.join(', ').length + item.file.length > 500) break;
      files.push(oneLine(item.file, 500));
      putHistory(context, id, { ...item, untold: undefined });
    }
    const listens =
      records.agent(requester)?.enlisted &&
      records.agent(requester)?.state !== 'killed' &&
      coordinatorRecord(context, id).agent !== requester;
    if (listens)
      records.putDelivery({
        ...tellAgent(context, requester, `Fixed by ${id}, and ready to be checked: ${files.join(', ')}`),
        type: FIXED_MESSAGE_TYPE,
      });
  }
}

function canBeForgotten({ records, now }: CoordinationContext, coordinator: Coordinator): boolean {
  const { ack, board, holder, quietSince, items, movedTo } = coordinator;
  const agent = agentOf(records, coordinator);
  if (
    hasRequests(coordinator) ||
    coordinator.offer ||
    items.some(({ question }) => question && records.delivery(question.id)?.unread)
  )
    return false;
  if (holder === 'agent' && (!agent || agent.ended === 'stopped') && !ack) return true;
  if (ack) return (!board.signalled && board.ack === undefined) || now - ack.at > FINISHED_KEPT_MS;
  if (movedTo !== undefined) return !records.coordinator(movedTo);
  return holder !== 'agent' && (!holder || coordinator.diedAt !== undefined) && now - quietSince > UNUSED_KEPT_MS;
}

/** Makes one pass over a coordinator. `ownAck` makes the acknowledgement for an id that nobody is left to wait under. */
export function superviseCoordinator(context: CoordinationContext, id: string, liveness: Liveness, ownAck: () => string): void {
  const { records, now } = context;
  const latest = (): Coordinator => coordinatorRecord(context, id);
  const agent = agentOf(records, latest());
  if (latest().movedTo !== undefined && hasRequests(latest()) && replacementOf(records, id) !== id)
    moveQueue(context, id, replacementOf(records, id));
  followSignal(context, latest(), ownAck);
  if (agent) followAgent(context, latest(), agent);
  updateCoordinator(context, id, { diedAt: isDead(context, latest(), liveness) ? (latest().diedAt ?? now) : undefined });
  if (isOurs(latest())) {
    takeBackLeases(context, latest(), liveness);
    escalateSpent(context, id);
    tellRequesters(context, id);
  }
  if (agent) wake(context, latest(), agent, liveness);
  if (canBeForgotten(context, latest())) records.putCoordinator(id, null);
}

/** Tells each agent's own state machine whether it is a coordinator that has yet to finish. */
export function markAgents({ records }: CoordinationContext, isWaiting: (id: string) => boolean): void {
  const active = new Map(
    records.coordinators().flatMap((each) => (each.begun && !isFinished(each) ? [[each.agent, each.id]] : [])),
  );
  for (const agent of records.agents()) {
    const id = active.get(agent.id);
    const role = id === undefined ? undefined : isWaiting(id) ? 'waiting' : 'active';
    if (agent.coordinating !== role) records.putAgent(withCoordinatorRole(agent, role));
  }
}
