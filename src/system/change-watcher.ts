// Watches the files that people and agents edit, which are messages and configs, through chokidar.
import { basename } from 'node:path';
import type { FSWatcher } from 'chokidar';
import { codeOf } from '../core/errors.ts';
import { statOf } from './files.ts';

/** It is given the name of the file that has changed, or nothing when a watch has just begun. */
type Listener = (name?: string) => void;

interface Watch {
  inode: number;
  watcher: Promise<FSWatcher>;
  state: 'starting' | 'hearing' | 'ended' | 'out-of-watches';
}

/** Another file may take the place of the one that is watched, and a folder that does so may even get the same inode. */
const isCurrent = (watch: Watch, inode: number | undefined): boolean =>
  watch.inode === inode && (watch.state === 'starting' || watch.state === 'hearing');

const closeWatch = ({ watcher }: Watch): Promise<void> => watcher.then((opened) => opened.close()).catch(() => {});

function startWatch(path: string, inode: number, listener: Listener): Watch {
  const options = { depth: 0, ignoreInitial: true, persistent: false };
  const watch: Watch = {
    inode,
    state: 'starting',
    watcher: import('chokidar').then((chokidar) => chokidar.watch(path, options)),
  };
  const onError = (error: unknown): void => {
    watch.state = codeOf(error) === 'ENOSPC' || codeOf(error) === 'EMFILE' ? 'out-of-watches' : 'ended';
  };
  const onReady = (): void => {
    if (watch.state !== 'starting') return;
    watch.state = 'hearing';
    listener();
  };
  const onChange = (event: string, changed: string): void => {
    if (event === 'unlinkDir' && changed === path) watch.state = 'ended';
    listener(basename(changed));
  };
  watch.watcher.then((watcher) => watcher.on('error', onError).on('ready', onReady).on('all', onChange), onError);
  return watch;
}

/** An event only asks for an earlier look, so a watch that cannot be had costs speed, not truth. */
export class ChangeWatcher {
  readonly #watches = new Map<string, Watch>();
  readonly #refused = new Set<string>();

  /** This is true while the system's last answer about some path was that it has no watches left. */
  get isOutOfWatches(): boolean {
    return this.#refused.size > 0;
  }

  /**
   * Tells `listener` of changes to a file, or to what is directly in a folder. It is to be called with each look, since only
   * a path that exists is watched, and a watch that has ended is only started again here.
   */
  watch(path: string, listener: Listener): void {
    const known = this.#watches.get(path);
    const inode = statOf(path)?.ino;
    if (known?.state === 'out-of-watches') this.#refused.add(path);
    else if (known?.state !== 'starting') this.#refused.delete(path);
    if (known && isCurrent(known, inode)) return;
    if (known) void closeWatch(known);
    if (inode === undefined) this.#watches.delete(path);
    else this.#watches.set(path, startWatch(path, inode, listener));
  }

  /** Returns the same object for as long as every change to the path has been heard, and undefined while some may not be. */
  watchOn(path: string): object | undefined {
    const watch = this.#watches.get(path);
    return watch?.state === 'hearing' ? watch : undefined;
  }

  async close(): Promise<void> {
    const watches = [...this.#watches.values()];
    this.#watches.clear();
    await Promise.all(watches.map(closeWatch));
  }
}
