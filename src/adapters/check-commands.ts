// Finds the commands that an agent must be allowed so that it can run a check itself.

/** A command with none of these characters is one program with plain arguments. */
const SHELL_SYNTAX = /['"`$(){}<>;&|*\\\n]/;

/**
 * The CLIs judge each part of a list such as `a && b` by itself. A `plain` command may be given further arguments, such as
 * the name of one test. Any other is allowed only exactly as it is.
 */
export function commandsIn(checks: readonly string[]): { command: string; isPlain: boolean }[] {
  const parts = checks.flatMap((check) => (/['"`(\\]/.test(check) ? [] : check.split(/&&|\|\|?|;/).map((part) => part.trim())));
  return [...new Set([...checks, ...parts])]
    .filter(Boolean)
    .map((command) => ({ command, isPlain: !SHELL_SYNTAX.test(command) }));
}
