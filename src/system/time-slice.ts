// For work that grows with the number of agents: the extension host has one thread, which every extension shares.
import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 8;

/** When the first job of this turn of the event loop began. */
let sliceAt: number | undefined;

/** Waits for a turn of the event loop that has time left, however many jobs became ready together. */
export async function yieldToEventLoop(): Promise<void> {
  do await nextTurn();
  while (sliceAt !== undefined && performance.now() - sliceAt > SLICE_MS);
  if (sliceAt === undefined) setImmediate(() => (sliceAt = undefined));
  sliceAt ??= performance.now();
}

/** For one long loop. */
export class TimeSlice {
  #takenAt = performance.now();

  get isUsedUp(): boolean {
    return performance.now() - this.#takenAt > SLICE_MS;
  }

  /** Lets everything else run. Await it only when it is `due`. */
  async renew(): Promise<void> {
    await yieldToEventLoop();
    this.#takenAt = performance.now();
  }
}
