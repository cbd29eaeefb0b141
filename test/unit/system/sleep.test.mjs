import assert from 'node:assert/strict';
import FakeTimers from '@sinonjs/fake-timers';
import { sleepWarning } from '../../../src/core/sleep-warning.ts';
import { afterWakingTime } from '../../../src/system/waking-timer.ts';

describe("a command's time limit", () => {
  it('counts no time for which the machine slept', () => {
    const clock = FakeTimers.install({ toFake: ['setTimeout', 'clearTimeout'] });
    try {
      let isOver = false;
      afterWakingTime(60_500, () => (isOver = true));
      clock.tick(10_000);
      clock.jump(8 * 3_600_000);
      clock.tick(49_000);
      assert.equal(isOver, false);
      clock.tick(1500);
      assert.equal(isOver, true);
    } finally {
      clock.uninstall();
    }
  });
});

describe('the warning about sleep', () => {
  it('is not given where the machine can be kept awake', () => assert.equal(sleepWarning({}, undefined), undefined));

  const guests = { REMOTE_CONTAINERS: /dev container/, CODESPACES: /codespace/, WSL_DISTRO_NAME: /Windows/ };
  for (const [name, words] of Object.entries(guests))
    it(`is given under ${name}, although the trial has passed`, () =>
      assert.match(sleepWarning({ [name]: 'x' }, undefined), words));
});
