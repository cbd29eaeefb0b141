// What `tx msg` needs of the ledger. It is apart from the rest so that sending a message loads no schemas.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf } from '../core/errors.ts';
import { attempt, listDirectory, statOf, writeAtomic } from '../system/files.ts';
import { setAsideOldRequests } from './coord-files.ts';
import type { Workspace } from './workspace.ts';

export const LEDGER_VERSION = 7;

export const ledgerPath = (workspace: Workspace): string => join(workspace.private, 'ledger.jsonl');

export const ledgerHeader = (workspace: Workspace): string =>
  `${JSON.stringify({ format: 'tx-ledger', version: LEDGER_VERSION, root: workspace.root })}\n`;

/** TX renamed a message to end in `-done` or `-failed` once it had dealt with it. */
export const isMessageName = (name: string): boolean => /^[^.].*\.md$/is.test(name) && !/-(done|failed)\.md$/.test(name);

/** Makes the ledger if there is none. Messages that are already there become history, and are never delivered. */
export function ensureLedger(workspace: Workspace): void {
  if (statOf(ledgerPath(workspace))) return;
  mkdirSync(workspace.private, { recursive: true, mode: 0o700 });
  attempt(() => setAsideOldRequests(workspace, Date.now()));
  const files = listDirectory(workspace.messages).filter(isMessageName);
  const history = `${JSON.stringify({ files: files.map((name) => [name, {}]) })}\n`;
  try {
    writeAtomic(ledgerPath(workspace), ledgerHeader(workspace) + history, { mode: 0o600, durable: true, exclusive: true });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}
