// Chooses the options that a spawned Codex gets, from those that the installed release has.
import { parseObject } from '../../core/json.ts';
import type { Cli, LaunchRequest } from '../cli.ts';
import { object, objects, string } from '../json.ts';
import { environmentSettings, profileSettings, setting, tableSetting } from './sandbox.ts';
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
  projectSettings: ['.codex', '.agents/plugins'],
  alwaysLoadsProjectSettings: true,
  async ownSandbox(installed, rules) {
    if (!/^ +sandbox /m.test(await ask(installed, '--help'))) return undefined;
    return [installed.program, 'sandbox', ...profileSettings(installed.program, rules), '--'];
  },
  describe: ({ rules, sandbox, mayEdit }) => [
    sandbox
      ? `It may run any command in its own sandbox, which has the same rules, and ${mayEdit ? 'edit' : 'read'} its worktree. There /tmp is closed and git can only read${sandbox.network ? '' : ', and nothing can listen on a port, so such tests need "tx check"'}.${mayEdit ? '' : " It can read the run's other worktrees."} Your own hooks and MCP servers run outside it.`
      : `${UNATTENDED_ARGS.join(' ')}: it may run any command in its sandbox, which lets it write to its worktree.`,
    ...(rules.length > 0 ? ['It takes no rules, so those of --allow are not used for it.'] : []),
  ],
};

/** Returns what the program prints, which for a wrapper may be nothing. */
async function ask({ program, env }: Pick<LaunchRequest, 'program' | 'env'>, ...args: string[]): Promise<string> {
  const { execa } = await import('execa');
  const options = { env, extendEnv: false, cwd: '/', reject: false, timeout: HELP_WAIT_MS, stdin: 'ignore' } as const;
  const { stdout, failed } = await execa(program, args, options);
  return failed ? '' : stdout;
}

/** Returns the settings with which it offers no other model, as it does at its start and when a limit is near. */
async function withoutOffers(request: LaunchRequest): Promise<string[]> {
  const models = objects(parseObject(await ask(request, 'debug', 'models'))?.models);
  const successors = models.map(({ slug, upgrade }): [string, string] => [string(slug), string(object(upgrade).model)]);
  return [
    ...tableSetting(
      'notice.model_migrations',
      successors.filter(([, successor]) => successor),
    ),
    ...setting('notice.hide_rate_limit_model_nudge', true),
  ];
}

export async function launchArgs(request: LaunchRequest): Promise<string[]> {
  const { program, env, briefing, model, resume, bounds, sandbox, path, extraFolders } = request;
  const help = await ask(request, '--help');
  const listed: string[] = help.match(/(?<![\w-])--[a-z][\w-]*/g) ?? [];
  const has = (option: string): boolean => listed.length === 0 || listed.includes(option);
  const options = [
    ...(resume ? ['resume', resume] : []),
    // Under the shared daemon its commands would get another pane's environment, and its log could not be told.
    ...(has('--no-daemon') ? ['--no-daemon'] : []),
    ...(sandbox ? [...PERMISSION_MODES.never, ...profileSettings(program, sandbox.rules)] : bounds ? UNATTENDED_ARGS : []),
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
    ...(sandbox ? environmentSettings(sandbox.rules, env) : setting('shell_environment_policy.set.PATH', path)),
    // Codex puts that PATH back only once it has taken a snapshot of the shell, which a run's first turn can be ahead of.
    ...(bounds ? setting('allow_login_shell', false) : []),
    ...(bounds ? setting('check_for_update_on_startup', false) : []),
    ...(bounds && /^ +debug /m.test(help) ? await withoutOffers(request) : []),
    ...setting('developer_instructions', own ? `${own}\n\n${briefing}` : briefing),
  ];
}
