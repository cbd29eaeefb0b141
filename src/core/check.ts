// A command that decides whether work is done, and what one run of it has shown.
import { shellWord } from './text.ts';

export interface Check {
  command: string;
  /** A command from the workspace's config runs only once a person has approved it. */
  source: 'person' | 'user-config' | 'workspace';
  /** The PATH of the person who gave the command. */
  path?: string;
  timeoutMs?: number;
  /** Where a run's check runs, as a path from the top of the worktree. */
  folder?: string;
  /** Whether a run has given it to a task that had none of its own. */
  isOfRun?: boolean;
}

/** Returns a check as an agent would run it, who stands at the top of its worktree. */
export const commandFromTop = ({ command, folder }: Pick<Check, 'command' | 'folder'>): string =>
  folder ? `cd ${shellWord(folder)} && ${command}` : command;

export const CHECK_OUTCOMES = ['passed', 'failed', 'not-run'] as const;

export interface TestCounts {
  passed: number;
  failed: number;
}

export interface CheckResult {
  command: string;
  outcome: (typeof CHECK_OUTCOMES)[number];
  /** This completes a sentence about the command, as in "exited with 1". */
  summary: string;
  /** The last lines that it printed. */
  tail: string;
  /** The file that has its output, as a path from the message folder. */
  file?: string;
  durationMs: number;
  /** Whether it passed only when it was repeated. */
  isFlaky?: boolean;
  /** How many tests it has run, if its output says that. */
  tests?: TestCounts;
}

/** A check that passes only when it is repeated is flaky. */
export const asRepeated = (result: CheckResult): CheckResult =>
  result.outcome === 'passed' ? { ...result, isFlaky: true } : result;
