// Keeps the archive of messages, tasks and runs within the size that the user has set, by deleting its oldest files.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory, lstatOf, refuseLinks } from '../system/files.ts';
import { TimeSlice } from '../system/time-slice.ts';
import { deliveryArchiveFiles } from './archive.ts';
import { runArchiveFiles } from './run-archive.ts';
import { taskArchiveFiles } from './task-archive-reader.ts';
import { filesIn, type Workspace } from './workspace.ts';

function archivedMessageFiles(workspace: Workspace): string[] {
  return filesIn(join(workspace.shared, 'archive'), /^\d{4}-\d\d$/).flatMap((month) => {
    refuseLinks(workspace.root, month);
    return listDirectory(month).map((name) => join(month, name));
  });
}

/** Returns how many files it has deleted. */
export async function boundArchive(workspace: Workspace, limitBytes: number): Promise<number> {
  const indexes = deliveryArchiveFiles(workspace);
  const messages = new Set(archivedMessageFiles(workspace));
  const slice = new TimeSlice();
  const files: { path: string; size: number; at: number }[] = [];
  for (const path of [...messages, ...indexes, ...taskArchiveFiles(workspace), ...runArchiveFiles(workspace)]) {
    const stats = lstatOf(path);
    if (stats?.isFile()) files.push({ path, size: stats.size, at: stats.mtimeMs });
    if (slice.isUsedUp) await slice.renew();
  }
  let excess = files.reduce((sum, { size }) => sum + size, 0) - limitBytes;
  let deleted = 0;
  for (const { path, size } of excess > 0 ? files.sort((a, b) => a.at - b.at) : []) {
    if (excess <= 0) break;
    // An agent can write in the workspace, and may have swapped a folder for a link since it was listed.
    if (messages.has(path)) refuseLinks(workspace.root, path);
    rmSync(path, { force: true });
    excess -= size;
    deleted += 1;
    if (slice.isUsedUp) await slice.renew();
  }
  return deleted;
}
