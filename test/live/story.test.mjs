import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import codex from '../rig/clis/codex.mjs';
import { allowingTx, heldUntil, obey, REAL, RISKY } from '../support/real.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

for (const cli of REAL) {
  describe(`real ${cli.name}`, () => {
    World.each({ real: [cli], config: QUICK });

    it('is briefed without a turn, drops its task, is nudged, and finishes with a plain tx done', async function () {
      const { world } = this;
      const { id } = await world.spawn('research', 'interviewer');
      assert.deepEqual(world.heard, []);
      world.stage.model.plan('Reminder', [{ run: 'tx done "All written"' }, { think: 1, say: 'Finished.' }]);
      await world.tx('msg', '--to', 'research/interviewer', '--type', 'task', { input: 'Research AI trends\n' });
      await world.notice(/has finished: All written/);
      await world.agent(id, { state: 'ready', currentTask: null, cli: cli.name });
      assert.equal(
        (await world.history(id)).join(' '),
        'spawned initializing ready working distracted/dropped-task working completing ready',
      );
      assert.ok(world.heard[0].request.includes(`You are the agent ${id}`));
    });

    it('climbs the whole ladder to error, and a reset starts the task in a fresh conversation', async function () {
      const { world } = this;
      await world.spawn('m', 'a', '--init', 'Write the notes');
      await world.agent('a', { state: 'error', reason: 'chronic' });
      assert.deepEqual(
        world.heard.map(({ prompt }) => /Task from|Reminder|Status request/.exec(prompt)[0][0]).join(''),
        'TRRSSS',
      );
      world.stage.model.plan('Task from', [obey, { say: 'Finished.' }]);
      await world.tx('reset', 'm', 'a');
      await world.notice(/has finished/);
      assert.ok(!world.heard.at(-1).request.includes('is still open'));
    });

    it('gets no nudge during a 25 s tool or a permission prompt', async function () {
      const { world } = this;
      const { step, marker } = RISKY[cli.name];
      world.write('.tx/config.json', { state: { ...QUICK.state, distraction_threshold: 4000 } });
      world.stage.model.plan('Slow job', [{ run: 'sleep 25' }, step, obey, { say: 'Finished.' }]);
      await world.spawn('m', 'a', '--init', 'Slow job');
      assert.match((await world.agent('a', ({ doing, model }) => doing && model)).doing, /sleep 25/);
      const blocked = await world.agent('a', { state: 'blocked', reason: 'permission' });
      await world.refused(['nudge', 'a'], 1, /waiting for permission/);
      await until(() => Date.now() - Date.parse(blocked.since) > 6000, 'the prompt to outlast the threshold');
      assert.equal(existsSync(marker(world)), false);
      await world.paneOf(blocked).press('Enter');
      await world.notice(/has finished/);
      assert.deepEqual(
        [(await world.prompts('a')).length, (await world.history('a')).filter((state) => state.startsWith('distracted'))],
        [1, []],
      );
    });

    it('when adopted, takes a task, is reset, and finishes it with no PATH or environment', async function () {
      const { world } = this;
      world.write('.tx/config.json', { state: { ...QUICK.state, auto_recovery: false } });
      await world.git('init');
      await world.stage.agent(cli, 'mine', { args: allowingTx(world, cli), daemon: true });
      await world.task('mine', 'Write the notes');
      await world.agent(cli.name, { state: 'distracted', spawned: false });
      await world.tx('nudge', 'mine');
      await world.agent(cli.name, { state: 'distracted', distractionCount: 2 });
      world.stage.model.plan('Task from', [obey, { say: 'Finished.' }]);
      await world.tx('reset', 'mine', '--yes');
      await world.notice(/has finished/);
      assert.ok(!world.heard.at(-1).request.includes('is still open'));
      await world.agent(cli.name, { state: 'ready', currentTask: null });
    });

    it('is interrupted once and nudged when it stalls, and when it loops', async function () {
      const { world } = this;
      world.write('.tx/config.json', { state: { ...QUICK.state, distraction_threshold: 4000, stall_threshold: 5000 } });
      const { model } = world.stage;
      model.plan('Reminder', [obey, { say: 'Finished.' }]);
      model.plan('Hang', [{ run: 'echo hello' }, { hang: true }]);
      await world.spawn('m', 'a', '--init', 'Hang');
      await world.notice(/has finished/);
      await world.agent('a', { state: 'ready' });
      model.plan('Reminder', [obey, { say: 'Finished.' }]);
      model.plan(
        'Go round',
        Array.from({ length: 99 }, () => ({ think: 0.5, run: 'echo same' })),
      );
      const id = await world.task('a', 'Go round');
      await world.prompt('a', new RegExp(`Reminder: task ${id}`));
      await world.agent('a', { state: 'ready' });
      assert.deepEqual(
        (await world.history('a')).filter((state) => /distracted|blocked/.test(state)),
        ['distracted/stalled', 'distracted/looping'],
      );
      assert.equal((await world.tx('logs')).match(/: interrupted/g).length, 2);
    });

    it('says how to attach when it is stuck at its trust screen, and gets no key', async function () {
      const { world } = this;
      world.write('../untrusted/.keep', '');
      world.moveTo(`${world.stage.home}/untrusted`);
      await world.git('init');
      assert.match(await world.tx('spawn', 'm', 'a', '--init', 'Hello'), /waiting at a dialog.*tx attach m-\w+\/a/);
      await world.agent('a', { state: 'blocked', reason: 'dialog', held: 'dialog' });
      await world.pastNudge('a');
      await world.paneOf(await world.agent('a')).waitFor(/Trust this folder/);
    });
  });
}

describe('real codex, as people start it', () => {
  World.each({ real: [codex], config: QUICK });

  it('is told apart from others under the same daemon, also after the first has gone and after /new', async function () {
    const { world } = this;
    const { stage } = world;
    await world.serve();
    const panes = {};
    for (const name of ['first', 'second', 'third']) panes[name] = await stage.agent(codex, name, { daemon: true });
    const states = async () => (await world.agents()).map(({ state }) => state).join(' ');
    const become = (wanted) =>
      until(
        async () => (await states()) === wanted,
        async () => `${wanted}, not ${await states()}`,
      );
    await become('ready ready ready');

    stage.model.plan('Think', [heldUntil(() => become('killed working ready'), { say: 'Thought.' })]);
    await panes.second.submit('Think');
    await become('ready working ready');
    await panes.first.submit('/quit');
    await become('killed ready ready');
    assert.match((await world.agent('second/codex', { log: null })).detail, /shared daemon/);

    stage.model.plan('Task from', [
      heldUntil(() => become('killed ready working'), { run: 'sleep 2' }),
      obey,
      { say: 'Finished.' },
    ]);
    await world.task('third', 'Write the notes');
    await world.notice(/^third\/codex has finished/);
    assert.deepEqual([(await world.prompts('third/codex')).length, (await world.agent('second/codex')).log], [1, null]);

    await become('killed ready ready');
    await panes.third.submit('/new');
    await world.agent('third/codex', { log: null, state: 'ready' });
    assert.equal((await world.history('second/codex')).slice(2).join(' '), 'ready working ready');
  });

  it('says how to log in', async function () {
    const { world } = this;
    world.write('../empty/.keep', '');
    const { stdout, stderr } = await world.run(['spawn', 'm', 'a'], { env: { CODEX_HOME: `${world.stage.home}/empty` } });
    assert.match(stdout + stderr, /^.*needs you to log in\. Log in in its terminal: tx attach .*\n$/);
  });
});
