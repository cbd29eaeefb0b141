import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '../../src/api/client.ts';
import { openWorkspace } from '../../src/storage/workspace.ts';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

/** Starts a supervisor for another folder, and returns the ids of its agents after a fresh look. */
async function serveIn(world, root) {
  world.start(['serve'], { TX_ROOT: root });
  const client = new Client(openWorkspace(root, { ...world.env, TX_ROOT: root }));
  await until(() => client.state().catch(() => false), `a supervisor in ${root}`);
  return async () => {
    await client.call('look', { wait: true });
    return (await client.state()).agents.map(({ id }) => id);
  };
}

describe('workspaces inside one another', () => {
  World.each({ config: QUICK });

  it("leave a project's agents to the project, and say where they are", async function () {
    const { world } = this;
    await world.serve();
    await world.stage.pane('mine', ['claude'], { cwd: 'src' });
    await world.agent('mine/claude', { state: 'ready' });
    const atHome = await serveIn(world, world.stage.home);
    assert.deepEqual(await atHome(), []);
    assert.match(await world.tx('state', { env: { TX_ROOT: world.stage.home } }), new RegExp(`"tx state" in ${world.root}\\.`));

    await world.stage.pane('loose', ['claude'], { cwd: '../notes' });
    await until(async () => (await atHome()).join() === 'loose/claude', 'the outer one to have its own agent');
  });

  it('hand an idle agent to the project that starts second, and back when that stops', async function () {
    const { world } = this;
    await world.stage.pane('mine', ['claude']);
    const atHome = await serveIn(world, world.stage.home);
    await until(async () => (await atHome()).length === 1, 'the outer one to adopt it');
    const inner = await world.serve();
    await world.agent('mine/claude', { state: 'ready' });
    assert.deepEqual(await atHome(), []);
    inner.kill('SIGKILL');
    await until(async () => (await atHome()).length === 1, 'the outer one to have it again');
  });

  it('leave an agent with the one that gave it a task, also while that does not run', async function () {
    const { world } = this;
    world.write('.tx/config.json', { state: { ...QUICK.state, auto_recovery: false } });
    world.write('vendor/lib/.git/HEAD', '');
    const outer = await world.serve();
    await world.stage.pane('mine', ['env', 'TX_AGENT=x/sleeper', 'claude'], { cwd: 'vendor/lib' });
    await world.agent('mine/claude', { state: 'ready' });
    const task = await world.task('mine/claude', 'Write the notes');
    await world.agent('mine/claude', { currentTask: task });
    const inside = await serveIn(world, join(world.root, 'vendor/lib'));
    assert.deepEqual(await inside(), []);
    outer.kill('SIGKILL');
    await outer.ended;
    assert.deepEqual(await inside(), []);
  });

  it('say so where both have work open, and the outer one keeps its record', async function () {
    const { world } = this;
    const atHome = { env: { TX_ROOT: world.stage.home } };
    const outer = world.start(['serve'], atHome.env);
    await until(() => outer.output.includes('Supervising'), 'the outer one to start');
    await world.stage.pane('mine', ['env', 'TX_AGENT=x/sleeper', 'claude']);
    await until(() => outer.output.includes('-> ready'), 'the outer one to adopt it');
    const first = await world.tx('msg', '--to', 'mine/claude', '--type', 'task', 'One', atHome);
    await until(() => outer.output.includes(`${first} delivered`), 'its task to arrive');
    outer.kill('SIGKILL');
    await outer.ended;
    // An earlier release claimed nothing.
    rmSync(join(world.workspace.private, '../claims'), { recursive: true });

    world.write('.tx/config.json', { state: { ...QUICK.state, auto_recovery: false } });
    await world.serve();
    await world.agent('mine/claude', { currentTask: await world.task('mine/claude', 'Two') });
    const { stdout, stderr } = await world.run(['state', '--json'], atHome);
    assert.match(stderr, /mine\/claude also has work open in .*project, which supervises it/);
    assert.equal(JSON.parse(stdout).agents[0].id, 'mine/claude');
  });

  it("keep a submodule's agent with the project", async function () {
    const { world } = this;
    world.write('lib/.git', 'gitdir: ../.git/modules/lib\n');
    await world.serve();
    await world.stage.pane('mine', ['claude'], { cwd: 'lib' });
    await world.agent('mine/claude', { state: 'ready' });
    const inside = await serveIn(world, join(world.root, 'lib'));
    assert.deepEqual(await inside(), []);
    await world.looks(2);
    assert.equal((await world.agents()).length, 1);
  });
});
