import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import codex from '../rig/clis/codex.mjs';
import { heldUntil, RISKY } from '../support/real.mjs';
import { QUICK, World } from '../support/world.mjs';

const addSettings = (world, toml) => appendFileSync(join(world.stage.home, '.codex/config.toml'), `\n${toml}\n`);

describe("real Codex with a person's own settings", () => {
  World.each({ real: [codex], config: QUICK });

  it('is working in mid-turn with no animations under its daemon, also while it answers and after a dialog', async function () {
    const { world } = this;
    const { stage } = world;
    addSettings(world, '[tui]\nanimations = false\n[tui.keymap.chat]\ninterrupt_turn = "f12"');
    await world.serve();
    const pane = await stage.agent(codex, 'mine', { daemon: true });
    await world.agent('codex', { state: 'ready' });

    stage.model.plan('Make the marker', [
      RISKY.codex.step,
      heldUntil(() => world.agent('codex', { state: 'working' }), { think: 2, say: 'Line.\n\n'.repeat(4), lineS: 0.5 }),
    ]);
    await pane.submit('Make the marker');
    await world.agent('codex', { state: 'blocked' });
    await pane.press('y');
    await pane.waitFor(/Line\./);
    await world.looks(2);
    await world.agent('codex', { state: 'ready' });
    assert.equal((await pane.screen()).match(/Line\./g).length, 4);
    assert.match((await world.history('codex')).join(' '), /ready (working )?blocked\S* working ready$/);
  });

  for (const [name, toml] of Object.entries({
    'other keys': '[tui.keymap.chat]\ninterrupt_turn = "f12"\n[tui.keymap.composer]\nqueue = "ctrl-q"\nsubmit = "f6"',
    'Vim mode and no queue key': '[tui]\nvim_mode_default = true\nalternate_screen = "never"\n[tui.keymap.composer]\nqueue = []',
    'a bare environment and raw output':
      '[shell_environment_policy]\ninherit = "none"\n[tui]\nraw_output_mode = true\nstatus_line = []',
  })) {
    it(`takes a task, is interrupted when it hangs, and finishes, with ${name}`, async function () {
      const { world } = this;
      world.write('.tx/config.json', { state: { ...QUICK.state, distraction_threshold: 3000, stall_threshold: 3000 } });
      addSettings(world, toml);
      world.stage.model.plan('Hang at once', [{ hang: true }, { run: 'tx done' }, { say: 'Finished.' }]);
      await world.spawn('m', 'a', '--init', 'Hang at once');
      await world.notice(/has finished/);
      assert.ok((await world.history('a')).includes('distracted/stalled'));
    });
  }

  it('goes to a person when the interrupt has no effect on a turn that hangs', async function () {
    const { world } = this;
    world.write('.tx/config.json', { state: { ...QUICK.state, distraction_threshold: 3000, stall_threshold: 3000 } });
    const settings = join(world.stage.home, '.codex/config.toml');
    const defaults = readFileSync(settings);
    addSettings(world, '[tui.keymap.chat]\ninterrupt_turn = "f12"');
    await world.spawn('m', 'a');
    // The running Codex keeps F12, and the next supervisor reads that Esc interrupts.
    writeFileSync(settings, defaults);
    await world.serve();
    world.stage.model.plan('Hang at once', [{ hang: true }]);
    await world.task('a', 'Hang at once');
    const agent = await world.agent('a', { state: 'error', reason: 'stalled' });
    assert.match(await world.tx('state', agent.id), /an interrupt had no effect.*tx reset/s);
    await world.paneOf(agent).press('F12');
    await world.agent('a', { state: 'blocked', reason: 'person' });
  });

  it('keeps its conversation, and holds a message, while a sub-agent is on show', async function () {
    const { world } = this;
    const tool = { name: 'spawn_agent', namespace: 'collaboration', input: { task_name: 'child', message: 'Ponder' } };
    world.stage.model.plan('Ponder', [{ think: 6, say: 'Pondered.' }]);
    world.stage.model.plan('Delegate', [
      { tool: { ...tool, input: { ...tool.input, fork_turns: 'none' } } },
      { say: 'Delegated.' },
    ]);
    const pane = world.paneOf(await world.spawn('m', 'a'));
    await pane.submit('Delegate');
    await pane.waitFor(/Delegated/);
    const { log } = await world.agent('a', (agent) => agent.log);
    await pane.press('M-Right');
    await pane.waitFor(/Viewing sub-agent/);
    const id = await world.tx('msg', '--to', 'a', 'Hello');
    await pane.waitFor(/Pondered/);
    await world.agent('a', { state: 'ready', log });
    await world.looks();
    await world.message(id, { delivery: 'held' });
    await pane.press('M-Left');
    await world.message(id, { delivery: 'delivered' });
  });
});
