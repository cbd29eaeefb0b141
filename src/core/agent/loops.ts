// Notices an agent that repeats the same tool calls.

/** A finished tool call: its name, arguments and result in one signature. */
export interface CallTrace {
  signature: string;
  /** Whether the call sleeps or waits, in which case repeating it is polling. */
  waits: boolean;
}

const LONGEST_CYCLE = 5;
const REPEATS = 5;
/** This many turns in a row with no person and no tool call are a loop too. */
export const EMPTY_TURN_LIMIT = 5;
export const LOOP_WINDOW = LONGEST_CYCLE * REPEATS;

/** Whether the calls end in a cycle of one to five, five times over, that never waits. */
export function isLooping(calls: readonly CallTrace[]): boolean {
  for (let length = 1; length <= LONGEST_CYCLE && length * REPEATS <= calls.length; length += 1) {
    const run = calls.slice(-length * REPEATS);
    if (run.every((call, index) => !call.waits && call.signature === run[index % length]?.signature)) return true;
  }
  return false;
}
