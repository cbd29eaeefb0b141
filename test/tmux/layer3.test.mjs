import assert from 'node:assert/strict';
import { useRedis } from '../support/coordination.mjs';
import { layer3 } from '../support/layer3.mjs';
import { RedisServer } from '../support/redis.mjs';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';

describe('the Layer 3 run, in which A ends its turn early and B is killed', function () {
  this.timeout(300_000);
  World.each({ config: { state: { activity_check_interval: 500 } } });
  RedisServer.each();

  it('gets all 70 files right on files, with the supervisor killed midway', async function () {
    const { world } = this;
    await layer3(world, async () => {
      const { pid } = await world.owner();
      process.kill(pid, 'SIGKILL');
      await until(async () => ![undefined, pid].includes((await world.owner())?.pid), 'a wait to start another supervisor');
    });
  });

  it('gets all 70 files right on Redis', async function () {
    const { world, redis } = this;
    useRedis(world, redis);
    await layer3(world);
    assert.equal((await redis.cli('KEYS', 'coordination:retry:*:complete')).split('\n').length, 34);
  });

  it('gets all 70 files right when Redis is restarted midway with nothing in it', async function () {
    const { world, redis } = this;
    useRedis(world, redis);
    await layer3(world, async () => {
      await redis.kill();
      await until(async () => (await world.client.state()).coordination.store.waiting > 5, 'writes to wait');
      await redis.start();
    });
    await until(
      async () => (await redis.cli('GET', 'coordination:ack:swarm/early:complete')) !== '',
      'the acknowledgement in Redis',
    );
    assert.deepEqual(
      [await redis.cli('KEYS', 'coordination:leased:*'), await redis.cli('LLEN', 'coordination:retry:swarm/doomed')],
      ['', '0'],
    );
  });
});
