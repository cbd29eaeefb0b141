// The protocol on the owner's socket: its version and its headers. `call-table.ts` has its calls.
import type { Snapshot } from '../core/views/snapshot.ts';
import type { Calls } from './call-table.ts';
import type { EventLog } from './event-log.ts';

/**
 * Any change to a call or to the snapshot raises this, and an owner serves only its own version. A request that names no version
 * is answered by every release, so that a newer one can read `owner` in the state and call `yield`. Those two never change.
 */
export const PROTOCOL_VERSION = 2;
/** Requests and answers both have this header. An answer without it is of version 1. */
export const PROTOCOL_HEADER = 'tx-protocol';
/** This header names the client's tmux server, which the owner then looks at too. */
export const SOCKET_HEADER = 'tx-tmux-socket';
/** A client that watches is sent an empty line this often, by which it can tell a quiet owner from a stopped one. */
export const HEARTBEAT_MS = 4000;

export interface Service {
  calls: Calls;
  events: EventLog;
  /** Resolves once requests can be answered; with `socket`, once that tmux server has been looked at. */
  ready(socket: string | undefined): Promise<void>;
  snapshot(): Snapshot;
  /** Returns the way to unsubscribe. */
  subscribe(listener: () => void): () => void;
}
