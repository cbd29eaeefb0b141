// Follows one conversation through OpenCode's API, and keeps a copy of it as a log. OpenCode's own record is a database that
// all of its processes share, and receipts, tokens and answers must still be there once the process has ended.
import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { EMPTY_TRANSCRIPT, foldEvent, type Transcript } from '../../core/agent/transcript.ts';
import { type Json, parseObject } from '../../core/json.ts';
import { pathsIn, statOf } from '../../system/files.ts';
import { Tail } from '../../system/tail.ts';
import { number, object, objects, string } from '../json.ts';
import { COPY_VERSION, type CopyRecord, parseCopyRecord, recordsOf, tokensOf } from './log.ts';
import type { Server } from './server.ts';

/** A conversation that was begun before we saw it is taken up this many messages from its end. */
const FIRST_MESSAGES = 20;
const USUAL_MESSAGES = 3;
const COPY_LIFETIME_MS = 30 * 24 * 3_600_000;

const createdAt = (message: Json | undefined): number => number(object(object(message?.info).time).created);

export class Conversation {
  transcript: Transcript = EMPTY_TRANSCRIPT;
  readonly makesSense = true;
  /** The latest finished response was created then. All before it has been copied. */
  #copiedUpTo: number | undefined;
  /** It holds the keys of the records from then on, each with the time of its message. */
  readonly #copied = new Map<string, number>();
  #totalUsd = 0;
  #isLoaded = false;

  /** Without a `path`, the conversation is only followed. */
  constructor(
    readonly id: string,
    readonly path: string | undefined,
  ) {}

  async update(server: Server): Promise<void> {
    if (!this.#isLoaded) await this.#load();
    const fresh: Json[] = [];
    let totalUsd = this.#totalUsd;
    for (const message of await this.#latestMessages(server)) {
      for (const record of recordsOf(message).filter(({ key }) => !this.#copied.has(key))) {
        for (const each of [record, ...(await this.#subAgentUsage(server, record))]) {
          totalUsd += number(each.costUsd);
          fresh.push({
            opencode: COPY_VERSION,
            ...each,
            messageAt: createdAt(message),
            ...(each.type === 'usage' && { totalUsd }),
          });
        }
      }
    }
    if (fresh.length > 0) this.#append(fresh);
    for (const record of fresh) this.#take(record);
  }

  async #load(): Promise<void> {
    if (this.path) await new Tail(this.path).read(({ text }) => this.#take(parseObject(text) ?? {}));
    this.#isLoaded = true;
  }

  #take(record: Json): void {
    const messageAt = number(record.messageAt);
    this.transcript = parseCopyRecord(record).reduce(foldEvent, this.transcript);
    this.#copied.set(string(record.key), messageAt);
    if (record.type !== 'usage') return;
    this.#totalUsd = number(record.totalUsd);
    this.#copiedUpTo = messageAt;
    for (const [key, at] of this.#copied) if (at < messageAt) this.#copied.delete(key);
  }

  /** Asks for more until it reaches what has been copied, as much can have happened while no supervisor ran. */
  async #latestMessages(server: Server): Promise<Json[]> {
    const from = this.#copiedUpTo;
    for (let limit = from === undefined ? FIRST_MESSAGES : USUAL_MESSAGES; ; limit *= 4) {
      const messages = objects(await server.get(`/session/${this.id}/message?limit=${limit}`));
      if (from === undefined || messages.length < limit || createdAt(messages[0]) <= from)
        return messages.filter((message) => createdAt(message) >= (from ?? 0));
    }
  }

  /** A sub-agent has a conversation of its own, whose totals are known once it has returned. */
  async #subAgentUsage(server: Server, { subAgent, at }: CopyRecord): Promise<CopyRecord[]> {
    if (typeof subAgent !== 'string') return [];
    const { tokens, cost } = object(await server.get(`/session/${encodeURIComponent(subAgent)}`).catch(() => undefined));
    return [{ type: 'usage', key: `usage ${subAgent}`, at, ...tokensOf(tokens), costUsd: cost }];
  }

  #append(records: Json[]): void {
    if (!this.path) return;
    if (!statOf(this.path)) {
      const folder = dirname(this.path);
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      const isOld = (path: string): boolean => Date.now() - (statOf(path)?.mtimeMs ?? 0) > COPY_LIFETIME_MS;
      for (const old of pathsIn(folder).filter(isOld)) rmSync(old, { force: true });
    }
    appendFileSync(this.path, records.map((record) => `${JSON.stringify(record)}\n`).join(''), { mode: 0o600 });
  }
}
