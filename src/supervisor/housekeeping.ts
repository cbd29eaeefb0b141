import type { Agent } from '../core/agent.ts';
import { messageOf } from '../core/errors.ts';
import { staleNews } from '../core/notices.ts';
import type { Site } from '../meshes/site.ts';
import { archiveOld } from '../storage/archive.ts';

const HOUR_MS = 3_600_000;

/** A spawned agent is kept longest, as its record is what restores it after a reboot. */
const keptForMs = (agent: Agent): number =>
  agent.launch ? 7 * 24 * HOUR_MS : agent.state === 'error' ? 24 * HOUR_MS : HOUR_MS / 6;

/** Keeps the ledger small: dead agents that nothing depends on, and old messages, leave it. */
export function tidy(site: Site, now: number): void {
  const { records, workspace } = site;
  site.dropOldReports(now);
  for (const agent of records.agents()) {
    const owed = agent.task !== undefined || agent.intent !== undefined || records.pendingFor(agent.id).length > 0;
    if (agent.ended && !owed && now - agent.since > keptForMs(agent)) records.removeAgent(agent.id);
  }
  for (const delivery of staleNews(records, records.openDeliveries(), now)) records.putDelivery({ ...delivery, unread: false });
  try {
    const count = archiveOld(workspace, records, now);
    if (count > 0) site.log('info', 'delivery', `Archived ${count} messages.`);
    site.problem('archive', 'delivery', undefined);
  } catch (error) {
    site.problem('archive', 'delivery', `Old messages cannot be archived: ${messageOf(error)}`);
  }
}
