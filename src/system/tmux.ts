import { spawn } from 'node:child_process';
import { UserError } from '../core/errors.ts';
import { findProgram, statOf } from './files.ts';

const TIMEOUT_MS = 5000;
const NO_SERVER = /^(no server running|error connecting to .*\((No such file or directory|Connection refused)\)|server exited)/m;

export const tmuxMissing = (): UserError =>
  new UserError(
    'not-found',
    'tmux is not installed, or not on PATH.',
    `Install tmux 3.2 or later: ${process.platform === 'darwin' ? 'brew install tmux' : 'sudo apt install tmux'}`,
  );

export class TmuxError extends Error {
  constructor(
    readonly kind: 'missing' | 'no-server' | 'failed',
    message: string,
    readonly output = '',
  ) {
    super(message);
  }
}

/** Takes a call that failed because its pane or its server is gone for one that printed nothing. */
export function emptyIfGone(error: unknown): string {
  if (error instanceof TmuxError && (error.kind === 'no-server' || /can't find|no current/.test(error.message))) return '';
  throw error;
}

/** Returns the command with which tmux runs `then` if the format `condition` holds for the pane, and else `otherwise`. */
export function ifPane(pane: string, condition: string, then: string, ...otherwise: [string] | []): string[] {
  return ['if-shell', '-F', '-t', pane, condition, then, ...otherwise];
}

/** This does not use execa, which adds a third to the cost of a call that is made every two seconds. */
function runClient(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  input: string | undefined,
): Promise<{ output: string; problem?: string }> {
  const client = spawn(program, args, { env, cwd: '/', stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'] });
  const output: Buffer[] = [];
  const errors: Buffer[] = [];
  const textOf = (chunks: Buffer[]): string => Buffer.concat(chunks).toString().replace(/\n$/, '');
  client.stdout?.on('data', (chunk: Buffer) => output.push(chunk));
  client.stderr?.on('data', (chunk: Buffer) => errors.push(chunk));
  client.stdin?.on('error', () => {}).end(input);
  return new Promise((resolve) => {
    const end = (problem?: string): void => {
      clearTimeout(timer);
      resolve({ output: textOf(output), problem });
    };
    // A client hands its pipes to the server. A hung server keeps them open, so they would never close by themselves.
    const timer = setTimeout(() => {
      client.kill('SIGKILL');
      for (const stream of client.stdio) stream?.destroy();
      end(`no answer within ${TIMEOUT_MS / 1000} s`);
    }, TIMEOUT_MS);
    client.on('error', (error) => end(error.message));
    client.on('close', (status, signal) => end(status === 0 ? undefined : textOf(errors) || `it ended with ${signal ?? status}`));
  });
}

/** One tmux server. */
export class Tmux {
  constructor(
    readonly socket: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Separate commands with a `;` argument. Only `start-server` may run where there is no server. */
  async run(args: readonly string[], input?: string): Promise<string> {
    const program = findProgram('tmux', this.env.PATH);
    if (!program) throw new TmuxError('missing', tmuxMissing().message);
    if (args[0] !== 'start-server' && !statOf(this.socket)) throw new TmuxError('no-server', `No tmux server at ${this.socket}`);
    // Without -u, tmux turns every non-ASCII character of a title or path into `_` under LANG=C.
    const { output, problem } = await runClient(program, ['-u', '-S', this.socket, ...args], this.env, input);
    if (problem === undefined) return output;
    throw new TmuxError(NO_SERVER.test(problem) ? 'no-server' : 'failed', `tmux: ${problem}`, output);
  }
}
