import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { Client, NoOwner } from '../../../src/api/client.ts';
import { answer } from '../../../src/api/owner-routes.ts';
import { acquire } from '../../../src/system/lock.ts';
import { scratchEach } from '../../support/fixtures.mjs';

describe('an owner and a client of different releases', () => {
  scratchEach();
  let close;
  afterEach(() => close());

  async function own({ lock }, listener) {
    const server = createServer(listener);
    await acquire(lock, server);
    close = () => {
      server.close().closeAllConnections();
      rmSync(lock, { recursive: true });
    };
  }

  /** Answers as release 40b99d3 does, and returns the list of the calls that it carries out. */
  async function olderOwner(workspace, role) {
    const calls = [];
    await own(workspace, ({ method, url, headers }, response) => {
      if ((headers['tx-protocol'] ?? '1') !== '1')
        return response.writeHead(409).end(JSON.stringify({ error: { code: 'refused', problem: 'Another protocol.' } }));
      if (method === 'POST') calls.push(url);
      return response.end(JSON.stringify(method === 'POST' || { owner: { role, pid: 7 } }));
    });
    return calls;
  }

  it('has an older background owner make way', async function () {
    const calls = await olderOwner(this.workspace, 'background');
    await assert.rejects(new Client(this.workspace).call('look', { wait: true }), NoOwner);
    assert.deepEqual(calls, ['/api/yield']);
  });

  for (const { name, role, watchOnly, remedy } of [
    { name: 'an older window', role: 'editor', remedy: /Reload Window/ },
    { name: 'an older tx serve', role: 'serve', remedy: /End that "tx serve"/ },
    { name: 'an older background owner that is only watched', role: 'background', watchOnly: true, remedy: /Run "tx state"/ },
  ]) {
    it(`leaves ${name} alone, and says how to replace it`, async function () {
      const calls = await olderOwner(this.workspace, role);
      const problem = `The supervisor (${role}, pid 7) is of an older release.`;
      await assert.rejects(new Client(this.workspace, watchOnly).state(), { problem, remedy });
      assert.deepEqual(calls, []);
    });
  }

  it('tells an older client to update', async function () {
    await own(this.workspace, (request, response) => answer({}, request, response));
    await assert.rejects(new Client(this.workspace, false, 1).state(), /is of a newer release.*Update tx and the extension/);
  });
});
