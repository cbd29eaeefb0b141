import { join } from 'node:path';
import { object, string } from '../agents/json.ts';
import { parseObject } from '../core/json.ts';
import { tmuxSocket, type Workspace } from '../storage/workspace.ts';
import { attempt, listDirectory, readBounded } from '../system/files.ts';

/** Whether an agent's CLI is running us, as opposed to a person in the same pane after it has exited. */
export const runByAgent = (env: NodeJS.ProcessEnv): boolean => Boolean(env.TX_AGENT || env.CODEX_THREAD_ID || env.CLAUDECODE);

/** The agent that is running this command, if that can be told. An adopted one is looked up in the state files. */
export function callingAgent({ env, stateFiles }: Workspace): string | undefined {
  if (env.TX_AGENT || !runByAgent(env)) return env.TX_AGENT || undefined;
  const socket = tmuxSocket({ TMUX: env.TMUX });
  for (const name of listDirectory(stateFiles).filter((file) => file.endsWith('.json'))) {
    const file = parseObject(attempt(() => readBounded(join(stateFiles, name), 1024 * 1024)?.toString()) ?? '') ?? {};
    const { conversation, pane, socket: itsSocket } = object(file.metadata);
    // Under Codex's daemon every agent's commands get the first pane's TMUX_PANE.
    const matches = env.CODEX_THREAD_ID ? conversation === env.CODEX_THREAD_ID : pane === env.TMUX_PANE && itsSocket === socket;
    if (matches && file.state !== 'killed') return string(file.agentId);
  }
  return undefined;
}
