// Redis as a provider runs it: behind TLS, reached by its server name, and with a user that may do little.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { retry, useRedis, wait } from '../support/coordination.mjs';
import { freePort, RedisServer } from '../support/redis.mjs';
import { until } from '../support/until.mjs';
import { QUICK, ROOT, World } from '../support/world.mjs';

/** The rules come from the manual, so that it cannot fall behind. */
const RULES = /ACL SETUSER tx ([^`]+)/
  .exec(readFileSync(join(ROOT, 'docs/coordination.md'), 'utf8'))[1]
  .trim()
  .split(/\s+/);

/** Passes a connection on untouched, but only if its TLS greeting names the server. */
async function routeByName(name, port) {
  const router = createServer((client) => {
    client.on('error', () => {});
    client.once('data', (greeting) => {
      if (!greeting.includes(name)) return client.destroy();
      const server = connect(port, '127.0.0.1').on('error', () => client.destroy());
      server.write(greeting);
      client.pipe(server).pipe(client);
    });
  });
  await once(router.listen(0, '127.0.0.1'), 'listening');
  return router;
}

async function diagnose(world, env) {
  const { stdout } = await world.run(['doctor', '--json'], { env });
  return JSON.parse(stdout).find(({ name }) => name === 'Redis');
}

describe('a hosted Redis', () => {
  World.each({ config: QUICK });

  beforeEach(async function () {
    const { world } = this;
    const [key, certificate] = ['key.pem', 'certificate.pem'].map((name) => join(world.stage.root, name));
    const request = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=DNS:localhost';
    const made = await world.exec('openssl', [...request.split(' '), '-keyout', key, '-out', certificate]);
    assert.equal(made.status, 0, made.stderr);
    const port = await freePort();
    const tls = { 'tls-port': port, 'tls-cert-file': certificate, 'tls-key-file': key, 'tls-auth-clients': 'no' };
    this.redis = await RedisServer.open(tls);
    assert.equal(await this.redis.cli('ACL', 'SETUSER', 'tx', ...RULES), 'OK');
    this.router = await routeByName('localhost', port);
    useRedis(world, { url: `rediss://tx:password@localhost:${this.router.address().port}` });
    world.env.NODE_EXTRA_CA_CERTS = certificate;
  });

  afterEach(async function () {
    this.router.close();
    await this.redis.close();
  });

  it('carries a retry and a signal with only the documented commands', async function () {
    const { world, redis } = this;
    assert.equal((await wait(world, 'a', '--for', '0.5')).event, 'again');
    await retry(world, 'a', 'a.js');
    await until(async () => (await redis.cli('LLEN', 'coordination:retry:a')) === '1', 'the request to be in Redis');
    assert.equal((await wait(world, 'a')).requests[0].file, 'a.js');
    await world.tx('coord', 'resolve', 'a', '--file', 'a.js');
    const [{ event }] = await Promise.all([wait(world, 'a'), world.tx('coord', 'signal', 'a')]);
    assert.equal(event, 'complete');
    await until(() => redis.cli('GET', 'coordination:ack:a:complete'), 'the acknowledgement');
    assert.equal(await redis.cli('ACL', 'LOG'), '');
  });

  it('is checked by tx doctor without INFO, which names a refused command and an unknown certificate', async function () {
    const { world, redis } = this;
    assert.match((await diagnose(world)).text, /^connected, as /);
    assert.equal(await redis.cli('DBSIZE'), '0');

    await redis.cli('ACL', 'SETUSER', 'tx', '-lmove', '-xadd');
    const { result, text } = await diagnose(world);
    assert.equal(result, 'fail');
    assert.match(text, /^It refuses LMOVE, XADD: /);

    assert.match((await diagnose(world, { NODE_EXTRA_CA_CERTS: undefined })).fix, /NODE_EXTRA_CA_CERTS/);
  });
});
