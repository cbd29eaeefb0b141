// What the checks of `tx doctor` share.
import { inheritable } from '../adapters/environment.ts';
import type { Workspace } from '../storage/workspace.ts';

export interface Check {
  name: string;
  /** Only `fail` keeps something from working. */
  result: 'ok' | 'note' | 'fail';
  text: string;
  fix?: string;
}

const VERSION_WAIT_MS = 20_000;

export function isOlder(version: string, than: string): boolean {
  return version.localeCompare(than, 'en', { numeric: true }) < 0;
}

/** A program that does not run, or names no version, has no `version`. One that was still at it when the time was up `isSlow`. */
export async function versionOf(
  program: string,
  flag: string,
  { env }: Workspace,
  waitMs = VERSION_WAIT_MS,
): Promise<{ version?: string; isSlow: boolean }> {
  const options = {
    env: inheritable(env),
    extendEnv: false,
    cwd: '/',
    reject: false,
    timeout: waitMs,
    killSignal: 'SIGKILL',
    stdin: 'ignore',
  } as const;
  const { execa } = await import('execa');
  const running = execa(program, [flag], options);
  // A launcher's child can hold the output open long after the launcher has been ended.
  running.once('exit', (_, signal) => signal && [running.stdout, running.stderr].forEach((stream) => stream.destroy()));
  const { stdout, failed, timedOut } = await running;
  // Some programs print their version, and then wait for the network to tell of a newer one.
  const version = failed && !timedOut ? undefined : /\d+\.\d+(?:\.?\w)*/.exec(stdout)?.[0];
  return { version, isSlow: timedOut };
}
