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

/** Returns the version that a program prints, or undefined if it does not run, or names no version. */
export async function versionOf(program: string, flag: string, { env }: Workspace): Promise<string | undefined> {
  const options = {
    env: inheritable(env),
    extendEnv: false,
    cwd: '/',
    reject: false,
    timeout: VERSION_WAIT_MS,
    stdin: 'ignore',
  } as const;
  const { execa } = await import('execa');
  const { stdout, failed } = await execa(program, [flag], options);
  return failed ? undefined : /\d+\.\d+(?:\.?\w)*/.exec(stdout)?.[0];
}
