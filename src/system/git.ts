import { UserError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { findProgram } from './files.ts';

/** Hooks and the file monitor are switched off, because they are programs that the repository chooses. */
const NO_PROGRAMS = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false'];

export interface GitResult {
  ok: boolean;
  /** What git printed, or why it failed, without white space at either end. */
  output: string;
  /** What git printed, exactly. */
  stdout: string;
}

export async function git(cwd: string, args: string[], env: NodeJS.ProcessEnv, input = ''): Promise<GitResult> {
  const program = findProgram('git', env.PATH);
  if (!program)
    throw new UserError('not-found', 'git is not installed, or not on PATH.', 'Install it, as worktrees and runs need it.');
  const options = { cwd, env, extendEnv: false, reject: false, timeout: 120_000, input, stripFinalNewline: false } as const;
  const { execa } = await import('execa');
  const result = await execa(program, [...NO_PROGRAMS, ...args], options);
  return { ok: !result.failed, output: (result.failed ? result.stderr : result.stdout).trim(), stdout: result.stdout };
}

/** Returns what git printed, exactly, or throws with what it said went wrong. */
export function stdoutOf({ ok, output, stdout }: GitResult, command: string): string {
  if (!ok) throw new UserError('failed', `git ${command} failed: ${oneLine(output, 400) || 'it gave no reason.'}`);
  return stdout;
}

/** Splits what git prints under `-z`. */
export const entriesOf = (stdout: string): string[] => stdout.split('\0').filter(Boolean);
