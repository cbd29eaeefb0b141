// `tx coord wait`, from the supervisor's side: who may wait for an id, and what ends the wait.
import type { Agent } from '../agent/agent.ts';
import { UserError } from '../errors.ts';
import { type Delivery, withState } from '../messages/message.ts';
import { type AgentPaths, deliveryText } from '../messages/prompts.ts';
import { markArrived } from '../work/protocol.ts';
import {
  agentOf,
  changeBoard,
  checkId,
  commandFor,
  type CoordinationContext,
  type Coordinator,
  coordinatorRecord,
  idOf,
  isFinished,
  knownIdOf,
  meantId,
  type Offer,
  updateCoordinator,
} from './coordinator.ts';
import { handOver, moveQueue } from './hand-over.ts';
import { leaseBatch, release } from './retries.ts';
import { parseRequest } from './retry-request.ts';

export const WAKE = 'wake';

/** A `tx coord wait` that is running. */
export interface Waiter {
  id: string;
  at: number;
  timeoutMs?: number;
}

/** The line that `tx coord wait` prints. */
export interface WaitEvent {
  event: Offer['event'] | 'again';
  coordinator?: string;
  requests?: { file: string; issues: string[]; attempt: number; retryCount: number; agent?: string; errorType?: string }[];
  message?: { id: string; from: string; type: string; text: string };
  handOver?: string;
  /** What to do now, for the model that reads this. */
  next: string;
}

/** Starts another run under the same id. */
export function reopen(context: CoordinationContext, id: string): void {
  changeBoard(context, { kind: 'clear', id });
  const items = coordinatorRecord(context, id).items.filter(({ status }) => status === 'open' || status === 'escalated');
  updateCoordinator(context, id, { signalledAt: undefined, ack: undefined, items, wakes: 0, quietSince: context.now });
}

/** Gives an id to an agent, or to a script. What an earlier holder had taken is offered again. */
export function hold(context: CoordinationContext, id: string, agent: Agent | undefined): void {
  const before = coordinatorRecord(context, id);
  const holder = agent ? 'agent' : 'script';
  // Scripts cannot be told apart, so one that comes after a death is taken for another.
  const isSame = before.holder === holder && (agent ? before.agent === agent.id : before.diedAt === undefined);
  if (isSame) return;
  const earlier = agent && knownIdOf(context.records, agent);
  if (agent && before.agent !== undefined && isFinished(before)) reopen(context, id);
  else if (before.diedAt !== undefined) updateCoordinator(context, id, { inherits: true });
  release(context, id, ({ worker }) => !worker);
  const fresh = { movedTo: undefined, diedAt: undefined, wakes: 0, quietSince: context.now };
  updateCoordinator(context, id, { ...fresh, holder, agent: agent?.id, conversation: agent?.conversation });
  if (earlier === undefined || earlier === id) return;
  moveQueue(context, earlier, id);
  updateCoordinator(context, earlier, { begun: false });
}

/** Marks the caller as a coordinator, and returns its id. */
export function beginWait(context: CoordinationContext, name: string | undefined, agent: Agent | undefined): string {
  const { records } = context;
  if (name === undefined && !agent)
    throw new UserError('usage', 'Cannot tell which coordinator is waiting.', 'Give it an id: tx coord wait coordinator-a');
  // An id that an agent gives itself stands as it is written, as other tools may know it by that.
  if (name !== undefined && agent) checkId(name);
  const id = agent ? (name ?? idOf(records, agent)) : meantId(context, name ?? '', undefined);
  const coordinator = coordinatorRecord(context, id);
  const holder = agentOf(records, coordinator);
  const isTaken = holder && !holder.ended && coordinator.diedAt === undefined && !(agent && isFinished(coordinator));
  if (isTaken && holder.id !== agent?.id)
    throw new UserError('refused', `The coordinator ${id} is ${holder.id}, which is still running.`, 'Wait under another id.');
  hold(context, id, agent);
  if (!coordinator.begun) updateCoordinator(context, id, { begun: true, quietSince: context.now });
  updateCoordinator(context, id, { waitingSince: coordinator.waitingSince ?? context.now });
  return id;
}

/** Whether anyone still reads a wait's output. Nobody reads a wait that outlives its agent's turn or process. */
export function isHeard(agent: Agent | undefined, waiter: Waiter): boolean {
  return !agent || (!agent.ended && (agent.launch?.at ?? 0) <= waiter.at && (agent.closedAt ?? 0) <= waiter.at);
}

/** A task opens only when it is typed, so a wait just says that there is one. */
function nextMessage({ records }: CoordinationContext, coordinator: Coordinator, agent: Agent | undefined): Delivery | undefined {
  if (!agent?.enlisted || agent.intent) return undefined;
  const pending = records.pendingFor(agent.id).filter(({ type }) => type !== WAKE);
  const task = agent.task ? undefined : pending.find(({ opensTask }) => opensTask);
  return pending.find(({ opensTask }) => !opensTask) ?? (task?.id === coordinator.announced ? undefined : task);
}

/**
 * Offers a wait its next event, if any. Requests come before the signal, so that a coordinator that finishes leaves none
 * behind.
 */
export function makeOffer(context: CoordinationContext, id: string, waiter: Waiter): void {
  const { records, now, policy } = context;
  const coordinator = coordinatorRecord(context, id);
  const agent = agentOf(records, coordinator);
  if (coordinator.offer || agent?.paused) return;
  const offer = (event: Offer['event'], fields: Partial<Offer> = {}): void =>
    updateCoordinator(context, id, { offer: { wait: waiter.id, event, entries: [], ...fields } });

  const message = nextMessage(context, coordinator, agent);
  if (message) {
    if (!message.opensTask) records.putDelivery(withState(message, 'sent', now));
    offer('message', { message: message.id });
    return;
  }
  const entries = leaseBatch(context, id, agent?.process?.birth);
  if (entries.length > 0) {
    offer('retry', { entries });
    return;
  }
  // A fresh agent that fails brings its request back, and the coordinator must still be there for that.
  const inFlight = coordinator.board.queue.length > 0 || coordinator.leases.some(({ worker }) => worker);
  if (coordinator.signalledAt !== undefined && !inFlight) {
    offer('complete');
    return;
  }
  // Time spent at work before it began to wait is not time waited.
  const since = Math.max(coordinator.quietSince, coordinator.waitingSince ?? now);
  const dueAt = waiter.timeoutMs === undefined ? since + policy.waitTimeoutMs : waiter.at + waiter.timeoutMs;
  if (now >= dueAt) offer('timeout');
}

export function eventOf(context: CoordinationContext, coordinator: Coordinator, offer: Offer, paths: AgentPaths): WaitEvent {
  const { id, leases, inherits } = coordinator;
  const run = (verb: string): string => `\`${commandFor(context, verb, id)}`;
  const wait = `${run('wait')}\``;
  const base = { event: offer.event, coordinator: id, handOver: inherits ? handOver(context, coordinator) : undefined };
  const message = offer.message === undefined ? undefined : context.records.delivery(offer.message);
  if (message) {
    const text = message.opensTask ? message.headline : deliveryText(message, paths).trim();
    const next = message.opensTask ? 'A task waits for you. End your turn to be given it.' : `Deal with it, then run ${wait}.`;
    return { ...base, message: { id: message.id, from: message.from, type: message.type, text }, next };
  }
  if (offer.event === 'complete') return { ...base, next: 'The signal is acknowledged. Stop waiting, and finish your task.' };
  if (offer.event !== 'retry')
    return { ...base, next: `Nothing came in time. Ask whoever should send the signal, or run ${wait}.` };

  const requests = leases.flatMap(({ entry, file, attempt }) => {
    const request = offer.entries.includes(entry) ? parseRequest(entry) : undefined;
    return request
      ? { file, issues: request.issues, attempt, retryCount: attempt, agent: request.agent, errorType: request.errorType }
      : [];
  });
  const next = `Run ${run('spawn')}\` to give each to a fresh agent, or fix each and run ${run('resolve')} --file FILE\`. Then run ${wait}.`;
  return { ...base, requests, next };
}

export function acknowledge(context: CoordinationContext, id: string, ack: string): void {
  changeBoard(context, { kind: 'ack', id, ack });
  updateCoordinator(context, id, { ack: { text: ack, at: coordinatorRecord(context, id).ack?.at ?? context.now }, wakes: 0 });
}

/** Records that the wait has printed its event. */
export function confirmOffer(context: CoordinationContext, id: string, ack: string): void {
  const { records, now } = context;
  const coordinator = coordinatorRecord(context, id);
  const { offer } = coordinator;
  if (!offer) return;
  const message = offer.message === undefined ? undefined : records.delivery(offer.message);
  if (message?.opensTask) updateCoordinator(context, id, { announced: message.id });
  else if (message?.state === 'sent') markArrived(records, message, 'unconfirmed', now);
  if (offer.event === 'complete' && coordinator.signalledAt !== undefined) {
    // What it took and never resolved is over too: whoever asked for it has said that all is well.
    for (const { entry } of coordinator.leases) changeBoard(context, { kind: 'settle', id, entry });
    updateCoordinator(context, id, { leases: [] });
    acknowledge(context, id, ack);
  }
  updateCoordinator(context, id, {
    offer: undefined,
    inherits: undefined,
    waitingSince: undefined,
    iteration: coordinator.iteration + 1,
    quietSince: now,
  });
}

/** Takes an offer back, because its wait ended without printing the event. */
export function withdrawOffer(context: CoordinationContext, id: string): void {
  const { offer } = coordinatorRecord(context, id);
  if (!offer) return;
  const message = offer.message === undefined ? undefined : context.records.delivery(offer.message);
  if (message?.state === 'sent' && !message.opensTask) context.records.putDelivery(withState(message, 'queued', context.now));
  release(context, id, ({ entry, worker }) => !worker && offer.entries.includes(entry));
  updateCoordinator(context, id, { offer: undefined });
}

export function signal(context: CoordinationContext, id: string): void {
  changeBoard(context, { kind: 'signal', id });
  if (coordinatorRecord(context, id).signalledAt === undefined)
    updateCoordinator(context, id, { signalledAt: context.now, quietSince: context.now });
}
