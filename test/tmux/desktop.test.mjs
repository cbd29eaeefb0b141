// `tx` as a desktop editor runs it: on Electron, from a folder that the next update deletes.
import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { lastingPath, shimPath } from '../../src/storage/shim.ts';
import { ELECTRON, underElectron } from '../support/electron.mjs';
import { until } from '../support/until.mjs';
import { QUICK, ROOT, TX, World } from '../support/world.mjs';

/** The path of `tx.js` in a release of its own. */
function install(world, version) {
  const folder = join(world.stage.home, 'the extensions', version, 'dist');
  cpSync(join(ROOT, 'dist'), folder, { recursive: true });
  return join(folder, 'tx.js');
}
const uninstall = (script) => rmSync(dirname(dirname(script)), { recursive: true });
const copies = (world) => readdirSync(join(world.workspace.private, 'releases')).sort();
const copyOfShim = (world) => /releases\/(\w+)\/tx\.js/.exec(readFileSync(shimPath(world.workspace), 'utf8'))[1];

async function succeeds(running) {
  const { status, stdout, stderr } = await running;
  assert.equal(status, 0, stderr);
  return stdout;
}

async function serve(world, script) {
  const child = world.start(['serve'], {}, script);
  await until(async () => (await world.owner())?.pid === child.pid, 'the release to own the workspace');
  return child;
}

async function end(child) {
  child.kill('SIGTERM');
  await child.ended;
}

async function finishesTask(world, name) {
  const reports = async () => (await world.messages()).filter(({ type }) => type === 'task-complete').length;
  const before = await reports();
  await succeeds(world.exec(shimPath(world.workspace), ['msg', '--to', name, '--type', 'task', 'Do it']));
  await until(async () => (await reports()) > before, 'the agent to run tx done');
  await world.agent(name, (agent) => agent.state === 'ready' && !agent.task);
}

describe('in a desktop editor', () => {
  World.each({ config: QUICK });
  beforeEach(function () {
    return underElectron(this.world);
  });

  it("an agent finishes its task, and neither it nor tmux inherits Electron's switch", async function () {
    const { world } = this;
    // This agent's server is one that we start.
    const socket = join(world.stage.root, 'own.sock');
    const tmux = (...args) => succeeds(world.exec('tmux', ['-S', socket, ...args]));
    world.env.TX_TMUX_SOCKET = socket;
    try {
      await world.spawn('m', 'worker');
      await finishesTask(world, 'worker');
      assert.equal((await world.owner()).role, 'background');
      const inherited = (await tmux('show-environment', '-g')) + (await tmux('show-environment'));
      assert.match(inherited, /electron-preload/);
      assert.doesNotMatch(inherited, /ELECTRON_RUN_AS_NODE/);
    } finally {
      await world.exec('tmux', ['-S', socket, 'kill-server']);
    }
  });

  it('a recovery script can run tx, and does not inherit that switch either', async function () {
    const { world } = this;
    const command = ['/bin/sh', '-c', 'tx state > draft && env >> draft && mv draft seen'];
    world.write(world.workspace.userConfig, { scripts: { look: { command, counts: [1] } } });
    await world.spawn('m', 'sleeper');
    await world.task('sleeper', 'Write the notes');
    await until(() => existsSync(join(world.root, 'seen')), 'the script');
    const seen = readFileSync(join(world.root, 'seen'), 'utf8');
    assert.match(seen, /sleeper.*electron-preload/s);
    assert.doesNotMatch(seen, /ELECTRON_RUN_AS_NODE/);
  });

  it('the demo runs', async function () {
    // The demo builds its agents' environment from nothing, so only its supervisor sees the preload.
    const demo = this.world.start(['demo'], ELECTRON);
    await until(
      () => /working/.test(demo.output),
      () => `a working agent in ${demo.output}`,
    );
    await end(demo);
  });

  it('agents and their owner go on when the release is deleted, and start the next owner', async function () {
    const { world } = this;
    // A home like this one would make ES modules of the copy.
    world.write('../package.json', { type: 'module' });
    world.write('../the extensions/package.json', {});
    const script = install(world, '1');
    await succeeds(world.exec(process.execPath, [script, 'spawn', 'm', 'worker']));
    await world.agent('worker', { state: 'ready' });
    const { pid } = await world.owner();
    uninstall(script);

    await finishesTask(world, 'worker');
    // The bundle for metrics has not been needed before.
    assert.match(JSON.stringify(await world.client.call('metrics', {})), /# TYPE/);
    assert.equal((await world.owner()).pid, pid);

    process.kill(pid, 'SIGKILL');
    await until(async () => !(await world.owner()), 'the owner to go');
    await finishesTask(world, 'worker');
    assert.deepEqual(
      [copies(world), await world.notices().then((all) => all.filter(({ kind }) => kind === 'problem'))],
      [[copyOfShim(world)], []],
    );
  });

  it('old copies are pruned, but not while a process runs from one', async function () {
    const { world } = this;
    const first = await serve(world, install(world, '1'));
    const held = copyOfShim(world);
    const follower = world.start(['logs', '--follow'], {}, join(world.workspace.private, 'releases', held, basename(TX)));
    await until(() => follower.output, 'the old tx to run');
    await end(first);
    await end(await serve(world, install(world, '2')));

    const third = await serve(world, install(world, '3'));
    const wanted = [held, copyOfShim(world)].sort();
    await until(() => copies(world).length === 2, 'the second copy to go');
    assert.deepEqual(copies(world), wanted);

    follower.kill('SIGKILL');
    await Promise.all([follower.ended, end(third)]);
    await serve(world, join(world.stage.home, 'the extensions/3/dist/tx.js'));
    assert.deepEqual(copies(world), [copyOfShim(world)]);
  });

  it("tx runs on the Node of PATH when the editor's binary has moved, and says so if there is none", async function () {
    const { world } = this;
    const moved = world.write('../moved.cjs', "process.execPath = '/tmp/.mount_gone/code';");
    await world.serve([], { NODE_OPTIONS: `--require ${JSON.stringify(moved)}` });
    const shim = shimPath(world.workspace);
    assert.match(await succeeds(world.exec(shim, ['state', '--json'])), /"agents"/);

    // The workspace does not get to supply the runtime.
    symlinkSync(process.execPath, join(world.root, 'node'));
    const { status, stderr } = await world.exec(shim, ['state'], { env: { PATH: '.::/nowhere' } });
    assert.match(stderr, /^tx: The program that ran tx has moved.*install Node\.\n$/);
    assert.equal(status, 1);
  });

  it("a snap's binary is named by the link that follows its updates", () =>
    assert.deepEqual(
      ['/snap/code/187/usr/share/code/code', '/var/lib/snapd/snap/codium/x2/code', '/opt/187/code'].map(lastingPath),
      ['/snap/code/current/usr/share/code/code', '/var/lib/snapd/snap/codium/current/code', '/opt/187/code'],
    ));
});
