// The time that decisions are made with, and what has happened to it: a sleep, or a clock that was set back.
import { applyStep, type ClockStep, stepShownBy } from '../core/clock-step.ts';
import type { Clock } from '../core/policy.ts';
import { duration } from '../core/text.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { readClockStep, writeClockStep } from '../storage/clock-file.ts';
import { ClockWatch, setLastClockStep } from '../system/clock.ts';
import { attempt } from '../system/files.ts';

/** A look that is this late means that the machine slept, or that this process was stopped. */
const SLEPT_MS = 10_000;

export type SupervisorClockDeps = Pick<Runtime, 'workspace' | 'records' | 'config' | 'log'>;

export class SupervisorClock {
  readonly #watch = new ClockWatch();
  #step: ClockStep | undefined;
  #readAt = Date.now();
  #awakeSince = Date.now();

  /** It takes up the step back that an earlier supervisor saw, or one that nobody was there to see. */
  constructor(private readonly deps: SupervisorClockDeps) {
    const seen = readClockStep(deps.workspace);
    if (seen) setLastClockStep(seen);
    const unseen = stepShownBy(deps.records, Date.now());
    if (unseen) this.#apply(unseen);
  }

  read(): Clock {
    const now = Date.now();
    if (Math.abs(now - this.#readAt) > this.deps.config.policy.lookIntervalMs + SLEPT_MS) this.#awakeSince = now;
    this.#readAt = now;
    return { now, awakeSince: this.#awakeSince };
  }

  /** The times that a supervisor holds in memory are not converted. Once this is true it ends, and the next starts afresh. */
  get wasSetBack(): boolean {
    this.#step ??= this.#watch.check();
    return this.#step !== undefined;
  }

  /** Moves the ledger's timers for the next supervisor, if the clock was set back under this one. */
  moveTimers(): void {
    if (this.#step) this.#apply(this.#step);
  }

  #apply(step: ClockStep): void {
    const { records, workspace, log } = this.deps;
    applyStep(records, step, Date.now());
    setLastClockStep(step);
    // A disk that cannot be written is reported when the ledger is stored.
    attempt(() => writeClockStep(workspace, step));
    log('warn', 'host', `The clock was set back by ${duration(step.byMs)}. Every timer was moved with it.`);
  }
}
