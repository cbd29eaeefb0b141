// Breaks up work that grows with the number of agents, as the extension host has one thread, which every extension shares.
import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 8;

/** When the first job of this turn of the event loop began. */
let sliceAt: number | undefined;

/** Waits for a turn of the event loop that has time left, however many jobs became ready together. */
export async function yieldToEventLoop(): Promise<void> {
  do await nextTurn();
  while (sliceAt !== undefined && performance.now() - sliceAt > SLICE_MS);
  if (sliceAt !== undefined) return;
  setImmediate(() => {
    sliceAt = undefined;
  });
  sliceAt = performance.now();
}

/** Lets a long loop yield to the event loop every 8 ms, so that it does not stall the other extensions on this thread. */
export class TimeSlice {
  #begunAt = performance.now();

  get isUsedUp(): boolean {
    return performance.now() - this.#begunAt > SLICE_MS;
  }

  /** Lets everything else run, and begins a new slice. Await it only when `isUsedUp`. */
  async renew(): Promise<void> {
    await yieldToEventLoop();
    this.#begunAt = performance.now();
  }
}
