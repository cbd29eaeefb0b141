import { randomUUID } from 'node:crypto';
import { join, resolve } from 'node:path';
import type { Bounds } from '../../core/agent/agent.ts';
import { type Json, parseObject } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import { readJsonc } from '../../storage/jsonc.ts';
import { attempt } from '../../system/files.ts';
import { commandsIn, describeSandbox, reportingCommands } from '../check-commands.ts';
import type { AgentSandbox, Cli, LaunchCommand, LaunchRequest } from '../cli.ts';
import { object, objects } from '../json.ts';
import { briefingWithInstructions } from '../project-instructions.ts';
import { HOOKED_TOOLS } from './hook.ts';

/** Older releases call `manual` `default`, which newer ones still take. */
export const PERMISSION_MODES = Object.fromEntries(
  ['default', 'manual', 'plan', 'acceptEdits', 'auto', 'dontAsk', 'bypassPermissions'].map((mode) => [
    mode,
    ['--permission-mode', mode],
  ]),
);

/** `Edit` covers every tool that writes a file. A relative path would follow the shell into whichever folder that changes to. */
const editRule = (folder: string): string => `Edit(/${folder.replace(/[\\*?[\]]/g, '\\$&').replace(/[(), ]/g, '?')}/**)`;

/** A rule that ends in ` *` also matches the command alone. */
const commandRules = ({ checks, sandbox }: Bounds): string[] =>
  sandbox ? ['Bash', 'Read'] : commandsIn(checks).map(({ command, isPlain }) => `Bash(${command}${isPlain ? ' *' : ''})`);

export const unattended: Cli['unattended'] = {
  droppedOptions: { '--dangerously-skip-permissions': 0, '--allow-dangerously-skip-permissions': 0, '--permission-mode': 1 },
  projectSettings: ['settings.json', 'settings.local.json', 'skills', 'commands', 'agents', 'rules']
    .map((name) => `.claude/${name}`)
    .concat('.mcp.json'),
  describe(bounds) {
    const rules = [...commandRules(bounds), ...bounds.rules].join(', ');
    if (bounds.sandbox)
      return [
        describeSandbox(bounds),
        `Your own hooks and MCP servers run outside it, as do the web tools that your settings ${bounds.rules.length > 0 ? `or ${bounds.rules.join(', ')} ` : ''}allow.`,
      ];
    return [
      `--permission-mode dontAsk, with the rules ${rules}.`,
      `It may also read files,${bounds.mayEdit ? ' edit its worktree,' : ''} report with tx, and do what your own Claude Code settings allow. All else is denied.`,
    ];
  },
};

/** Only the last `--settings` counts, so ours are laid over the person's own. */
function ownSettings({ userArgs, project }: LaunchRequest): Json {
  const at = userArgs.findLastIndex((word) => /^--settings(=|$)/.test(word));
  const value = at < 0 ? '{}' : userArgs[at]?.slice('--settings='.length) || (userArgs[at + 1] ?? '');
  return parseObject(value) ?? object(attempt(() => readJsonc(resolve(project, value), { follow: true })?.value));
}

/** Claude Code's own sandbox cannot start inside ours. Ours also lets a command use sockets of its own, and hides more. */
function sandboxSettings(request: LaunchRequest, own: Json, { rulesFile }: AgentSandbox, env: Record<string, string>): Json {
  const command = `${request.tx.at(-1)} hook claude ${shellWord(JSON.stringify({ rulesFile }))} || exit 2`;
  const hooks = [...objects(object(own.hooks).PreToolUse), { matcher: HOOKED_TOOLS, hooks: [{ type: 'command', command }] }];
  return {
    ...own,
    sandbox: { enabled: false },
    disableAllHooks: false,
    hooks: { ...object(own.hooks), PreToolUse: hooks },
    env: { ...object(own.env), ...env },
  };
}

export function launch(request: LaunchRequest): LaunchCommand {
  const { cwd, folders, briefing, model, resume, bounds, sandbox, tx, extraFolders } = request;
  const rules = bounds ? [...(bounds.mayEdit ? [editRule(cwd)] : []), ...commandRules(bounds), ...bounds.rules] : [];
  const args = [
    // --allowedTools and --add-dir each take a list, so an option must follow them.
    '--allowedTools',
    ...reportingCommands(tx).map(({ command }) => `Bash(${command}:*)`),
    ...(bounds ? [...rules, '--permission-mode', 'dontAsk'] : []),
    ...extraFolders.flatMap((folder) => ['--add-dir', folder]),
    ...(resume ? ['--resume', resume] : ['--session-id', randomUUID()]),
    ...(model ? ['--model', model] : []),
    '--append-system-prompt',
    sandbox ? briefingWithInstructions(request, ['CLAUDE.md', '.claude/CLAUDE.md', 'AGENTS.md']) : briefing,
  ];
  if (!bounds) return { args };
  const settings = join(folders.private, 'settings.json');
  const own = ownSettings(request);
  // With any other default mode, it may begin by asking whether to change that.
  const quiet = { ...own, permissions: { ...object(own.permissions), defaultMode: 'dontAsk' } };
  if (!sandbox)
    return {
      args: ['--settings', settings, ...args],
      replacedOptions: { '--settings': 1 },
      files: { [settings]: JSON.stringify(quiet) },
    };
  // Its commands tell it their folder through a file in its temporary folder.
  const env = { CLAUDE_CODE_SHELL: sandbox.shell, CLAUDE_CODE_TMPDIR: sandbox.rules.temporaryFolder };
  return {
    args: ['--setting-sources', 'user', '--settings', settings, ...args],
    replacedOptions: { '--settings': 1, '--setting-sources': 1 },
    env,
    files: { [settings]: JSON.stringify(sandboxSettings(request, quiet, sandbox, env)) },
  };
}
