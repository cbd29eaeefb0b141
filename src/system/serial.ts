/** Runs a job that never rejects, so that runs neither overlap nor pile up. */
export class Serial {
  #running: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(private readonly job: () => Promise<void>) {}

  /** Resolves after a run that began after the call. Calls that arrive while one waits its turn are that same one. */
  run(): Promise<void> {
    return (this.#next ??= this.#running.then(() => {
      this.#next = undefined;
      return (this.#running = this.job());
    }));
  }

  idle(): Promise<void> {
    return this.#next ?? this.#running;
  }
}
