// Turns how a check's process ended, and what it printed, into a result.
import type { CheckResult } from '../check.ts';
import { duration, oneLine, plain } from '../text.ts';

const TAIL_LINES = 30;
const TAIL_CHARACTERS = 2000;
/** A shell exits with these when a command is not executable, or does not exist. */
const SHELL_COULD_NOT_RUN = [126, 127];

export type CommandEnding =
  | { kind: 'exit'; code: number }
  | { kind: 'signal'; signal: string }
  | { kind: 'timeout'; afterMs: number }
  | { kind: 'too-much-output' }
  | { kind: 'not-started'; why: string };

export function judgeEnding(ending: CommandEnding, output: string): Pick<CheckResult, 'outcome' | 'summary'> {
  switch (ending.kind) {
    case 'exit': {
      if (ending.code === 0) return { outcome: 'passed', summary: 'passed' };
      const summary = `exited with ${ending.code}`;
      if (!SHELL_COULD_NOT_RUN.includes(ending.code)) return { outcome: 'failed', summary };
      const lastLine = oneLine(output.trimEnd().split('\n').at(-1) ?? '', 200);
      return { outcome: 'not-run', summary: `${summary}, as a command was not found or is not executable (${lastLine})` };
    }
    case 'signal':
      return { outcome: 'failed', summary: `was killed by ${ending.signal}` };
    case 'timeout':
      return { outcome: 'failed', summary: `was ended at its time limit of ${duration(ending.afterMs)}` };
    case 'too-much-output':
      return { outcome: 'failed', summary: 'was ended because it printed gigabytes' };
    case 'not-started':
      return { outcome: 'not-run', summary: `was not started (${oneLine(ending.why, 200)})` };
  }
}

export const tailOf = (output: string): string =>
  Array.from(
    plain(output)
      .trimEnd()
      .split('\n')
      .slice(-TAIL_LINES)
      .join('\n')
      .slice(-2 * TAIL_CHARACTERS),
  )
    .slice(-TAIL_CHARACTERS)
    .join('');

/** A stack trace or a package manager's advice often follows these, so that the last lines say nothing. */
const STATED_CAUSE = /^\w*Error( \[\w+\])?: |[Rr]ead-only file system|[Pp]ermission denied|: (command )?not found$/;

/** Says in a clause how a command has failed, with the cause that it gave, or else the last that it printed. */
export function failureWords({ command, summary, tail, outcome }: CheckResult): string {
  const lines = tail.split('\n');
  const telling = lines.findLast((line) => STATED_CAUSE.test(line)) ?? lines.slice(-3).join(' ⏎ ');
  const quoted = outcome === 'failed' && oneLine(telling, 300);
  return `"${oneLine(command, 100)}" ${summary}${quoted ? ` (${quoted})` : ''}`;
}
