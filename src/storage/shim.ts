import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { shellWord } from '../core/text.ts';
import { writeAtomic } from '../system/files.ts';
import type { Workspace } from './workspace.ts';

/** The workspace's own `tx`. Agents may run it unasked, so it lies where they cannot change it. */
export const shimPath = (workspace: Workspace): string => join(workspace.private, 'bin', 'tx');

/** A script that runs one of our bundles on this process's own runtime, which in a desktop editor is Electron. */
export function writeShim(path: string, script: string, env: Record<string, string> = {}): void {
  const variables = Object.entries({ ...env, ELECTRON_RUN_AS_NODE: '1' }).map(([name, value]) => `${name}=${shellWord(value)}`);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeAtomic(path, `#!/bin/sh\n${variables.join(' ')} exec ${shellWord(process.execPath)} ${shellWord(script)} "$@"\n`, {
    mode: 0o755,
  });
}
