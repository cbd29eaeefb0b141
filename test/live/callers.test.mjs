import assert from 'node:assert/strict';
import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import claude from '../rig/clis/claude.mjs';
import opencode from '../rig/clis/opencode.mjs';
import { allowingTx, obey } from '../support/real.mjs';
import { until } from '../support/until.mjs';
import { QUICK, World } from '../support/world.mjs';

const txOf = (world) => join(world.workspace.private, 'bin/tx');

describe('real Claude Code that runs tx', () => {
  World.each({ real: [claude], config: { state: { ...QUICK.state, auto_recovery: false } } });

  it('spawns an agent with nothing of its own session', async function () {
    const { world } = this;
    await world.serve();
    world.stage.model.plan('Get help', [{ run: `${txOf(world)} spawn m helper` }, { say: 'Started.' }]);
    const pane = await world.stage.agent(claude, 'mine', { args: allowingTx(world, claude), env: ['GIT_EDITOR=vim'] });
    await pane.submit('Get help');
    const { pid } = await world.agent('helper', { state: 'ready' });
    const variables = readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
    const added = variables.filter((entry) => /^(CLAUDE|AI_|GIT_|COREPACK)/.test(entry) && !(entry.split('=')[0] in world.env));
    assert.deepEqual(added, ['GIT_EDITOR=vim']);
  });

  it('finishes its task in a project that has been moved, once it is reset as advised', async function () {
    const { world } = this;
    // A running Claude Code rewrites this file and could undo the edit, so the new place is trusted before it starts.
    const state = join(world.stage.home, '.claude.json');
    const settings = JSON.parse(readFileSync(state, 'utf8'));
    settings.projects[`${world.root}2`] = { hasTrustDialogAccepted: true };
    world.write(state, settings);
    await world.spawn('m', 'worker');
    await world.message(await world.task('worker', 'Write the notes'), { delivery: 'delivered' });
    renameSync(world.root, `${world.root}2`);
    world.moveTo(`${world.root}2`);
    assert.match((await world.run(['state'])).stderr, /still use that path: .*worker.*tx reset/);
    await world.agent('worker', { state: 'distracted' });
    world.stage.model.plan('Task from the user: Write the notes', [obey, { say: 'Over.' }]);
    await world.tx('reset', 'worker');
    await world.notice(/has finished/);
  });
});

describe('real OpenCode that runs tx', () => {
  World.each({ real: [opencode] });

  it('is an agent', async function () {
    const { world } = this;
    await world.serve();
    const command = `${txOf(world)} msg --to core --from user Greetings`;
    world.stage.model.plan('Say hello', [{ tool: { name: 'bash', input: { command, description: 'Greet' } } }, { say: 'Said.' }]);
    const pane = await world.stage.agent(opencode, 'mine');
    await pane.submit('Say hello');
    await pane.waitFor(/Allow once/);
    await pane.press('Enter');
    const [{ from }] = await until(() => world.messages().then((all) => all.length > 0 && all), 'its message');
    assert.equal(from, 'mine/opencode');
  });
});
