// Who is running this command: a person, or an agent, and then which.
import { join } from 'node:path';
import { object, string } from '../adapters/json.ts';
import { forcedVariables, SESSION_MARKS } from '../core/environment.ts';
import { parseObject } from '../core/json.ts';
import { othersClaims, ownClaims } from '../storage/claims.ts';
import { callerOf, inheritable, openWorkspace, tmuxSocket, type Workspace } from '../storage/workspace.ts';
import { attempt, listDirectory, readBounded, statOf } from '../system/files.ts';
import { processesFor } from '../system/platform.ts';
import type { Process } from '../system/processes.ts';
import { ask } from './session.ts';

const LOOK_WAIT_MS = 6000;

export interface Caller {
  /** The workspace that supervises the agent, which may lie around the one that it works in. */
  workspace: Workspace;
  isAgent: boolean;
  /** Absent for a person, and for an agent that nobody follows. */
  id?: string;
}

/** A sandbox may hide them, or forbid `ps`. The environment then has to do. */
const ancestorsHere = (env: NodeJS.ProcessEnv): Promise<Process[]> =>
  processesFor(env)
    .ancestors(process.pid)
    .catch(() => []);

async function nearestCli(workspace: Workspace, ancestors: Process[]): Promise<Process | undefined> {
  const { loadConfig } = await import('../storage/config.ts');
  const { knownClis } = await import('../adapters/registry.ts');
  const clis = [...knownClis(loadConfig(workspace).clis).values()];
  return ancestors.find((ancestor) => clis.some((cli) => cli.recognises(ancestor)));
}

/** Claude Code runs a conversation that was put in the background under a daemon, which has another agent's TX_AGENT. */
export const spawnedAgent = (env: NodeJS.ProcessEnv): string | undefined => (!env.CLAUDE_JOB_DIR && env.TX_AGENT) || undefined;

/** A daemon's commands get the environment of whichever pane started it, so only their conversation tells them apart. */
const conversationOf = (env: NodeJS.ProcessEnv): string | undefined =>
  env.CODEX_THREAD_ID || (env.CLAUDE_JOB_DIR && env.CLAUDE_CODE_SESSION_ID) || undefined;

/** The agent that the environment names, or that the state files have for its conversation or its pane. */
export function callingAgent({ env, stateFiles }: Workspace): string | undefined {
  if (spawnedAgent(env) || !(conversationOf(env) || SESSION_MARKS.some((mark) => env[mark]))) return spawnedAgent(env);
  const socket = tmuxSocket({ TMUX: env.TMUX });
  for (const name of listDirectory(stateFiles).filter((file) => file.endsWith('.json'))) {
    const file = parseObject(attempt(() => readBounded(join(stateFiles, name), 1024 * 1024)?.toString()) ?? '') ?? {};
    const { conversation, pane, socket: itsSocket } = object(file.metadata);
    const matches = conversationOf(env) ? conversation === conversationOf(env) : pane === env.TMUX_PANE && itsSocket === socket;
    if (matches && file.state !== 'killed') return string(file.agentId);
  }
  return undefined;
}

/** The adopted agent whose process is among ours. This holds for any CLI, whatever it does to the environment. */
function adoptedAmong(ancestors: Process[], workspace: Workspace): Caller | undefined {
  const claimants = [ownClaims(workspace) ?? [], othersClaims(workspace)].flat();
  for (const { root, claims } of claimants) {
    const claim = claims.find(({ pid, birth }) => ancestors.some((ancestor) => ancestor.pid === pid && ancestor.birth === birth));
    if (!claim) continue;
    const staysHere = root === workspace.root || workspace.env.TX_ROOT || !statOf(root);
    if (staysHere) return { workspace, isAgent: true, id: root === workspace.root ? claim.id : undefined };
    return { workspace: openWorkspace('/', { ...workspace.env, TX_ROOT: root }), isAgent: true, id: claim.id };
  }
  return undefined;
}

export async function identifyCaller(workspace: Workspace): Promise<Caller> {
  const { env } = workspace;
  const named = spawnedAgent(env) ?? (conversationOf(env) && callingAgent(workspace));
  if (named) return { workspace, isAgent: true, id: named };

  // What lies above our tmux server has only started that server, and may have left its marks in every pane.
  const all = await ancestorsHere(env);
  const server = all.find(({ pid }) => String(pid) === env.TMUX?.split(',').at(-2));
  const ancestors = server ? all.slice(0, all.indexOf(server)) : all;
  const inherited = server ? await processesFor(env).environment(server.pid, SESSION_MARKS) : {};
  const marks = SESSION_MARKS.filter((mark) => env[mark] && env[mark] !== inherited[mark]);
  // A daemon descends from whichever agent started it, which says nothing about this conversation.
  if (marks.includes('CODEX_THREAD_ID') || marks.includes('CLAUDE_JOB_DIR')) return { workspace, isAgent: true };

  const adopted = adoptedAmong(ancestors, workspace);
  if (adopted) return adopted;
  if (server && (await nearestCli(workspace, ancestors))) {
    // It may have started since the last look, or with no supervisor running.
    await ask((client) => client.call('look', { wait: true }, LOOK_WAIT_MS), workspace).catch(() => {});
    return adoptedAmong(ancestors, workspace) ?? { workspace, isAgent: true };
  }
  return marks.length > 0 ? { workspace, isAgent: true, id: callingAgent(workspace) } : { workspace, isAgent: false };
}

/** As `callerOf`, with the user's own values back where the CLI that runs us has put its own in their place. */
export async function plainCallerOf(workspace: Workspace): Promise<ReturnType<typeof callerOf>> {
  const caller = callerOf(workspace.env);
  const forced = forcedVariables(workspace.env);
  const cli = forced.length > 0 && (await nearestCli(workspace, await ancestorsHere(workspace.env)));
  if (!cli) return caller;
  const original = await processesFor(workspace.env).environment(cli.pid, [...forced, ...SESSION_MARKS]);
  return { ...caller, env: { ...caller.env, ...inheritable(original) } };
}
