// Decides about a tool call of a spawned Copilot CLI, before its own permissions do.
import { mkdirSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type Json, parseObject } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import { attempt, isInside } from '../../system/files.ts';
import type { AllowedCommand } from '../check-commands.ts';
import type { AgentSandbox } from '../cli.ts';
import { OUTSIDE_SANDBOX, pathsInPatch, placesOf, sandboxAllows } from '../file-tools.ts';
import { object, objects, string } from '../json.ts';

export interface HookSettings {
  commands: AllowedCommand[];
  cwd: string;
  /** With these, a call that is not allowed is denied. Without them it is left to Copilot CLI. */
  bounds?: { mayEdit: boolean; readable: string[] };
  sandbox?: Pick<AgentSandbox, 'shell' | 'rulesFile'>;
}

/** These are arguments in which a shell finds nothing to run or to redirect, and then perhaps a quoted here-document. */
const PLAIN_ARGUMENTS =
  /^(?: (?:[\w@%+=:,./ -]|'[^']*'|"(?:[^"$`\\]|\\[^])*")*)?(?: 2>&1)?(?:<<'(\w+)'\n(?:(?!\1\n).*\n)*\1)?\n?$/;
const READING_TOOLS = /^(view|grep|rg|glob)$/;
const EDITING_TOOLS = /^(create|edit|apply_patch)$/;
/** These touch only the session itself. A sub-agent's own calls come through this hook too. */
const SESSION_TOOLS = /^((read|stop|list)_bash|(read|write)_agent|list_agents|task|task_complete|sql|report_intent|update_todo)$/;

function isAllowedCommand(text: string, { commands, cwd }: HookSettings): boolean {
  const changeFolder = [shellWord(cwd), `"${cwd}"`].map((folder) => `cd ${folder} && `).find((start) => text.startsWith(start));
  const line = text.slice(changeFolder?.length);
  return commands.some(({ command, isPlain }) =>
    isPlain ? line.startsWith(command) && PLAIN_ARGUMENTS.test(line.slice(command.length)) : line === command,
  );
}

/** A patch is given as plain text, and some releases give other arguments as JSON in a string. */
const argumentsOf = ({ toolArgs }: Json): Json => parseObject(string(toolArgs)) ?? object(toolArgs);

function mayUse(paths: string[], wanted: 'read' | 'write', { cwd, bounds, sandbox }: HookSettings): boolean {
  if (sandbox) return sandboxAllows(sandbox.rulesFile, cwd, paths, wanted);
  const folders = (wanted === 'read' ? bounds?.readable : bounds?.mayEdit ? [cwd] : undefined) ?? [];
  const allowed = folders.flatMap((folder) => placesOf(cwd, folder));
  return paths.flatMap((path) => placesOf(cwd, path)).every((path) => allowed.some((folder) => isInside(folder, path)));
}

function isAllowed(input: Json, settings: HookSettings): boolean {
  const tool = string(input.toolName);
  const args = argumentsOf(input);
  if (tool === 'bash') return isAllowedCommand(string(args.command), settings);
  if (!settings.bounds) return false;
  const patch = tool === 'apply_patch' ? [input.toolArgs, ...Object.values(args)].map(string).join('\n') : '';
  const paths = [...[args.path, args.paths].flat().map(string).filter(Boolean), ...pathsInPatch(patch)];
  if (READING_TOOLS.test(tool)) return mayUse(paths, 'read', settings);
  if (EDITING_TOOLS.test(tool)) return paths.length > 0 && mayUse(paths, 'write', settings);
  return SESSION_TOOLS.test(tool);
}

export function answerHook(input: Json, given: Json): Json {
  const bounds = object(given.bounds);
  const sandbox = object(given.sandbox);
  const settings: HookSettings = {
    commands: objects(given.commands).map(({ command, isPlain }) => ({ command: string(command), isPlain: isPlain === true })),
    cwd: string(given.cwd),
    bounds: given.bounds ? { mayEdit: bounds.mayEdit === true, readable: [bounds.readable].flat().map(string) } : undefined,
    sandbox: given.sandbox ? { shell: string(sandbox.shell), rulesFile: string(sandbox.rulesFile) } : undefined,
  };
  if (settings.sandbox && input.toolName === 'bash') {
    // No setting chooses its shell, so each command is rewritten to run in ours.
    const args = argumentsOf(input);
    const command = `${shellWord(settings.sandbox.shell)} -c ${shellWord(string(args.command))}`;
    return { permissionDecision: 'allow', modifiedArgs: { ...args, command } };
  }
  if (isAllowed(input, settings)) {
    // Its tool for a new file makes no folder.
    if (input.toolName === 'create')
      attempt(() => mkdirSync(dirname(resolve(settings.cwd, string(argumentsOf(input).path))), { recursive: true }));
    return { permissionDecision: 'allow' };
  }
  if (!settings.bounds) return {};
  const commands = settings.commands.map(({ command }) => command).join(', ');
  const limits = `This run allows only the files of your folder, and these commands, one at a time with no pipe: ${commands}.`;
  return { permissionDecision: 'deny', permissionDecisionReason: settings.sandbox ? OUTSIDE_SANDBOX : limits };
}
