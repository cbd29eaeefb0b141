// Starts a spawned agent's process: the first time, after a crash, or for a reset.
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { LaunchRequest } from '../adapters/cli.ts';
import { inheritable, linesToForgetSessions } from '../adapters/environment.ts';
import { type ConfiguredCli, unattendedArgs, withoutOptions } from '../adapters/registry.ts';
import { type Agent, fileStem, type Launch, type Place } from '../core/agent/agent.ts';
import { UserError } from '../core/errors.ts';
import { sessionName } from '../core/mesh/instances.ts';
import { memberOf, type Mesh } from '../core/mesh/mesh.ts';
import { shellWord } from '../core/text.ts';
import { setOwnConfig } from '../git/own-config.ts';
import { Repository } from '../git/repository.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { paneTag } from '../runtime/tmux-servers.ts';
import { coordFolder } from '../storage/coord-files.ts';
import { outboxOf } from '../storage/outbox.ts';
import { makeSharedFolder, type Workspace } from '../storage/workspace.ts';
import { isWorktreeFolder } from '../storage/worktree-folders.ts';
import { attempt, digest, findProgram, isInside, refuseLinks, statOf, writeAtomic } from '../system/files.ts';
import { PROCESS_MARK } from '../system/marked-processes.ts';
import { respawnPane, startSession } from '../system/sessions.ts';
import { environmentIn } from '../worktrees/environment.ts';
import { CLI_GIT_SETTINGS, confineAgent } from './agent-sandbox.ts';
import { briefingFor } from './briefing.ts';

export interface LaunchPlan extends Pick<Agent, 'mesh' | 'name' | 'cli'> {
  launch: Launch;
  config: Mesh | undefined;
  resume?: string;
}

/** The tmux server on which a new pane is made, and the environment that the pane inherits. */
export interface Caller {
  socket: string;
  env: NodeJS.ProcessEnv;
}

export type LaunchDeps = Pick<Runtime, 'workspace' | 'config' | 'tmux' | 'agentPaths'>;

export function findCli(deps: LaunchDeps, name: string, path: string): { cli: ConfiguredCli; program: string } {
  const { clis } = deps.config;
  const { userConfig } = deps.workspace;
  const cli = clis.get(name);
  if (!cli) {
    throw new UserError(
      'not-found',
      `No CLI is called "${name}".`,
      `Use one of ${[...clis.keys()].join(', ')}, or define it under "clis" in ${userConfig}.`,
    );
  }
  const program = findProgram(cli.command, path);
  if (program) return { cli, program };
  const install = cli.install ? `Install it with "${cli.install}"` : 'Install it';
  throw new UserError(
    'not-found',
    `${cli.command} is not installed, or not on PATH.`,
    `${install}, or set clis.${name}.command in ${userConfig}.`,
  );
}

const launcherPath = (workspace: Workspace, id: string): string => join(workspace.private, 'launch', `${fileStem(id)}.sh`);

const lastScreenPath = (workspace: Workspace, id: string): string => join(workspace.private, 'launch', `${fileStem(id)}.screen`);

const launchFolders = (workspace: Workspace, id: string): LaunchRequest['folders'] => ({
  private: join(workspace.private, 'launch', fileStem(id)),
  shared: join(workspace.shared, 'launch', fileStem(id)),
});

export function removeLaunchFiles(workspace: Workspace, id: string): void {
  const folders = launchFolders(workspace, id);
  refuseLinks(workspace.root, dirname(folders.shared));
  for (const path of [
    launcherPath(workspace, id),
    lastScreenPath(workspace, id),
    outboxOf(workspace, id),
    folders.private,
    folders.shared,
  ])
    rmSync(path, { recursive: true, force: true });
}

function writeLaunchFile(workspace: Workspace, path: string, text: string): void {
  if (isInside(workspace.shared, path)) makeSharedFolder(workspace, dirname(path));
  else mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeAtomic(path, text, { mode: 0o600 });
}

/** All that an agent of a run starts has this in its environment, and is ended with it. */
export const processMarkOf = (workspace: Workspace, id: string): string => digest(`${workspace.private} ${id}`, 16);

const WORKER_MARK = '# For one retry.\n';

/**
 * Reads from an agent's launch script whether it is a worker. The script is written before the pane is made, so it tells
 * this even if the supervisor died before it could record the agent.
 */
export const wasLaunchedAsWorker = (workspace: Workspace, id: string): boolean =>
  attempt(() => readFileSync(launcherPath(workspace, id), 'utf8').startsWith(WORKER_MARK)) ?? false;

/** In a worktree, an agent gets the environment that its check will have. In a sandbox, only its commands do. */
async function environmentFor(
  workspace: Workspace,
  { cwd, path, bounds }: Launch,
  caller: Caller,
): Promise<Record<string, string>> {
  const env = { ...inheritable(caller.env), PATH: path };
  if (!statOf(cwd)) throw new UserError('not-found', `The folder ${cwd} is gone.`, 'Stop the agent, and spawn it again.');
  return isWorktreeFolder(workspace, cwd) && !bounds?.sandbox
    ? environmentIn(await Repository.open(workspace, env), cwd, env)
    : env;
}

/** Returns the path of a script that starts the CLI. A script is needed, as a briefing can pass tmux's limit of about 16 KB. */
async function writeLauncher(deps: LaunchDeps, plan: LaunchPlan, inherited: Record<string, string>): Promise<string> {
  const { mesh, name, cli: cliName, launch, config, resume } = plan;
  const { workspace, agentPaths } = deps;
  const { cli, program } = findCli(deps, cliName, launch.path);
  const sharedFolders = [workspace.messages, coordFolder(workspace)];
  for (const folder of sharedFolders) makeSharedFolder(workspace, folder);
  const path = [dirname(agentPaths.tx), inherited.PATH].join(delimiter);
  const id = `${mesh}/${name}`;
  const folders = launchFolders(workspace, id);
  const openings = launch.bounds?.sandbox;
  const sandbox =
    openings && (await confineAgent(deps, { id, cli, launch, openings, env: inherited, launchFolder: folders.private }));
  const userArgs = launch.bounds ? unattendedArgs(cli) : cli.args;
  const {
    args,
    replacedOptions,
    env = {},
    files = {},
  } = await cli.launch({
    program,
    userArgs,
    cwd: launch.cwd,
    folders,
    sandbox,
    env: { ...inherited, PATH: path },
    project: workspace.root,
    briefing: briefingFor(mesh, name, config, agentPaths.tx, launch.bounds).replaceAll('\0', ''),
    model: launch.model ?? memberOf(config, name)?.model,
    resume,
    bounds: launch.bounds,
    tx: ['tx', shellWord(agentPaths.tx)],
    path,
    extraFolders: launch.cwd === workspace.root || sandbox ? [] : sharedFolders,
  });
  const modeArgs = cli.permissionModes?.[launch.permissionMode ?? ''] ?? [];
  const marks = launch.bounds && { [PROCESS_MARK]: processMarkOf(workspace, id) };
  const variables = { ...marks, ...(sandbox && CLI_GIT_SETTINGS), ...env };
  const lines = [
    ...linesToForgetSessions(inherited),
    `export PATH=${shellWord(path)} TX_ROOT=${shellWord(workspace.root)} TX_AGENT=${shellWord(id)}`,
    ...Object.entries(variables).map(([variable, value]) => `export ${variable}=${shellWord(value)}`),
    `cd ${shellWord(launch.cwd)} || exit 1`,
    `exec ${[program, ...withoutOptions(userArgs, replacedOptions), ...args, ...modeArgs].map(shellWord).join(' ')}`,
  ];
  const script = launcherPath(workspace, id);
  for (const [file, text] of Object.entries(files)) writeLaunchFile(workspace, file, text);
  writeLaunchFile(workspace, script, `${launch.worker ? WORKER_MARK : ''}${lines.join('\n')}\n`);
  return script;
}

/** Uses the agent's old pane if that is still there, so that whoever is attached to it stays attached. */
export async function launch(deps: LaunchDeps, plan: LaunchPlan, old: Place | undefined, caller: Caller): Promise<Place> {
  const env = await environmentFor(deps.workspace, plan.launch, caller);
  const script = await writeLauncher(deps, plan, env);
  // As it starts, a CLI trusts a worktree only if git's files lead from there to a repository that the person trusts.
  if (isWorktreeFolder(deps.workspace, plan.launch.cwd)) setOwnConfig(plan.launch.cwd, false);
  const id = `${plan.mesh}/${plan.name}`;
  const screenFile = lastScreenPath(deps.workspace, id);
  const respawned = old !== undefined && (await respawnPane(deps.tmux.at(old.socket), old, screenFile));
  if (respawned) return old;
  const session = sessionName(plan.mesh, plan.name);
  const tag = paneTag(deps.workspace, id);
  const tmux = deps.tmux.at(caller.socket, caller.env);
  const started = await startSession(tmux, { name: session, tag, argv: ['/bin/sh', script], env, screenFile });
  return { ...started, socket: caller.socket };
}
