import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { freePort } from '../support/redis.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const EVENTS = ['task:done', 'task:failed', 'mesh:finished'];

describe('the events of tasks', () => {
  World.each({ config: STEADY });
  afterEach(function () {
    this.manager?.close();
    this.receiver?.close().closeAllConnections();
  });

  it('reach webhooks, scripts, metrics, the library and HTTP, which cannot supply a command', async function () {
    const { world } = this;
    const posts = [];
    this.receiver = createServer(async (request, response) => {
      posts.push(JSON.parse(Buffer.concat(await request.toArray())));
      response.end();
    });
    await once(this.receiver.listen(0, '127.0.0.1'), 'listening');
    world.write(world.workspace.userConfig, {
      webhooks: { all: { url: `http://127.0.0.1:${this.receiver.address().port}/`, events: [...EVENTS, 'needs-you'] } },
      scripts: { note: { command: ['/bin/sh', '-c', 'cat >> events.jsonl'], events: EVENTS } },
      tasks: { check: '[ -f mended ]' },
    });
    world.write('meshes/mesh-configs/m.json', { type: 'persistent', agents: ['one'], completion_agent: 'one' });
    const port = await freePort();
    const server = world.start(['serve', '--port', String(port)], { TX_API_TOKEN: 'token' });
    await until(async () => server.output.includes('The API is at') && (await world.owner()), 'the port');
    const call = (path, body) =>
      fetch(`http://127.0.0.1:${port}${path}`, {
        headers: { authorization: 'Bearer token' },
        ...(body && { method: 'POST', body: JSON.stringify(body) }),
      });
    const stream = await call('/api/events');
    const heard = [];
    this.manager = createRequire(import.meta.url)('tx-squirrel').connect({ env: world.env });
    for (const type of EVENTS) this.manager.on(type, (event) => heard.push(event));
    await this.manager.getTasks();
    await world.tx('spawn', 'm');

    const { id } = await (await call('/api/tasks', { to: 'm', text: 'A secret plan', maxAttempts: 1 })).json();
    await until(() => posts.some(({ type }) => type === 'needs-you'), 'the webhook to hear of the need');
    for (const path of ['/api/tasks', `/api/tasks/${id}/retry`])
      for (const check of ['true', { command: 'true' }, null])
        assert.equal((await call(path, { ...(path === '/api/tasks' && { text: 'x' }), check })).status, 400);
    world.write('mended', '');
    assert.equal((await call(`/api/tasks/${id}/retry`, {})).status, 200);

    const wanted = ['task:failed', 'task:done', 'mesh:finished'];
    const scripted = () =>
      existsSync(join(world.root, 'events.jsonl'))
        ? readFileSync(join(world.root, 'events.jsonl'), 'utf8')
            .split('\n')
            .slice(0, -1)
            .map((line) => JSON.parse(line))
        : [];
    const hooked = () => posts.filter(({ type }) => type !== 'needs-you');
    for (const events of [() => heard, scripted, hooked]) {
      await until(
        () => events().length >= 3,
        () => `three events in ${JSON.stringify(events())}`,
      );
      assert.deepEqual(
        events().map(({ type, taskId }) => [type, taskId]),
        wanted.map((type) => [type, id]),
      );
      assert.deepEqual([events()[0].reason, events()[1].verified, events()[1].tokens.output], ['check-failed', false, 80]);
    }
    assert.doesNotMatch(JSON.stringify(posts), /secret plan/);
    let text = '';
    for await (const chunk of stream.body.pipeThrough(new TextDecoderStream()))
      if ((text += chunk).includes('mesh:finished')) break;
    assert.deepEqual(text.match(/(?<=^event: )(task|mesh):.*/gm), wanted);
    const metrics = await (await call('/metrics')).text();
    for (const line of [
      'tx_tasks_done_total{verified="false"} 1',
      'tx_tasks_failed_total{reason="check-failed"} 1',
      'tx_meshes_finished_total 1',
      'tx_task_tokens_total{direction="output"} 80',
    ])
      assert.ok(metrics.includes(`${line}\n`), line);
    assert.deepEqual(
      [
        (await (await call('/api/tasks')).json()).length,
        (await (await call(`/api/tasks/${id}`)).json()).text,
        (await call('/api/tasks/nope')).status,
      ],
      [1, 'A secret plan', 404],
    );
  });
});
