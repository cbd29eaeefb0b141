// One owner per workspace. The owner listens on the highest-numbered socket in the lock folder; a successor
// links its own socket to the next number, which only one can do. Unlinking and listening again lets two win.
import { linkSync, mkdirSync, rmSync } from 'node:fs';
import { connect, type Server } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { codeOf, UserError } from '../core/errors.ts';
import { listDirectory, lstatOf, pathsIn, randomHex } from './files.ts';
import { processesFor } from './platform.ts';
import type { ProcessStatus } from './processes.ts';

/** How long a contender lets an owner with a full backlog work through it. */
const BACKLOG_MS = 100;

const socketNumbers = (folder: string): number[] =>
  listDirectory(folder).flatMap((name) => (/^\d+$/.test(name) ? Number(name) : []));
const highestNumber = (folder: string): number => Math.max(0, ...socketNumbers(folder));

/** The folder is in /tmp, where another user could have made it first. */
function checkPrivate(folder: string): void {
  const stats = lstatOf(dirname(folder));
  if (stats && (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o077)) {
    throw new UserError('refused', `${dirname(folder)} is not a folder that only you can use.`, 'Remove it, and try again.');
  }
}

/** Returns the path on which the owner listens, if there is one. */
export function ownerSocket(folder: string): string {
  checkPrivate(folder);
  return join(folder, String(highestNumber(folder)));
}

function refusesConnections(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(path, () => {
      socket.destroy();
      resolve(false);
    });
    socket.on('error', (error) => resolve(['ECONNREFUSED', 'ENOENT', 'ENOTSOCK'].includes(String(codeOf(error)))));
  });
}

/**
 * Finds the living process that listens on a socket. Its own name for the socket has its pid, and goes when it closes the
 * server.
 */
async function listenerOn(path: string): Promise<ProcessStatus | undefined> {
  const folder = dirname(path);
  const socket = lstatOf(path);
  const name = listDirectory(folder).find((each) => /^pid-\d+-/.test(each) && lstatOf(join(folder, each))?.ino === socket?.ino);
  if (!socket || !name) return undefined;
  const pid = Number(name.split('-')[1]);
  const status = (await processesFor({}).statuses([pid])).get(pid);
  // A process that is younger than the socket has only been given the same pid.
  return status && !status.exit && status.startedAt <= socket.mtimeMs ? status : undefined;
}

/** A refusal alone proves nothing, because macOS also refuses when a living owner's backlog is full. */
async function isAbandoned(path: string): Promise<boolean> {
  if (!(await refusesConnections(path))) return false;
  const listener = await listenerOn(path);
  if (!listener) return true;
  if (listener.stopped)
    throw new UserError('failed', `The supervisor (pid ${listener.pid}) is stopped, and keeps its lock.`, 'Continue or end it.');
  await delay(BACKLOG_MS);
  return false;
}

/** Removes the sockets of earlier owners, by both their names. */
function prune(folder: string, last: number): void {
  const old = socketNumbers(folder).filter((number) => number <= last);
  const inodes = new Set(old.map((number) => lstatOf(join(folder, String(number)))?.ino));
  for (const path of pathsIn(folder)) if (inodes.has(lstatOf(path)?.ino ?? -1)) rmSync(path, { force: true });
}

export interface Lock {
  /** Returns false once the socket has been deleted or a higher-numbered one exists, after which another process may win. */
  isHeld(): boolean;
}

/** Makes `server` the owner's, unless there is an owner. Closing the server gives the lock up. */
export async function acquire(folder: string, server: Server): Promise<Lock | undefined> {
  checkPrivate(folder);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const last = highestNumber(folder);
  if (last > 0 && !(await isAbandoned(join(folder, String(last))))) return undefined;

  const own = join(folder, `pid-${process.pid}-${randomHex(4)}`);
  const claimed = join(folder, String(last + 1));
  await new Promise<void>((resolve, reject) => server.once('error', reject).listen(own, resolve));
  try {
    linkSync(own, claimed);
    // Old numbers are pruned, so a contender that was held up may have linked one that is free again.
    if (highestNumber(folder) === last + 1) {
      prune(folder, last);
      const inode = lstatOf(claimed)?.ino;
      return { isHeld: () => lstatOf(claimed)?.ino === inode && highestNumber(folder) === last + 1 };
    }
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') {
      server.close();
      throw error;
    }
  }
  server.close();
  return undefined;
}
