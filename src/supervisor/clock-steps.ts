// Makes a clock that was set back harmless. What a supervisor holds in memory is not converted: it ends, and the next starts afresh.
import { applyStep, type ClockStep, stepShownBy } from '../core/agent/clock-step.ts';
import { duration } from '../core/text.ts';
import type { Site } from '../runtime/site.ts';
import { readClockStep, writeClockStep } from '../storage/clock-file.ts';
import { setLastClockStep } from '../system/clock.ts';
import { attempt } from '../system/files.ts';

export function followClockStep({ records, workspace, log }: Site, step: ClockStep): void {
  applyStep(records, step, Date.now());
  setLastClockStep(step);
  // A disk that cannot be written is reported when the ledger is stored.
  attempt(() => writeClockStep(workspace, step));
  log('warn', 'host', `The clock was set back by ${duration(step.byMs)}. Every timer was moved with it.`);
}

/** For a supervisor that starts: takes up the step that an earlier one saw, or one that nobody was there to see. */
export function followEarlierClockStep(site: Site): void {
  const seen = readClockStep(site.workspace);
  if (seen) setLastClockStep(seen);
  const unseen = stepShownBy(site.records, Date.now());
  if (unseen) followClockStep(site, unseen);
}
