import { expiredAgents } from '../core/agent/retention.ts';
import { messageOf } from '../core/errors.ts';
import { expiredUnread } from '../core/views/notices.ts';
import type { Site } from '../runtime/site.ts';
import { archiveOld } from '../storage/archive.ts';

/** Keeps the ledger small: dead agents that nothing depends on, and old messages, leave it. */
export function pruneLedger(site: Site, now: number): void {
  const { records, workspace } = site;
  site.dropOldReports(now);
  for (const { id } of expiredAgents(records, now)) records.removeAgent(id);
  for (const delivery of expiredUnread(records, records.openDeliveries(), now))
    records.putDelivery({ ...delivery, unread: false });
  try {
    const count = archiveOld(workspace, records, now);
    if (count > 0) site.log('info', 'delivery', `Archived ${count} messages.`);
    site.problem('archive', 'delivery', undefined);
  } catch (error) {
    site.problem('archive', 'delivery', `Old messages cannot be archived: ${messageOf(error)}`);
  }
}
