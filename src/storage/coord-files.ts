// `tx coord` and the supervisor talk through files, as nothing else works inside Codex's sandbox. A request and its reply
// have the same name. This file loads no schemas, as a coordinator runs `tx coord wait` all day.
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import type { WaitEvent } from '../core/coordination/waiting.ts';
import type { ErrorCode } from '../core/errors.ts';
import type { CoordinationView } from '../core/views/snapshot.ts';
import { listDirectory, refuseLinks } from '../system/files.ts';
import type { Workspace } from './workspace.ts';

export const COORD_VERSION = 1;
/** A request that waits for its reply is touched this often. */
export const TOUCH_MS = 1000;

export type Ask =
  | { op: 'wait'; coordinator?: string; timeoutMs?: number }
  /** This replaces a wait's request once the wait has printed its event. */
  | { op: 'got'; ack?: string }
  | { op: 'retry'; coordinator: string; file: string; issues: string[]; original?: string; errorType?: string }
  | { op: 'resolve'; coordinator?: string; file: string; failed: boolean; note?: string }
  | { op: 'spawn'; coordinator?: string; file?: string }
  | { op: 'signal'; coordinator: string }
  | { op: 'status'; coordinator?: string };

export type Request = Ask & { v: typeof COORD_VERSION; at: number; agent?: string };

export interface Reply {
  v: typeof COORD_VERSION;
  store: 'files' | 'redis';
  /** Why the store has not had the change yet. */
  outage?: string;
  coordinator?: string;
  error?: { code: ErrorCode; problem: string; remedy: string };
  text?: string;
  event?: WaitEvent;
  iteration?: number;
  /** A signal's acknowledgement, and whether the supervisor's own check of it passed. */
  ack?: { text: string; trusted: boolean };
  status?: CoordinationView;
}

export const coordFolder = (workspace: Workspace, name?: 'requests' | 'replies' | 'malformed'): string =>
  join(workspace.shared, 'coord', name ?? '');

/** Sets aside the requests that were there before the ledger. They came with the folder, so nobody here waits for a reply. */
export function setAsideOldRequests(workspace: Workspace, now: number): void {
  const folder = coordFolder(workspace, 'requests');
  refuseLinks(workspace.root, folder);
  if (listDirectory(folder).length > 0) renameSync(folder, `${folder}.before-${now}`);
}
