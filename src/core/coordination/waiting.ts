// `tx coord wait`, from the supervisor's side: who may wait for an id, and what ends the wait.
import type { Agent } from '../agent/agent.ts';
import {
  agentOf,
  type Bureau,
  change,
  checkId,
  commandFor,
  type Coordinator,
  idOf,
  isFinished,
  knownIdOf,
  meantId,
  type Offer,
  recordOf,
  update,
} from './coordinator.ts';
import { UserError } from '../errors.ts';
import { handOver, moveQueue } from './hand-over.ts';
import { type Delivery, withState } from '../messages/message.ts';
import { deliveryText, type Whereabouts } from '../messages/prompts.ts';
import { arrive } from '../messages/protocol.ts';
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
export function reopen(bureau: Bureau, id: string): void {
  change(bureau, { kind: 'clear', id });
  const items = recordOf(bureau, id).items.filter(({ status }) => status === 'open' || status === 'escalated');
  update(bureau, id, { signalledAt: undefined, ack: undefined, items, wakes: 0, quietSince: bureau.now });
}

/** Gives an id to an agent, or to a script. What an earlier holder had taken is offered again. */
export function hold(bureau: Bureau, id: string, agent: Agent | undefined): void {
  const before = recordOf(bureau, id);
  const holder = agent ? 'agent' : 'script';
  // Scripts cannot be told apart, so one that comes after a death is taken for another.
  const isSame = before.holder === holder && (agent ? before.agent === agent.id : before.diedAt === undefined);
  if (isSame) return;
  const earlier = agent && knownIdOf(bureau.book, agent);
  if (agent && before.agent !== undefined && isFinished(before)) reopen(bureau, id);
  else if (before.diedAt !== undefined) update(bureau, id, { inherits: true });
  release(bureau, id, ({ worker }) => !worker);
  const fresh = { movedTo: undefined, diedAt: undefined, wakes: 0, quietSince: bureau.now };
  update(bureau, id, { ...fresh, holder, agent: agent?.id, conversation: agent?.conversation });
  if (earlier === undefined || earlier === id) return;
  moveQueue(bureau, earlier, id);
  update(bureau, earlier, { begun: false });
}

/** Marks the caller as a coordinator, and returns its id. */
export function beginWait(bureau: Bureau, name: string | undefined, agent: Agent | undefined): string {
  const { book } = bureau;
  if (name === undefined && !agent)
    throw new UserError('usage', 'Cannot tell which coordinator is waiting.', 'Give it an id: tx coord wait coordinator-a');
  // An id that an agent gives itself stands as it is written, as other tools may know it by that.
  if (name !== undefined && agent) checkId(name);
  const id = agent ? (name ?? idOf(book, agent)) : meantId(bureau, name ?? '', undefined);
  const coordinator = recordOf(bureau, id);
  const holder = agentOf(book, coordinator);
  const isTaken = holder && !holder.ended && coordinator.diedAt === undefined && !(agent && isFinished(coordinator));
  if (isTaken && holder.id !== agent?.id)
    throw new UserError('refused', `The coordinator ${id} is ${holder.id}, which is still running.`, 'Wait under another id.');
  hold(bureau, id, agent);
  if (!coordinator.begun) update(bureau, id, { begun: true, quietSince: bureau.now });
  update(bureau, id, { waitingSince: coordinator.waitingSince ?? bureau.now });
  return id;
}

/** A wait that outlives its agent's turn, or its process, is read by nobody. */
export function isHeard(agent: Agent | undefined, waiter: Waiter): boolean {
  return !agent || (!agent.ended && (agent.launch?.at ?? 0) <= waiter.at && (agent.closedAt ?? 0) <= waiter.at);
}

/** A task opens only when it is typed, so a wait just says that there is one. */
function nextMessage({ book }: Bureau, coordinator: Coordinator, agent: Agent | undefined): Delivery | undefined {
  if (!agent?.enlisted || agent.intent) return undefined;
  const pending = book.pendingFor(agent.id).filter(({ type }) => type !== WAKE);
  const task = agent.task ? undefined : pending.find(({ opensTask }) => opensTask);
  return pending.find(({ opensTask }) => !opensTask) ?? (task?.id === coordinator.announced ? undefined : task);
}

/** Requests come before the signal, so that none is left behind by a coordinator that has finished. */
export function makeOffer(bureau: Bureau, id: string, waiter: Waiter): void {
  const { book, now, policy } = bureau;
  const coordinator = recordOf(bureau, id);
  const agent = agentOf(book, coordinator);
  if (coordinator.offer || agent?.paused) return;
  const offer = (event: Offer['event'], fields: Partial<Offer> = {}): void =>
    update(bureau, id, { offer: { wait: waiter.id, event, entries: [], ...fields } });

  const message = nextMessage(bureau, coordinator, agent);
  if (message) {
    if (!message.opensTask) book.putDelivery(withState(message, 'sent', now));
    return offer('message', { message: message.id });
  }
  const entries = leaseBatch(bureau, id, agent?.process?.birth);
  if (entries.length > 0) return offer('retry', { entries });
  // A fresh agent that fails brings its request back, and the coordinator must still be there for that.
  const inFlight = coordinator.board.queue.length > 0 || coordinator.leases.some(({ worker }) => worker);
  if (coordinator.signalledAt !== undefined && !inFlight) return offer('complete');
  // Time spent at work before it began to wait is not time waited.
  const since = Math.max(coordinator.quietSince, coordinator.waitingSince ?? now);
  const dueAt = waiter.timeoutMs === undefined ? since + policy.waitTimeoutMs : waiter.at + waiter.timeoutMs;
  if (now >= dueAt) offer('timeout');
}

export function eventOf(bureau: Bureau, coordinator: Coordinator, offer: Offer, where: Whereabouts): WaitEvent {
  const { id, leases, inherits } = coordinator;
  const run = (verb: string): string => `\`${commandFor(bureau, verb, id)}`;
  const wait = `${run('wait')}\``;
  const base = { event: offer.event, coordinator: id, handOver: inherits ? handOver(bureau, coordinator) : undefined };
  const message = offer.message === undefined ? undefined : bureau.book.delivery(offer.message);
  if (message) {
    const text = message.opensTask ? message.headline : deliveryText(message, where).trim();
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

export function acknowledge(bureau: Bureau, id: string, ack: string): void {
  change(bureau, { kind: 'ack', id, ack });
  update(bureau, id, { ack: { text: ack, at: recordOf(bureau, id).ack?.at ?? bureau.now }, wakes: 0 });
}

/** The wait has printed its event. */
export function confirmOffer(bureau: Bureau, id: string, ack: string): void {
  const { book, now } = bureau;
  const coordinator = recordOf(bureau, id);
  const { offer } = coordinator;
  if (!offer) return;
  const message = offer.message === undefined ? undefined : book.delivery(offer.message);
  if (message?.opensTask) update(bureau, id, { announced: message.id });
  else if (message?.state === 'sent') arrive(book, message, 'unconfirmed', now);
  if (offer.event === 'complete' && coordinator.signalledAt !== undefined) {
    // What it took and never resolved is over too: whoever asked for it has said that all is well.
    for (const { entry } of coordinator.leases) change(bureau, { kind: 'settle', id, entry });
    update(bureau, id, { leases: [] });
    acknowledge(bureau, id, ack);
  }
  update(bureau, id, {
    offer: undefined,
    inherits: undefined,
    waitingSince: undefined,
    iteration: coordinator.iteration + 1,
    quietSince: now,
  });
}

/** The wait ended without its event. */
export function withdrawOffer(bureau: Bureau, id: string): void {
  const { offer } = recordOf(bureau, id);
  if (!offer) return;
  const message = offer.message === undefined ? undefined : bureau.book.delivery(offer.message);
  if (message?.state === 'sent' && !message.opensTask) bureau.book.putDelivery(withState(message, 'queued', bureau.now));
  release(bureau, id, ({ entry, worker }) => !worker && offer.entries.includes(entry));
  update(bureau, id, { offer: undefined });
}

export function signal(bureau: Bureau, id: string): void {
  change(bureau, { kind: 'signal', id });
  if (recordOf(bureau, id).signalledAt === undefined) update(bureau, id, { signalledAt: bureau.now, quietSince: bureau.now });
}
