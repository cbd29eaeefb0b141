// Replaces this process's timers, `Date` and `performance.now`, so that minutes of supervision pass in milliseconds.
import { setImmediate as nextTurn } from 'node:timers/promises';
import FakeTimers from '@sinonjs/fake-timers';

/** Resolves once all work that has yielded to the event loop is done. */
async function settle() {
  do await nextTurn();
  while (process.getActiveResourcesInfo().includes('Immediate'));
}

export class VirtualClock {
  #timers;

  constructor(now) {
    const toFake = ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date', 'performance'];
    this.#timers = FakeTimers.install({ now, toFake });
  }

  /** Fires the timers in order. Time stands still until the work that each one starts is done, so every run is the same. */
  async run(ms) {
    let isOver = false;
    setTimeout(() => {
      isOver = true;
    }, ms);
    while (!isOver) {
      this.#timers.next();
      await settle();
    }
  }

  uninstall() {
    this.#timers.uninstall();
  }
}
