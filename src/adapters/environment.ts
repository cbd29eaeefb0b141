// Builds the environment of a process that we start, without what an agent CLI, an editor or tmux has added to our own.
import { tmuxSocket } from '../storage/workspace.ts';
import type { CommandEnvironment } from './cli.ts';
import { BUILT_IN_CLIS } from './registry.ts';

type Environment = Record<string, string | undefined>;

/** These describe only our own place in an editor, a pane or a workspace. The editor's GIT_ASKPASS needs those for git. */
const NOT_INHERITED =
  /^(TMUX|TMUX_PANE|TERM|TERM_PROGRAM.*|PWD|OLDPWD|SHLVL|_|TX_ROOT|TX_AGENT|TX_API_TOKEN|TX_PROCESS_MARK|ELECTRON_.*|VSCODE_(?!GIT_).*)$/;
const SHELL_NAME = /^[A-Za-z_]\w*$/;

export const commandEnvironments = (): CommandEnvironment[] => BUILT_IN_CLIS.flatMap((cli) => cli.commandEnvironment ?? []);

const sessionVariables = (): string[] => commandEnvironments().flatMap(({ marks, own }) => [...marks, ...own]);

/** Returns the variables to which a CLI has given its own value, in place of any that the user had. */
export function forcedVariables(env: Environment): string[] {
  const running = commandEnvironments().filter(({ marks }) => marks.some((mark) => env[mark]));
  return running.flatMap(({ forced }) => Object.keys(forced).filter((name) => env[name] === forced[name]));
}

/** Returns the part of an environment that a process that we start may inherit. */
export function inheritable(env: Environment): Record<string, string> {
  const added = new Set([...sessionVariables(), ...forcedVariables(env)]);
  const prefixes = commandEnvironments().flatMap(({ ownPrefixes = [] }) => ownPrefixes);
  const isFromCli = (name: string): boolean => added.has(name) || prefixes.some((prefix) => name.startsWith(prefix));
  const isInherited = (name: string): boolean => SHELL_NAME.test(name) && !NOT_INHERITED.test(name) && !isFromCli(name);
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value !== undefined && isInherited(name) ? [[name, value]] : [])),
  );
}

/** Returns the tmux server on which, and the environment with which, a pane is made for whoever has this environment. */
export const callerOf = (env: Environment): { env: Record<string, string>; socket: string } => ({
  env: inheritable(env),
  socket: tmuxSocket(env),
});

/**
 * Returns shell lines that remove the CLIs' variables in a new pane. A pane also has its tmux server's environment, and an
 * agent's command may have started that server. What is `given` to the pane on purpose stays.
 */
export function linesToForgetSessions(given: Environment): string[] {
  const lines = commandEnvironments().flatMap(({ marks, forced }) => {
    const isMarked = `[ -n "${marks.map((mark) => `$${mark}`).join('')}" ]`;
    const names = Object.keys(forced).filter((name) => given[name] !== forced[name]);
    return names.map((name) => `${isMarked} && [ "$${name}" = '${forced[name]}' ] && unset ${name}`);
  });
  return [...lines, `unset ${sessionVariables().join(' ')}`];
}
