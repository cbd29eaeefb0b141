import { randomUUID } from 'node:crypto';
import type { Bounds } from '../../core/agent/agent.ts';
import { commandsIn, reportingCommands } from '../check-commands.ts';
import type { Cli, LaunchRequest } from '../cli.ts';

/** Older releases call `manual` `default`, which newer ones still take. */
export const PERMISSION_MODES = Object.fromEntries(
  ['default', 'manual', 'plan', 'acceptEdits', 'auto', 'dontAsk', 'bypassPermissions'].map((mode) => [
    mode,
    ['--permission-mode', mode],
  ]),
);

/** `Edit` covers every tool that writes a file. A rule that ends in ` *` also matches the command alone. */
const rulesOf = ({ mayEdit, checks, rules }: Bounds): string[] => [
  ...(mayEdit ? ['Edit(./**)'] : []),
  ...commandsIn(checks).map(({ command, isPlain }) => `Bash(${command}${isPlain ? ' *' : ''})`),
  ...rules,
];

export const unattended: Cli['unattended'] = {
  droppedOptions: { '--dangerously-skip-permissions': 0, '--allow-dangerously-skip-permissions': 0, '--permission-mode': 1 },
  describe: (bounds) => [
    `--permission-mode dontAsk, with the rules ${rulesOf(bounds).join(', ')}.`,
    'It may also read files, report with tx, and do what your own Claude Code settings allow. All else is denied.',
  ],
};

export const launchArgs = ({ briefing, model, resume, bounds, tx, extraFolders }: LaunchRequest): string[] => [
  // --allowedTools and --add-dir each take a list, so an option must follow them.
  '--allowedTools',
  ...reportingCommands(tx).map(({ command }) => `Bash(${command}:*)`),
  ...(bounds ? [...rulesOf(bounds), '--permission-mode', 'dontAsk'] : []),
  ...extraFolders.flatMap((folder) => ['--add-dir', folder]),
  ...(resume ? ['--resume', resume] : ['--session-id', randomUUID()]),
  ...(model ? ['--model', model] : []),
  '--append-system-prompt',
  briefing,
];
