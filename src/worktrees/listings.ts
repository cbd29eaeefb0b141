// Notes all that some folders hold, and finds what has changed in them since. Unlike `git/file-list.ts`, it passes over nothing.
import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { lstatOf } from '../system/files.ts';
import { TimeSlice } from '../system/time-slice.ts';

/** A name cannot have either of these. */
const AFTER_NAME = '/';
const AFTER_ENTRY = '\0';
const FOLDER = 'folder ';

/** A package manager links one file into many worktrees, and each new link moves the time of change of them all. */
function stampOf(stats: Stats): string {
  if (stats.isDirectory()) return FOLDER + stats.mode;
  return `${stats.ino} ${stats.size} ${stats.nlink > 1 ? `linked ${stats.mode} ${stats.mtimeMs}` : stats.ctimeMs}`;
}

const entriesIn = (listing: string): Map<string, string> =>
  new Map(listing.split(AFTER_ENTRY).flatMap((entry) => (entry ? [entry.split(AFTER_NAME) as [string, string]] : [])));

export interface Differences {
  /** These were not there. A new folder stands for all that is in it. */
  added: string[];
  /** These have changed or gone. */
  lost: string[];
}

/** A worktree can have a hundred thousand dependencies, so each folder's entries are kept as one text. */
export class Listings {
  readonly #ofFolder = new Map<string, string>();

  /** `isPassedOver` names the entries that are no part of any listing. */
  constructor(private readonly isPassedOver: (folder: string, name: string) => boolean) {}

  #read(folder: string): string {
    const names = readdirSync(folder).filter((name) => !this.isPassedOver(folder, name));
    return names.map((name) => name + AFTER_NAME + stampOf(lstatSync(`${folder}/${name}`))).join(AFTER_ENTRY);
  }

  has(folder: string): boolean {
    return this.#ofFolder.has(folder);
  }

  /** Notes a folder as it now is, and those in it that are not known yet. */
  async note(folder: string, slice = new TimeSlice()): Promise<void> {
    if (slice.isUsedUp) await slice.renew();
    const before = entriesIn(this.#ofFolder.get(folder) ?? '');
    const listing = this.#read(folder);
    this.#ofFolder.set(folder, listing);
    const entries = entriesIn(listing);
    for (const name of before.keys()) if (!entries.get(name)?.startsWith(FOLDER)) this.forget(join(folder, name));
    for (const [name, stamp] of entries)
      if (stamp.startsWith(FOLDER) && !this.has(join(folder, name))) await this.note(join(folder, name), slice);
  }

  forget(folder: string): void {
    const listing = this.#ofFolder.get(folder);
    this.#ofFolder.delete(folder);
    for (const name of entriesIn(listing ?? '').keys()) this.forget(join(folder, name));
  }

  /** Returns the path itself if it was a file, and otherwise all the files and empty folders that were in it. */
  filesAt(path: string): string[] {
    const listing = this.#ofFolder.get(path);
    return listing ? [...entriesIn(listing).keys()].flatMap((name) => this.filesAt(join(path, name))) : [path];
  }

  /** A folder is entered only while it is the one that was noted, so no link is ever followed. */
  async differencesIn(root: string): Promise<Differences> {
    const found: Differences = { added: [], lost: [] };
    const slice = new TimeSlice();
    const compare = async (folder: string): Promise<void> => {
      if (slice.isUsedUp) await slice.renew();
      const [noted = '', present] = [this.#ofFolder.get(folder), this.#read(folder)];
      if (noted === present && !noted.includes(AFTER_NAME + FOLDER)) return;
      const [before, now] = [entriesIn(noted), entriesIn(present)];
      for (const name of now.keys()) if (!before.has(name)) found.added.push(join(folder, name));
      for (const [name, stamp] of before) {
        if (now.get(name) !== stamp) found.lost.push(join(folder, name));
        else if (stamp.startsWith(FOLDER)) await compare(join(folder, name));
      }
    };
    const stats = lstatOf(root);
    if (!this.has(root)) found.added.push(...(stats ? [root] : []));
    else if (stats?.isDirectory()) await compare(root);
    else found.lost.push(root);
    return found;
  }
}
