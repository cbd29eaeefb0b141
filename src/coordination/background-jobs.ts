// Runs the slow work of coordination, such as starting an agent, without holding up a pass.
import { messageOf } from '../core/errors.ts';
import type { Log } from '../storage/log.ts';

/** A job that has failed would probably fail again at once, so it is not tried on every pass. */
const RETRY_AFTER_MS = 10_000;

export class BackgroundJobs {
  /** The jobs that are under way, by a key that says what each is about. */
  readonly #running = new Map<string, Promise<void>>();
  readonly #failedAt = new Map<string, number>();

  constructor(
    private readonly log: Log,
    private readonly onJobEnded: () => void,
  ) {}

  isRunning(key: string): boolean {
    return this.#running.has(key);
  }

  /** Starts the work, unless a job with this key is running or has just failed. */
  start(key: string, work: () => Promise<unknown>): void {
    if (this.isRunning(key) || Date.now() - (this.#failedAt.get(key) ?? 0) < RETRY_AFTER_MS) return;
    const job = this.#run(key, work).finally(() => {
      this.#running.delete(key);
      this.onJobEnded();
    });
    this.#running.set(key, job);
  }

  /** Resolves once the jobs that are running now have ended. */
  async idle(): Promise<void> {
    await Promise.all(this.#running.values());
  }

  async #run(key: string, work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
      this.#failedAt.delete(key);
    } catch (error) {
      this.#failedAt.set(key, Date.now());
      this.log('warn', 'coordination', `${key}: ${messageOf(error)}`);
    }
  }
}
