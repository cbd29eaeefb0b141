import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import codex from '../rig/clis/codex.mjs';
import gemini from '../rig/clis/gemini.mjs';
import { meddle } from '../support/meddle.mjs';
import { QUICK, World } from '../support/world.mjs';

/**
 * Swaps the first press of this key for another, as a busy CLI can miss it or take it for a line break. Returns a folder
 * that exists from then on. With a file `always` in that folder, every press is swapped.
 */
async function missKey(world, key, other) {
  const missed = join(world.stage.home, 'missed');
  const isMissed = `mkdir ${missed} 2>/dev/null || [ -f ${missed}/always ]`;
  await meddle(world, 'tmux', `send-keys*${key}`, `if ${isMissed}; then set -- "\${@//${key}/${other}}"; fi`);
  return missed;
}

describe('real Codex in a small pane', () => {
  World.each({ real: [codex], config: QUICK });

  it('is submitted to again when it has missed the key, and the start of the task has scrolled out of view', async function () {
    const { world } = this;
    const missed = await missKey(world, 'Tab', 'F11');
    const { sessionName } = await world.spawn('m', 'a', '--cli', 'codex');
    await world.stage.tmux('resize-window', '-t', `=${sessionName}:`, '-x', '52', '-y', '7');
    await world.message(await world.task('a', `Update the changelog${', and then read it again'.repeat(4)}`), {
      delivery: 'delivered',
    });
    assert.ok(existsSync(missed));
  });
});

for (const [cli, ...keys] of [
  [codex, 'Tab', 'F11'],
  [gemini, 'Enter', 'C-j'],
]) {
  describe(`real ${cli.name}, started by hand`, () => {
    World.each({ real: [cli] });

    it('is reset though it misses the first key, and says so if it misses every key', async function () {
      const { world } = this;
      await world.stage.agent(cli, 'mine');
      await world.serve();
      await world.message(await world.tx('msg', '--to', 'mine', 'Hello'), { delivery: 'delivered' });
      const { log } = await world.agent(cli.name, { state: 'ready', lastAnswer: 'OK' });
      const missed = await missKey(world, ...keys);
      await world.tx('reset', 'mine', '--yes');
      await world.agent(cli.name, (agent) => agent.state === 'ready' && agent.log !== log);
      assert.ok(existsSync(missed));

      await world.message(await world.tx('msg', '--to', 'mine', 'Hello again'), { delivery: 'delivered' });
      await world.tx('wait', 'mine');
      world.write(join(missed, 'always'), '');
      await world.refused(['reset', 'mine', '--yes'], 1, /did not take \/clear, which is still in its prompt box.*tx attach/);
    });
  });
}
