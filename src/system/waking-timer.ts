// A timer that counts only time in which this process ran, and none for which the machine slept.

/** A sleep of any length costs at most one step. */
const STEP_MS = 1000;

/** Calls back after this much running time. Returns the function that cancels it. */
export function afterWakingTime(ms: number, callback: () => void): () => void {
  let timer: NodeJS.Timeout;
  const wait = (leftMs: number): void => {
    timer = leftMs > STEP_MS ? setTimeout(() => wait(leftMs - STEP_MS), STEP_MS) : setTimeout(callback, leftMs);
  };
  wait(ms);
  return () => clearTimeout(timer);
}
