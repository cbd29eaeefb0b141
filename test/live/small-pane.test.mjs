import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import codex from '../rig/clis/codex.mjs';
import { meddle } from '../support/meddle.mjs';
import { QUICK, World } from '../support/world.mjs';

describe('real Codex in a small pane', () => {
  World.each({ real: [codex], config: QUICK });

  it('is submitted to again when it has missed the key, and the start of the task has scrolled out of view', async function () {
    const { world } = this;
    const missed = join(world.stage.home, 'missed');
    // A Codex that has just started can miss the key. This tmux swaps the first one for a key that does nothing.
    await meddle(world, 'tmux', 'send-keys*Tab', `mkdir ${missed} 2>/dev/null && set -- "\${@//Tab/F11}"`);
    const { sessionName } = await world.spawn('m', 'a', '--cli', 'codex');
    await world.stage.tmux('resize-window', '-t', `=${sessionName}:`, '-x', '52', '-y', '7');
    await world.message(await world.task('a', `Update the changelog${', and then read it again'.repeat(4)}`), {
      delivery: 'delivered',
    });
    assert.ok(existsSync(missed));
  });
});
