import { randomUUID } from 'node:crypto';
import type { LaunchRequest } from '../cli.ts';

/** Older releases call `manual` `default`, which newer ones still take. */
export const PERMISSION_MODES = Object.fromEntries(
  ['default', 'manual', 'plan', 'acceptEdits', 'auto', 'dontAsk', 'bypassPermissions'].map((mode) => [
    mode,
    ['--permission-mode', mode],
  ]),
);

export const launchArgs = ({ briefing, model, resume, tx, extraFolders }: LaunchRequest): string[] => [
  // --allowedTools and --add-dir each take a list, so an option must follow them.
  '--allowedTools',
  ...tx.flatMap((command) => ['msg', 'done', 'coord'].map((verb) => `Bash(${command} ${verb}:*)`)),
  ...extraFolders.flatMap((folder) => ['--add-dir', folder]),
  ...(resume ? ['--resume', resume] : ['--session-id', randomUUID()]),
  ...(model ? ['--model', model] : []),
  '--append-system-prompt',
  briefing,
];
