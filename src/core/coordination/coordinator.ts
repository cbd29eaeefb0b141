// The record of one coordinator id: who holds it, what is queued for it, and what it has done.
import type { Agent } from '../agent/agent.ts';
import { UserError } from '../errors.ts';
import { matching } from '../messages/address.ts';
import type { LedgerState } from '../messages/message.ts';
import type { OwnMessageContext } from '../messages/own-messages.ts';
import { findRecipient } from '../messages/recipients.ts';
import { shellWord } from '../text.ts';
import { applyChange, type Board, type Change, EMPTY_BOARD } from './board.ts';
import type { Review } from './review-record.ts';

/** A request that its coordinator has taken and not resolved. */
export interface Lease {
  entry: string;
  file: string;
  attempt: number;
  at: number;
  /** The agent's process that took it. */
  birth?: string;
  /** A fresh agent is to do it. It has neither field until it has been started. */
  worker?: { agent?: string; task?: string };
}

/** One file's history. */
export interface Item {
  file: string;
  status: 'open' | 'done' | 'failed' | 'escalated';
  /** The highest attempt that we have queued, and the highest that we have handed out. */
  asked: number;
  attempts: number;
  /** The entry of that last attempt, so that offering it again is not another. */
  key?: string;
  history: { attempt: number; agent?: string; status: string; error?: string }[];
  /** While escalated: the person's message, and the request that they can let go on. */
  question?: { id: string; entry: string };
  /** An agent that has not yet heard that it is fixed. */
  untold?: string;
}

/** What a wait has been told and has not confirmed. If its process ends first, this is taken back. */
export interface Offer {
  wait: string;
  event: 'retry' | 'message' | 'complete' | 'timeout';
  entries: string[];
  message?: string;
}

export interface Coordinator {
  id: string;
  /** One of our agents; a program here that runs `tx coord wait`; or whoever keeps its heartbeat in Redis. */
  holder?: 'agent' | 'script' | 'other';
  agent?: string;
  conversation?: string;
  /** False for one that is only marked in its config, until it has a task or waits; and for an id that its agent has left for another. */
  begun: boolean;
  /** The store's content as last read, with our own changes since. */
  board: Board;
  leases: Lease[];
  items: Item[];
  /** Keys of the latest entries that were settled, in case a store brings one back. */
  settled: string[];
  offer?: Offer;
  /** The task that its wait has already told it about. */
  announced?: string;
  /** Its next wait is told what its predecessor did. */
  inherits?: boolean;
  /** Events that it has been given. */
  iteration: number;
  /** When it was last given or sent anything. */
  quietSince: number;
  /** When its first wait since its last event began. */
  waitingSince?: number;
  signalledAt?: number;
  ack?: { text: string; at: number };
  /** Wakes since it last got anything done. */
  wakes: number;
  diedAt?: number;
  /** The coordinator that took over its queue. */
  movedTo?: string;
}

export interface CoordinationState extends LedgerState {
  coordinators(): readonly Coordinator[];
  coordinator(id: string): Coordinator | undefined;
  putCoordinator(id: string, coordinator: Coordinator | null): void;
  /** Queues a change for the store. */
  queueChange(change: Change, now: number): void;
  reviews(): readonly Review[];
  putReview(mesh: string, review: Review | null): void;
}

/** What every decision about coordination needs. */
export interface CoordinationContext extends OwnMessageContext {
  records: CoordinationState;
  /** The `tx` that agents can run. */
  tx: string;
  /** Whether an acknowledgement is this coordinator's, and signed if it must be. */
  trusts(ack: string, id: string): boolean;
}

const ID = /^\w[\w./@-]{0,119}$/;

export const isCoordinatorId = (id: string): boolean => ID.test(id);

export function checkId(id: string): void {
  if (isCoordinatorId(id)) return;
  const remedy = 'Use up to 120 letters, digits, "_", "-", "." and "/", such as "coordinator-a".';
  throw new UserError('usage', `${JSON.stringify(id.slice(0, 130))} cannot name a coordinator.`, remedy);
}

/** Where its workers report, and where a person's answer goes. */
export const addressOf = (id: string): string => `coord:${id}`;

export const commandFor = ({ tx }: Pick<CoordinationContext, 'tx'>, verb: string, id: string): string =>
  `${shellWord(tx)} coord ${verb} ${id}`;

export const isOurs = ({ holder }: Coordinator): boolean => holder === 'agent' || holder === 'script';
export const hasRequests = ({ board }: Coordinator): boolean => board.queue.length + board.leased.length > 0;
export const isFinished = (coordinator: Coordinator): boolean => coordinator.ack !== undefined && !hasRequests(coordinator);

export const agentOf = (records: LedgerState, { agent }: Coordinator): Agent | undefined =>
  agent === undefined ? undefined : records.agent(agent);

/** Its record, which is made on first mention: a request may come before the coordinator does. */
export function coordinatorRecord({ records, now }: CoordinationContext, id: string): Coordinator {
  const known = records.coordinator(id);
  if (known) return known;
  const fresh = {
    id,
    begun: false,
    board: EMPTY_BOARD,
    leases: [],
    items: [],
    settled: [],
    iteration: 0,
    quietSince: now,
    wakes: 0,
  };
  records.putCoordinator(id, fresh);
  return fresh;
}

export function updateCoordinator(context: CoordinationContext, id: string, fields: Partial<Coordinator>): void {
  const before = coordinatorRecord(context, id);
  const differs = (Object.keys(fields) as (keyof Coordinator)[]).some((key) => before[key] !== fields[key]);
  if (differs) context.records.putCoordinator(id, { ...before, ...fields });
}

/** Takes effect here at once, and in the store when that can be reached. */
export function changeBoard(context: CoordinationContext, what: Change): void {
  for (const [id, board] of applyChange((other) => coordinatorRecord(context, other).board, what))
    updateCoordinator(context, id, { board });
  context.records.queueChange(what, context.now);
}

/** The id that an agent holds, or else one that was used for it before it held any. */
export function knownIdOf(records: CoordinationState, agent: Agent): string | undefined {
  const means = ({ id, holder, movedTo }: Coordinator): boolean => {
    const found = holder || movedTo ? [] : matching(records.agents(), id).filter(({ ended }) => !ended);
    return found.length === 1 && found[0]?.id === agent.id;
  };
  return (records.coordinators().find((coordinator) => coordinator.agent === agent.id) ?? records.coordinators().find(means))?.id;
}

export const idOf = (records: CoordinationState, agent: Agent): string =>
  knownIdOf(records, agent) ??
  agent.id
    .replace(/[^\w./-]/g, '-')
    .replace(/^\W/, '_')
    .slice(0, 120);

/** What a caller means: a coordinator's id, the address of an agent that has one, or an id that is new to us. */
export function meantId(context: CoordinationContext, name: string, caller: Agent | undefined): string {
  const { records, meshOf } = context;
  if (records.coordinator(name)) return name;
  const found = findRecipient(records.agents(), name, caller, meshOf);
  // One that has died is still meant, as its queue waits for its replacement.
  const agents =
    found.kind === 'agent'
      ? [found.agent]
      : found.kind === 'ambiguous'
        ? found.matches
        : found.kind === 'absent'
          ? matching(records.agents(), found.address)
          : [];
  const ids = agents.flatMap((agent) => knownIdOf(records, agent) ?? []);
  if (ids.length > 1) throw new UserError('ambiguous', `"${name}" matches ${ids.join(', ')}.`, 'Name one of them in full.');
  if (ids.length === 0) checkId(name);
  return ids[0] ?? name;
}

/** Where an id's requests go now. */
export function replacementOf(records: CoordinationState, id: string): string {
  const seen = new Set<string>();
  let at = id;
  for (
    let next = records.coordinator(at)?.movedTo;
    next !== undefined && !seen.has(next);
    next = records.coordinator(at)?.movedTo
  )
    seen.add((at = next));
  return at;
}
