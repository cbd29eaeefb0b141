// Settled messages leave the ledger and the message folder, so that a year's use does not slow start-up.
import { appendFileSync, readFileSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Delivery } from '../core/messages/message.ts';
import { attempt, lstatOf } from '../system/files.ts';
import { archiveFingerprints } from './fingerprints.ts';
import { dropText, restoreText } from './kept-texts.ts';
import { deliverySchema } from './ledger-format.ts';
import type { LedgerTables } from './records.ts';
import { filesIn, makeSharedFolder, type Workspace } from './workspace.ts';

const KEEP_COUNT = 2000;
const KEEP_MS = 7 * 86_400_000;
/** An agent that has just been given a message's path must still find it there. */
const GRACE_MS = 3_600_000;
const BATCH_SIZE = 500;

export const deliveryArchiveFiles = (workspace: Workspace): string[] => filesIn(workspace.private, /^archive-\d{4}-\d\d\.jsonl$/);

function archivable(records: LedgerTables, now: number): Delivery[] {
  const needed = new Set(records.openDeliveries().map((delivery) => delivery.id));
  for (const agent of records.agents()) for (const open of [agent.task, ...agent.awaits]) if (open) needed.add(open.id);
  for (const task of records.tasks()) needed.add(task.id);
  const settled = records.deliveries().filter((delivery) => !needed.has(delivery.id));
  const isOld = ({ since }: Delivery, index: number): boolean =>
    now - since > (index < settled.length - KEEP_COUNT ? GRACE_MS : KEEP_MS);
  return settled.filter(isOld).slice(0, BATCH_SIZE);
}

/** Archives old messages, and returns how many. Files from before the ledger are not ours, and stay where they are. */
export function archiveOld(workspace: Workspace, records: LedgerTables, now: number): number {
  const old = archivable(records, now);
  if (old.length === 0) return 0;
  const month = new Date(now).toISOString().slice(0, 7);
  const folder = join(workspace.shared, 'archive', month);
  makeSharedFolder(workspace, folder);
  const lines = old.map((delivery) => `${JSON.stringify({ v: 1, ...delivery })}\n`);
  appendFileSync(join(workspace.private, `archive-${month}.jsonl`), lines.join(''), { mode: 0o600 });

  // The fingerprints are archived before the ledger forgets them, so that a crash in between cannot make a restored file new.
  const fingerprints = old.flatMap(({ file }) => records.files.get(file ?? '')?.fingerprints ?? []);
  archiveFingerprints(workspace, fingerprints);

  for (const { id } of old) records.removeDelivery(id);
  for (const { id, file } of old) {
    if (!file || records.deliveriesOf(file).length > 0) continue;
    const source = join(workspace.messages, file);
    const name = basename(file);
    if (restoreText(workspace, file)) {
      const freeName = lstatOf(join(folder, name)) ? `${id}-${name}` : name;
      renameSync(source, join(folder, freeName));
    }
    dropText(workspace, file);
    records.putFile(file, null);
  }
  return old.length;
}

export const readArchive = (workspace: Workspace): Delivery[] =>
  deliveryArchiveFiles(workspace)
    .flatMap((path) => readFileSync(path, 'utf8').split('\n'))
    .flatMap((line) => attempt(() => deliverySchema.parse(JSON.parse(line))) ?? []);
