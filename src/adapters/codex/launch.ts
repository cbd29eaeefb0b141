// Chooses the options that a spawned Codex gets, from those that the installed release has.
import type { Cli, LaunchRequest } from '../cli.ts';
import { string } from '../json.ts';
import { homeOf, readSettings, settingOf } from './settings.ts';

const HELP_WAIT_MS = 10_000;
/** TX's configs name these models whichever CLI runs the agent. */
const CLAUDE_MODELS = /^(sonnet|opus|haiku|claude-)/;

export const takesModel = (model: string): boolean => !CLAUDE_MODELS.test(model);

/** Codex has two settings where Claude Code has one: what its sandbox allows, and whether it asks to leave that. */
export const PERMISSION_MODES = {
  'read-only': ['--sandbox', 'read-only'],
  'workspace-write': ['--sandbox', 'workspace-write'],
  'danger-full-access': ['--sandbox', 'danger-full-access'],
  'on-request': ['--ask-for-approval', 'on-request'],
  never: ['--ask-for-approval', 'never'],
};

/** A reviewer needs this too, as `tx done` writes a file. */
const UNATTENDED_ARGS = [...PERMISSION_MODES['workspace-write'], ...PERMISSION_MODES.never];

export const unattended: Cli['unattended'] = {
  droppedOptions: {
    '--dangerously-bypass-approvals-and-sandbox': 0,
    '--yolo': 0,
    '--full-auto': 0,
    '--approve-for-me': 0,
    '--sandbox': 1,
    '-s': 1,
    '--ask-for-approval': 1,
    '-a': 1,
  },
  describe: ({ rules }) => [
    `${UNATTENDED_ARGS.join(' ')}: it may run any command in its sandbox, which lets it write to its worktree.`,
    ...(rules.length > 0 ? ['It takes no rules, so those of --allow are not used for it.'] : []),
  ],
};

/** A JSON string is also a TOML one, once DEL is escaped. */
const setting = (key: string, value: string | string[] | boolean): string[] => [
  '-c',
  `${key}=${JSON.stringify(value).replaceAll('\x7f', '\\u007f')}`,
];

/** Returns the options in the program's help, or none if it gives no help, as a wrapper may not. */
async function listedOptions({ program, env }: LaunchRequest): Promise<string[]> {
  const { execa } = await import('execa');
  const options = { env, extendEnv: false, cwd: '/', reject: false, timeout: HELP_WAIT_MS, stdin: 'ignore' } as const;
  const { stdout, failed } = await execa(program, ['--help'], options);
  return failed ? [] : (stdout.match(/(?<![\w-])--[a-z][\w-]*/g) ?? []);
}

export async function launchArgs(request: LaunchRequest): Promise<string[]> {
  const { env, briefing, model, resume, bounds, path, extraFolders } = request;
  const listed = await listedOptions(request);
  const has = (option: string): boolean => listed.length === 0 || listed.includes(option);
  const options = [
    ...(resume ? ['resume', resume] : []),
    // Under the shared daemon its commands would get another pane's environment, and its log could not be told.
    ...(has('--no-daemon') ? ['--no-daemon'] : []),
    ...(bounds ? UNATTENDED_ARGS : []),
    ...extraFolders.flatMap((folder) => ['--add-dir', folder]),
    ...(model && takesModel(model) ? ['--model', model] : []),
  ];
  // `-c` is deprecated, but the only other way to give a setting is a file among the person's own. A release without
  // it gets the briefing as its first prompt, which a resumed conversation already has.
  if (!has('--config')) return resume ? options : [...options, briefing];
  // The option replaces the person's own standing instructions, so those go first.
  const own = string(settingOf(readSettings(homeOf(env, '/'), '/'), 'developer_instructions'));
  return [
    ...options,
    ...setting('tui.terminal_title', ['activity', 'run-state', 'thread-id']),
    // Commands run in a login shell, whose profile would take `tx` off the PATH.
    ...setting('shell_environment_policy.set.PATH', path),
    // Codex puts that PATH back only once it has taken a snapshot of the shell, which a run's first turn can be ahead of.
    ...(bounds ? setting('allow_login_shell', false) : []),
    ...(bounds ? setting('check_for_update_on_startup', false) : []),
    ...setting('developer_instructions', own ? `${own}\n\n${briefing}` : briefing),
  ];
}
