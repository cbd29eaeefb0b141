// One `tx coord` request, from its file to its reply.
import { rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Sandboxed } from '../api/client.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { type Ask, COORD_VERSION, coordFolder, type Reply, TOUCH_MS } from '../storage/coord-files.ts';
import { ensureLedger } from '../storage/ledger-file.ts';
import { vouch } from '../storage/outgoing.ts';
import { makeSharedFolder } from '../storage/workspace.ts';
import { attempt, randomHex, readBounded, writeAtomic } from '../system/files.ts';
import type { Caller } from './caller.ts';
import { ask, warn } from './session.ts';

const POLL_MS = 40;
const PING_MS = 2000;
const REPLY_LIMIT_BYTES = 16 * 1024 * 1024;
const REQUEST_LIMIT_BYTES = 32 * 1024;

export class Call {
  /** The latest reply. A wait and a signal get one at once, and another when something has happened. */
  reply: Reply | undefined;
  /** Why no supervisor could be started. */
  trouble: string | undefined;
  readonly #request: string;
  readonly #replyPath: string;
  readonly #header: { v: number; at: number; agent?: string };
  #text = '';
  #pinging = false;
  #warned = false;

  constructor(
    private readonly caller: Caller,
    private readonly asked: Ask,
  ) {
    const { workspace } = caller;
    const name = `${Date.now().toString(36)}-${randomHex(4)}.json`;
    this.#request = join(coordFolder(workspace, 'requests'), name);
    this.#replyPath = join(coordFolder(workspace, 'replies'), name);
    this.#header = { v: COORD_VERSION, at: Date.now(), agent: caller.id };
    this.#write(asked);
  }

  /** Resolves with the first reply that passes, or with nothing at `deadline` or on `signal`. Rejects with the supervisor's refusal. */
  async until(passes: (reply: Reply) => unknown, deadline: number, signal?: AbortSignal): Promise<Reply | undefined> {
    const isLongLived = this.asked.op === 'wait' || this.asked.op === 'signal';
    let touchedAt = Date.now();
    let pingedAt = 0;
    for (; !signal?.aborted; await delay(POLL_MS)) {
      const now = Date.now();
      const reply = this.#read();
      if (reply && passes(reply)) return reply;
      if (now >= deadline) break;
      if (now - pingedAt >= PING_MS) {
        pingedAt = now;
        this.#ping();
      }
      if (!isLongLived || now - touchedAt < TOUCH_MS) continue;
      touchedAt = now;
      this.#touch(new Date(now));
    }
    return undefined;
  }

  /** Tells the supervisor that a wait has printed its event. */
  confirm(ack: string | undefined): void {
    this.#write({ op: 'got', ack });
    rmSync(this.#replyPath, { force: true });
  }

  /** With `keep`, a request that nobody has read stays for the next supervisor. */
  close({ keep }: { keep: boolean }): void {
    if (!keep || this.reply) rmSync(this.#request, { force: true });
    rmSync(this.#replyPath, { force: true });
  }

  /** Shows the supervisor that the caller still waits. A request whose file has gone is written again. */
  #touch(now: Date): void {
    try {
      utimesSync(this.#request, now, now);
    } catch {
      this.#write(this.asked);
    }
  }

  #write(asked: Ask): void {
    const { workspace, isAgent } = this.caller;
    this.#text = `${JSON.stringify({ ...this.#header, ...asked })}\n`;
    if (Buffer.byteLength(this.#text) > REQUEST_LIMIT_BYTES)
      throw new UserError('refused', 'The request is too long.', 'Put the details in a file, and name it.');
    // Both of these writes fail in a sandbox, which is how a sandboxed caller comes to have no say of its own in starting agents.
    attempt(() => {
      ensureLedger(workspace);
      if (asked.op === 'spawn' && !isAgent) vouch(workspace, this.#text);
    });
    try {
      makeSharedFolder(workspace, coordFolder(workspace, 'requests'));
      writeAtomic(this.#request, this.#text, { durable: asked.op !== 'wait' && asked.op !== 'status' });
    } catch (error) {
      if (error instanceof UserError) throw error;
      throw new UserError(
        'failed',
        `The request was not stored: ${messageOf(error)}.`,
        `Check that ${coordFolder(workspace)} can be written.`,
      );
    }
  }

  #read(): Reply | undefined {
    const reply = attempt(() => JSON.parse(String(readBounded(this.#replyPath, REPLY_LIMIT_BYTES))) as Reply);
    if (!reply) return undefined;
    this.reply = reply;
    if (reply.error) {
      this.close({ keep: false });
      throw new UserError(reply.error.code, reply.error.problem, reply.error.remedy);
    }
    const elsewhere = this.caller.workspace.env.TX_REDIS_URL && reply.store !== 'redis';
    const warning = elsewhere
      ? 'The supervisor was started without TX_REDIS_URL, and uses files. Put redis.url in your user config.'
      : reply.outage && `${reply.outage} Until then, writes wait on disk.`;
    if (warning && !this.#warned) warn(warning);
    this.#warned ||= Boolean(warning);
    return reply;
  }

  /** Starts a supervisor if there is none, also when the last one goes in the middle of a wait. */
  #ping(): void {
    if (this.#pinging) return;
    this.#pinging = true;
    ask((client) => client.call('coordinate', {}, PING_MS), this.caller.workspace).then(
      () => {
        this.#pinging = false;
      },
      (error: unknown) => {
        // A sandbox will refuse every later ping too, so the flag stays set.
        this.#pinging = error instanceof Sandboxed;
        if (!this.#pinging) this.trouble = messageOf(error);
      },
    );
  }
}
