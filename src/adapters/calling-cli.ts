// Reads, from the environment of a `tx` command, what the agent CLI that runs it has said about itself.
import { commandEnvironments } from './environment.ts';
import { BUILT_IN_CLIS } from './registry.ts';

/** Returns every variable that shows that some CLI is running the command. */
export const cliMarks = (): string[] => commandEnvironments().flatMap(({ marks }) => marks);

export const isDaemonMark = (mark: string): boolean => commandEnvironments().some(({ daemon }) => daemon?.mark === mark);

const daemonsIn = (env: NodeJS.ProcessEnv) =>
  commandEnvironments().flatMap(({ daemon }) => (daemon && env[daemon.mark] ? daemon : []));

/** Says whether TX_AGENT may have come from another agent, by way of a daemon. */
export const hasWrongAgentId = (env: NodeJS.ProcessEnv): boolean => daemonsIn(env).some((daemon) => daemon.hasWrongAgentId);

/**
 * Returns the conversation that runs the command. A daemon's commands get the environment of whichever pane started it, so
 * nothing else tells them apart. Where one CLI runs inside another, the one that is later in the registry counts.
 */
export const conversationOf = (env: NodeJS.ProcessEnv): string | undefined =>
  daemonsIn(env)
    .map((daemon) => env[daemon.conversation])
    .findLast(Boolean);

/** Returns how long the command may block before a CLI that runs it gives up on it, which is for ever if none does. */
export function longestWaitSeconds(env: NodeJS.ProcessEnv): number {
  const limits = commandEnvironments().flatMap(({ timeLimit }) =>
    timeLimit && env[timeLimit.mark] ? timeLimit.waitSeconds : [],
  );
  return Math.min(...limits);
}

/** Lists those limits for a help text, as in "100 in Claude Code, 8 in Codex". */
export const waitLimitsText = (): string =>
  BUILT_IN_CLIS.flatMap(({ title, commandEnvironment }) => {
    const limit = commandEnvironment?.timeLimit;
    return limit ? `${limit.waitSeconds} in ${title}` : [];
  }).join(', ');
