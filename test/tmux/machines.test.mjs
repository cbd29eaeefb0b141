import assert from 'node:assert/strict';
import { useRedis } from '../support/coordination.mjs';
import { RedisServer } from '../support/redis.mjs';
import { until } from '../support/until.mjs';
import { World } from '../support/world.mjs';

const config = { state: { activity_check_interval: 250, distraction_threshold: 500, auto_recovery: false } };

describe('two supervisors with their own tmux servers and one Redis', () => {
  World.each({ config });
  RedisServer.each();
  beforeEach(async function () {
    const { world, redis } = this;
    const far = (this.far = await World.open({ config }));
    useRedis(world, redis, { host: 'near' });
    useRedis(far, redis, { host: 'far', accept_remote: true });
    [, this.farServer] = await Promise.all([world.serve(), far.serve()]);
    [this.asker, this.sleeper] = await Promise.all([world.spawn('home', 'asker'), far.spawn('away', 'sleeper')]);
    await Promise.all([
      world.agent(`far:${this.sleeper.id}`, { state: 'ready' }),
      far.agent(`near:${this.asker.id}`, { state: 'ready' }),
    ]);
  });
  afterEach(function () {
    return this.far.close();
  });

  it("show each other's agents, and carry a task, a nudge, a reset and the report once each", async function () {
    const { world, far, asker, sleeper } = this;
    assert.match(await world.tx('state'), new RegExp(`📦 far:${sleeper.mesh}`));
    const id = await world.as(
      asker.id,
      'msg',
      '--to',
      'far:sleeper',
      '--type',
      'task',
      `Write the notes\n${'at length '.repeat(200)}`,
    );
    await world.message(id, { delivery: 'delivered' });
    await world.agent(asker.id, { reason: 'delegated' });
    await world.agent(`far:${sleeper.id}`, {
      state: 'distracted',
      host: 'far',
      stale: false,
      taskHeadline: 'Write the notes',
      log: null,
    });
    assert.match(await world.tx('nudge', 'far:sleeper'), /^far:away-\w+\/sleeper: Nudged/);
    await far.prompt(sleeper.id, /Reminder/);
    assert.equal((await far.prompts(sleeper.id)).length, 2);
    assert.match(await world.tx('reset', 'far:sleeper'), /Reset/);
    await far.agent(sleeper.id, ({ log, currentTask }) => log !== sleeper.log && currentTask === id);

    // Its own machine has not opted in, and still takes the answer to what it sent.
    await far.as(sleeper.id, 'done', 'They are written');
    await world.prompt(asker.id, /Report from far:away-\w+\/sleeper.*They are written/);
    await world.agent(asker.id, { state: 'ready' });
    await far.refused(['msg', '--to', 'near:asker', 'Hello'], 1, /near does not accept commands from other machines/);
    await far.refused(['reset', 'near:asker'], 1, /does not accept commands/);
    await world.refused(['stop', 'far:sleeper'], 1, /can only be sent a message, nudged or reset/);
    await world.refused(['msg', '--to', 'nowhere:x', 'Hello'], 1, /No machine is called "nowhere"/);
    await world.message(await world.tx('msg', '--to', 'far:no such', 'Hello'), { delivery: 'failed' });
  });

  it('deliver once and in order through a silent machine, a repeated entry and a Redis that forgets', async function () {
    const { world, far, redis, sleeper, farServer } = this;
    const inbox = 'tx:project:inbox:far';
    farServer.kill('SIGKILL');
    await farServer.ended;
    const ids = [await world.tx('msg', '--to', 'far:sleeper', 'First')];
    const copy = await until(async () => (await redis.cli('XRANGE', inbox, '-', '+')).split('\n')[2], 'the envelope');
    await world.agent(`far:${sleeper.id}`, { stale: true });
    ids.push(await world.tx('msg', '--to', 'far:sleeper', 'Second'));
    await world.message(ids[1], { delivery: 'held', reason: 'host-away' });
    await redis.kill();
    await redis.start();
    await far.serve();
    for (const id of ids) await world.message(id, { delivery: 'delivered' });

    const forged = JSON.stringify({ v: 1, kind: 'act', id: 'x', host: 'far', action: 'reset', target: 'asker', confirmed: true });
    for (const [key, text] of [
      [inbox, 'garbage'],
      [inbox, copy],
      ['tx:project:inbox:near', forged],
    ])
      await redis.cli('XADD', key, '*', 'envelope', text);
    await far.notice(/could not be read, and is now in tx:project:inbox:far:malformed/);
    await world.message(await world.tx('msg', '--to', 'far:sleeper', 'Third'), { delivery: 'delivered' });
    assert.deepEqual(
      (await far.prompts(sleeper.id)).map((prompt) => /First|Second|Third/.exec(prompt)[0]),
      ['First', 'Second', 'Third'],
    );
    assert.equal((await world.agent(this.asker.id)).pid, this.asker.pid);
  });
});
