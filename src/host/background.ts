// With no editor and no `tx serve`, a detached process owns the workspace for as long as there is work.
import { setTimeout as delay } from 'node:timers/promises';
import { NoOwner } from '../api/client.ts';
import { UserError } from '../core/errors.ts';
import { shimPath } from '../storage/shim.ts';
import { inheritable } from '../adapters/environment.ts';
import { tmuxSocket, type Workspace } from '../storage/workspace.ts';
import { statOf } from '../system/files.ts';

const START_LIMIT_MS = 20_000;

/** Resolves with its error message if it fails to start, or with nothing when it ends. It does not keep this process alive. */
export async function startBackgroundOwner(workspace: Workspace, script: string): Promise<string | undefined> {
  const { spawn } = await import('node:child_process');
  const env = {
    ...inheritable(workspace.env),
    TX_ROOT: workspace.root,
    TX_TMUX_SOCKET: tmuxSocket(workspace.env),
    ELECTRON_RUN_AS_NODE: '1',
  };
  // An update may have taken our own files or our runtime away since we started. The agents' `tx` outlasts both.
  const [program, ...args] = statOf(process.execPath) && statOf(script) ? [process.execPath, script] : [shimPath(workspace)];
  const child = spawn(program, [...args, 'serve', '--background'], {
    cwd: '/',
    env,
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let errorOutput = '';
  child.stderr.on('data', (chunk: Buffer) => (errorOutput += chunk.toString()));
  (child.stderr as unknown as { unref(): void }).unref();
  child.unref();
  return new Promise((resolve) => {
    child.on('error', (error) => resolve(error.message));
    child.on('close', (status) => resolve(status === 1 ? errorOutput.replace(/^tx: /, '').trim() : undefined));
  });
}

/** Makes a request of the owner, starting one if there is none. */
export async function withOwner<T>(workspace: Workspace, script: string, request: () => Promise<T>): Promise<T> {
  let starting = false;
  let errorOutput: string | undefined;
  for (const end = Date.now() + START_LIMIT_MS; ; await delay(25)) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof NoOwner)) throw error;
      if (errorOutput) throw new UserError('failed', errorOutput);
      if (Date.now() > end) throw new UserError('failed', 'A supervisor could not be started.', 'Run "tx serve" to see why.');
    }
    if (starting) continue;
    starting = true;
    void startBackgroundOwner(workspace, script).then((message) => {
      errorOutput = message;
      starting = false;
    });
  }
}
