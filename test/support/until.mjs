import { setTimeout as delay } from 'node:timers/promises';

/** Polls until `probe` gives something truthy, and returns that. `what` may be a function, asked only on failure. */
export async function until(probe, what, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; ; await delay(50)) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline)
      throw new Error(`Timed out after ${timeoutMs} ms waiting for ${typeof what === 'function' ? await what() : what}`);
  }
}
