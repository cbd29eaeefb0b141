/** Runs a job that never rejects, so that runs neither overlap nor pile up. */
export class Serial {
  #running: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(private readonly job: () => Promise<void>) {}

  /** Resolves after a run that began after the call. Calls that arrive while a run is waiting to begin share that run. */
  run(): Promise<void> {
    this.#next ??= this.#running.then(() => {
      this.#next = undefined;
      this.#running = this.job();
      return this.#running;
    });
    return this.#next;
  }

  idle(): Promise<void> {
    return this.#next ?? this.#running;
  }
}
