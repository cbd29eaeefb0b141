// Sets up a spawned Copilot CLI. Its briefing is an instructions file, and its permissions are a plugin with one hook.
import { dirname, join } from 'node:path';
import { shellWord } from '../../core/text.ts';
import { isInside } from '../../system/files.ts';
import { boundedCommands, describeBounds, describeSandbox, reportingCommands } from '../check-commands.ts';
import type { Cli, LaunchCommand, LaunchRequest } from '../cli.ts';
import type { HookSettings } from './hook.ts';

/** TX's configs name these models whichever CLI runs the agent, and Copilot CLI knows them only by their full names. */
export const takesModel = (model: string): boolean => !/^(sonnet|opus|haiku)$/.test(model);

export const PERMISSION_MODES = Object.fromEntries(['interactive', 'plan', 'autopilot'].map((mode) => [mode, ['--mode', mode]]));

export const unattended: Cli['unattended'] = {
  droppedOptions: {
    '--allow-all': 0,
    '--yolo': 0,
    '--allow-all-tools': 0,
    '--allow-all-paths': 0,
    '--allow-all-urls': 0,
    '--autopilot': 0,
    '--plan': 0,
    '--mode': 1,
  },
  projectSettings: [
    ...['hooks', 'copilot', 'extensions', 'agents', 'mcp.json', 'lsp.json'].map((name) => `.github/${name}`),
    ...['settings.json', 'settings.local.json', 'agents'].map((name) => `.claude/${name}`),
    '.mcp.json',
    '.vscode/mcp.json',
    'lsp.json',
  ],
  alwaysLoadsProjectSettings: true,
  describe: (bounds) => [
    ...(bounds.sandbox
      ? [describeSandbox(bounds), 'Your own hooks and language servers run outside it.']
      : describeBounds(bounds)),
    'A hook of this launch denies all else.',
  ],
};

/** Its own rules cannot tell `tx done` from `tx stop`, and its mode that denies without asking opens with a dialog. */
function hooksFor({ tx, bounds, sandbox, cwd, extraFolders }: LaunchRequest): string {
  const settings: HookSettings = {
    commands: [...reportingCommands(tx), ...(bounds ? boundedCommands(bounds) : [])],
    cwd,
    bounds: bounds && { mayEdit: bounds.mayEdit, readable: [cwd, ...extraFolders] },
    sandbox: sandbox && { shell: sandbox.shell, rulesFile: sandbox.rulesFile },
  };
  const command = `${tx.at(-1)} hook copilot ${shellWord(JSON.stringify(settings))}`;
  // A hook that fails denies the call. Outside a run, the person is asked instead.
  const hook = bounds ? { bash: command } : { bash: `${command} || true`, matcher: 'bash' };
  return JSON.stringify({ version: 1, hooks: { preToolUse: [{ type: 'command', ...hook }] } });
}

export function launch(request: LaunchRequest): LaunchCommand {
  const { env, folders, briefing, model, resume, bounds, sandbox, extraFolders } = request;
  const plugin = join(folders.private, 'plugin');
  // A spawn from inside another Copilot CLI of ours inherits that one's briefing.
  const own = (env.COPILOT_CUSTOM_INSTRUCTIONS_DIRS ?? '')
    .split(',')
    .filter((folder) => folder && !isInside(dirname(folders.private), folder));
  const hasModel = model !== undefined && takesModel(model);
  return {
    args: [
      '--plugin-dir',
      plugin,
      ...(bounds ? ['--no-ask-user', '--mode', 'interactive'] : []),
      ...extraFolders.flatMap((folder) => ['--add-dir', folder]),
      ...(resume ? [`--resume=${resume}`] : []),
      ...(hasModel ? ['--model', model] : []),
    ],
    replacedOptions: hasModel ? { '--model': 1 } : {},
    // It keeps a long result in its temporary folder, where the agent must be able to read it.
    env: {
      COPILOT_CUSTOM_INSTRUCTIONS_DIRS: [...own, folders.private].join(','),
      ...(sandbox && { TMPDIR: sandbox.rules.temporaryFolder }),
    },
    files: {
      [join(folders.private, 'tx.instructions.md')]: briefing,
      [join(plugin, 'plugin.json')]: JSON.stringify({ name: 'tx-squirrel', hooks: 'hooks.json' }),
      [join(plugin, 'hooks.json')]: hooksFor(request),
    },
  };
}
