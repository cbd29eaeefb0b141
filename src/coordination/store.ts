import { isUtf8 } from 'node:buffer';
import type { Board, Numbered } from '../core/coordination/board.ts';
import { ENTRY_LIMIT_BYTES, parseRequest } from '../core/coordination/retry-request.ts';
import { counted } from '../core/text.ts';

/** How long each lasts in a store, in seconds. */
export const LIFETIMES = { signal: 3600, ack: 300, fixed: 300, history: 86_400 } as const;

export interface Reading {
  /** The number of the last of our changes that it has. Lower than we know it to be, it has lost data. */
  applied: number;
  boards: Map<string, Board>;
  heartbeats: Map<string, string>;
  /** What this read found malformed and set aside, a sentence each. */
  complaints: string[];
}

/** Where coordinators' queues, signals and heartbeats are. A call that rejects may or may not have taken effect. */
export interface Store {
  readonly kind: 'files' | 'redis';
  read(writer: string, ids: readonly string[]): Promise<Reading>;
  /** Applies, all at once, those changes that it has not had. False, with none applied, if it has lost data since `applied` was read. */
  write(writer: string, applied: number, changes: readonly Numbered[]): Promise<boolean>;
  /** Without a heartbeat, it removes the last. */
  beat(id: string, heartbeat: string | undefined, lifetimeMs: number): Promise<void>;
  /** Some of the ids that have a heartbeat. Repeated calls find them all. */
  discover(): Promise<string[]>;
}

/** An entry's text, exactly, or undefined if it is no request. */
export function readEntry(bytes: Buffer): string | undefined {
  const text = bytes.length <= ENTRY_LIMIT_BYTES && isUtf8(bytes) ? bytes.toString() : undefined;
  return text !== undefined && parseRequest(text) ? text : undefined;
}

export const malformed = (count: number, id: string, aside: string): string =>
  `The queue of ${id} had ${counted(count, 'malformed request')}, now in ${aside}. A request is JSON of up to ${ENTRY_LIMIT_BYTES} bytes, such as {"file": "a.js", "issues": ["..."]}.`;
