import assert from 'node:assert/strict';
import { coordinator, retry, useActors, useRedis } from '../support/coordination.mjs';
import { closeEach, openOn } from '../support/editor.mjs';
import { RedisServer } from '../support/redis.mjs';
import { World } from '../support/world.mjs';

const config = { state: { activity_check_interval: 500, auto_recovery: false } };

describe('coordinators and other machines in the editor', () => {
  closeEach();
  World.each({ config });
  RedisServer.each();
  afterEach(function () {
    return this.far?.close();
  });

  it("shows a queue and another machine's agent, replaces a coordinator and signals it", async function () {
    const { world, redis } = this;
    const far = (this.far = await World.open({ config }));
    useActors(world);
    useRedis(world, redis);
    useRedis(far, redis, { host: 'build-box', accept_remote: true });
    world.write('meshes/mesh-configs/swarm.json', {
      type: 'persistent',
      agents: ['lead', 'deaf'],
      coordinators: ['lead', 'deaf'],
    });
    const editor = (this.editor = await openOn(world));
    const { id } = await far.spawn('docs', 'writer');
    await editor.row(id.split('/')[0], /^on build-box · 1 agent/);
    await world.tx('spawn', 'swarm');
    for (const name of ['lead', 'deaf']) await world.task(name, 'Coordinate the port');
    await retry(world, 'deaf', 'out/1.txt', 'The greeting is misspelt');
    await editor.widenSidebar(450);
    await editor.row('deaf', /^blocked: asleep, waits for requests or the signal · 1 queued · heartbeat live/);
    await editor.row('out/1.txt', /^attempt 1 · queued · The greeting is misspelt/);
    await editor.row('lead', /^blocked: waits for requests or the signal · heartbeat live/);
    await editor.shoot('coordinators');

    await editor.menu('deaf', 'Replace Coordinator');
    await editor.answer('Who takes over its queue?', 'swarm/lead');
    await editor.row('lead', /1 fixed/);
    await editor.clickRowButton('lead', 'Signal Complete');
    await editor.row('lead', /^ready.*coordinator: has acknowledged the signal/);
    assert.deepEqual([(await coordinator(world, 'deaf')).replacedBy, (await world.owner()).role], ['swarm/lead', 'editor']);

    await editor.menu('writer', 'Nudge');
    await far.prompt('writer', /Status request/);
  });
});
