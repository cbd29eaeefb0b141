const LONGEST_MS = 3_600_000;

/** A timer that keeps only the earliest of the times that it is asked for. */
export class Alarm {
  #timer: NodeJS.Timeout | undefined;
  #dueAt = Infinity;

  constructor(private readonly ring: () => void) {}

  ringIn(ms: number): void {
    const dueAt = performance.now() + ms;
    if (dueAt >= this.#dueAt) return;
    this.cancel();
    this.#dueAt = dueAt;
    // A timer can fire a millisecond early, and a deadline that is checked early is not met.
    const delayMs = Math.min(ms > 0 ? ms + 2 : 0, LONGEST_MS);
    this.#timer = setTimeout(() => {
      this.cancel();
      this.ring();
    }, delayMs);
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#dueAt = Infinity;
  }
}
