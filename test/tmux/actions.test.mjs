// What a person's spawn, stop and reset mean when something else has happened in between.
import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '../../src/api/client.ts';
import { retry, wait } from '../support/coordination.mjs';
import { freePort } from '../support/redis.mjs';
import { until } from '../support/until.mjs';
import { QUICK, STEADY, World } from '../support/world.mjs';

const MANUAL = { state: { ...QUICK.state, auto_recovery: false } };

const folderOf = async (world, name) => world.paneOf(await world.agent(name)).format('#{pane_current_path}');

describe("an agent's worktree", () => {
  World.each({ config: STEADY });

  beforeEach(async function () {
    await this.world.git('init');
    await this.world.git('commit', '--allow-empty', '-m', 'first');
    const { sessionName } = await this.world.spawn('solo', 'a', '--worktree');
    this.folder = join(this.world.workspace.private, 'worktrees', sessionName);
  });

  it('is where it comes back, until a stop removes it', async function () {
    const { world, folder } = this;
    await world.paneOf(await world.agent('a')).submit('/exit');
    await world.agent('a', { state: 'killed' });
    await world.tx('spawn', 'solo');
    assert.equal(await folderOf(world, 'a'), folder);

    world.write(join(folder, 'new.txt'), 'work');
    const [stopped] = await new Client(world.workspace).call('act', { action: 'stop', target: 'solo', confirmed: true });
    assert.match(stopped.text, /is kept/);
    assert.equal(stopped.keptWorktree, true);
    await world.tx('spawn', 'solo');
    assert.equal(await folderOf(world, 'a'), folder);

    await world.git('-C', folder, 'add', '.');
    await world.git('-C', folder, 'commit', '-m', 'work');
    await world.tx('stop', 'solo');
    rmSync(folder, { recursive: true });
    await world.tx('spawn', 'solo', 'a');
    assert.ok(existsSync(join(await folderOf(world, 'a'), 'new.txt')));

    await world.git('merge', (await world.git('-C', folder, 'rev-parse', 'HEAD')).trim());
    assert.match(await world.tx('stop', 'solo'), /was removed/);
    await world.tx('spawn', 'solo');
    assert.equal(await folderOf(world, 'a'), world.root);
  });

  it("is kept while a retry's worker uses it", async function () {
    const { world, folder } = this;
    await world.tx('spawn', 'solo', 'sleeper');
    await retry(world, 'lead', 'one.js', 'wrong', '--agent', 'solo/a');
    await wait(world, 'lead');
    await world.tx('coord', 'spawn', 'lead');
    await world.tx('suspend', (await world.agent('a-retry-1')).id);
    assert.equal(await folderOf(world, 'a-retry-1'), folder);
    assert.match(await world.tx('stop', 'solo/a'), /is kept: it is in use by solo-\w+\/a-retry-1/);
    assert.ok(existsSync(folder));
  });

  it('is kept while an agent that a person started there uses it', async function () {
    const { world, folder } = this;
    await world.stage.pane('mine', ['env', 'claude'], { cwd: folder });
    await world.agent('mine/claude', { state: 'ready' });
    assert.match(await world.tx('stop', 'solo'), /is kept: it is in use by mine\/claude/);
  });

  it('gives no false error when a stop, a spawn and a reset come at once', async function () {
    const { world } = this;
    const commands = ['stop', 'spawn', 'reset'];
    for (let round = 0; round < 6; round += 1) {
      const order = [...commands.slice(round % 3), ...commands.slice(0, round % 3)];
      if (round >= 3) order.reverse();
      await Promise.all(order.map((command) => world.tx(command, 'solo', 'a')));
      const { state, pane } = await world.agent('a', ({ state }) => state === 'ready' || state === 'killed');
      const panes = await world.stage.tmux('list-panes', '-a', '-F', '#{pane_id}').catch(() => '');
      assert.equal(panes.trim(), state === 'ready' ? pane : '');
    }
  });
});

describe("a person's action", () => {
  World.each({ config: MANUAL });

  it('to stop stands against waiting messages and other agents, but not against their own next message', async function () {
    const { world } = this;
    world.write('.tx/config.json', { ...MANUAL, beta: { auto_spawn_on_message: true } });
    const { id: other } = await world.spawn('m', 'other');
    const { id } = await world.spawn('m', 'sleeper', '--init', 'First');
    await world.agent(id, { state: 'distracted' });
    const second = await world.task(id, 'Second');
    await world.tx('stop', id);
    await world.as(other, 'msg', '--to', 'm/sleeper', 'Wake up');
    await world.looks();
    assert.equal((await world.history(id)).at(-1), 'killed');
    await world.tx('msg', '--to', 'm/sleeper', 'Come back');
    await world.prompt(id, /Come back/);
    await world.taskRecord(second, { status: 'queued', reason: 'agent-stopped' });
    await world.tx('task', 'retry', second);
    await world.prompt(id, /Second/);
  });

  it('is refused over HTTP once the episode that it was offered for is over', async function () {
    const { world } = this;
    const port = await freePort();
    const server = await world.serve(['--port', `${port}`], { TX_API_TOKEN: 'token' });
    await until(() => server.output.includes('The API is at'), 'the port');
    const post = (action, episode) =>
      fetch(`http://127.0.0.1:${port}/api/agents/sleeper/${action}`, {
        method: 'POST',
        headers: { authorization: 'Bearer token' },
        body: JSON.stringify({ episode }),
      });
    await world.spawn('m', 'sleeper', '--init', 'First');
    const first = await world.agent('sleeper', { state: 'distracted' });
    await world.as(first.id, 'done', 'Finished');
    const task = await world.task('sleeper', 'Second');
    const second = await world.agent('sleeper', { state: 'distracted', currentTask: task });
    for (const action of ['reset', 'nudge', 'done', 'cancel', 'stop']) {
      const response = await post(action, first.episode);
      assert.deepEqual([response.status, /has moved on/.test((await response.json()).error.problem)], [409, true]);
    }
    await world.agent('sleeper', { log: first.log, currentTask: task, nudges: 0 });

    assert.equal((await post('nudge', second.episode)).status, 200);
    await world.agent('sleeper', { state: 'distracted', distractionCount: 2 });
    assert.equal((await post('reset', second.episode)).status, 409);
    assert.equal((await post('cancel', second.episode)).status, 200);
  });

  for (const kind of ['spawned', 'adopted']) {
    it(`to reset leaves a suspended agent suspended, if it was ${kind}`, async function () {
      const { world } = this;
      if (kind === 'spawned') await world.tx('spawn', 'm', 'claude');
      else await world.stage.pane('m', ['env', 'claude']);
      await world.tx('msg', '--to', 'm/claude', 'Before');
      await world.prompt('claude', /Before/);
      const { log } = await world.agent('claude', { state: 'ready' });
      await world.tx('suspend', 'm');
      const id = await world.tx('msg', '--to', 'm/claude', 'Later');
      assert.match(await world.tx('reset', 'm', '--yes'), /Reset\. It is still suspended/);
      await world.agent('claude', (agent) => agent.state === 'suspended' && agent.log !== log);
      await world.looks();
      await world.message(id, { delivery: 'held', reason: 'suspended' });
      await world.tx('resume', 'm');
      await world.prompt('claude', /Later/);
      assert.equal((await world.prompts('claude')).length, 1);
    });
  }
});

describe('a mesh whose name ends like an instance id', () => {
  World.each({ config: STEADY });

  // A mesh with the shorter name is there to be mistaken for it.
  beforeEach(function () {
    this.world.write('meshes/mesh-configs/sprint.json', { agents: ['wrong'] });
  });

  for (const type of ['ephemeral', 'persistent']) {
    it(`has its entry point and its routes, if it is ${type}`, async function () {
      const { world } = this;
      const routing = { first: { complete: { second: 'next' } }, second: { complete: { core: 'end' } } };
      const config = { type, agents: ['second', 'first'], entry_point: 'first', completion_agent: 'second', routing };
      world.write('meshes/mesh-configs/sprint-202612.json', config);
      await world.tx('spawn', 'sprint-202612');
      assert.match(await world.tx('spawn', 'sprint-202612'), /^(sprint-202612\S*: Already running.*\n?){2}$/);
      await world.task('sprint-202612', 'Begin');
      await world.notice(/^Mesh sprint-202612\S* has finished/);
      await world.refused(['stop', 'sprint'], 1, /No agent matches/);
    });
  }

  it('takes messages without a config', async function () {
    const { world } = this;
    await world.tx('spawn', 'sprint-202612');
    await world.task('sprint-202612', 'Begin');
    await world.prompt('agent', /Begin/);
  });
});
