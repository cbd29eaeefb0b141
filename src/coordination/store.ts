// What the file store and the Redis store have in common.
import { isUtf8 } from 'node:buffer';
import type { Board, Numbered } from '../core/coordination/board.ts';
import { ENTRY_LIMIT_BYTES, parseRequest } from '../core/coordination/retry-request.ts';
import { counted } from '../core/text.ts';

/** How long each kind of key lasts in a store. */
export const LIFETIME_SECONDS = { signal: 3600, ack: 300, fixed: 300, history: 86_400 } as const;

export interface StoreContents {
  /** The number of the last of our changes that the store has. If it is lower than the ledger says, the store has lost data. */
  applied: number;
  boards: Map<string, Board>;
  heartbeats: Map<string, string>;
  /** What this read found malformed and set aside, in one sentence for each finding. */
  repairs: string[];
}

/** A store holds coordinators' queues, signals and heartbeats. A call that rejects may or may not have taken effect. */
export interface Store {
  readonly kind: 'files' | 'redis';
  read(writer: string, ids: readonly string[]): Promise<StoreContents>;
  /**
   * Applies, all at once, those changes that the store does not have yet. Returns false, and applies none, if the store has
   * lost data since `applied` was read.
   */
  write(writer: string, applied: number, changes: readonly Numbered[]): Promise<boolean>;
  /** Writes a coordinator's heartbeat, or removes it if none is given. */
  writeHeartbeat(id: string, heartbeat: string | undefined, lifetimeMs: number): Promise<void>;
  /** Returns some of the ids that have a heartbeat. Repeated calls find them all. */
  discover(): Promise<string[]>;
}

export const isRetryRequest = (entry: Buffer): boolean =>
  entry.length <= ENTRY_LIMIT_BYTES && isUtf8(entry) && parseRequest(entry.toString()) !== undefined;

export const malformedQueueText = (count: number, id: string, movedTo: string): string =>
  `The queue of ${id} had ${counted(count, 'malformed request')}, now in ${movedTo}. A request is JSON of up to ${ENTRY_LIMIT_BYTES} bytes, such as {"file": "a.js", "issues": ["..."]}.`;
