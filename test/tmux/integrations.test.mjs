import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { until } from '../support/until.mjs';
import { QUICK, STEADY, World } from '../support/world.mjs';

describe('webhooks', () => {
  World.each({ config: STEADY });
  beforeEach(async function () {
    const posts = (this.posts = []);
    this.answers = {};
    this.receiver = createServer(async (request, response) => {
      const name = request.url.split('/')[1];
      posts.push({ name, at: Date.now(), headers: request.headers, body: Buffer.concat(await request.toArray()).toString() });
      const [status, headers] = this.answers[name]?.shift() ?? [200];
      if (name !== 'hangs') response.writeHead(status, headers).end();
    });
    await once(this.receiver.listen(0, '127.0.0.1'), 'listening');
    this.configure = (hooks) => {
      const url = (name) => `http://127.0.0.1:${this.receiver.address().port}/${name}/path-secret`;
      this.world.write(this.world.workspace.userConfig, {
        webhooks: Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, { url: url(name), ...hook }])),
      });
    };
    this.to = (name) => posts.filter((post) => post.name === name);
    this.got = (name, count = 1) =>
      until(
        () => this.to(name).length >= count && this.to(name),
        () => `${count} to ${name} in ${JSON.stringify(posts)}`,
      );
  });
  afterEach(function () {
    this.receiver.close().closeAllConnections();
  });

  it('keep a background supervisor for an agent that was started by hand, and repeat its question a bounded number of times', async function () {
    const { world, got, to } = this;
    this.configure({ phone: { reminders: 2, remind_after: 4000, include_text: true } });
    const pane = await world.stage.pane('work', ['env', 'TX_STAND_IN_PROMPT=Tidy the users table', join(world.bin, 'codex')]);
    await pane.waitFor(/Tidy the users table/);
    // No client asks from here on, and the last reminder is due after a supervisor with no work would have gone.
    const { owner } = JSON.parse(await world.tx('state', '--json'));
    const posts = (await got('phone', 3)).map(({ body }) => JSON.parse(body));
    assert.deepEqual(
      posts.map(({ summary, reminder }) => [summary, reminder]),
      [
        ['work/codex needs you: it has a question', undefined],
        ...[1, 2].map((number) => ['work/codex still needs you: it has a question', number]),
      ],
    );
    assert.match(posts[0].text, /^Drop the column\?\n1\. Drop it now/);
    await until(() => Date.now() - to('phone')[2].at > 5000, 'the time of a third reminder to pass');
    assert.deepEqual([to('phone').length, (await world.owner()).pid], [3, owner.pid]);
  });

  it('tell each service once that you are needed, with no text unless asked and no mention ever, also across a restart', async function () {
    const { world, got, to } = this;
    this.configure({
      plain: { secret: 'key-secret' },
      slack: { format: 'slack', include_text: true },
      discord: { format: 'discord', include_text: true },
      ntfy: { format: 'ntfy', token: 'token-secret' },
    });
    const first = await world.serve();
    const { id } = await world.spawn('m', 'one');
    await world.as(id, 'msg', '--type', 'ask-human', 'Ship it, @everyone <!channel> <@U1>?');
    const [[plain], [slack], [discord], [ntfy]] = await Promise.all(
      ['plain', 'slack', 'discord', 'ntfy'].map((name) => got(name)),
    );
    const { type, agentId, kind } = JSON.parse(plain.body);
    assert.deepEqual([type, agentId, kind, plain.body.includes('Ship')], ['needs-you', id, 'question', false]);
    assert.equal(
      plain.headers['x-tx-signature'],
      `sha256=${createHmac('sha256', 'key-secret').update(`${plain.headers['x-tx-timestamp']}.${plain.body}`).digest('hex')}`,
    );
    assert.deepEqual(
      [ntfy.body, ntfy.headers.authorization, JSON.parse(discord.body).allowed_mentions],
      [`[project] ${id} needs you: it has a question`, 'Bearer token-secret', { parse: [] }],
    );
    for (const text of [JSON.parse(slack.body).text, JSON.parse(discord.body).content])
      assert.deepEqual([/Ship it/.test(text), /@\w|<[!@]/.test(text)], [true, false]);

    await world.looks(3);
    first.kill('SIGTERM');
    await first.ended;
    await world.serve();
    await world.spawn('m', 'deployer');
    await world.task('deployer', 'Deploy');
    assert.match((await got('ntfy', 2))[1].body, /deployer needs you: waiting for permission$/);
    assert.match((await got('slack', 2))[1].body, /deploy.sh staging/);
    assert.equal(to('ntfy').length, 2);
  });

  it('are retried as asked, and one that hangs, refuses or redirects is reported once and holds up nothing', async function () {
    const { world, got, to } = this;
    const events = ['agent:distracted', 'agent:recovered'];
    this.configure({
      busy: { events },
      hangs: { events, timeout: 200 },
      gone: { events },
      moved: { events },
      broken: { events: ['all'], secret: 'key-secret' },
    });
    this.answers = {
      busy: [[429, { 'retry-after': '2' }], [500]],
      gone: [[404], [404]],
      moved: [[307, { location: '/elsewhere' }]],
    };
    const server = await world.serve();
    await world.spawn('m', 'writer');
    await world.task('writer', 'Write the notes');
    await world.notice(/writer has finished/);
    const busy = await got('busy', 4);
    assert.deepEqual(
      busy.map(({ body }) => JSON.parse(body).type),
      [events[0], events[0], ...events],
    );
    assert.deepEqual(
      [busy[1].at - busy[0].at >= 1990, new Set(busy.map(({ headers }) => headers['x-tx-delivery'])).size],
      [true, 2],
    );
    await got('hangs', 2);
    await world.notice(/"webhooks.broken.events.0" must be one of needs-you/);
    assert.deepEqual([to('gone').length, to('elsewhere').length, to('broken').length], [2, 0, 0]);
    for (const name of ['hangs', 'gone']) assert.equal(server.output.split(`The webhook "${name}" is failing`).length - 1, 1);
    assert.doesNotMatch(
      server.output + JSON.stringify(await world.client.state()) + readFileSync(join(world.workspace.private, 'ledger.jsonl')),
      /-secret/,
    );
  });
});

describe('recovery scripts', () => {
  World.each({ config: { state: { ...QUICK.state, max_distraction_count: 3 } } });

  function script(world, name, body) {
    const path = world.write(`../${name}`, `#!/bin/sh\n${body}\n`);
    chmodSync(path, 0o755);
    return path;
  }
  const notes = async (world) =>
    (await world.client.call('history', { target: 'sleeper' })).transitions.flatMap(({ aside, note }) => (aside ? note : []));

  it('add a step and replace one, by reason and count, get the event and no shell, and are in the history', async function () {
    const { world } = this;
    const keep = script(world, 'keep', 'cat >> "$1"');
    const scripts = {
      added: { command: [keep, 'added; $(touch shell)'], counts: [1] },
      instead: { command: [keep, 'instead'], reasons: ['dropped-task'], counts: [2], replace: true },
      last: { command: [keep, 'last'], reasons: ['chronic'] },
      never: { command: [keep, 'never'], reasons: ['looping'] },
    };
    world.write(world.workspace.userConfig, { scripts });
    const { id, pane } = await world.spawn('m', 'sleeper');
    await world.task('sleeper', 'Write the notes');
    await until(async () => (await notes(world)).length === 3, 'three scripts');
    assert.deepEqual(
      await notes(world),
      ['added', 'instead', 'last'].map((name) => `script ${name} succeeded`),
    );
    const events = ['added; $(touch shell)', 'instead', 'last'].map((name) => JSON.parse(readFileSync(join(world.root, name))));
    assert.deepEqual(
      events.map(({ type, distractionCount }) => `${type} ${distractionCount}`),
      ['agent:distracted 1', 'agent:distracted 2', 'agent:error 4'],
    );
    assert.deepEqual([events[0].agentId, events[0].pane, events[0].task.headline], [id, pane, 'Write the notes']);
    // The task, and nudges for the first and third distraction.
    assert.deepEqual(
      [(await world.prompts('sleeper')).length, ['shell', 'never'].some((name) => existsSync(join(world.root, name)))],
      [3, false],
    );
  });

  it('that hang, fail or are missing are reported once, and every nudge goes all the same; a workspace can name none', async function () {
    const { world } = this;
    const scripts = {
      hangs: { command: [script(world, 'hangs', 'sleep 600 & echo $! >> child; wait')], replace: true, timeout: 700 },
      fails: { command: [script(world, 'fails', 'echo printed-secret; exit 3')] },
      missing: { command: ['./relative'], counts: [1] },
    };
    world.write(world.workspace.userConfig, { scripts });
    world.write('.tx/config.json', {
      state: { ...QUICK.state, max_distraction_count: 2 },
      scripts: { own: { command: ['touch', 'ran'] } },
    });
    const server = await world.serve();
    await world.spawn('m', 'sleeper');
    await world.task('sleeper', 'Write the notes');
    await world.agent('sleeper', { reason: 'chronic' });
    assert.deepEqual([...new Set(await notes(world))].sort(), [
      'script fails exited with 3',
      'script hangs was ended after 700 ms',
      'script missing was not found, by an absolute path or on PATH',
    ]);
    for (const name of Object.keys(scripts)) assert.equal(server.output.split(`The recovery script "${name}"`).length - 1, 1);
    assert.deepEqual(
      [(await world.prompts('sleeper')).length, existsSync(join(world.root, 'ran')), server.output.includes('printed-secret')],
      [3, false, false],
    );
    const [child] = readFileSync(join(world.root, 'child'), 'utf8').split('\n');
    await until(() => !existsSync(`/proc/${child}/fd/0`), 'what the script had started to end');
  });
});

describe('the early warning', () => {
  World.each({ config: { state: { activity_check_interval: 250, quiet_threshold: 1000 } } });

  it('marks a silent turn, and does nothing about it', async function () {
    const { world } = this;
    await world.spawn('m', 'builder');
    await world.task('builder', 'Build');
    await world.agent('builder', { state: 'working', quiet: true });
    assert.match(await world.tx('state'), /working, unusually quiet/);
    assert.deepEqual(
      [await world.notices(), (await world.prompts('builder')).length, (await world.history('builder')).at(-1)],
      [[], 1, 'working'],
    );
  });
});
