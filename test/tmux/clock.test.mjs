import assert from 'node:assert/strict';
import { join } from 'node:path';
import { writeAtomic } from '../../src/system/files.ts';
import { Night, waitFor, WORK } from '../support/night.mjs';
import { until } from '../support/until.mjs';
import { QUICK, ROOT, World } from '../support/world.mjs';

const HOUR_MS = 3_600_000;

/** Gives every `tx` and stand-in of the world a clock of its own, and returns the way to set it back. */
function ownClock(world) {
  const file = world.write(join(world.stage.root, 'clock'), '0');
  Object.assign(world.env, {
    TX_TEST_CLOCK: file,
    NODE_OPTIONS: `--require ${JSON.stringify(join(ROOT, 'test/support/clock.cjs'))}`,
  });
  return (ms) => writeAtomic(file, String(ms));
}

describe('a clock that is set back an hour', () => {
  World.each({ config: QUICK });

  for (const [cli, owner] of [
    ['claude', 'serve'],
    ['codex', 'background'],
  ]) {
    it(`delays no message or nudge of ${cli}, under a ${owner} supervisor`, async function () {
      const { world } = this;
      const setBack = ownClock(world);
      if (owner === 'serve') await world.serve();
      await world.spawn('m', 'sleeper', '--cli', cli);
      await world.message(await world.tx('msg', '--to', 'sleeper', 'Before'), { delivery: 'delivered' });
      await world.agent('sleeper', { state: 'ready' });

      setBack(HOUR_MS);
      await until(async () => /The clock was set back by (1h 0m|59m)/.test(await world.tx('logs')), 'the step to be noticed');
      await world.agent('sleeper', { state: 'ready' });
      const id = await world.task('sleeper', 'Write the notes');
      await world.prompt('sleeper', new RegExp(`Reminder: task ${id}`));
      assert.equal((await world.prompts('sleeper')).filter((prompt) => /Before|Task from/.test(prompt)).length, 2);
      assert.equal((await world.owner()).role, owner);
    });
  }

  it('does not keep a run from reaching its budget', async function () {
    const { world } = this;
    const setBack = ownClock(world);
    const night = await Night.open(world, { a: [`${waitFor('a')}; ${WORK}`], '*': [WORK] });
    await night.add('a', 'b', 'c', 'd', 'e', 'f');
    await night.start('--agents', '1', '--budget', '6000');
    await night.run(({ tokens }) => tokens.input > 0);
    setBack(HOUR_MS);
    await until(async () => /The clock was set back/.test(await world.tx('logs')), 'the step to be noticed');
    night.release('a');
    const { reason, counts } = await night.run();
    assert.deepEqual([reason, counts.waiting >= 3], ['tokens', true]);
  });

  it('is noticed by the next supervisor if none was running', async function () {
    const { world } = this;
    const setBack = ownClock(world);
    world.write('.tx/config.json', { state: { ...QUICK.state, auto_recovery: false } });
    const first = await world.serve();
    await world.spawn('m', 'sleeper', '--init', 'Write the notes');
    await world.agent('sleeper', { state: 'distracted' });
    first.kill('SIGKILL');
    await first.ended;

    setBack(HOUR_MS);
    world.write('.tx/config.json', QUICK);
    await world.serve();
    await world.prompt('sleeper', /Reminder/);
  });
});
