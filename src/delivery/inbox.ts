// The inbox takes message files into the ledger, each once and in the order in which they were written.
import { join } from 'node:path';
import { messageOf } from '../core/errors.ts';
import { senderOf } from '../core/work/protocol.ts';
import { TrackedFiles } from '../git/tracked-files.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { restoreText } from '../storage/kept-texts.ts';
import { isMessageName } from '../storage/ledger-file.ts';
import { OWN_TEXTS_FOLDER } from '../storage/own-texts.ts';
import type { ChangeWatcher } from '../system/change-watcher.ts';
import { listDirectory, lstatOf, refuseLinks, stampOf } from '../system/files.ts';
import { yieldToEventLoop } from '../system/time-slice.ts';
import { type Arrival, isFreshFromTx, readArrival } from './arrival.ts';
import type { Intake } from './intake.ts';

/** This many files are read, and this many only listed, before other work has a turn. */
const READ_AT_ONCE = 25;
const LISTED_AT_ONCE = 250;
/** Files that have the same time are read together, up to this many, as only their texts tell their order. */
const MOST_READ_TOGETHER = 100;
/** A look takes many turns of the event loop. With no pause, each of them would wait for a batch of files. */
const PAUSE_MS = 4;
const RESTORED_AT_ONCE = 200;
const ASK_GIT_AGAIN_MS = 100;
/** File times can lag the clock by this much. */
const CLOCK_STEP_MS = 20;

/** Such work may be paused wherever it yields. */
type Steps<T> = Generator<undefined, T>;

/** It tells what one pass over the folder has had to leave for the next. */
interface Postponed {
  /** A file that must wait keeps its place: later ones from its sender or for its recipient wait behind it. */
  queues: Set<string>;
  /** It is when to look again. */
  until: number;
}

interface ListedFile {
  name: string;
  at: number;
}

function* batchesOf(files: readonly ListedFile[]): Generator<ListedFile[]> {
  let batch: ListedFile[] = [];
  for (const file of files) {
    if (batch.length >= (file.at === batch.at(-1)?.at ? MOST_READ_TOGETHER : READ_AT_ONCE)) {
      yield batch;
      batch = [];
    }
    batch.push(file);
  }
  if (batch.length > 0) yield batch;
}

let collator: Intl.Collator | undefined;
const byName = (a: string, b: string): number => (collator ??= new Intl.Collator('en', { numeric: true })).compare(a, b);

export interface InboxDeps extends Pick<Runtime, 'workspace' | 'problems' | 'records' | 'config'> {
  intake: Intake;
  folderWatcher: ChangeWatcher;
}

export class Inbox {
  #watch: object | undefined;
  #checkedAt = 0;
  #folderStamp = '';
  #restoredStamp: string | undefined;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;
  /** The folder is listed and sorted once for a pass, however many turns the pass then takes. */
  #pass: Steps<Postponed> | undefined;
  #changedInPass = false;
  /** These files are known, and have been written to since. */
  readonly #touched = new Set<string>();
  /** No pass begins during a search for such files, since they must take their turn among the new ones. */
  #isSearching = false;
  #search = Promise.resolve();
  /** A search has been asked for, for the changes since this time. */
  #unsearchedSince: number | undefined;
  readonly #tracked: TrackedFiles;
  /** Some file is waiting for its turn, for time to pass, or for its sender's receipt. */
  waiting = false;

  constructor(private readonly deps: InboxDeps) {
    const { messages, env } = deps.workspace;
    this.#tracked = new TrackedFiles(messages, env);
  }

  /** Each look calls this, to notice the folder's coming and going, and whatever the watch has missed. */
  check(): void {
    if (this.#closed) return;
    this.#restoreMissing();
    const { messages } = this.deps.workspace;
    const stats = lstatOf(messages);
    if (!stats || stats.isDirectory()) this.deps.folderWatcher.watch(messages, this.#onChange);
    const watch = this.deps.folderWatcher.watchOn(messages);
    if (!watch || watch !== this.#watch) this.#findChanged();
    this.#watch = watch;
    this.#checkedAt = Date.now();
    if (this.waiting || this.#touched.size > 0 || stampOf(stats) !== this.#folderStamp) this.scan();
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  /** Takes in what has arrived. A few files are dealt with before it returns, and many over the following turns. */
  scan(): void {
    this.#changedInPass = this.#pass !== undefined;
    this.#advance();
  }

  /** Looks at the folder now, and resolves once the first few files that have arrived are dealt with. */
  takeIn(): Promise<void> {
    this.check();
    this.scan();
    return this.#search;
  }

  readonly #onChange = (name?: string): void => {
    if (name === undefined) this.#findChanged();
    else if (this.deps.records.files.has(name)) this.#touched.add(name);
    if (this.#pass) this.#changedInPass = true;
    else this.#advanceIn(0);
  };

  /** Puts back the files that someone may yet read. An event does not call this, as the command that removes them may still be running. */
  #restoreMissing(): void {
    const { records, workspace } = this.deps;
    const stamp = [workspace.messages, join(workspace.messages, OWN_TEXTS_FOLDER)].map((path) => stampOf(lstatOf(path))).join();
    if (stamp === this.#restoredStamp || this.#pass) return;
    const openMessages = records.agents().flatMap(({ task, awaits }) => (task ? [task, ...awaits] : awaits));
    const unanswered = openMessages.flatMap(({ id }) => records.delivery(id) ?? []);
    const needed = [...unanswered, ...records.openDeliveries().filter(({ state }) => state !== 'failed')];
    const present = new Set(needed.length > 0 ? listDirectory(workspace.messages) : []);
    let count = 0;
    for (const { file } of needed) {
      if (file === undefined || present.has(file) || lstatOf(join(workspace.messages, file))) continue;
      if (restoreText(workspace, file)) count += 1;
      // The rest follow with the next look.
      if (count === RESTORED_AT_ONCE) return;
    }
    this.#restoredStamp = stamp;
  }

  #findChanged(): void {
    this.#unsearchedSince ??= this.#checkedAt;
    if (!this.#isSearching) this.#search = this.#searchSince(this.#unsearchedSince);
  }

  /**
   * Writing into a file leaves its folder's stamp alone. Before our first check, only a change of size tells of it.
   * A search of a few files has ended when this returns.
   */
  async #searchSince(since: number): Promise<void> {
    const { records, workspace } = this.deps;
    this.#unsearchedSince = undefined;
    this.#isSearching = true;
    let count = 0;
    for (const [name, { size, fingerprints }] of records.files) {
      const stats = size === undefined ? undefined : lstatOf(join(workspace.messages, name));
      const hasChanged = stats && (since === 0 ? stats.size !== size : stats.ctimeMs > since - CLOCK_STEP_MS);
      // A file that an earlier release took in is read once more, for its fingerprints and its text.
      if (hasChanged || (stats && !fingerprints)) this.#touched.add(name);
      count += 1;
      if (count % LISTED_AT_ONCE === 0) await yieldToEventLoop();
      if (this.#closed) return;
    }
    this.#isSearching = false;
    if (count < LISTED_AT_ONCE) return;
    this.scan();
    if (this.#unsearchedSince !== undefined) this.#findChanged();
  }

  #advanceIn(ms: number): void {
    clearTimeout(this.#timer);
    if (!this.#closed) this.#timer = setTimeout(() => this.#advance(), ms);
  }

  #advance(): void {
    if (this.#closed) return;
    if (this.#isSearching && !this.#pass) {
      this.waiting = true;
      return;
    }
    const { deps } = this;
    try {
      refuseLinks(deps.workspace.root, deps.workspace.messages);
      this.#pass ??= this.#takeAll();
      const step = this.#pass.next();
      if (step.done) return this.#finishPass(step.value);
      this.waiting = true;
      this.#advanceIn(PAUSE_MS);
    } catch (error) {
      this.#pass = undefined;
      deps.problems.set('inbox', 'delivery', `Messages cannot be read: ${messageOf(error)}`);
    }
  }

  #finishPass({ queues, until }: Postponed): void {
    const nextAt = this.#changedInPass ? Date.now() : until;
    this.#pass = undefined;
    this.#changedInPass = false;
    this.waiting = queues.size > 0 || nextAt < Infinity;
    if (nextAt < Infinity) this.#advanceIn(Math.max(0, nextAt - Date.now()));
    this.deps.intake.report();
    this.deps.problems.set('inbox', 'delivery', undefined);
  }

  /** Returns the files that are new or have changed, oldest first. */
  *#list(): Steps<ListedFile[]> {
    const { records, workspace } = this.deps;
    this.#folderStamp = stampOf(lstatOf(workspace.messages));
    const names = listDirectory(workspace.messages).filter(
      (name) => (!records.files.has(name) || this.#touched.has(name)) && isMessageName(name),
    );
    const listed = new Set(names);
    for (const name of this.#touched) if (!listed.has(name)) this.#touched.delete(name);
    const files: ListedFile[] = [];
    for (const [index, name] of names.entries()) {
      const stats = lstatOf(join(workspace.messages, name));
      if (stats && !stats.isDirectory()) files.push({ name, at: stats.mtimeMs });
      else this.#touched.delete(name);
      if ((index + 1) % LISTED_AT_ONCE === 0) yield;
    }
    files.sort((a, b) => a.at - b.at || byName(a.name, b.name));
    if (files.length > LISTED_AT_ONCE) yield;
    return files;
  }

  *#takeAll(): Steps<Postponed> {
    const { deps } = this;
    const batches = [...batchesOf(yield* this.#list())];
    const postponed: Postponed = { queues: new Set(), until: Infinity };
    for (const [index, batch] of batches.entries()) {
      if (index > 0) yield;
      const arrivals = batch.flatMap(
        ({ name }) => readArrival(deps.workspace.messages, name, deps.config.policy.maxMessageBytes) ?? [],
      );
      // File times move in steps of a few milliseconds; within one step, the writer's own time decides.
      arrivals.sort(
        (a, b) => a.stats.mtimeMs - b.stats.mtimeMs || (a.parsed?.timestamp ?? '').localeCompare(b.parsed?.timestamp ?? ''),
      );
      this.#takeReady(arrivals, postponed);
    }
    return postponed;
  }

  #takeReady(arrivals: readonly Arrival[], postponed: Postponed): void {
    const now = Date.now();
    const tracked = arrivals.every(isFreshFromTx) ? undefined : this.#tracked.current();
    for (const arrival of arrivals) {
      const { name, parsed } = arrival;
      const sender = parsed && senderOf(this.deps.records, parsed);
      const queues = [sender && `from ${sender.id}`, parsed?.to && `to ${parsed.to.split('/').at(-1)}`].filter(
        (queue) => queue !== undefined,
      );
      const needsGit = !tracked && !isFreshFromTx(arrival);
      const readyAt = Math.max(arrival.readyAt, needsGit ? now + ASK_GIT_AGAIN_MS : 0);
      // A quick agent can report a task done before its log shows that it got it.
      const early = sender?.intent?.kind === 'message';
      if (now < readyAt) postponed.until = Math.min(postponed.until, readyAt);
      if (early || now < readyAt || queues.some((queue) => postponed.queues.has(queue))) {
        for (const queue of queues) postponed.queues.add(queue);
      } else {
        this.#touched.delete(name);
        this.deps.intake.take(arrival, isFreshFromTx(arrival) ? undefined : tracked);
      }
    }
  }
}
