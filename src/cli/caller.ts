// Finds out who is running this command: a person, or an agent, and then which.
import { join } from 'node:path';
import { cliMarks, conversationOf, hasWrongAgentId, isDaemonMark } from '../adapters/calling-cli.ts';
import { callerOf, forcedVariables, inheritable } from '../adapters/environment.ts';
import { object, string } from '../adapters/json.ts';
import { knownClis } from '../adapters/registry.ts';
import { UserError } from '../core/errors.ts';
import { parseObject } from '../core/json.ts';
import type { AgentView } from '../core/views/snapshot.ts';
import { othersClaims, ownClaims } from '../storage/claims.ts';
import { openWorkspace, tmuxSocket, type Workspace } from '../storage/workspace.ts';
import { attempt, listDirectory, readBounded, statOf } from '../system/files.ts';
import { processesFor } from '../system/platform.ts';
import type { Process } from '../system/processes.ts';
import { ask, workspaceHere } from './session.ts';

const LOOK_WAIT_MS = 6000;

export interface Caller {
  /** The workspace that supervises the agent, which may lie around the one that it works in. */
  workspace: Workspace;
  isAgent: boolean;
  /** A person has no id, and neither has an agent that nobody supervises. */
  id?: string;
}

/** Returns our ancestor processes. A sandbox may hide them or forbid `ps`, and then only the environment identifies the caller. */
const ancestorsHere = (env: NodeJS.ProcessEnv): Promise<Process[]> =>
  processesFor(env)
    .ancestors(process.pid)
    .catch(() => []);

async function nearestCli(workspace: Workspace, ancestors: Process[]): Promise<Process | undefined> {
  const { loadConfig } = await import('../storage/config.ts');
  const clis = [...knownClis(loadConfig(workspace).clis).values()];
  return ancestors.find((ancestor) => clis.some((cli) => cli.recognises(ancestor)));
}

/** Returns the agent that TX_AGENT names, unless that variable may have come from another agent. */
export const spawnedAgent = (env: NodeJS.ProcessEnv): string | undefined => (!hasWrongAgentId(env) && env.TX_AGENT) || undefined;

/** Returns the agent that the environment names, or that the state files have for its conversation or its pane. */
export function callingAgent({ env, stateFiles }: Workspace): string | undefined {
  if (spawnedAgent(env) || !(conversationOf(env) || cliMarks().some((mark) => env[mark]))) return spawnedAgent(env);
  const socket = tmuxSocket({ TMUX: env.TMUX });
  for (const name of listDirectory(stateFiles).filter((file) => file.endsWith('.json'))) {
    const file = parseObject(attempt(() => readBounded(join(stateFiles, name), 1024 * 1024)?.toString()) ?? '') ?? {};
    const { conversation, pane, socket: itsSocket } = object(file.metadata);
    const matches = conversationOf(env) ? conversation === conversationOf(env) : pane === env.TMUX_PANE && itsSocket === socket;
    if (matches && file.state !== 'killed') return string(file.agentId);
  }
  return undefined;
}

/** Returns the adopted agent whose process is among our ancestors. This works for any CLI, whatever it does to the environment. */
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
  const inherited = server ? await processesFor(env).environment(server.pid, cliMarks()) : {};
  const marks = cliMarks().filter((mark) => env[mark] && env[mark] !== inherited[mark]);
  // A daemon descends from whichever agent started it, which says nothing about this conversation.
  if (marks.some(isDaemonMark)) return { workspace, isAgent: true };

  const adopted = adoptedAmong(ancestors, workspace);
  if (adopted) return adopted;
  if (server && (await nearestCli(workspace, ancestors))) {
    // The agent may have started since the last look, or with no supervisor running.
    await ask((client) => client.call('look', { wait: true }, LOOK_WAIT_MS), workspace).catch(() => {});
    return adoptedAmong(ancestors, workspace) ?? { workspace, isAgent: true };
  }
  return marks.length > 0 ? { workspace, isAgent: true, id: callingAgent(workspace) } : { workspace, isAgent: false };
}

/** Some decisions are a person's alone, also when an agent has been allowed to run `tx`. */
export async function refuseAgents(what: string, remedy = 'Ask the user to.'): Promise<void> {
  if ((await identifyCaller(workspaceHere())).isAgent) throw new UserError('refused', `Only a person can ${what}.`, remedy);
}

/** Returns what `callerOf` does, but with the user's own values back where the CLI that runs us has put its own in their place. */
export async function plainCallerOf(workspace: Workspace): Promise<ReturnType<typeof callerOf>> {
  const caller = callerOf(workspace.env);
  const forced = forcedVariables(workspace.env);
  const cli = forced.length > 0 && (await nearestCli(workspace, await ancestorsHere(workspace.env)));
  if (!cli) return caller;
  const original = await processesFor(workspace.env).environment(cli.pid, [...forced, ...cliMarks()]);
  return { ...caller, env: { ...caller.env, ...inheritable(original) } };
}

/** An answer that only another agent has looked at is still unread. */
export async function markReadByPerson({ id, unread }: AgentView): Promise<void> {
  if (unread && !(await identifyCaller(workspaceHere())).isAgent) await ask((client) => client.call('markRead', { target: id }));
}
