// Takes message files into the ledger, each once and in the order in which they were written.
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../core/errors.ts';
import { type Message, USABLE_ID, withState } from '../core/message.ts';
import { draft, fail } from '../core/post.ts';
import { inlineOf } from '../core/prompts.ts';
import { accept, senderOf } from '../core/protocol.ts';
import { oneLine } from '../core/text.ts';
import type { Site } from '../meshes/site.ts';
import { isMessageName } from '../storage/ledger-file.ts';
import { type ParsedMessage, parseMessage } from '../storage/message-file.ts';
import { dropVoucher, isVouched } from '../storage/outgoing.ts';
import { digest } from '../storage/workspace.ts';
import { decodeText } from '../system/encoding.ts';
import { attempt, listDirectory, lstatOf, readBounded, refuseLinks, stampOf } from '../system/files.ts';
import { readRange } from '../system/tail.ts';
import type { PathWatcher } from '../system/watch.ts';

/** How long a hand-written file must lie unchanged: if it looks finished, if it does not, and if it has no front matter yet. */
const QUIET_MS = { finished: 700, unfinished: 2500, headless: 10_000 };
/** The path is typed into an agent, where these would attach a file or act as keys. */
const UNTYPEABLE_NAME = /[\x00-\x1f\x7f-\x9f]|\s@/;
const HEAD_BYTES = 8192;
const BATCH = 200;
/** File times can lag the clock by this much. */
const CLOCK_STEP_MS = 20;

interface Arrival {
  name: string;
  stats: Stats;
  bytes: Buffer;
  parsed?: ParsedMessage;
  /** Why it cannot be delivered, whatever else it says. */
  refusal?: string;
  readyAt: number;
}

export class Inbox {
  #watch: object | undefined;
  #checkedAt = 0;
  #folderStamp = '';
  #timer: NodeJS.Timeout | undefined;
  #closed = false;
  /** Files that are known and have been written to since. */
  readonly #touched = new Set<string>();
  /** Some file is waiting for time to pass, or for its sender's receipt. */
  waiting = false;

  constructor(
    private readonly site: Site,
    private readonly watcher: PathWatcher,
  ) {}

  /** For each look: notices the folder's coming and going, and whatever the watch has missed. */
  check(): void {
    if (this.#closed) return;
    const { messages } = this.site.workspace;
    const stats = lstatOf(messages);
    this.watcher.set(this.#heard, stats && !stats.isDirectory() ? [] : [messages]);
    const watch = this.watcher.watchOn(messages);
    if (!watch || watch !== this.#watch) this.#findChanged();
    [this.#watch, this.#checkedAt] = [watch, Date.now()];
    if (this.waiting || this.#touched.size > 0 || stampOf(stats) !== this.#folderStamp) this.scan();
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  readonly #heard = (name?: string): void => {
    if (name !== undefined && this.site.records.files.has(name)) this.#touched.add(name);
    this.#scanIn(0);
  };

  /** Writing into a file leaves its folder's stamp alone. Before our first check, only a change of size tells of it. */
  #findChanged(): void {
    const { records, workspace } = this.site;
    for (const [name, { size }] of records.files) {
      const stats = size === undefined ? undefined : lstatOf(join(workspace.messages, name));
      if (stats && (this.#checkedAt === 0 ? stats.size !== size : stats.ctimeMs > this.#checkedAt - CLOCK_STEP_MS))
        this.#touched.add(name);
    }
  }

  scan(): void {
    if (this.#closed) return;
    const { site } = this;
    const { root, messages } = site.workspace;
    try {
      refuseLinks(root, messages);
      this.#folderStamp = stampOf(lstatOf(messages));
      this.#takeAll(Date.now());
      site.problem('inbox', 'delivery', undefined);
    } catch (error) {
      site.problem('inbox', 'delivery', `Messages cannot be read: ${messageOf(error)}`);
    }
  }

  #scanIn(ms: number): void {
    clearTimeout(this.#timer);
    if (!this.#closed) this.#timer = setTimeout(() => this.scan(), ms);
  }

  #takeAll(now: number): void {
    const { records, workspace } = this.site;
    const files = listDirectory(workspace.messages)
      .filter((name) => isMessageName(name) && (!records.files.has(name) || this.#touched.has(name)))
      .flatMap((name) => {
        const stats = lstatOf(join(workspace.messages, name));
        return stats && !stats.isDirectory() ? { name, stats } : [];
      })
      .sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs || a.name.localeCompare(b.name, 'en', { numeric: true }));
    const present = new Set(files.map(({ name }) => name));
    for (const name of this.#touched) if (!present.has(name)) this.#touched.delete(name);
    // File times move in steps of a few milliseconds; within one step, the writer's own time decides.
    const arrivals = files.slice(0, BATCH).map(({ name, stats }) => this.#read(name, stats));
    arrivals.sort(
      (a, b) => a.stats.mtimeMs - b.stats.mtimeMs || (a.parsed?.timestamp ?? '').localeCompare(b.parsed?.timestamp ?? ''),
    );

    // A file that must wait keeps its place: later ones from its sender or for its recipient wait behind it.
    const behind = new Set<string>();
    let nextAt = files.length > BATCH ? now + 50 : Infinity;
    for (const arrival of arrivals) {
      const { parsed, readyAt } = arrival;
      const sender = parsed && senderOf(records, parsed);
      const lines = [sender && `from ${sender.id}`, parsed?.to && `to ${parsed.to.split('/').at(-1)}`].filter(
        (line) => line !== undefined,
      );
      // A quick agent can report a task done before its log shows that it got it.
      const early = sender?.intent?.kind === 'message';
      if (now < readyAt) nextAt = Math.min(nextAt, readyAt);
      if (early || now < readyAt || lines.some((line) => behind.has(line))) for (const line of lines) behind.add(line);
      else this.#take(arrival);
    }
    this.waiting = behind.size > 0 || nextAt < Infinity;
    if (nextAt < Infinity) this.#scanIn(nextAt - now);
  }

  #read(name: string, stats: Stats): Arrival {
    const path = join(this.site.workspace.messages, name);
    const limit = this.site.policy.maxMessageBytes;
    // Not mtime, which a writer can set. A change "in the future" comes from a disk with another clock, and is long past.
    const changedAt = stats.ctimeMs > Date.now() + QUIET_MS.finished ? 0 : stats.ctimeMs;
    let bytes: Buffer = Buffer.alloc(0);
    let refusal = UNTYPEABLE_NAME.test(name)
      ? 'Its file name has a control character or " @" in it. Use a plain name.'
      : undefined;
    try {
      if (stats.isFile() && stats.size > limit) {
        refusal = `It has ${stats.size} bytes, over the limit of ${limit} (limits.message_size). Send the path of a file instead.`;
        bytes = readRange(path, 0, HEAD_BYTES);
      } else {
        bytes = readBounded(path, limit) ?? bytes;
      }
    } catch (error) {
      return { name, stats, bytes, refusal: messageOf(error), readyAt: changedAt + QUIET_MS.finished };
    }
    const text = decodeText(bytes);
    const parsed = parseMessage(text);
    const look = !parsed ? 'headless' : parsed.body !== '' && text.endsWith('\n') ? 'finished' : 'unfinished';
    if (!parsed) refusal ??= 'It has no front matter. Begin it with "---", lines such as "to: mesh/agent", and "---" again.';
    return { name, stats, bytes, parsed, refusal, readyAt: parsed?.whole ? 0 : changedAt + QUIET_MS[look] };
  }

  #take(arrival: Arrival): void {
    const { site } = this;
    const { records, workspace } = site;
    const { name, bytes, parsed, refusal } = arrival;
    const known = records.files.get(name);
    const hash = digest(bytes, 16);
    this.#touched.delete(name);
    if (known && (known.hash === undefined || known.hash === hash)) return;
    records.putFile(name, { size: bytes.length, hash });

    const unreadable: ParsedMessage = { from: '', type: 'update', headline: oneLine(name), body: '', whole: false };
    const { whole: _whole, timestamp: _timestamp, ...fields } = parsed ?? unreadable;
    const id = parsed?.alias !== undefined && USABLE_ID.test(parsed.alias) ? parsed.alias : digest(name + hash, 8);
    const message: Message = { ...fields, id, file: name, vouched: isVouched(workspace, bytes) };
    const grew = known !== undefined && digest(bytes.subarray(0, known.size), 16) === known.hash;
    if (known && !refusal && this.#revise(message, grew)) return;

    const office = site.office();
    const from = senderOf(records, message)?.id ?? message.from;
    if (refusal) fail(office, { ...draft(office, { ...message, from, body: '' }, message.to ?? ''), refused: true }, refusal);
    else accept(office, message);
    site.log(refusal ? 'warn' : 'info', 'delivery', `Took in ${oneLine(name)}${refusal ? `: ${refusal}` : ''}`);
    if (message.vouched && site.store()) attempt(() => dropVoucher(workspace, bytes));
  }

  /** A known file has changed. False if it is now a message of its own, as when an agent uses one name twice. */
  #revise(message: Message, grew: boolean): boolean {
    const office = this.site.office();
    const { records } = this.site;
    const earlier = records.deliveries().filter(({ file, state }) => file === message.file && state !== 'discarded');
    const failed = earlier.filter(({ state }) => state === 'failed');
    for (const delivery of failed)
      records.putDelivery(withState(delivery, 'discarded', office.now, 'Its file was written again.'));
    const live = earlier.filter((delivery) => !failed.includes(delivery));
    const inline = inlineOf(message.body);
    // Agents edit the status of messages that they have dealt with, which makes no new message.
    const sameWords = live.some(
      (old) => old.alias === message.alias && old.headline === message.headline && old.inline === inline,
    );
    if (live.length === 0 || !(grew || sameWords)) return false;
    if (!grew) return true;

    for (const delivery of live.filter(({ type }) => type !== 'addition')) {
      if (delivery.state === 'queued' || delivery.state === 'held' || delivery.unread) {
        records.putDelivery({ ...delivery, inline, headline: message.headline });
      } else if (
        !live.some((other) => other.type === 'addition' && other.recipient === delivery.recipient && other.state !== 'delivered')
      ) {
        const addition = {
          ...message,
          from: delivery.from,
          type: 'addition',
          headline: `Message ${delivery.id} was still being written, and has more in it now`,
        };
        records.putDelivery({ ...draft(office, addition, delivery.to), recipient: delivery.recipient, inline: undefined });
      }
    }
    return true;
  }
}
