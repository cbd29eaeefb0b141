// This decides when the next look is taken.
import { EventEmitter } from 'node:events';
import { progressDelayMs } from '../core/agent/pace.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { Alarm } from '../system/alarm.ts';

/** However many hints arrive, looks stay this far apart. */
const LOOK_GAP_MS = 100;
/** A pane shows a change a moment after the file that hinted at it. */
const HINT_DELAYS_MS = { first: 60, last: 400 };

export type PaceDeps = Pick<Runtime, 'config'>;

export class Pace extends EventEmitter<{ lookDue: [] }> {
  /** It counts the agents that have a turn open. */
  working = 0;
  readonly #look = new Alarm(() => this.emit('lookDue'));
  readonly #afterHint = new Alarm(() => this.#followHint());
  #lookedAt = 0;
  #hintedAt = 0;
  #stopped = false;

  constructor(private readonly deps: PaceDeps) {
    super();
  }

  get progressDelayMs(): number {
    return progressDelayMs(this.working, this.deps.config.policy);
  }

  /** It is the time since the latest look began. */
  get elapsedMs(): number {
    return performance.now() - this.#lookedAt;
  }

  begin(): void {
    this.#look.cancel();
    this.#lookedAt = performance.now();
  }

  lookIn(ms: number): void {
    if (!this.#stopped) this.#look.ringIn(Math.max(ms, LOOK_GAP_MS - this.elapsedMs));
  }

  /** Asks for a look that may well find nothing, and so waits longer while many agents work. */
  optionalLookIn(ms: number): void {
    this.lookIn(Math.max(ms, this.progressDelayMs - this.elapsedMs));
  }

  hint(): void {
    if (this.#stopped) return;
    this.#hintedAt = performance.now();
    this.optionalLookIn(HINT_DELAYS_MS.first);
    this.#afterHint.ringIn(HINT_DELAYS_MS.last);
  }

  stop(): void {
    this.#stopped = true;
    for (const alarm of [this.#look, this.#afterHint]) alarm.cancel();
  }

  #followHint(): void {
    const leftMs = this.#hintedAt + HINT_DELAYS_MS.last - performance.now();
    this.optionalLookIn(0);
    if (leftMs > 0) this.#afterHint.ringIn(leftMs);
  }
}
