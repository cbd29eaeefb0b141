// The values in the files that are copied into worktrees. No commit, report, log or webhook may have them.
import { join } from 'node:path';
import { hasValue, valuesIn, withValuesHidden } from '../core/worktrees/secrets.ts';
import { readCopiedFiles, writeCopiedFiles } from '../storage/copied-files.ts';
import type { Workspace } from '../storage/workspace.ts';
import { skimText } from '../system/encoding.ts';
import { attempt, digest, readBounded } from '../system/files.ts';

/** A larger file is data and not settings, so it is known only as a whole. */
const SETTINGS_LIMIT_BYTES = 256 * 1024;
const FILE_LIMIT_BYTES = 64 * 1024 * 1024;

const digestOf = (content: string | Buffer): string => digest(content, 32);

export class Secrets {
  /** The file that each value is from. A value that the person has since changed stays, as worktrees still have it. */
  readonly #sources = new Map<string, string>();
  /** The files that are known only as a whole, by their digests. */
  readonly #wholeFiles = new Map<string, string>();
  readonly #files: Set<string>;
  readonly #tracked: Set<string>;
  #longestFirst: string[] = [];

  constructor(private readonly workspace: Workspace) {
    const { files, tracked } = readCopiedFiles(workspace);
    this.#files = new Set(files);
    this.#tracked = new Set(tracked);
    this.#take(files.flatMap((file) => this.#read(file)));
  }

  /** Call this before the files are copied. `trackedAmong` returns those of some texts that the repository has anyway. */
  async add(files: readonly string[], trackedAmong: (texts: string[]) => Promise<string[]>): Promise<void> {
    const isNew = ([value]: [string, string]): boolean => !this.#sources.has(value) && !this.#tracked.has(digestOf(value));
    const found = files.flatMap((file) => this.#read(file)).filter(isNew);
    if (found.length === 0 && files.every((file) => this.#files.has(file))) return;
    for (const value of await trackedAmong(found.map(([each]) => each))) this.#tracked.add(digestOf(value));
    for (const file of files) this.#files.add(file);
    this.#take(found);
    writeCopiedFiles(this.workspace, { files: [...this.#files], tracked: [...this.#tracked] });
  }

  readonly hide = (text: string): string => withValuesHidden(text, this.#longestFirst);

  /** Returns a copy of plain data with every text in it hidden, or the data itself while there is nothing to hide. */
  hideIn<T>(data: T): T {
    if (this.#longestFirst.length === 0 || data === undefined) return data;
    return JSON.parse(JSON.stringify(data), (_key, value: unknown) =>
      typeof value === 'string' ? this.hide(value) : value,
    ) as T;
  }

  /** Returns the copied file of which these bytes have a value, if there is one. */
  readonly sourceIn = (bytes: Buffer): string | undefined => {
    const value = this.#longestFirst.find((each) => bytes.includes(each) && hasValue(bytes.toString(), each));
    if (value !== undefined) return this.#sources.get(value);
    return this.#wholeFiles.size > 0 ? this.#wholeFiles.get(digestOf(bytes)) : undefined;
  };

  #read(file: string): [value: string, file: string][] {
    const bytes = attempt(() => readBounded(join(this.workspace.root, file), FILE_LIMIT_BYTES, { follow: true }));
    const text = bytes && bytes.length <= SETTINGS_LIMIT_BYTES ? skimText(bytes) : undefined;
    if (text !== undefined && !text.includes('\0')) return valuesIn(text).map((value) => [value, file]);
    if (bytes) this.#wholeFiles.set(digestOf(bytes), file);
    return [];
  }

  #take(found: [value: string, file: string][]): void {
    for (const [value, file] of found) if (!this.#tracked.has(digestOf(value))) this.#sources.set(value, file);
    this.#longestFirst = [...this.#sources.keys()].sort((a, b) => b.length - a.length);
  }
}
