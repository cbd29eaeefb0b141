// What the surfaces say of held tasks, and of tasks whose gates cannot be tried.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Night } from '../support/night.mjs';
import { freePort } from '../support/redis.mjs';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

const TESTS = { 'tests/one.sh': 'grep -q one shared.txt\n', 'tests/mine.sh': 'true\n' };
const REWORD = 'sed -i s/one/two/ shared.txt tests/one.sh; tx done "The test had the old word."';

describe('evidence', () => {
  World.each({ config: STEADY });

  it('names the tests that have changed in the checkout, and calls nothing there verified', async function () {
    const { world } = this;
    await Night.open(world, { solo: [REWORD] }, TESTS);
    world.write('tests/mine.sh', '# This was changed before the task began.\n');
    await world.spawn('day', 'solo');
    const id = await world.addTask('--to', 'solo', '--check', 'sh tests/one.sh', 'Reword it');
    assert.match(
      await world.tx('task', 'wait', id),
      /done, check passed\. Evidence: check passed · tests changed meanwhile: tests\/one\.sh$/,
    );
    assert.equal(JSON.parse(await world.tx('task', 'list', '--json'))[0].verified, false);
  });

  it('of a held task reaches Needs You, a webhook and the metrics, and no agent can accept it', async function () {
    const { world } = this;
    const received = [];
    const receiver = createServer(async (request, response) => response.end(void received.push(await json(request))));
    await once(receiver.listen(0, '127.0.0.1').unref(), 'listening');
    const url = `http://127.0.0.1:${receiver.address().port}`;
    world.write(world.workspace.userConfig, { webhooks: { own: { url, events: ['task:held', 'needs-you'] } } });
    const night = await Night.open(world, { reword: [REWORD] }, TESTS);
    const port = await freePort();
    const server = await world.serve(['--port', String(port)]);
    await until(() => server.output.includes('The API is at'), 'the port');
    await night.add('reword');
    await world.tx('run', '--check', 'sh tests/one.sh', '--into', 'night');
    await night.run();

    await until(() => received.length === 2, 'both webhooks');
    assert.deepEqual(received.map(({ type, reason }) => `${type} ${reason}`).sort(), [
      'needs-you tests-changed',
      'task:held tests-changed',
    ]);
    const metrics = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
    assert.match(metrics, /^tx_tasks_held_total\{reason="tests-changed"\} 1$/m);
    await world.refused(['task', 'wait', 'reword'], 1, /held: it fails the earlier tests/);
    await world.refused(['task', 'accept', 'reword'], 1, /Only a person can/, { env: { TX_AGENT: 'some/agent' } });
    assert.deepEqual(await night.merged(), []);
  });
});
