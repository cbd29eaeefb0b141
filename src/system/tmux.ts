import { execa } from 'execa';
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
    const client = execa(program, ['-u', '-S', this.socket, ...args], {
      env: this.env,
      extendEnv: false,
      cwd: '/',
      input: input ?? '',
      reject: false,
    });
    // A client hands its pipes to the server. A hung server keeps them open, so execa's own time-out would never end.
    const timer = setTimeout(() => {
      client.kill('SIGKILL');
      for (const stream of [client.stdin, client.stdout, client.stderr]) stream.destroy();
    }, TIMEOUT_MS);
    const result = await client.finally(() => clearTimeout(timer));
    if (!result.failed) return result.stdout;
    const problem =
      result.signal === 'SIGKILL' ? `no answer within ${TIMEOUT_MS / 1000} s` : result.stderr || result.shortMessage;
    throw new TmuxError(NO_SERVER.test(result.stderr) ? 'no-server' : 'failed', `tmux: ${problem}`, result.stdout);
  }
}
