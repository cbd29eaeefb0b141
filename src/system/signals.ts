import { constants } from 'node:os';

/**
 * Returns the number of a signal, which tmux gives as a number on Linux, and on macOS and the BSDs as a name such as `KILL`.
 * Numbers differ from system to system, so a name is looked up in this system's own table. One that is not there, such as
 * `emt`, still means a death by signal, and gets the number 0.
 */
export function signalNumber(text: string, table: Record<string, number> = constants.signals): number {
  return /^\d+$/.test(text) ? Number(text) : (table[`SIG${text.toUpperCase()}`] ?? 0);
}
