// One owner per workspace. The owner listens on the highest-numbered socket in the lock folder; a successor
// links its own socket to the next number, which only one can do. Unlinking and listening again lets two win.
import { linkSync, mkdirSync, rmSync } from 'node:fs';
import { connect, type Server } from 'node:net';
import { dirname, join } from 'node:path';
import { codeOf, UserError } from '../core/errors.ts';
import { listDirectory, lstatOf, randomHex } from './files.ts';

const numbers = (folder: string): number[] => listDirectory(folder).flatMap((name) => (/^\d+$/.test(name) ? Number(name) : []));
const highest = (folder: string): number => Math.max(0, ...numbers(folder));

/** The folder is in /tmp, where another user could have made it first. */
function checkPrivate(folder: string): void {
  const stats = lstatOf(dirname(folder));
  if (stats && (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o077)) {
    throw new UserError('refused', `${dirname(folder)} is not a folder that only you can use.`, 'Remove it, and try again.');
  }
}

/** Where the owner listens, if there is one. */
export function ownerSocket(folder: string): string {
  checkPrivate(folder);
  return join(folder, String(highest(folder)));
}

/** Only a refusal proves that nobody is there. A stopped owner's backlog fills up and gives another error. */
function isAbandoned(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(path, () => (socket.destroy(), resolve(false)));
    socket.on('error', (error) => resolve(['ECONNREFUSED', 'ENOENT', 'ENOTSOCK'].includes(String(codeOf(error)))));
  });
}

export interface Lock {
  /** False once something has deleted or outnumbered the socket, after which another process may win. */
  isHeld(): boolean;
}

/** Makes `server` the owner's, unless there is an owner. Closing the server gives the lock up. */
export async function acquire(folder: string, server: Server): Promise<Lock | undefined> {
  checkPrivate(folder);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const last = highest(folder);
  if (last > 0 && !(await isAbandoned(join(folder, String(last))))) return undefined;

  const [own, claimed] = [join(folder, `new-${randomHex(4)}`), join(folder, String(last + 1))];
  await new Promise<void>((resolve, reject) => server.once('error', reject).listen(own, resolve));
  try {
    linkSync(own, claimed);
    // Old numbers are pruned, so a contender that was held up may have linked one that is free again.
    if (highest(folder) === last + 1) {
      for (const old of numbers(folder)) if (old <= last) rmSync(join(folder, String(old)), { force: true });
      const inode = lstatOf(claimed)?.ino;
      return { isHeld: () => lstatOf(claimed)?.ino === inode && highest(folder) === last + 1 };
    }
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') {
      server.close();
      throw error;
    }
  } finally {
    rmSync(own, { force: true });
  }
  server.close();
  return undefined;
}
