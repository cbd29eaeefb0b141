import { expiredAgents } from '../core/agent/retention.ts';
import { messageOf } from '../core/errors.ts';
import { expiredUnread } from '../core/views/notices.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { archiveOld } from '../storage/archive.ts';

export type HousekeepingDeps = Pick<Runtime, 'workspace' | 'log' | 'problems' | 'records'>;

/** Keeps the ledger small: dead agents that nothing depends on, and old messages, leave it. */
export function pruneLedger(deps: HousekeepingDeps, now: number): void {
  const { records, workspace } = deps;
  deps.problems.dropOldReports(now);
  for (const { id } of expiredAgents(records, now)) records.removeAgent(id);
  for (const delivery of expiredUnread(records, records.openDeliveries(), now))
    records.putDelivery({ ...delivery, unread: false });
  try {
    const count = archiveOld(workspace, records, now);
    if (count > 0) deps.log('info', 'delivery', `Archived ${count} messages.`);
    deps.problems.set('archive', 'delivery', undefined);
  } catch (error) {
    deps.problems.set('archive', 'delivery', `Old messages cannot be archived: ${messageOf(error)}`);
  }
}
