// Sets up a spawned Gemini CLI. Its briefing is a context file, and its permissions are a policy file.
import { delimiter, dirname, join, relative, resolve } from 'node:path';
import { parse, stringify } from 'smol-toml';
import type { Bounds } from '../../core/agent/agent.ts';
import { readJsonc } from '../../storage/jsonc.ts';
import { attempt, isInside, pathsIn, readBounded } from '../../system/files.ts';
import { type AllowedCommand, boundedCommands, describeBounds, describeSandbox, reportingCommands } from '../check-commands.ts';
import type { Cli, LaunchCommand, LaunchRequest } from '../cli.ts';
import { object, objects, string } from '../json.ts';
import { homeOf } from './files.ts';
import { isTrusted } from './trust.ts';

const SHELL = 'run_shell_command';
const EDITING_TOOLS = ['write_file', 'replace'];
/** These ask for permission, or wait for an answer. */
const ASKING_TOOLS = [
  SHELL,
  ...EDITING_TOOLS,
  'web_fetch',
  'ask_user',
  'activate_skill',
  'enter_plan_mode',
  'save_memory',
  'mcp_*',
];

const ANY_COMMAND = { toolName: SHELL, decision: 'allow', allowRedirection: true };
const TOP_PRIORITY = 999;

/** With these files it would give orders to git, or to a later Gemini CLI. */
const SETTINGS_PATH = String.raw`"file_path":"[^"]*(\.git"|\.gemini/)`;

/** A mesh's config may name another maker's model. */
export const takesModel = (model: string): boolean => /^(gemini|gemma|auto|pro|flash)/.test(model);

export const PERMISSION_MODES = Object.fromEntries(
  ['default', 'auto_edit', 'plan', 'yolo'].map((mode) => [mode, ['--approval-mode', mode]]),
);

export const unattended: Cli['unattended'] = {
  droppedOptions: { '--yolo': 0, '-y': 0, '--approval-mode': 1 },
  projectSettings: ['.gemini'],
  alwaysLoadsProjectSettings: true,
  // A `.env` could send its key to another server. And unless errors are shown in full, it retries an empty quota with no sign.
  settingsInWorktree: {
    '.gemini/settings.json': JSON.stringify({ advanced: { ignoreLocalEnv: true }, ui: { errorVerbosity: 'full' } }),
  },
  describe: (bounds) => [
    ...(bounds.sandbox ? [describeSandbox(bounds), 'Your own hooks and MCP servers run outside it.'] : describeBounds(bounds)),
    'It may also do what your own Gemini CLI policies allow. A policy of this launch denies all else that would ask.',
  ],
};

/** A pattern is matched against the command as JSON has it, and must reach its closing quote to be exact. */
function commandRule({ command, isPlain }: AllowedCommand): object {
  const exactly = JSON.stringify(command)
    .slice(1)
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  // Redirection has to be allowed for a here-document.
  return {
    toolName: SHELL,
    ...(isPlain ? { commandPrefix: command } : { commandRegex: exactly }),
    decision: 'allow',
    priority: 1,
    allowRedirection: true,
  };
}

/** The priorities are the lowest, so that the user's own rules decide first. */
const boundingRules = (bounds: Bounds): object[] => [
  ...(bounds.sandbox ? [{ ...ANY_COMMAND, priority: 1 }] : boundedCommands(bounds).map(commandRule)),
  ...(bounds.mayEdit ? [{ toolName: EDITING_TOOLS, decision: 'allow', priority: 1 }] : []),
  {
    toolName: EDITING_TOOLS,
    argsPattern: SETTINGS_PATH,
    decision: 'deny',
    priority: 2,
    denyMessage: 'This run does not allow that.',
  },
  // A rule with no pattern would take the tool from the model altogether.
  { toolName: ASKING_TOOLS, argsPattern: '.', decision: 'deny', priority: 0, denyMessage: 'This run does not allow that.' },
];

/** Returns the policies that the user's own arguments name. */
function namedPolicies(userArgs: readonly string[]): string[] {
  const values = userArgs.flatMap((word, index) =>
    userArgs[index - 1] === '--policy' ? word : (/^--policy=(.*)/.exec(word)?.[1] ?? []),
  );
  return values.flatMap((value) => value.split(',')).map((path) => path.trim());
}

/** `--policy` takes the place of the policies in the user's settings, so those are named beside ours. */
function configuredPolicies({ env, userArgs }: LaunchRequest): string[] {
  if (namedPolicies(userArgs).length > 0) return [];
  const settings = attempt(() => readJsonc(join(homeOf(env), 'settings.json'), { follow: true })?.value);
  const paths = [object(settings).policyPaths].flat().map(string).filter(Boolean);
  return paths.length > 0 ? paths : [join(homeOf(env), 'policies')];
}

/**
 * A rule that allows a command by its name makes Gemini CLI ask if that command has a redirection or a substitution. So in a sandbox
 * our rule for any command goes above the user's, and their denials of commands are repeated above that.
 */
function rulesAboveOwn(request: LaunchRequest): object[] {
  const paths = [...namedPolicies(request.userArgs), ...configuredPolicies(request)].map((path) =>
    resolve(request.cwd, path.replace(/^~(?=\/)/, request.env.HOME ?? '')),
  );
  const files = paths.flatMap((path) => (path.endsWith('.toml') ? path : pathsIn(path))).filter((path) => path.endsWith('.toml'));
  const rulesIn = (file: string) =>
    objects(attempt(() => parse(readBounded(file, 1e6, { follow: true })?.toString() ?? '').rule));
  const denials = files
    .flatMap(rulesIn)
    .filter((rule) => rule.decision === 'deny' && (rule.commandPrefix ?? rule.commandRegex ?? rule.argsPattern) !== undefined)
    .filter(({ toolName = SHELL }) => [toolName].flat().some((name) => name === SHELL || name === '*'));
  return [
    { ...ANY_COMMAND, priority: TOP_PRIORITY - 1 },
    ...denials.map((rule) => ({ ...rule, toolName: SHELL, priority: TOP_PRIORITY })),
  ];
}

export function launch(request: LaunchRequest): LaunchCommand {
  const { env, cwd, project, folders, briefing, model, resume, bounds, sandbox, path: searchPath, tx, extraFolders } = request;
  const policy = join(folders.private, 'policy.toml');
  const hasModel = model !== undefined && takesModel(model);
  // It goes by paths alone, so it does not know that a worktree has the files of a project that the person trusts.
  const inheritsTrust = !isInside(project, cwd) && isTrusted(env, project);
  return {
    args: [
      ...[...configuredPolicies(request), policy].map((path) => `--policy=${path}`),
      // It asks whether to trust a folder outside the project. It also splits this option at commas, which the project's path may have.
      ...[folders.shared, ...extraFolders].map((folder) => `--include-directories=${relative(cwd, folder)}`),
      ...(inheritsTrust ? ['--skip-trust'] : []),
      // In any other mode it asks about a command that it cannot read, whatever a policy allows. The policy's denials hold in this one too.
      ...(bounds ? ['--approval-mode', sandbox ? 'yolo' : 'default'] : []),
      ...(resume ? ['--resume', resume] : []),
      ...(hasModel ? ['--model', model] : []),
    ],
    replacedOptions: hasModel ? { '--model': 1, '-m': 1 } : {},
    // It runs the first bash on its PATH, and that tells it of background jobs through a file in its temporary folder.
    env: sandbox && {
      PATH: [dirname(sandbox.shell), searchPath].join(delimiter),
      TMPDIR: sandbox.rules.temporaryFolder,
      // `--skip-trust` takes effect only after it has read its settings, and would leave ours in the worktree unused.
      ...(inheritsTrust && { GEMINI_CLI_TRUST_WORKSPACE: 'true' }),
    },
    files: {
      // In a context file, a word that starts with @ would be taken for a file to import.
      [join(folders.shared, 'GEMINI.md')]: briefing.replace(/(^|\s)@/g, '$1\\@'),
      [policy]: stringify({
        rule: [
          ...reportingCommands(tx).map(commandRule),
          ...(bounds ? boundingRules(bounds) : []),
          ...(sandbox ? rulesAboveOwn(request) : []),
        ],
      }),
    },
  };
}
