// Sets up a spawned OpenCode: a port on loopback with a password, and a config of its own with the briefing and the permissions.
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Json, parseObject } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import { isInside, randomHex } from '../../system/files.ts';
import { type AllowedCommand, boundedCommands, describeBounds, describeSandbox, reportingCommands } from '../check-commands.ts';
import type { AgentSandbox, Cli, LaunchCommand, LaunchRequest } from '../cli.ts';
import { object, string } from '../json.ts';
import { briefingWithInstructions } from '../project-instructions.ts';
import { pluginThatAsks } from './hook.ts';

/** OpenCode names a model together with its provider. */
export const takesModel = (model: string): boolean => model.includes('/');

export const unattended: Cli['unattended'] = {
  droppedOptions: { '--auto': 0, '--yolo': 0, '--dangerously-skip-permissions': 0, '--pure': 0 },
  projectSettings: ['opencode.json', 'opencode.jsonc', '.opencode'],
  describe: (bounds) =>
    bounds.sandbox
      ? [describeSandbox(bounds), 'Your own plugins run outside it. The web, MCP tools, formatters and language servers are off.']
      : [...describeBounds(bounds), 'Other commands, other folders, the web and MCP tools are denied.'],
};

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A pattern that ends in ` *` also matches the command alone. */
const allowing = (commands: AllowedCommand[]): Json =>
  Object.fromEntries(commands.map(({ command, isPlain }) => [isPlain ? `${command} *` : command, 'allow']));

/**
 * The last rule that matches decides. Each key here is a pattern that the user is unlikely to have, because the same key would
 * replace theirs: our `bash` with one command would leave all others allowed, where their `bash` said to ask.
 */
function permissionsFor({ tx, bounds, sandbox, extraFolders }: LaunchRequest): Json {
  const folders = Object.fromEntries(extraFolders.map((folder) => [`${folder}/*`, 'allow']));
  if (!bounds) return { 'bash*': allowing(reportingCommands(tx)), 'external_directory*': folders };
  // The first matches every MCP tool, and the permissions for other folders, for repeating a call and for plan mode.
  const denied = { '*_*': 'deny', 'web*': 'deny', 'question*': 'deny' };
  const editing = { 'edit*': bounds.mayEdit ? { '*': 'allow', '../*': 'deny' } : 'deny' };
  if (sandbox) return { ...denied, ...editing, 'read*': 'allow', 'bash*': 'allow', 'external_directory*': 'allow' };
  const secrets = ['.env', '.env.*', '*/.env', '*/.env.*'].map((pattern) => [pattern, 'deny']);
  return {
    ...denied,
    ...editing,
    'read*': { '*.env': 'deny', '*.env.*': 'allow', ...Object.fromEntries(secrets), '*.env.example': 'allow' },
    'bash*': { '*': 'deny', ...allowing([...reportingCommands(tx), ...boundedCommands(bounds)]) },
    'external_directory*': folders,
  };
}

/** A formatter or a language server would run the worktree's programs and settings outside the sandbox. */
function sandboxFor({ env, cwd, folders, tx }: LaunchRequest, { shell, rulesFile }: AgentSandbox, own: Json) {
  const plugin = join(folders.private, 'tx-sandbox.js');
  const longResults = join(env.XDG_DATA_HOME || join(env.HOME ?? '/', '.local/share'), 'opencode/tool-output');
  const command = `${tx.at(-1)} hook opencode ${shellWord(JSON.stringify({ rulesFile, cwd, longResults }))}`;
  return {
    config: { shell, formatter: false, lsp: false, plugin: [...[own.plugin ?? []].flat(), pathToFileURL(plugin).href] },
    // Before it loads any plugin it installs a package, and without the network it would retry that for over a minute.
    env: { npm_config_fetch_retries: '0', OPENCODE_DISABLE_PROJECT_CONFIG: '1', OPENCODE_PURE: '0', SHELL: shell },
    files: { [plugin]: pluginThatAsks(command) },
  };
}

export async function launch(request: LaunchRequest): Promise<LaunchCommand> {
  const { env, userArgs, folders, briefing, model, resume } = request;
  const briefingFile = join(folders.private, 'briefing.md');
  const instructionsOf = (config: Json): string[] => [config.instructions].flat().map(string).filter(Boolean);
  const inherited = parseObject(env.OPENCODE_CONFIG_CONTENT ?? '') ?? {};
  // A spawn from inside another OpenCode of ours inherits that one's config.
  const own = instructionsOf(inherited).some((path) => isInside(dirname(folders.private), path)) ? {} : inherited;
  const ownPermissions = typeof own.permission === 'string' ? { '*': own.permission } : object(own.permission);
  const sandbox = request.sandbox && sandboxFor(request, request.sandbox, own);
  const config = {
    ...own,
    ...sandbox?.config,
    instructions: [...instructionsOf(own), briefingFile],
    permission: { ...ownPermissions, ...permissionsFor(request) },
  };
  // Whoever gives a port of their own has clients that expect their own password.
  const hasOwn = (option: string): boolean => userArgs.some((word) => word.startsWith(option));
  const hasOwnPort = hasOwn('--port');
  const hasModel = model !== undefined && takesModel(model);
  return {
    args: [
      ...(hasOwnPort ? [] : ['--port', `${await freePort()}`]),
      ...(hasOwnPort || hasOwn('--hostname') ? [] : ['--hostname', '127.0.0.1']),
      ...(resume ? ['--session', resume] : []),
      ...(hasModel ? ['--model', model] : []),
    ],
    replacedOptions: hasModel ? { '--model': 1, '-m': 1 } : {},
    env: {
      ...sandbox?.env,
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      ...(!hasOwnPort && { OPENCODE_SERVER_PASSWORD: randomHex(24) }),
    },
    files: {
      ...sandbox?.files,
      [briefingFile]: sandbox ? briefingWithInstructions(request, ['AGENTS.md', 'CLAUDE.md']) : briefing,
    },
  };
}
