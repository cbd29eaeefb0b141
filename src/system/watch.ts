import { type FSWatcher, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../core/errors.ts';
import { attempt, statOf } from './files.ts';

/** The name is absent where the system does not tell it. */
type Listener = (name?: string) => void;

interface Folder {
  /** It is absent while the system refuses one. */
  watcher: FSWatcher | undefined;
  inode: number | undefined;
  /** They are kept by file name. Those under the empty name are told of every file. */
  listeners: Map<string, Set<Listener>>;
  /** These are the watches on those of the files that exist, by name. */
  files: Map<string, FSWatcher>;
}

interface Subscription {
  /** It is absent if one did not exist, as it may yet turn out to be a folder, or to be in one that is not there now. */
  paths: readonly string[] | undefined;
  targets: { folder: string; name: string }[];
}

function unwatchFile({ files }: Folder, name: string): void {
  files.get(name)?.close();
  files.delete(name);
}

/** Watches the file that has this name now. If that is refused, the folder's events stand in. */
function watchFile(path: string, folder: Folder, name: string): void {
  unwatchFile(folder, name);
  const file = join(path, name);
  if (!folder.listeners.has(name) || !statOf(file)?.isFile()) return;
  const notify = (event: string): void => {
    if (event === 'rename') watchFile(path, folder, name);
    for (const listener of folder.listeners.get(name) ?? []) listener(name);
  };
  const watcher = attempt(() => watch(file, { persistent: false }, notify));
  watcher?.on('error', () => unwatchFile(folder, name));
  if (watcher) folder.files.set(name, watcher);
}

/**
 * Watches a file both through its folder and itself. A watch on the file stops working when it is replaced, and cannot begin
 * before it exists. On macOS, one on the folder hears nothing of a log that is written to and kept open.
 * An event only asks for an earlier look, so a watch that cannot be had costs speed, not truth.
 */
export class PathWatcher {
  readonly #folders = new Map<string, Folder>();
  readonly #subscriptions = new Map<Listener, Subscription>();
  #exhausted = false;

  /** Replaces what `listener` hears of. A path that is a folder stands for all that is directly in it. */
  set(listener: Listener, paths: readonly string[]): void {
    const before = this.#subscriptions.get(listener) ?? { paths: [], targets: [] };
    if (before.paths?.length === paths.length && before.paths.every((path, index) => path === paths[index])) return;
    for (const { folder, name } of before.targets) {
      const listeners = this.#folders.get(folder)?.listeners;
      listeners?.get(name)?.delete(listener);
      if (listeners?.get(name)?.size === 0) listeners.delete(name);
    }
    const targets = paths.map((path) => this.#subscribe(listener, path));
    if (targets.length === 0) this.#subscriptions.delete(listener);
    else this.#subscriptions.set(listener, { paths: targets.every(({ exists }) => exists) ? paths : undefined, targets });
  }

  /**
   * Each look calls this, to open again the watches that were refused or whose folders were replaced. Returns false if the
   * system has run out. Only this closes one with no listener, so that a file which passes from one listener to another loses no event.
   */
  renew(): boolean {
    this.#exhausted = false;
    for (const [path, folder] of this.#folders) {
      for (const name of folder.files.keys()) if (!folder.listeners.has(name)) unwatchFile(folder, name);
      if (folder.listeners.size > 0) this.#open(path, folder, statOf(path)?.ino);
      else if (this.#folders.delete(path)) folder.watcher?.close();
    }
    return !this.#exhausted;
  }

  close(): void {
    for (const { watcher, files } of this.#folders.values()) for (const each of [watcher, ...files.values()]) each?.close();
    this.#folders.clear();
    this.#subscriptions.clear();
  }

  #subscribe(listener: Listener, wanted: string): { folder: string; name: string; exists: boolean } {
    let path = wanted;
    let name = '';
    let stats = statOf(wanted);
    const exists = stats !== undefined;
    while (!stats?.isDirectory() && path !== dirname(path)) {
      name = basename(path);
      path = dirname(path);
      stats = statOf(path);
    }
    const folder: Folder = this.#folders.get(path) ?? {
      watcher: undefined,
      inode: undefined,
      listeners: new Map(),
      files: new Map(),
    };
    this.#folders.set(path, folder);
    this.#open(path, folder, stats?.ino);
    folder.listeners.set(name, (folder.listeners.get(name) ?? new Set<Listener>()).add(listener));
    if (!folder.files.has(name)) watchFile(path, folder, name);
    return { folder: path, name, exists };
  }

  #open(path: string, folder: Folder, inode: number | undefined): void {
    if (folder.inode === inode && (folder.watcher || inode === undefined)) return;
    const drop = (): void => {
      folder.watcher?.close();
      folder.watcher = undefined;
    };
    const notify = (event: string, name: string | null): void => {
      // The folder itself has gone, and one that takes its place may well get the same inode.
      if (event === 'rename' && name === basename(path)) drop();
      const heardByFile = event === 'change' && name !== null && folder.files.has(name);
      if (name && !heardByFile) watchFile(path, folder, name);
      for (const key of name && !heardByFile ? [name, ''] : [''])
        for (const listener of folder.listeners.get(key) ?? []) listener(name ?? undefined);
    };
    drop();
    folder.inode = inode;
    for (const name of folder.listeners.keys()) watchFile(path, folder, name);
    try {
      folder.watcher = watch(path, { persistent: false }, notify).on('error', drop);
    } catch (error) {
      this.#exhausted ||= codeOf(error) === 'ENOSPC' || codeOf(error) === 'EMFILE';
    }
  }
}
