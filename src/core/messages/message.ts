// A message, its deliveries, and the view of the ledger that decisions about them get.
import type { Agent, Chain } from '../agent/agent.ts';

/** What others may choose as the id of a message or a task. */
export const USABLE_ID = /^[A-Za-z0-9][\w-]{0,39}$/;

/** A message file, as read. Everything but `file` and `vouched` is only its writer's claim. */
export interface Message {
  /** The id is unique in the ledger, and is the writer's `msg-id` where that is usable. */
  id: string;
  alias?: string;
  file?: string;
  from: string;
  /** This is absent in a report that leaves its recipient to the routing. */
  to?: string;
  type: string;
  status?: string;
  requester?: string;
  inReplyTo?: string;
  /** How sure a report is, from 0 to 1. */
  confidence?: number;
  headline: string;
  body: string;
  /** Whether a person sent the message, from the editor or an unsandboxed `tx`. */
  vouched: boolean;
}

export const DELIVERY_STATES = ['queued', 'held', 'sent', 'delivered', 'unconfirmed', 'failed', 'discarded', 'history'] as const;
export type DeliveryState = (typeof DELIVERY_STATES)[number];

/** One message on its way to one recipient. A route with several destinations makes several of these. */
export interface Delivery extends Omit<Message, 'to' | 'body'> {
  to: string;
  /** The agent that `to` was found to mean, or `user`. This is absent while no such agent exists. */
  recipient?: string;
  /** The body, when it is small enough to be typed. */
  inline?: string;
  /** Its place in the order of acceptance, which is the order of delivery within a lane. */
  sequence: number;
  at: number;
  opensTask: boolean;
  /** The task that one of the supervisor's own messages is about. The message is withdrawn if that task moves on first. */
  aboutTask?: string;
  /** The recipient's wait that this ends. */
  answers?: string;
  /** The recipient's question that this is about, whether or not it still waits for the answer. */
  question?: { id: string; headline: string };
  chain?: Chain;

  state: DeliveryState;
  /** This is a `HoldReason` while the message is held, and a sentence once it has failed. */
  reason?: string;
  since: number;
  attempts: number;
  retryAt?: number;
  /** Whether the message's file itself is at fault, so that a retry could not help. */
  refused?: boolean;
  /** Whether a person has retried it. */
  wasRetried?: boolean;
  /** Whether the message went to the person, who has not dismissed or answered it. */
  unread?: boolean;
}

export const isPending = ({ state }: Delivery): boolean => state === 'queued' || state === 'held' || state === 'sent';

export const withState = (delivery: Delivery, state: DeliveryState, now: number, reason?: string): Delivery =>
  delivery.state === state && delivery.reason === reason ? delivery : { ...delivery, state, reason, since: now };

/** The ledger as decisions see it. What they put into it is stored together or not at all. */
export interface LedgerState {
  agents(): readonly Agent[];
  agent(id: string): Agent | undefined;
  putAgent(agent: Agent): void;
  delivery(id: string): Delivery | undefined;
  /** Returns the messages not yet delivered or failed, in order. `undefined` asks for those that have no recipient yet. */
  pendingFor(recipient: string | undefined): readonly Delivery[];
  /** How many wait for a recipient, or for the address `to` if there is no recipient yet. */
  queueDepth(recipient: string | undefined, to: string): number;
  putDelivery(delivery: Delivery): void;
  nextSequence(): number;
  /** A task's message has the task's id, so no other message may take it. */
  task(id: string): object | undefined;
}

/** Copies of an id are counted up to this. Later ones take a sequence number, so that none costs a long search. */
const COUNTED_COPIES = 20;

export function unusedId(records: LedgerState, wanted: string): string {
  let id = wanted;
  for (let copy = 2; records.delivery(id) ?? records.task(id); copy += 1)
    id = `${wanted}-${copy <= COUNTED_COPIES ? copy : records.nextSequence()}`;
  return id;
}

export const isQuestion = ({ type }: Pick<Message, 'type'>): boolean => type === 'ask' || type === 'ask-human';

/** Reads a confidence such as `0.8` or `80%`. */
export function parseConfidence(text: string | undefined): number | undefined {
  const [, digits, percent] = /^\s*(\d+(?:\.\d*)?|\.\d+)(?:\s*(%))?\s*$/.exec(text ?? '') ?? [];
  const value = Number(digits) / (percent ? 100 : 1);
  return value >= 0 && value <= 1 ? value : undefined;
}
