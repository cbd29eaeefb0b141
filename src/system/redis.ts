// One connection to Redis. It never queues a command and never waits long: what must wait, waits in the ledger.
import { isIP } from 'node:net';
import { messageOf } from '../core/errors.ts';
import { attempt } from './files.ts';

const TIMEOUT_MS = 5000;
const RETRY_MS = { first: 250, longest: 5000 };

type Argument = string | Buffer;

/** Rejects if `work` takes too long, which is how a server that hangs is told from one that is slow. */
async function withTimeout<T>(work: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error('no answer for 5 s')), TIMEOUT_MS);
  });
  try {
    return await Promise.race([work, late]);
  } finally {
    clearTimeout(timer);
  }
}

/** Hosted Redis picks the certificate and the database by the server name, which Node does not send unless told to. */
function tlsOptions({ protocol, hostname }: URL): { tls: true; servername: string } | undefined {
  const isAddress = hostname.startsWith('[') || isIP(hostname) !== 0;
  return protocol === 'rediss:' && !isAddress ? { tls: true, servername: hostname } : undefined;
}

export class Redis {
  #connection: { send(command: Argument[], raw: boolean): Promise<unknown> } | undefined;
  #opening: Promise<void> | undefined;
  #destroyClient = (): void => {};
  #failure: Error | undefined;
  #failures = 0;
  #retryAt = 0;
  #closed = false;

  constructor(private readonly url: string) {}

  /** With `raw`, strings come back as buffers. It rejects with a sentence for the user, which never has the password in it. */
  async send<T>(command: Argument[], { raw = false } = {}): Promise<T> {
    if (!this.#connection && !this.#closed && performance.now() >= this.#retryAt)
      this.#opening ??= this.#open().finally(() => {
        this.#opening = undefined;
      });
    // Only the first attempt is waited for. During an outage, callers must get on with what they can do without us.
    if (!this.#failure) await this.#opening;
    const connection = this.#connection;
    if (!connection) throw this.#failure ?? new Error('The connection to Redis is closed.');
    try {
      const reply = await withTimeout(connection.send(command, raw));
      this.#failures = 0;
      return reply as T;
    } catch (error) {
      if (this.#connection === connection) this.#fail(error);
      throw this.#failure ?? error;
    }
  }

  close(): void {
    this.#closed = true;
    this.#destroyClient();
    this.#connection = undefined;
  }

  async #open(): Promise<void> {
    try {
      if (!/^rediss?:\/\//.test(this.url) || !URL.canParse(this.url)) throw new TypeError('Invalid URL');
      const { createClient, RESP_TYPES } = await import('@redis/client');
      if (this.#closed) return;
      const socket = { reconnectStrategy: false, connectTimeout: TIMEOUT_MS, ...tlsOptions(new URL(this.url)) } as const;
      const client = createClient({ url: this.url, RESP: 2, socket, disableOfflineQueue: true }).on('error', () => {});
      const close = (): void => attempt(() => client.destroy());
      this.#destroyClient = close;
      const buffers = { typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer } };
      await withTimeout(client.connect());
      await withTimeout(client.ping());
      if (this.#closed) close();
      else this.#connection = { send: (command, raw) => client.sendCommand(command, raw ? buffers : undefined) };
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    this.#destroyClient();
    this.#connection = undefined;
    this.#retryAt = performance.now() + Math.min(RETRY_MS.first * 2 ** this.#failures, RETRY_MS.longest);
    this.#failures += 1;
    this.#failure = new Error(this.#explain(error));
  }

  /** Gives the same words for each attempt of one outage, so that the outage is reported once. */
  #explain(error: unknown): string {
    const where = 'redis.url in your user config, or TX_REDIS_URL';
    const text = messageOf(error);
    const url = attempt(() => new URL(this.url));
    if (!url || error instanceof TypeError || error instanceof URIError)
      return `The Redis URL is not valid. Write ${where}, as redis://:password@host:6379/0, with special characters percent-encoded.`;
    const server = `Redis at ${url.host}`;
    if (/WRONGPASS|NOAUTH|\bAUTH\b/.test(text)) return `${server} did not accept the user name or password. Correct ${where}.`;
    if (/certificate/i.test(text) && url.protocol === 'rediss:')
      return `${server} has a certificate that is not trusted for that name, or wants one from us. Correct ${where}, or name your own authority's file in NODE_EXTRA_CA_CERTS.`;
    const refusal = /^(NOPERM|OOM|READONLY|MISCONF|ERR)\b/.exec(text)?.[0];
    // A server's own words can quote the command, and so the password.
    if (refusal)
      return `${server} refuses our commands (${refusal}). It must be Redis 6.2 or later, writable, and allow scripts; check its ACL, and ${where}.`;
    return `${server} cannot be reached. Start it, or correct ${where}.`;
  }
}
