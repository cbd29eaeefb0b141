import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { createServer as createHttpServer, request } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { acquire } from '../../src/system/lock.ts';
import { meddle } from '../support/meddle.mjs';
import { remove } from '../support/remove.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

function lives(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

const get = (url, options = {}) =>
  new Promise((resolve, reject) => {
    const answered = async (response) =>
      resolve({
        status: response.statusCode,
        headers: response.headers,
        body: JSON.parse(Buffer.concat(await response.toArray())),
      });
    request(url, options, answered).on('error', reject).end();
  });
const originOf = (child) => until(() => /http:\/\/127\.0\.0\.1:\d+/.exec(child.output)?.[0], 'the port');

describe('one owner per workspace', () => {
  World.each({ config: QUICK });

  it('lets exactly one of eight contenders take a stale lock, every time', async function () {
    for (let round = 0; round < 100; round += 1) {
      const servers = Array.from({ length: 8 }, () => createServer((socket) => socket.destroy()));
      const locks = await Promise.all(servers.map((server) => acquire(this.world.workspace.lock, server)));
      assert.deepEqual([locks.filter(Boolean).length, servers.filter((server) => server.listening).length], [1, 1]);
      await new Promise((resolve) => servers[locks.findIndex(Boolean)].close(resolve));
    }
  });

  it('has the background owner yield, a second tx serve stand by, and take over; each nudge goes once', async function () {
    const { world } = this;
    await world.spawn('m', 'sleeper');
    const background = await world.owner();
    const first = await world.serve();
    await until(() => !lives(background.pid), 'the background owner to end');
    const second = world.start(['serve']);
    await until(() => second.output.includes('Standing by'), 'the second to stand by');
    await world.task('sleeper', 'Write the notes');
    await world.prompt('sleeper', /Reminder/);
    first.kill('SIGKILL');
    await world.agent('sleeper', { reason: 'chronic' });
    assert.deepEqual([(await world.owner()).pid, (await world.prompts('sleeper')).length], [second.pid, 6]);
  });

  it('lets a spawn finish, once, before the background owner yields', async function () {
    const { world } = this;
    world.write(world.workspace.userConfig, {
      clis: { claude: { command: 'sh', args: ['-c', 'until [ -e go ]; do sleep 0.1; done; exec claude'] } },
    });
    const spawner = world.tx('spawn', 'm', 'quick', '--new', '--init', 'One');
    await world.agent('quick', { state: 'initializing' });
    const next = world.start(['serve']);
    await until(() => next.output.includes('Standing by'), 'tx serve to wait');
    world.write('go', '');
    assert.match(await spawner, /Ready/);
    await until(async () => (await world.owner())?.pid === next.pid, 'tx serve to take over');
    await world.notice(/has finished/);
    assert.deepEqual([(await world.agents()).length, (await world.prompts('quick')).length], [1, 1]);
  });

  it('ends a background owner that has nothing to do, or no workspace', async function () {
    const { world } = this;
    await world.tx('state');
    const idle = await world.owner();
    await until(() => !lives(idle.pid), 'the idle owner to end');
    await world.spawn('m', 'quick');
    const busy = await world.owner();
    await remove(world.root);
    await until(() => !lives(busy.pid), 'the homeless owner to end');
  });

  it('takes the lock again when it has been deleted', async function () {
    const { world } = this;
    const { pid } = await world.serve();
    await world.whileOwnerIsStopped(() => rmSync(world.workspace.lock, { recursive: true }));
    await until(async () => (await world.owner())?.pid === pid, 'the owner to come back');
  });

  it("looks at a client's tmux server too", async function () {
    const { world } = this;
    await world.serve([], { TX_TMUX_SOCKET: join(world.stage.root, 'another') });
    await world.stage.pane('mine', ['claude']);
    await world.agent('mine/claude', { state: 'ready' });
  });

  for (const [how, script] of Object.entries({
    'with nothing': 'exit 0',
    'with an error': 'echo oops >&2; exit 1',
    'that there is no server': 'echo no server running on x >&2; exit 1',
    never: 'exec sleep 30',
  })) {
    it(`holds every state, with one warning, while tmux answers ${how}`, async function () {
      const { world } = this;
      await world.serve();
      await world.spawn('m', 'quick');
      const before = await world.history('quick');
      const restore = await meddle(world, 'tmux', '', script);
      await world.notice(/held/);
      await world.looks(how === 'never' ? 1 : 5);
      const warnings = (await world.tx('logs', '-c', 'monitor')).match(/warn/g).length;
      restore();
      await until(async () => (await world.notices()).length === 0, 'the warning to go');
      assert.deepEqual([await world.history('quick'), warnings], [before, 1]);
    });
  }

  it('survives a tmux server that is stopped', async function () {
    const { world } = this;
    await world.spawn('m', 'quick');
    const server = Number(await world.stage.tmux('display', '-p', '#{pid}'));
    process.kill(server, 'SIGSTOP');
    try {
      await world.notice(/no answer within 5 s/);
    } finally {
      process.kill(server, 'SIGCONT');
    }
    await world.message(await world.task('quick', 'One'), { delivery: 'delivered' });
  });
});

describe('the port', () => {
  World.each({ config: QUICK });

  it('serves the same document as tx state --json, and the snapshot', async function () {
    const { world } = this;
    const origin = await originOf(await world.serve(['--port', '0']));
    const guarded = await originOf(world.start(['serve', '--port', '0'], { TX_API_TOKEN: 'sesame' }));
    await world.spawn('m', 'deployer', '--init', 'Deploy');
    await world.notice(/waiting for permission/);
    assert.deepEqual(
      { ...(await get(`${guarded}/api/state`, { headers: { authorization: 'Bearer sesame' } })).body, at: '' },
      { ...JSON.parse(await world.tx('state', '--json')), at: '' },
    );
    const answers = await Promise.all(['', '?refresh=1', '?mode=full'].map((query) => get(`${origin}/api/snapshot${query}`)));
    assert.deepEqual(
      answers.map(({ headers, body }) => `${headers['x-consensus-snapshot']} ${body.agents[0].kind} ${body.agents[0].state}`),
      ['cached claude-tui active', 'cached claude-tui active', 'full claude-tui active'],
    );
  });

  it('refuses a foreign Host or Origin and any write, or with a token, anyone without it', async function () {
    const { world } = this;
    const open = await originOf(await world.serve(['--port', '0']));
    const guarded = await originOf(world.start(['serve', '--port', '0'], { TX_API_TOKEN: 'sesame' }));
    const statuses = await Promise.all([
      get(`${open}/api/state`, { headers: { host: 'evil.example' } }),
      get(`${open}/api/state`, { headers: { origin: 'http://evil.example' } }),
      get(`${open}/api/act`, { method: 'POST' }),
      get(`${open}/nothing`),
      get(`${guarded}/api/state`, { headers: { authorization: 'Bearer wrong' } }),
      get(`${guarded}/api/state`, { headers: { authorization: 'Bearer sesame' } }),
    ]);
    assert.deepEqual(
      statuses.map(({ status }) => status),
      [403, 403, 405, 404, 401, 200],
    );
    const taken = await world.run(['serve', '--port', new URL(open).port]);
    assert.deepEqual([taken.status, /is in use\. Choose another/.test(taken.stderr)], [1, true]);
  });

  it('has tx flicker exit 1 on a flicker and 2 with nothing to poll', async function () {
    const { world } = this;
    let polls = 0;
    const server = createHttpServer((_, response) =>
      response.end(JSON.stringify({ agents: [{ id: 'a', state: (polls += 1) === 2 ? 'idle' : 'active' }] })),
    );
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    const args = [
      'flicker',
      '--endpoint',
      `http://127.0.0.1:${server.address().port}`,
      '--duration-ms',
      '3000',
      '--max-interval-factor',
      '9',
    ];
    assert.equal((await world.run(args)).status, 1);
    const read = (name) => readFileSync(join(world.root, 'tmp', name), 'utf8');
    assert.deepEqual(
      [
        JSON.parse(read('flicker-summary.json')).totalFlickerCount,
        read('flicker-summary.transitions.jsonl').trim().split('\n').length,
      ],
      [1, 3],
    );
    server.close().closeAllConnections();
    assert.equal((await world.run(args)).status, 2);
  });
});
