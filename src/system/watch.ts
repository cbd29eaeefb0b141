import { type FSWatcher, watch } from 'node:fs';
import { basename, dirname } from 'node:path';
import { attempt, statOf } from './files.ts';

type Listener = () => void;

interface Folder {
  watcher: FSWatcher;
  inode: number;
  /** By file name; the empty name hears of every file. */
  listeners: Map<string, Set<Listener>>;
}

/**
 * Watches single files through their folders: a watch on a file goes deaf when it is replaced, and cannot begin
 * before it exists. An event only asks for an earlier look, so a watch that cannot be had costs speed, not truth.
 */
export class PathWatcher {
  readonly #folders = new Map<string, Folder>();
  readonly #subscriptions = new Map<Listener, [folder: string, name: string][]>();

  /** Replaces what `listener` hears of. A path that is a folder stands for all that is directly in it. */
  set(listener: Listener, paths: readonly string[]): void {
    const before = this.#subscriptions.get(listener) ?? [];
    for (const [folder, name] of before) this.#folders.get(folder)?.listeners.get(name)?.delete(listener);
    const targets = paths.map((path) => this.#subscribe(listener, path));
    if (targets.length > 0) this.#subscriptions.set(listener, targets);
    else this.#subscriptions.delete(listener);

    for (const [path, name] of before) {
      const folder = this.#folders.get(path);
      if (folder?.listeners.get(name)?.size === 0) folder.listeners.delete(name);
      if (folder?.listeners.size === 0) this.#drop(path);
    }
  }

  close(): void {
    for (const path of this.#folders.keys()) this.#drop(path);
    this.#subscriptions.clear();
  }

  #subscribe(listener: Listener, wanted: string): [string, string] {
    let [path, name, stats] = [wanted, '', statOf(wanted)];
    while (!stats?.isDirectory() && path !== dirname(path))
      [path, name, stats] = [dirname(path), basename(path), statOf(dirname(path))];
    if (this.#folders.get(path)?.inode !== stats?.ino) this.#open(path, stats?.ino ?? 0);
    const listeners = this.#folders.get(path)?.listeners;
    listeners?.set(name, (listeners.get(name) ?? new Set<Listener>()).add(listener));
    return [path, name];
  }

  #open(path: string, inode: number): void {
    const listeners = this.#folders.get(path)?.listeners ?? new Map<string, Set<Listener>>();
    this.#drop(path);
    const notify = (_event: string, name: string | null): void => {
      for (const listener of [...(listeners.get(name ?? '') ?? []), ...(listeners.get('') ?? [])]) listener();
    };
    const watcher = attempt(() => watch(path, { persistent: false }, notify).on('error', () => this.#drop(path)));
    if (watcher) this.#folders.set(path, { watcher, inode, listeners });
  }

  #drop(path: string): void {
    this.#folders.get(path)?.watcher.close();
    this.#folders.delete(path);
  }
}
