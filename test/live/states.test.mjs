import assert from 'node:assert/strict';
import opencode from '../rig/clis/opencode.mjs';
import { playScenario } from '../rig/play.mjs';
import { heldUntil } from '../support/real.mjs';
import { QUICK, World } from '../support/world.mjs';

describe('live scenarios', () => {
  for (const name of [
    'claude/permission-denied',
    'claude/clear',
    'claude/crash',
    'codex/daemon-turn',
    'codex/rewind',
    'codex/interrupt-early',
  ]) {
    // How soon each state is reached is for `npm run score` to measure.
    it(`${name}: every state is reached, without a flicker`, async () => {
      const { endedWrong, flickers, judged } = await playScenario(...name.split('/'));
      assert.deepEqual([endedWrong, flickers, Object.keys(judged).length > 0], [[], 0, true]);
    });
  }
});

describe('real OpenCode', () => {
  World.each({ real: [opencode], config: { state: { ...QUICK.state, distraction_threshold: 3000 } } });

  it('is recognised, and followed by its screen if it has no port, and its row says so', async function () {
    const { world } = this;
    await world.serve();
    const pane = await world.stage.agent(opencode, 'mine', { port: 0 });
    await world.agent('mine/opencode', { state: 'ready', cli: 'opencode', log: null });
    assert.match(await world.tx('state'), /It has no port/);
    const tool = { name: 'bash', input: { command: 'touch marker.txt', description: 'Make the marker' } };
    const working = () => world.agent('opencode', { state: 'working' });
    world.stage.model.plan('Make the marker', [heldUntil(working, { think: 6, tool }), heldUntil(working, { say: 'Made.' })]);
    await pane.submit('Make the marker');
    await world.agent('opencode', { state: 'blocked' });
    await pane.press('Enter');
    await world.agent('opencode', { state: 'ready' });
    assert.equal((await world.history('opencode')).slice(-5).join(' '), 'ready working blocked/permission working ready');
    await world.refused(['reset', 'opencode', '--yes'], 1, /started with no port/);
  });
});
