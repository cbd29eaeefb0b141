import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { libraryExamples } from '../support/examples.mjs';
import { until } from '../support/until.mjs';
import { QUICK, ROOT, World } from '../support/world.mjs';

describe('the StateManager', () => {
  World.each({ config: QUICK });
  beforeEach(function () {
    this.manager = createRequire(import.meta.url)('tx-squirrel').connect({ env: this.world.env });
  });
  afterEach(function () {
    this.manager.close();
  });

  it("runs the manual's examples, which show every call", async function () {
    const { world, manager } = this;
    const program = libraryExamples();
    const calls = Object.getOwnPropertyNames(Object.getPrototypeOf(manager)).filter((name) => name !== 'constructor');
    assert.deepEqual(
      calls.filter((name) => !program.includes(`.${name}(`)),
      [],
    );
    world.write('.tx/config.json', { state: { auto_recovery: false, distraction_threshold: 3000 } });
    mkdirSync(join(world.root, 'node_modules'));
    symlinkSync(ROOT, join(world.root, 'node_modules/tx-squirrel'));
    await world.stage.pane('docs-writer', [join(world.bin, 'claude')]);
    await world.serve();
    await world.agent('claude', { state: 'ready' });
    const { status, stderr } = await world.exec(process.execPath, [world.write('examples.mjs', program)]);
    assert.equal(status, 0, stderr);
  });

  it('names an agent before its CLI starts, and has its declared task nudged and finished', async function () {
    const { world, manager } = this;
    const pane = await world.stage.pane('later', ['sh']);
    assert.equal((await manager.initializeAgent('own/worker', 'later')).state, 'initializing');
    await assert.rejects(manager.transitionState('own/worker', 'ready'), /is not ready: the facts.*make it initializing/);
    await pane.submit(`PATH='${world.workspace.private}/bin':"$PATH" claude`);
    await world.agent('own/worker', { state: 'ready', cli: 'claude' });
    await manager.updateTask('own/worker', 'job-7', 'Port the cart');
    await world.prompt('worker', /Reminder: task job-7 \("Port the cart"\)/);
    await world.agent('worker', { state: 'ready', currentTask: null });
    assert.deepEqual(
      (await manager.getAllStates()).map(({ agentId }) => agentId),
      ['own/worker'],
    );
  });

  it('refuses what is illegal, untrue or unknown, with the reason, and changes nothing', async function () {
    const { world, manager } = this;
    const { id, sessionName } = await world.spawn('m', 'one');
    for (const [call, code, message] of [
      [() => manager.transitionState(id, 'distracted'), 'refused', /cannot go from ready to distracted. It can go to working/],
      [() => manager.transitionState(id, 'working'), 'refused', /is not working: the facts, from its status file.*make it ready/],
      [() => manager.transitionState(id, 'killed'), 'refused', /To end it: tx stop/],
      [() => manager.transitionState(id, 'asleep'), 'usage', /is no state/],
      [() => manager.updateTask('m/nobody', 't'), 'not-found', /No agent matches/],
      [() => manager.updateTask(id, 'a b'), 'usage', /cannot name a task/],
      [() => manager.clearTask(), 'usage', /agentId must be a string/],
      [() => manager.initializeAgent('x/y', 'nowhere'), 'not-found', /tmux has no session "nowhere"/],
      [() => manager.initializeAgent('x/y', sessionName), 'refused', /is already supervised, as m-/],
    ])
      await assert.rejects(call, { code, message });
    assert.deepEqual(
      [await world.history('one'), await manager.getState('m/nobody'), await manager.getMeshState('one')],
      [['spawned', 'initializing', 'ready'], null, []],
    );
  });

  it("keeps a caller's own metadata, across a change of owner and in the state file", async function () {
    const { world, manager } = this;
    const owner = await world.serve();
    const { id } = await world.spawn('m', 'one');
    const circle = {};
    circle.self = circle;
    await manager.transitionState(id, 'suspended', { ticket: 42, stale: true, cli: 'mine', circle });
    await manager.updateTask(id, 'job', { headline: 'Port the cart', files: ['cart.js'], stale: null });
    owner.kill('SIGKILL');
    await owner.ended;
    const own = ({ metadata: { ticket, files, stale, cli, circle, headline } }) => [
      ticket,
      files,
      cli,
      stale ?? circle ?? headline,
    ];
    const wanted = [42, ['cart.js'], 'claude', undefined];
    assert.deepEqual(own(await manager.getState(id)), wanted);
    const stored = () => JSON.parse(readFileSync(join(world.workspace.stateFiles, `${id.replace('/', '-')}.json`), 'utf8'));
    await until(() => stored().metadata.files, 'the state file');
    assert.deepEqual(own(stored()), wanted);
  });

  it('goes on hearing events when the owner changes', async function () {
    const { world, manager } = this;
    const owner = await world.serve();
    const { id } = await world.spawn('m', 'one');
    const heard = [];
    manager.on('agent:state:changed', ({ newState }) => heard.push(newState));
    await manager.transitionState(id, 'suspended');
    await until(() => heard.length === 1, 'the first event');
    owner.kill('SIGKILL');
    await owner.ended;
    await manager.transitionState(id, 'ready');
    await until(() => heard.length > 1, "the next owner's event");
    assert.deepEqual(heard, ['suspended', 'ready']);
  });
});
