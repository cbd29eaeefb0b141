// Decides about a file tool of a Claude Code in a sandbox, whatever the person's own rules would allow.
import { dirname, join } from 'node:path';
import type { Json } from '../../core/json.ts';
import type { PathRule } from '../../core/sandbox/rules.ts';
import { OUTSIDE_SANDBOX, placesOf, sandboxAllows } from '../file-tools.ts';
import { object, string } from '../json.ts';

const READING_TOOLS = ['Read', 'Grep', 'Glob'];
const WRITING_TOOLS = ['Edit', 'MultiEdit', 'Write', 'NotebookEdit'];
/** These can make a worktree of their own, in the person's checkout. */
const WORKTREE_TOOLS = ['Agent', 'Task', 'EnterWorktree'];
export const HOOKED_TOOLS = [...READING_TOOLS, ...WRITING_TOOLS, ...WORKTREE_TOOLS].join('|');

/** Claude Code keeps a long result beside its log, and reads the person's skills from its own folder. */
function ownFolders(log: string): PathRule[] {
  const home = join(log, '../../..');
  const folders = log ? [dirname(log), join(home, 'skills'), join(home, 'plugins/cache')] : [];
  return folders.flatMap((folder) => placesOf('/', folder)).map((folder) => [folder, 'read']);
}

function isAllowed(input: Json, rulesFile: string): boolean {
  const tool = string(input.tool_name);
  const args = object(input.tool_input);
  if (WORKTREE_TOOLS.includes(tool)) return tool !== 'EnterWorktree' && !args.isolation;
  const paths = [args.file_path, args.notebook_path, args.path].map(string).filter(Boolean);
  const wanted = READING_TOOLS.includes(tool) ? 'read' : 'write';
  return sandboxAllows(rulesFile, string(input.cwd), paths, wanted, ownFolders(string(input.transcript_path)));
}

/** It only ever denies, so the person's own rules still hold within the sandbox. */
export function answerHook(input: Json, { rulesFile }: Json): Json {
  if (isAllowed(input, string(rulesFile))) return {};
  return {
    hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: OUTSIDE_SANDBOX },
  };
}
