// Real Claude Code with the settings and the views that people use.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import claude from '../rig/clis/claude.mjs';
import { heldUntil } from '../support/real.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

const STALLS = { state: { ...QUICK.state, distraction_threshold: 4000, stall_threshold: 3000 } };

function configure(world, settings) {
  const path = join(world.stage.home, '.claude/settings.json');
  world.write(path, { ...JSON.parse(readFileSync(path, 'utf8')), ...settings });
}

const bind = (world, bindings) =>
  world.write(join(world.stage.home, '.claude/keybindings.json'), { bindings: [{ context: 'Chat', bindings }] });

async function adopt(world, options) {
  await world.serve();
  const pane = await world.stage.pane('work', claude.argv(options), options);
  await world.agent('claude', { state: 'ready' }, 60_000);
  return pane;
}

/** The background sessions would outlive the tmux server. */
const endBackground = (world) => world.exec('claude', ['daemon', 'stop', '--any']);

const send = (world, text) => world.tx('msg', '--to', 'work/claude', text);

async function arrivesOnce(world, id) {
  await world.message(id, { delivery: 'delivered' });
  const requests = () => world.heard.filter(({ prompt }) => prompt.includes(id));
  await until(() => requests().length > 0, `the model to hear ${id}`);
  await world.agent('claude', { state: 'ready' });
  assert.equal(requests().length, 1);
}

/** The task hangs, and is finished only if it is interrupted and nudged. */
async function rescuesHang(world) {
  world.write('.tx/config.json', STALLS);
  world.stage.model.plan('Reminder', [{ run: 'tx done' }, { say: 'Finished.' }]);
  world.stage.model.plan('Hang', [{ run: 'echo hello' }, { hang: true }]);
  await world.spawn('m', 'a', '--init', 'Hang');
  await world.notice(/has finished/);
  assert.ok((await world.history('a')).includes('distracted/stalled'));
}

describe('real Claude Code as people set it up', () => {
  World.each({ real: [claude], config: QUICK });

  it('is followed into the background, and gets nothing while the list of agents shows', async function () {
    const { world } = this;
    const pane = await adopt(world);
    try {
      await arrivesOnce(world, await send(world, 'First'));
      const before = await world.agent('claude');
      await pane.press('Left');
      await pane.waitFor(/describe a task/);
      await world.agent('claude', ({ log }) => log !== before.log);
      const id = await send(world, 'Second');
      await world.agent('claude', { held: 'no-composer' });
      await pane.press('Escape');
      await arrivesOnce(world, id);

      world.stage.model.plan('Ask', [heldUntil(() => world.agent('claude', { state: 'working' }), { run: 'touch marker.txt' })]);
      await send(world, 'Ask');
      await world.agent('claude', { reason: 'permission', prompt: 'touch marker.txt' });
    } finally {
      await endBackground(world);
    }
  });

  it('finishes its own task from the background, though another agent went there first', async function () {
    const { world } = this;
    try {
      for (const name of ['a', 'b']) {
        await world.spawn(`mesh-${name}`, name);
        await world.message(await world.tx('msg', '--to', name, 'Hello'), { delivery: 'delivered' });
        const before = await world.agent(name, ({ state, log }) => state === 'ready' && log);
        const pane = world.paneOf(before);
        await pane.press('Left');
        await pane.waitFor(/describe a task/);
        await world.agent(name, ({ log }) => log !== before.log);
        await pane.press('Escape');
      }
      world.stage.model.plan('Last task', [{ run: 'tx done' }, { say: 'Finished.' }]);
      await world.prompt('b', new RegExp(await world.task('b', 'Last task')));
      await world.agent('b', { state: 'ready', currentTask: null });
    } finally {
      await endBackground(world);
    }
  });

  it('is an agent when it is attached to a background session, and none when it lists them', async function () {
    const { world } = this;
    try {
      const list = await world.stage.pane('list', claude.argv({ args: ['--verbose', 'agents'] }));
      await list.waitFor(/describe a task/);
      const { stdout } = await world.exec('claude', ['--bg', 'Hello']);
      await adopt(world, { args: ['attach', /\b[0-9a-f]{8}\b/.exec(stdout)[0]] });
      await arrivesOnce(world, await send(world, 'Again'));
      assert.deepEqual(
        (await world.agents()).map(({ id }) => id),
        ['work/claude'],
      );
    } finally {
      await endBackground(world);
    }
  });

  it('gets nothing while a sub-agent is on show', async function () {
    const { world } = this;
    const pane = await adopt(world, { args: ['--allowedTools', 'Bash'] });
    const input = { description: 'Look around', prompt: 'Explore', subagent_type: 'general-purpose', run_in_background: true };
    world.stage.model.plan('Delegate', [{ tool: { name: 'Agent', input } }, { say: 'Started.' }]);
    world.stage.model.plan('Explore', [{ run: 'until [ -e seen ]; do sleep 0.2; done' }, { say: 'Nothing here.' }]);
    await pane.submit('Delegate');
    await pane.waitFor(/Started\.[^]*◯ general-purpose/);
    for (const [key, shown] of [
      ['Down', /❯ . main/],
      ['Down', /❯ . general-purpose/],
      ['Enter', /◯ main/],
    ]) {
      await pane.press(key);
      await pane.waitFor(shown);
    }
    const id = await send(world, 'For the agent itself');
    world.write('seen', '');
    await world.agent('claude', { held: 'no-composer' });
    await pane.press('Up');
    await pane.waitFor(/❯ . main/);
    await pane.press('Enter');
    await arrivesOnce(world, id);
    await world.prompt('claude', /For the agent itself/);
  });

  it('takes messages and an interrupt in both modes of vim', async function () {
    const { world } = this;
    configure(world, {
      editorMode: 'vim',
      tui: 'default',
      prefersReducedMotion: true,
      statusLine: { type: 'command', command: 'echo mine' },
    });
    await rescuesHang(world);
    const pane = world.paneOf(await world.agent('a', { state: 'ready' }));
    await pane.waitFor(/-- INSERT --/);
    await pane.press('Escape');
    await pane.waitFor(/^(?![^]*-- INSERT --)/);
    world.stage.model.plan('Reminder', [{ run: 'tx done' }, { say: 'Finished.' }]);
    world.stage.model.plan('Hang', [{ run: 'echo hello' }, { hang: true }]);
    const id = await world.task('a', 'Hang again');
    await world.prompt('a', new RegExp(`Reminder: task ${id}`));
  });

  for (const key of ['meta+enter', 'ctrl+j'])
    it(`takes messages and an interrupt when ${key} submits and Escape is unbound`, async function () {
      bind(this.world, { enter: 'chat:newline', [key]: 'chat:submit', escape: null });
      await rescuesHang(this.world);
    });

  it('takes a message, and shows its prompt, under a name as wide as its pane', async function () {
    const { world } = this;
    const pane = await adopt(world, { cols: 60 });
    await pane.submit(`/rename ${'a long name '.repeat(6)}indeed`);
    await pane.waitFor(/^ a long name.*… ─\n❯/m);
    world.stage.model.plan('Ask', [{ run: 'touch marker.txt' }]);
    await send(world, 'Ask');
    await world.agent('claude', { reason: 'permission', prompt: 'touch marker.txt' });
  });

  for (const [name, settings, args] of [
    ['reduced motion', { prefersReducedMotion: true }, []],
    ['a screen reader', {}, ['--ax-screen-reader']],
  ])
    it(`is not frozen while an answer streams with ${name}, and is once its process is stopped`, async function () {
      const { world } = this;
      configure(world, settings);
      await adopt(world, { args, shell: true });
      world.stage.model.plan('Slowly', [{ pace: 4, say: 'Done.' }]);
      await send(world, 'Slowly');
      const { pid } = await world.agent('claude', { state: 'ready', lastAnswer: 'Done.' });
      assert.ok(!(await world.history('claude')).includes('distracted/frozen'));
      world.stage.model.plan('Hang', [{ hang: true }]);
      await send(world, 'Hang');
      await world.agent('claude', { state: 'working' });
      process.kill(pid, 'SIGSTOP');
      await world.agent('claude', { reason: 'frozen' }).finally(() => process.kill(pid, 'SIGKILL'));
    });

  it('shows exactly the command that it asks about beside its panel of changes', async function () {
    const { world } = this;
    await world.git('init');
    await world.git('commit', '--allow-empty', '-m', 'Start');
    const pane = await adopt(world, { cols: 160, rows: 40, args: ['--allowedTools', 'Write'] });
    const command = 'rm -rf build && touch built';
    const write = { name: 'Write', input: { file_path: join(world.root, 'new.txt'), content: 'one\n' } };
    world.stage.model.plan('Build', [{ tool: write }, { think: 2, run: command }, { say: 'Built.' }]);
    await send(world, 'Build');
    await pane.waitFor(/1 file changed[^]*Do you want to proceed/);
    const { id: target } = await world.agent('claude', { prompt: command });
    const { prompt } = await world.client.call('peek', { target });
    assert.deepEqual(prompt.text, ['Bash command', 'Run shell command', command, 'Do you want to proceed?']);
    await world.client.call('answer', { target, prompt, key: '1' });
    await until(() => existsSync(join(world.root, 'built')), 'the command to run');
    await arrivesOnce(world, await send(world, 'Next'));
  });
});
