import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

/** A suspended agent with an open task and a waiting message. */
async function openWork(world, ...options) {
  await world.spawn('m', 'sleeper', ...options);
  const task = await world.task('sleeper', 'Write the notes');
  await world.agent('sleeper', { currentTask: task, state: 'distracted' });
  await world.tx('suspend', 'sleeper');
  return { task, waiting: await world.tx('msg', '--to', 'sleeper', 'One more thing') };
}

async function endOwner(world) {
  process.kill((await world.owner()).pid);
  await until(async () => (await world.owner()) === undefined, 'the owner to end');
}

/** Runs `tx` as a person in that folder would. */
const txIn = (world, cwd, ...args) => world.run(args, { cwd, env: { TX_ROOT: undefined } });
const stateIn = async (world, cwd) => JSON.parse((await txIn(world, cwd, 'state', '--json')).stdout);

describe('a project that is moved', () => {
  World.each({ config: { state: { ...QUICK.state, auto_recovery: false } } });

  it('takes along its task, its mail, its agents, their tx and their worktrees', async function () {
    const { world } = this;
    await world.git('init');
    await world.git('commit', '--allow-empty', '-m', 'first');
    const { task, waiting } = await openWork(world, '--worktree');
    await world.stage.pane('mine', ['claude']);
    await world.message(await world.tx('msg', '--to', 'mine/claude', 'Hello'), { delivery: 'delivered' });
    const shim = join(world.workspace.private, 'bin/tx');
    const { pid } = await world.owner();

    const moved = join(world.stage.home, 'elsewhere/project 2');
    mkdirSync(dirname(moved));
    renameSync(world.root, moved);
    await until(async () => (await world.client.state().catch(() => ({}))).root === moved, 'the supervisor to follow');
    world.moveTo(moved);
    assert.equal((await world.owner()).pid, pid);
    await world.agent('mine/claude', { enlisted: true, state: 'ready' });
    assert.doesNotMatch(await world.git('worktree', 'list'), /prunable/);

    assert.match((await world.run(['doctor'])).stdout, /still use that path: .*sleeper, mine\/claude/);

    await world.tx('resume', 'sleeper');
    await world.message(waiting, { delivery: 'delivered' });
    await world.tx('reset', 'sleeper');
    const agent = await world.agent('sleeper', { currentTask: task, state: 'distracted' });
    await world.notice(/still use that path: mine\/claude\./);
    const worktree = join(world.workspace.private, 'worktrees', agent.sessionName);
    assert.equal(await world.paneOf(agent).format('#{pane_current_path}'), worktree);
    assert.equal((await world.git('-C', worktree, 'rev-parse', '--git-common-dir')).trim(), join(moved, '.git'));
    assert.match(await world.paneOf(agent).format('#{@tx_agent}'), new RegExp(`^${world.workspace.private.slice(-12)}:`));
    assert.match((await world.exec(shim, ['done', '--task', task])).stdout, /The task is closed/);
    assert.match(await world.tx('stop', 'sleeper'), /worktree .* was removed/);
  });

  it("is found by an agent's tx when no supervisor saw it go", async function () {
    const { world } = this;
    const { task } = await openWork(world);
    await endOwner(world);
    const moved = join(world.stage.root, 'far');
    renameSync(world.root, moved);
    const { stdout, stderr } = await world.exec(join(world.workspace.private, 'bin/tx'), ['done', '--task', task], {
      cwd: moved,
    });
    assert.match(stdout, /The task is closed/, stderr);
    assert.equal((await world.client.state()).root, moved);
  });

  it('is left to a background supervisor by tx serve, which says where it went', async function () {
    const { world } = this;
    const server = await world.serve();
    const { task } = await openWork(world);
    renameSync(world.root, `${world.root}2`);
    await until(() => server.output.includes(`has moved to ${world.root}2`), 'a warning');
    await world.agent('sleeper', { currentTask: task });
    assert.equal((await world.owner()).role, 'background');
  });

  it('loses nothing to a copy, even one that is put in its place', async function () {
    const { world } = this;
    const { task } = await openWork(world);
    await endOwner(world);
    const { root } = world;
    renameSync(root, `${root}2`);
    for (const copy of [`${root}-copy`, root]) {
      cpSync(`${root}2`, copy, { recursive: true });
      const { agents, notices } = await stateIn(world, copy);
      assert.deepEqual([agents, notices], [[], []]);
    }
    assert.deepEqual(
      (await stateIn(world, `${root}2`)).agents.map(({ currentTask }) => currentTask),
      [task],
    );
  });

  it('to another disk is told where its work is, and gets that back', async function () {
    const { world } = this;
    const { task } = await openWork(world);
    await endOwner(world);
    const { root } = world;
    cpSync(root, `${root}2`, { recursive: true });
    rmSync(root, { recursive: true });

    const told = new RegExp(`was at ${root}, .*1 open task, 1 waiting message.*Move the project back to ${root}`, 's');
    assert.match((await txIn(world, `${root}2`, 'state')).stderr, told);
    const doctor = await txIn(world, `${root}2`, 'doctor');
    assert.match(doctor.stdout, told);
    assert.equal(doctor.status, 1);

    renameSync(`${root}2`, root);
    assert.equal((await stateIn(world, root)).agents[0].currentTask, task);
  });
});

describe('a lock that is in trouble', () => {
  World.each({ config: QUICK });

  it('is taken again by a background supervisor when a cleaner has removed it', async function () {
    const { world } = this;
    await world.spawn('m', 'quick');
    const { pid } = await world.owner();
    await world.whileOwnerIsStopped(() => rmSync(world.workspace.lock, { recursive: true }));
    await until(async () => (await world.owner())?.pid === pid, 'the owner to come back');
    await world.message(await world.task('quick', 'One'), { delivery: 'delivered' });
  });

  it('stays with a living owner whose socket refuses, as a full one does on macOS', async function () {
    const { world } = this;
    const refusing = world.write(
      join(world.bin, 'refuse.cjs'),
      `const net = require('node:net');
       const { connect } = net;
       net.connect = (path, ...rest) => typeof path !== 'string' ? connect(path, ...rest) :
         new net.Socket().destroy(Object.assign(new Error('full'), { code: 'ECONNREFUSED' }));`,
    );
    const contend = () => world.run(['serve', '--background'], { env: { NODE_OPTIONS: `--require ${refusing}` } });
    const owners = () => readFileSync(join(world.workspace.private, 'supervisor.jsonl'), 'utf8').match(/Supervising/g).length;
    const owner = await world.serve();
    assert.equal((await contend()).status, 0);
    owner.kill('SIGSTOP');
    assert.match((await contend()).stderr, /is stopped, and keeps its lock/);
    assert.equal(owners(), 1);

    owner.kill('SIGKILL');
    await owner.ended;
    await world.serve();
    assert.equal(owners(), 2);
  });
});
