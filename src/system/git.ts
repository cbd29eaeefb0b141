import { UserError } from '../core/errors.ts';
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
  if (!program) throw new UserError('not-found', 'git is not installed, or not on PATH.', 'Install it, or leave out --worktree.');
  const options = { cwd, env, extendEnv: false, reject: false, timeout: 120_000, input, stripFinalNewline: false } as const;
  const { execa } = await import('execa');
  const result = await execa(program, [...NO_PROGRAMS, ...args], options);
  return { ok: !result.failed, output: (result.failed ? result.stderr : result.stdout).trim(), stdout: result.stdout };
}
