// Tells which of Codex's threads a process holds, from the files that it has open for writing.
import { basename, join } from 'node:path';
import { attempt } from '../../system/files.ts';
import type { Processes } from '../../system/processes.ts';
import { readRange } from '../../system/tail.ts';
import { count, readObject } from '../json.ts';

const ID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const ROLLOUT = new RegExp(`^rollout-.{19}-(${ID})(?:_${ID})?\\.jsonl$`);
const LOCK = new RegExp(`/thread-writer-locks/(${ID})\\.lock$`);
/** Codex holds this while it tries the locks of other threads. */
const COORDINATION_LOCK = '/thread-writer-locks/.coordination.lock';
const THREAD_FILE = /\/rollout-[^/]+$|\/thread-writer-locks\//;
const HEADER_BYTES = 64 * 1024;

export const threadOfRollout = (path: string): string | undefined => ROLLOUT.exec(basename(path))?.[1];

/** Returns each held thread with its newest rollout: a rewind starts a new file, and before the first prompt there is only a lock. */
export async function heldThreads(processes: Processes, pid: number): Promise<Map<string, string | undefined>> {
  // Codex reads other threads' rollouts as it starts, and tries each of their locks to find those that are stale.
  const paths = await processes.writableFiles(pid, THREAD_FILE);
  const isTryingLocks = paths.some((path) => path.endsWith(COORDINATION_LOCK));
  const threads = new Map<string, string | undefined>();
  for (const path of paths.toSorted()) {
    const rollout = threadOfRollout(path);
    const lock = isTryingLocks ? undefined : LOCK.exec(path)?.[1];
    if (rollout) threads.set(rollout, path);
    else if (lock && !threads.has(lock)) threads.set(lock, undefined);
  }
  return threads;
}

/** A thread's id is a UUIDv7, which starts with the time of its making. */
export const createdAt = (thread: string): number =>
  thread[14] === '7' ? Number.parseInt(thread.replace('-', '').slice(0, 12), 16) : 0;

/** Returns undefined while the first line has not been written. */
export function readLineage(rollout: string): { parent?: string; isSubAgent: boolean } | undefined {
  const head = attempt(() => readRange(rollout, 0, HEADER_BYTES).toString()) ?? '';
  if (!head.includes('\n') && head.length < HEADER_BYTES / 2) return undefined;
  // Quotes inside the instructions are escaped, so these can only match real keys.
  const [first = ''] = head.split('\n', 1);
  const parent = new RegExp(`"parent_thread_id":\\s*"(${ID})"`).exec(first)?.[1];
  return { parent, isSubAgent: parent !== undefined || /"(thread_)?source":\s*\{?\s*"subagent"/.test(first) };
}

export const daemonPid = (home: string): number | undefined =>
  count(readObject(join(home, 'app-server-daemon', 'daemon.pid'), 4096, { follow: false }).pid) || undefined;

/** Returns where a thread that starts at this time logs. */
export function dayFolder(home: string, now: number): string {
  const day = new Date(now);
  return join(
    home,
    'sessions',
    ...[day.getFullYear(), day.getMonth() + 1, day.getDate()].map((part) => String(part).padStart(2, '0')),
  );
}
