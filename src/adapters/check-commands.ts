// Finds the commands that an agent must be allowed, so that it can report and can run a check itself.
import type { Bounds } from '../core/agent/agent.ts';

export interface AllowedCommand {
  command: string;
  /** A plain command may be given further arguments, such as the name of one test. Any other is allowed only exactly as it is. */
  isPlain: boolean;
}

/** Claude Code allows these by itself, and a reviewer needs them. */
const READING_COMMANDS = ['ls', 'pwd', 'git status', 'git diff', 'git log', 'git show'];
/** A rule of `tx run --allow` is written as for Claude Code. */
const COMMAND_RULE = /^Bash\(([^*]+?)([ :]\*)?\)$/;

/** A command with none of these characters is one program with plain arguments. */
const SHELL_SYNTAX = /['"`$(){}<>;&|*\\\n]/;

/** The CLIs judge each part of a list such as `a && b` by itself. */
export function commandsIn(checks: readonly string[]): AllowedCommand[] {
  const parts = checks.flatMap((check) => (/['"`(\\]/.test(check) ? [] : check.split(/&&|\|\|?|;/).map((part) => part.trim())));
  return [...new Set([...checks, ...parts])]
    .filter(Boolean)
    .map((command) => ({ command, isPlain: !SHELL_SYNTAX.test(command) }));
}

/** `tx` has the ways to write that program. */
export const reportingCommands = (tx: readonly string[]): AllowedCommand[] =>
  tx.flatMap((program) => ['msg', 'done', 'check', 'coord'].map((verb) => ({ command: `${program} ${verb}`, isPlain: true })));

/** Returns what the agent of a run may run besides `tx`, for a CLI that does not take Claude Code's rules. */
export function boundedCommands({ checks, rules }: Bounds): AllowedCommand[] {
  const ofRules = rules.flatMap((rule) => {
    const [, command, more] = COMMAND_RULE.exec(rule) ?? [];
    return command === undefined ? [] : { command, isPlain: more !== undefined };
  });
  return [...commandsIn([...checks, ...READING_COMMANDS]), ...ofRules];
}

export const describeSandbox = ({ mayEdit }: Bounds): string =>
  `It may run any command in the sandbox, and ${mayEdit ? 'edit' : 'read'} its worktree.`;

export function describeBounds(bounds: Bounds): string[] {
  const commands = boundedCommands(bounds).map(({ command, isPlain }) => `"${command}${isPlain ? ' *' : ''}"`);
  const unused = bounds.rules.filter((rule) => !COMMAND_RULE.test(rule));
  return [
    `It may read${bounds.mayEdit ? ' and edit' : ''} its worktree, report with tx, and run ${commands.join(', ')}.`,
    ...(unused.length > 0 ? [`Only rules like Bash(npm install *) are used for it, so not ${unused.join(', ')}.`] : []),
  ];
}
