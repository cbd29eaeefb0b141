// Decides about a tool call of a spawned Copilot CLI, before its own permissions do.
import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Json, parseObject } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import { attempt, isInside, lstatOf } from '../../system/files.ts';
import type { AllowedCommand } from '../check-commands.ts';
import { object, objects, string } from '../json.ts';

export interface HookSettings {
  commands: AllowedCommand[];
  cwd: string;
  /** With these, a call that is not allowed is denied. Without them it is left to Copilot CLI. */
  bounds?: { mayEdit: boolean; readable: string[] };
}

/** These are arguments in which a shell finds nothing to run or to redirect, and then perhaps a quoted here-document. */
const PLAIN_ARGUMENTS =
  /^(?: (?:[\w@%+=:,./ -]|'[^']*'|"(?:[^"$`\\]|\\[^])*")*)?(?: 2>&1)?(?:<<'(\w+)'\n(?:(?!\1\n).*\n)*\1)?\n?$/;
const READING_TOOLS = /^(view|grep|rg|glob)$/;
const EDITING_TOOLS = /^(create|edit|apply_patch)$/;
/** These touch only the session itself. A sub-agent's own calls come through this hook too. */
const SESSION_TOOLS = /^((read|stop|list)_bash|(read|write)_agent|list_agents|task|task_complete|sql|report_intent|update_todo)$/;
const PATCHED_FILE = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

function isAllowedCommand(text: string, { commands, cwd }: HookSettings): boolean {
  const changeFolder = [shellWord(cwd), `"${cwd}"`].map((folder) => `cd ${folder} && `).find((start) => text.startsWith(start));
  const line = text.slice(changeFolder?.length);
  return commands.some(({ command, isPlain }) =>
    isPlain ? line.startsWith(command) && PLAIN_ARGUMENTS.test(line.slice(command.length)) : line === command,
  );
}

/** Follows symbolic links, also on the way to a file that is yet to be made. A broken link leads nowhere that is allowed. */
const realPath = (path: string): string =>
  lstatOf(path) ? (attempt(() => realpathSync(path)) ?? '/') : join(realPath(dirname(path)), basename(path));

function pathsNamedIn(args: Json, patch: string): string[] {
  const named = [args.path, args.paths].flat().map(string);
  return [...named, ...[...patch.matchAll(PATCHED_FILE)].map(([, path = '']) => path.trim())].filter(Boolean);
}

function isAllowed({ toolName, toolArgs }: Json, settings: HookSettings): boolean {
  const { cwd, bounds } = settings;
  const tool = string(toolName);
  // A patch is given as plain text, and some releases give other arguments as JSON in a string.
  const args = parseObject(string(toolArgs)) ?? object(toolArgs);
  if (tool === 'bash') return isAllowedCommand(string(args.command), settings);
  if (!bounds) return false;
  const patch = tool === 'apply_patch' ? [toolArgs, ...Object.values(args)].map(string).join('\n') : '';
  const paths = pathsNamedIn(args, patch).map((path) => (path.startsWith('~') ? '/' : realPath(resolve(cwd, path))));
  const areInside = (folders: string[]): boolean =>
    paths.every((path) => folders.some((folder) => isInside(realPath(folder), path)));
  if (READING_TOOLS.test(tool)) return areInside(bounds.readable);
  if (EDITING_TOOLS.test(tool)) return bounds.mayEdit && paths.length > 0 && areInside([cwd]);
  return SESSION_TOOLS.test(tool);
}

export function answerHook(input: Json, given: Json): Json {
  const bounds = object(given.bounds);
  const settings: HookSettings = {
    commands: objects(given.commands).map(({ command, isPlain }) => ({ command: string(command), isPlain: isPlain === true })),
    cwd: string(given.cwd),
    bounds: given.bounds ? { mayEdit: bounds.mayEdit === true, readable: [bounds.readable].flat().map(string) } : undefined,
  };
  if (isAllowed(input, settings)) return { permissionDecision: 'allow' };
  if (!settings.bounds) return {};
  const commands = settings.commands.map(({ command }) => command).join(', ');
  const permissionDecisionReason = `This run allows only the files of your folder, and these commands, one at a time with no pipe: ${commands}.`;
  return { permissionDecision: 'deny', permissionDecisionReason };
}
