// Lets a person try the morning's commands on the demo's night, in a shell of the demo's own.
import { dirname, join } from 'node:path';
import { installTx } from '../storage/shim.ts';
import type { Workspace } from '../storage/workspace.ts';
import { joinedPaths } from '../system/files.ts';

export const THINGS_TO_TRY = `This shell is in the simulated project. Try its review, and then "exit":

  tx task show rename
  tx task accept rename
  tx task revise cart "Call the button Order"
  tx task reject logo
  tx reply payments "A new one"
  tx run status --watch
  tx land
`;

/** Resolves when the person leaves the shell. An interactive shell ignores SIGTERM, so `signal` hangs up on it. */
export async function runMorningShell(
  { root, env }: Workspace,
  script: string,
  term: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  const { execa } = await import('execa');
  const PATH = joinedPaths(dirname(installTx(join(dirname(root), 'person'), script)), env.PATH);
  const own = { ...env, PATH, TERM: term, PS1: 'tx demo $ ' };
  await execa('/bin/sh', ['-i'], {
    cwd: root,
    env: own,
    extendEnv: false,
    stdio: 'inherit',
    reject: false,
    cancelSignal: signal,
    killSignal: 'SIGHUP',
  });
}
