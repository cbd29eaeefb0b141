// The stamps of a worktree's files. They are held, stored and compared a folder at a time, as a task leaves most folders alone.

/** No name and no stamp has a slash in it, so slashes part them. */
export const folderText = (namesAndStamps: readonly string[]): string => namesAndStamps.join('/');

function entriesIn(text: string | undefined): Map<string, string> {
  const words = text ? text.split('/') : [];
  const entries = new Map<string, string>();
  for (let index = 0; index < words.length; index += 2) entries.set(words[index] ?? '', words[index + 1] ?? '');
  return entries;
}

const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);

/** A text for each file, by its path, that changes whenever the file does. No program can set the time of change that is in it. */
export class Stamps {
  /** A folder's path ends with a slash, and the root's is empty. Its text gives way to a map once a file in it is asked for. */
  readonly #folders: Map<string, string | Map<string, string>>;

  /** It takes what `toJSON` returns. */
  constructor(folders: Iterable<[folder: string, text: string]> = []) {
    this.#folders = new Map(folders);
  }

  static of(files: Iterable<[path: string, stamp: string]>): Stamps {
    const stamps = new Stamps();
    for (const [path, stamp] of files) stamps.set(path, stamp);
    return stamps;
  }

  /** Two folders can have the same path here, if their names are not UTF-8. */
  addFolder(folder: string, text: string): void {
    const known = this.#textOf(folder);
    this.#folders.set(folder, known ? folderText([known, text]) : text);
  }

  get(path: string): string | undefined {
    const folder = folderOf(path);
    return this.#folders.has(folder) ? this.#open(folder).get(path.slice(folder.length)) : undefined;
  }

  has(path: string): boolean {
    return this.get(path) !== undefined;
  }

  set(path: string, stamp: string): void {
    const folder = folderOf(path);
    this.#open(folder).set(path.slice(folder.length), stamp);
  }

  /** Returns whether the file had a stamp. */
  delete(path: string): boolean {
    const folder = folderOf(path);
    return this.#open(folder).delete(path.slice(folder.length));
  }

  hasFilesIn(path: string): boolean {
    const prefix = `${path}/`;
    return [...this.#folders.keys()].some((folder) => folder.startsWith(prefix) && this.#textOf(folder) !== '');
  }

  keys(): string[] {
    const paths: string[] = [];
    for (const folder of this.#folders.keys()) {
      const words = this.#textOf(folder).split('/');
      for (let index = 1; index < words.length; index += 2) paths.push(folder + words[index - 1]);
    }
    return paths;
  }

  *[Symbol.iterator](): Generator<[path: string, stamp: string]> {
    for (const folder of this.#folders.keys()) for (const [name, stamp] of this.#open(folder)) yield [folder + name, stamp];
  }

  /** Returns the paths of the files that are new, changed or gone. */
  changedSince(before: Stamps): string[] {
    const paths: string[] = [];
    for (const folder of new Set([...this.#folders.keys(), ...before.#folders.keys()])) {
      const [oldText, newText] = [before.#textOf(folder), this.#textOf(folder)];
      if (oldText === newText) continue;
      const [was, is] = [entriesIn(oldText), entriesIn(newText)];
      for (const name of new Set([...is.keys(), ...was.keys()])) if (was.get(name) !== is.get(name)) paths.push(folder + name);
    }
    return paths;
  }

  toJSON(): [folder: string, text: string][] {
    return Array.from(this.#folders.keys(), (folder) => [folder, this.#textOf(folder)]);
  }

  #textOf(folder: string): string {
    const files = this.#folders.get(folder) ?? '';
    return typeof files === 'string' ? files : folderText([...files].flat());
  }

  #open(folder: string): Map<string, string> {
    const known = this.#folders.get(folder);
    if (known instanceof Map) return known;
    const files = entriesIn(known);
    this.#folders.set(folder, files);
    return files;
  }
}
