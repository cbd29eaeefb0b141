import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { until } from '../support/until.mjs';
import { STEADY, World } from '../support/world.mjs';

describe('a background supervisor with a proxy in its environment', () => {
  World.each({ config: STEADY });
  const asked = [];
  const proxy = createServer((request, response) => {
    asked.push(request.url);
    response.end();
  });
  before(() => once(proxy.listen(0, '127.0.0.1'), 'listening'));
  after(() => proxy.close().closeAllConnections());

  it('sends its webhooks through it', async function () {
    const { world } = this;
    const url = 'http://hooks.invalid/night';
    world.env.HTTP_PROXY = `http://127.0.0.1:${proxy.address().port}`;
    world.write(world.workspace.userConfig, { webhooks: { phone: { url, events: ['agent:state:changed'] } } });
    await world.spawn('core', 'a');
    assert.equal(await until(() => asked[0], 'a post'), url);
  });
});
