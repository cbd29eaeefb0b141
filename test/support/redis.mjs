// A real Redis of the test's own, on a loopback port, that keeps nothing unless it is told to SAVE.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from './until.mjs';

export const PASSWORD = 'correct-horse-9';

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export class RedisServer {
  #folder = mkdtempSync(join(process.env.RIG_TMP ?? tmpdir(), 'redis-'));

  /** `settings` are added to those of redis.conf. */
  static async open(settings = {}) {
    const server = new RedisServer();
    server.settings = settings;
    server.port = await freePort();
    server.url = `redis://:${PASSWORD}@127.0.0.1:${server.port}`;
    await server.start();
    return server;
  }

  /** A server for each test of a suite, on `this.redis`. */
  static each() {
    beforeEach(async function () {
      this.redis = await RedisServer.open();
    });
    afterEach(async function () {
      await this.redis.close();
    });
  }

  async start() {
    const settings = { port: this.port, bind: '127.0.0.1', save: '', dir: this.#folder, requirepass: PASSWORD, ...this.settings };
    const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
    this.process = spawn('redis-server', args, { stdio: 'ignore' });
    this.ended = once(this.process, 'exit');
    await until(async () => (await this.cli('PING')) === 'PONG', 'Redis to start');
  }

  async kill() {
    this.process.kill('SIGKILL');
    await this.ended;
  }

  /** What `redis-cli` prints. A buffer as the last word goes in as it is. */
  cli(...words) {
    const bytes = Buffer.isBuffer(words.at(-1)) ? words.pop() : undefined;
    const env = { PATH: process.env.PATH, REDISCLI_AUTH: PASSWORD };
    return new Promise((resolve) => {
      const args = ['-p', String(this.port), ...(bytes ? ['-x'] : []), ...words];
      const child = execFile('redis-cli', args, { env }, (_error, stdout) => resolve(stdout.trim()));
      child.stdin.on('error', () => {}).end(bytes);
    });
  }

  async close() {
    await this.kill();
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
