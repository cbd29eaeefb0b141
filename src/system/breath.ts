import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 8;

/** For work that grows with the number of agents: the extension host has one thread, which every extension shares. */
export class Breath {
  #takenAt = performance.now();

  get due(): boolean {
    return performance.now() - this.#takenAt > SLICE_MS;
  }

  /** Lets everything else run. Await it only when it is `due`. */
  async take(): Promise<void> {
    await nextTurn();
    this.#takenAt = performance.now();
  }
}
