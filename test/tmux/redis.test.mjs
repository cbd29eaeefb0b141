import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { coordinator, retry, useRedis, wait } from '../support/coordination.mjs';
import { PASSWORD, RedisServer } from '../support/redis.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

const store = async (world) => (await world.client.state()).coordination.store;

describe('coordination over Redis', () => {
  World.each({ config: { ...QUICK, coordination: { heartbeat: 1500 } } });
  RedisServer.each();

  it('serves what redis-cli pushes and signals, past entries that are malformed', async function () {
    const { world, redis } = this;
    useRedis(world, redis);
    world.write('.tx/config.json', QUICK);
    await world.serve();
    await redis.cli('SET', 'coordination:retry:a', 'not a list');
    assert.equal((await wait(world, 'a', '--for', '0.5')).event, 'again');
    await world.notice(/The queue of a was not a list/);
    await redis.cli('LPUSH', 'coordination:retry:a', Buffer.from('{"file":"caf\xe9"}', 'latin1'));
    await redis.cli(
      'LPUSH',
      'coordination:retry:a',
      '{"file":"a.js","issues":["x"],"originalAgent":"coder-5","errorType":"syntax","retryCount":3}',
    );
    assert.deepEqual((await wait(world, 'a')).requests, [
      { file: 'a.js', issues: ['x'], attempt: 3, retryCount: 3, agent: 'coder-5', errorType: 'syntax' },
    ]);
    await world.notice(/had 1 malformed request, now in the Redis list coordination:malformed:a/);
    assert.deepEqual(
      [
        await redis.cli('LLEN', 'coordination:retry:a'),
        JSON.parse(await redis.cli('GET', 'coordination:heartbeat:a')).coordinator,
      ],
      ['0', 'a'],
    );
    await world.tx('coord', 'resolve', 'a', '--file', 'a.js');
    assert.equal(await redis.cli('GET', 'coordination:retry:a:a.js:complete'), 'true');
    assert.equal(JSON.parse(await redis.cli('GET', 'coordination:retries:a.js')).attempt, 3);

    await redis.cli('SETEX', 'coordination:signal:a:complete', '3600', 'true');
    assert.equal((await wait(world, 'a')).event, 'complete');
    const ack = await until(() => redis.cli('GET', 'coordination:ack:a:complete'), 'the acknowledgement');
    assert.deepEqual(Object.keys(JSON.parse(ack)), ['coordinator', 'timestamp', 'iteration']);
  });

  it('feeds and signals a redis-cli loop, under a prefix, and sees it die', async function () {
    const { world, redis } = this;
    useRedis(world, redis, { prefix: 'shop:' });
    await world.serve();
    const loop = `
      r() { redis-cli -p ${redis.port} "$@"; }
      until [ "$(r get shop:coordination:signal:b:complete)" = true ]; do
        r setex shop:coordination:heartbeat:b 90 '{"coordinator":"b","state":"waiting"}' >/dev/null
        r rpop shop:coordination:retry:b | grep .; sleep 0.1
      done
      r setex shop:coordination:ack:b:complete 300 '{"coordinator":"b","timestamp":1,"iteration":1}' >/dev/null`;
    await retry(world, 'b', 'one.js', 'typo', '--agent', 'coder');
    await retry(world, 'b', 'two.js');
    assert.deepEqual(await redis.cli('KEYS', 'coordination:*'), '');
    const running = world.exec('sh', ['-c', loop], { env: { REDISCLI_AUTH: PASSWORD } });
    await coordinator(world, 'b', { state: 'working', queued: 0 });
    await world.tx('coord', 'signal', 'b');
    const [first, second] = (await running).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    assert.deepEqual(
      [first.file, first.issues, first.agent, first.originalAgent, first.retryCount, second.file],
      ['one.js', ['typo'], 'coder', 'coder', 1, 'two.js'],
    );

    await redis.cli('SET', 'shop:coordination:heartbeat:c', '{}');
    await coordinator(world, 'c', { state: 'working' });
    await retry(world, 'c', 'three.js');
    await redis.cli('DEL', 'shop:coordination:heartbeat:c');
    await world.notice(/The coordinator c is dead: its heartbeat has expired. It has 1 request waiting/);
    assert.match(await world.tx('coord', 'replace', 'c'), /coordinators-\w+\/c-replacement has taken over/);
    await world.prompt('c-replacement', /You are now the coordinator c/);
  });

  it('goes on through an outage, declares nobody dead, and gives a Redis that comes back stale what it missed', async function () {
    const { world, redis } = this;
    useRedis(world, redis);
    const first = await world.serve();
    await redis.cli('SET', 'coordination:heartbeat:other', '{}');
    await coordinator(world, 'other', { state: 'working' });
    await retry(world, 'a', 'old.js');
    await redis.cli('SAVE');
    await wait(world, 'a');
    await world.tx('coord', 'resolve', 'a', '--file', 'old.js');
    await retry(world, 'other', 'lost.js');
    await redis.kill();

    await world.notice(/^Redis at 127.0.0.1:\d+ cannot be reached.*writes wait on disk/);
    assert.match((await world.run(['coord', 'retry', 'other', '--file', 'late.js', '--issue', 'x'])).stderr, /cannot be reached/);
    await world.spawn('m', 'worker');
    await world.task('worker', 'Local work');
    await world.notice(/worker has finished/);
    // The script has stopped waiting, so its death shows that a heartbeat's time has passed.
    await coordinator(world, 'a', { state: 'dead' });
    assert.equal((await coordinator(world, 'other')).state, 'working');
    first.kill('SIGKILL');
    await first.ended;

    await redis.start();
    await world.serve();
    await until(
      async () => (await redis.cli('LLEN', 'coordination:retry:other')) === '2' && (await store(world)).waiting === 0,
      'both requests',
    );
    assert.deepEqual([await redis.cli('LLEN', 'coordination:retry:a'), (await store(world)).connected], ['0', true]);
  });

  it('shows a Redis that hangs, and recovers', async function () {
    const { world, redis } = this;
    useRedis(world, redis);
    await world.serve();
    await retry(world, 'a', 'one.js');
    redis.process.kill('SIGSTOP');
    await retry(world, 'a', 'two.js');
    assert.equal((await store(world)).connected, false);
    redis.process.kill('SIGCONT');
    await until(async () => (await redis.cli('LLEN', 'coordination:retry:a')) === '2', 'the write that waited');
  });

  it('says once what is wrong with a URL or password, and never prints the secret', async function () {
    const { world, redis } = this;
    const server = await world.serve();
    const cases = [
      [`redis://:hunter2secret@127.0.0.1:${redis.port}`, /did not accept the user name or password/],
      ['redis://:hunter2secret@[nowhere', /The Redis URL is not valid/],
      [`redis://127.0.0.1:${redis.port}`, /did not accept the user name or password/],
      [`redis://:hunter2secret%zz@127.0.0.1:${redis.port}`, /The Redis URL is not valid/],
      [`redis://:${PASSWORD}@127.0.0.1:${redis.port}/99`, /refuses our commands/],
    ];
    let printed = '';
    for (const [url, pattern] of cases) {
      world.write(world.workspace.userConfig, { redis: { url } });
      await world.notice(pattern);
      const { stdout, stderr } = await world.run(['coord', 'status', '--json']);
      assert.match(stderr, /^tx: [^\n]*\n$/);
      printed += stdout + stderr + JSON.stringify(await world.client.state());
    }
    world.write('.tx/config.json', { redis: { url: 'redis://:hunter2secret@127.0.0.1:1' } });
    await world.notice(/"redis.url" is only read from your user config/);
    const stored = readdirSync(world.workspace.private)
      .filter((name) => name.includes('.json'))
      .map((name) => readFileSync(join(world.workspace.private, name)));
    assert.doesNotMatch(printed + server.output + stored.join(), new RegExp(`hunter2secret|${PASSWORD}`));
    assert.equal(server.output.match(/refuses our commands/g).length, 1);
  });
});
