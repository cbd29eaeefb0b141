import { statfsSync } from 'node:fs';
import { codeOf, messageOf } from '../core/errors.ts';
import { attempt } from './files.ts';

/** With less than this free, a command that has failed has most likely failed for that. */
const LEAST_FREE_BYTES = 1024 * 1024;

function isFull(folder: string): boolean {
  const stats = attempt(() => statfsSync(folder));
  return stats !== undefined && stats.blocks > 0 && stats.bavail * stats.bsize < LEAST_FREE_BYTES;
}

/** A workspace's own files and its ledger can be on different disks, and a run needs room on both. */
export const isDiskFull = (workspace: { root: string; private: string }): boolean =>
  [workspace.root, workspace.private].some(isFull);

export const noRoomError = (): Error => Object.assign(new Error('No space left on device'), { code: 'ENOSPC' });

/** git gives no code, and removes what it had begun to write, so its words are all that may tell. */
export const isNoRoomError = (error: unknown): boolean =>
  codeOf(error) === 'ENOSPC' ||
  codeOf(error) === 'EDQUOT' ||
  /No space left on device|Out of diskspace|quota exceeded/i.test(messageOf(error));
