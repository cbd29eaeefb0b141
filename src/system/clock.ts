// Notices when the machine's clock is set back, and converts the times that other programs wrote before that.
import { afterStep, CLOCK_SLACK_MS, type ClockStep } from '../core/clock-step.ts';

/** There is one clock, so this is shared by all the workspaces of a process. */
let lastStep: ClockStep | undefined;

export function setLastClockStep(step: ClockStep): void {
  lastStep = step;
}

/** Converts a time in the past that comes from a log, a status file or tmux, in case the clock has been set back since. */
export const onPresentClock = (time: number): number => (lastStep ? afterStep(time, lastStep, Date.now()) : time);

/** Compares the clock with the time that has really passed. */
export class ClockWatch {
  // The order of the readings is such that a pause between two of them can never look like a step back.
  #shown = Date.now();
  #elapsed = performance.now();

  /** Returns the step since the last call, if there was one. */
  check(): ClockStep | undefined {
    const passedMs = Math.max(0, performance.now() - this.#elapsed);
    const now = Date.now();
    const byMs = Math.round(this.#shown + passedMs - now);
    const step = byMs > CLOCK_SLACK_MS ? { at: this.#shown - byMs, byMs } : undefined;
    this.#shown = now;
    this.#elapsed = performance.now();
    return step;
  }
}
