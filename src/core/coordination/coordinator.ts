// The record of one coordinator id: who holds it, what is queued for it, and what it has done.
import type { Agent } from '../agent/agent.ts';
import { UserError } from '../errors.ts';
import { matching } from '../messages/address.ts';
import type { LedgerState } from '../messages/message.ts';
import { findRecipient } from '../messages/recipients.ts';
import { shellWord } from '../text.ts';
import type { AssignmentContext } from '../work/assignments.ts';
import type { Review } from '../work/review-record.ts';
import type { TaskState } from '../work/task.ts';
import { applyChange, type Board, type Change, EMPTY_BOARD } from './board.ts';

/** A request that its coordinator has taken and not resolved. */
export interface Lease {
  entry: string;
  file: string;
  attempt: number;
  at: number;
  /** The agent's process that took it. */
  birth?: string;
  /** This is set when a fresh agent is to do the work. It has neither field until that agent has been started. */
  worker?: { agent?: string; task?: string };
}

/** One file's history. */
export interface FileHistory {
  file: string;
  status: 'open' | 'done' | 'failed' | 'escalated';
  /** The highest attempt that we have queued. */
  asked: number;
  /** The highest attempt that we have handed out. */
  attempts: number;
  /** The key of the last attempt's entry, so that offering that entry again does not count as another attempt. */
  key?: string;
  history: { attempt: number; agent?: string; status: string; error?: string }[];
  /** While the file is escalated, this holds the question to the person, and the request that an answer queues again. */
  question?: { id: string; entry: string };
  /** The agent that asked for the fix and has not yet been told of it. */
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
  /** The holder is one of our agents, a program here that runs `tx coord wait`, or whoever keeps the heartbeat in Redis. */
  holder?: 'agent' | 'script' | 'other';
  agent?: string;
  conversation?: string;
  /**
   * This is false for a coordinator that is only marked in its config, until it has a task or waits. It is also false for an
   * id that its agent has left for another.
   */
  begun: boolean;
  /** The store's content as last read, with our own changes since. */
  board: Board;
  leases: Lease[];
  items: FileHistory[];
  /** Keys of the latest entries that were settled, in case a store brings one back. */
  settled: string[];
  offer?: Offer;
  /** The task that its wait has already told it about. */
  announced?: string;
  /** Whether its next wait is to be told what its predecessor did. */
  inherits?: boolean;
  /** How many events it has been given. */
  iteration: number;
  /** When it was last given or sent anything. */
  quietSince: number;
  /** When its first wait since its last event began. */
  waitingSince?: number;
  signalledAt?: number;
  ack?: { text: string; at: number };
  /** How often it has been woken since it last got anything done. */
  wakes: number;
  diedAt?: number;
  /** The coordinator that took over its queue. */
  movedTo?: string;
}

export interface CoordinationState extends TaskState {
  coordinators(): readonly Coordinator[];
  coordinator(id: string): Coordinator | undefined;
  putCoordinator(id: string, coordinator: Coordinator | null): void;
  /** Queues a change for the store. */
  queueChange(change: Change, now: number): void;
  reviews(): readonly Review[];
  putReview(mesh: string, review: Review | null): void;
}

/** What every decision about coordination needs. */
export interface CoordinationContext extends AssignmentContext {
  records: CoordinationState;
  /** Whether an acknowledgement is this coordinator's, and signed if it must be. */
  trustsAck(ack: string, id: string): boolean;
}

const COORDINATOR_ID = /^\w[\w./@-]{0,119}$/;

export const isCoordinatorId = (id: string): boolean => COORDINATOR_ID.test(id);

export function checkId(id: string): void {
  if (isCoordinatorId(id)) return;
  const remedy = 'Use up to 120 letters, digits, "_", "-", "." and "/", such as "coordinator-a".';
  throw new UserError('usage', `${JSON.stringify(id.slice(0, 130))} cannot name a coordinator.`, remedy);
}

/** Returns the address to which a coordinator's workers report, and to which a person's answer goes. */
export const addressOf = (id: string): string => `coord:${id}`;

export const commandFor = ({ tx }: Pick<CoordinationContext, 'tx'>, verb: string, id: string): string =>
  `${shellWord(tx)} coord ${verb} ${id}`;

export const isOurs = ({ holder }: Coordinator): boolean => holder === 'agent' || holder === 'script';
export const hasRequests = ({ board }: Coordinator): boolean => board.queue.length + board.leased.length > 0;
export const isFinished = (coordinator: Coordinator): boolean => coordinator.ack !== undefined && !hasRequests(coordinator);

export const agentOf = (records: LedgerState, { agent }: Coordinator): Agent | undefined =>
  agent === undefined ? undefined : records.agent(agent);

/** Returns a coordinator's record, and makes it on first mention: a request may come before the coordinator does. */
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

/** Changes a board in the ledger at once, and in the store when that can be reached. */
export function changeBoard(context: CoordinationContext, change: Change): void {
  for (const [id, board] of applyChange((other) => coordinatorRecord(context, other).board, change))
    updateCoordinator(context, id, { board });
  context.records.queueChange(change, context.now);
}

/** Returns the id that an agent holds, or else one that was used for it before it held any. */
export function knownIdOf(records: CoordinationState, agent: Agent): string | undefined {
  const namesAgent = ({ id, holder, movedTo }: Coordinator): boolean => {
    const found = holder || movedTo ? [] : matching(records.agents(), id).filter(({ ended }) => !ended);
    return found.length === 1 && found[0]?.id === agent.id;
  };
  return (records.coordinators().find((coordinator) => coordinator.agent === agent.id) ?? records.coordinators().find(namesAgent))
    ?.id;
}

export const idOf = (records: CoordinationState, agent: Agent): string =>
  knownIdOf(records, agent) ??
  agent.id
    .replace(/[^\w./-]/g, '-')
    .replace(/^\W/, '_')
    .slice(0, 120);

/**
 * Returns the id that a caller means by `name`: a coordinator's id, the address of an agent that has one, or an id that is
 * new to us.
 */
export function meantId(context: CoordinationContext, name: string, caller: Agent | undefined): string {
  const { records, meshOf } = context;
  if (records.coordinator(name)) return name;
  const found = findRecipient(records.agents(), name, caller, meshOf);
  let agents: readonly Agent[] = [];
  if (found.kind === 'agent') agents = [found.agent];
  else if (found.kind === 'ambiguous') agents = found.matches;
  // An agent that has died is still meant, as its queue waits for its replacement.
  else if (found.kind === 'absent') agents = matching(records.agents(), found.address);
  const ids = agents.flatMap((agent) => knownIdOf(records, agent) ?? []);
  if (ids.length > 1) throw new UserError('ambiguous', `"${name}" matches ${ids.join(', ')}.`, 'Name one of them in full.');
  if (ids.length === 0) checkId(name);
  return ids[0] ?? name;
}

/** Returns the id to which the requests for `id` go now, which is `id` itself unless its queue has moved. */
export function replacementOf(records: CoordinationState, id: string): string {
  const seen = new Set<string>();
  let current = id;
  let next = records.coordinator(current)?.movedTo;
  while (next !== undefined && !seen.has(next)) {
    seen.add(next);
    current = next;
    next = records.coordinator(current)?.movedTo;
  }
  return current;
}
