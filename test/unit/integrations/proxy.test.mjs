import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { post } from '../../../src/integrations/proxy.ts';

describe('a post with a proxy in the environment', () => {
  let server, address, asked;
  const send = (url, env) => post(url, { headers: {}, body: 'x', signal: AbortSignal.timeout(20_000) }, env);

  // One server is both the proxy and the receiver. A proxy is asked for a whole URL, and a receiver for a path.
  beforeEach(async () => {
    asked = [];
    server = createServer((request, response) => {
      asked.push(request.url);
      response.writeHead(429, { 'retry-after': '7' }).end();
    });
    server.on('connect', (request, socket) => {
      asked.push(`CONNECT ${request.url}`);
      socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    address = `127.0.0.1:${server.address().port}`;
  });
  afterEach(() => {
    server.closeAllConnections();
    server.close();
  });

  for (const name of ['HTTP_PROXY', 'http_proxy']) {
    it(`goes through ${name}`, async () => {
      assert.deepEqual(await send('http://hooks.invalid/a', { [name]: `http://${address}` }), { status: 429, retryAfter: '7' });
      assert.deepEqual(asked, ['http://hooks.invalid/a']);
    });
  }

  for (const name of ['HTTPS_PROXY', 'https_proxy']) {
    it(`asks ${name}, which has no scheme, for a tunnel`, async () => {
      await assert.rejects(send('https://hooks.invalid/a', { [name]: address }));
      assert.deepEqual(asked, ['CONNECT hooks.invalid:443']);
    });
  }

  for (const name of ['NO_PROXY', 'no_proxy']) {
    it(`goes directly to a host in ${name}`, async () => {
      // This address reaches our server too, and is not spelled as loopback is.
      const url = `http://[::ffff:7f00:1]:${server.address().port}/a`;
      await send(url, { HTTP_PROXY: address, [name]: '[::ffff:7f00:1]' }).catch(() => {});
      assert.ok(!asked.includes(url));
      await send(url, { HTTP_PROXY: address });
      assert.ok(asked.includes(url));
    });
  }

  it('goes directly to loopback', async () => {
    await send(`http://${address}/a`, { HTTP_PROXY: address });
    assert.deepEqual(asked, ['/a']);
  });
});
