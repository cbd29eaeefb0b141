// Commands that start agents, or write and open configs.
import { delimiter } from 'node:path';
import { knownClis } from '../../adapters/registry.ts';
import { messageOf } from '../../core/errors.ts';
import { checkName, templateAmong, templateOfAgent } from '../../core/messages/address.ts';
import { ensureConfig, writeStarter } from '../../spawning/starter.ts';
import { loadConfig } from '../../storage/config.ts';
import { listMeshes, meshConfigPath, readMesh } from '../../storage/mesh-config.ts';
import { callerOf } from '../../adapters/environment.ts';
import { tmuxSocket, type Workspace } from '../../storage/workspace.ts';
import { findProgram, statOf } from '../../system/files.ts';
import { Tmux } from '../../system/tmux.ts';
import type { Fleet } from '../fleet.ts';
import { forMessage } from '../safe-text.ts';
import type { Target } from '../target.ts';
import { showRequest } from './outcomes.ts';
import { chooseWorkspace } from './targets.ts';
import * as vscode from 'vscode';
import { Repository } from '../../git/repository.ts';

const { window } = vscode;

function askForName(title: string, kind: 'mesh' | 'agent', prompt: string, value: string): Thenable<string | undefined> {
  const validateInput = (name: string): string | undefined => {
    try {
      checkName(kind, name);
      return undefined;
    } catch (error) {
      return forMessage(messageOf(error));
    }
  };
  return window.showInputBox({ title, prompt, value, validateInput, ignoreFocusOut: true });
}

export const installedClis = (workspace: Workspace) =>
  [...knownClis(loadConfig(workspace).clis).values()].filter(({ command }) => findProgram(command, workspace.env.PATH));

/** Returns undefined if the person backs out. With no CLI installed, the spawn itself says what to install. */
async function askForCli(workspace: Workspace, placeHolder = 'Which CLI?'): Promise<{ cli?: string } | undefined> {
  const installed = installedClis(workspace);
  if (installed.length <= 1) return { cli: installed[0]?.name };
  const cli = await window.showQuickPick(
    installed.map(({ name }) => name),
    { title: 'Spawn', placeHolder, ignoreFocusOut: true },
  );
  return cli === undefined ? undefined : { cli };
}

/** Outside a repository with a commit there can be no worktree, so nothing is asked. */
async function askForPlace(workspace: Workspace): Promise<{ worktree?: boolean } | undefined> {
  const repository = await Repository.open(workspace).catch(() => undefined);
  if (!(await repository?.commitOf('HEAD'))) return {};
  const items = [
    { label: 'In this folder', description: 'it edits your files', worktree: undefined },
    { label: 'In a worktree', description: 'you review its work, and then land it', worktree: true },
  ];
  const picked = await window.showQuickPick(items, { title: 'Spawn', placeHolder: 'Where does it work?', ignoreFocusOut: true });
  return picked && { worktree: picked.worktree };
}

async function askAboutMesh(workspace: Workspace, mesh: string): Promise<{ mesh: string; cli?: string } | undefined> {
  const isAllConfigured = readMesh(workspace, mesh)?.agents.every(({ cli }) => cli !== undefined);
  const choice = isAllConfigured ? {} : await askForCli(workspace, 'Which CLI? It is for the agents whose config names none.');
  return choice && { mesh, ...choice };
}

async function askWhatToSpawn(
  workspace: Workspace,
  given: string | undefined,
): Promise<{ mesh: string; agent?: string; cli?: string } | undefined> {
  const configured = given === undefined ? listMeshes(workspace) : [];
  if (configured.length > 0) {
    const items = [
      ...configured.map((mesh) => ({ label: `$(package) ${mesh}`, description: 'the whole mesh', mesh })),
      { label: '$(add) One agent…', mesh: undefined },
    ];
    const picked = await window.showQuickPick(items, { title: 'Spawn', placeHolder: 'What to start?' });
    if (!picked) return undefined;
    if (picked.mesh) return askAboutMesh(workspace, picked.mesh);
  }
  const agent = await askForName('Spawn', 'agent', "The agent's name", 'agent');
  const choice = agent ? await askForCli(workspace) : undefined;
  return choice && { mesh: given ?? 'work', agent, ...choice };
}

/** An editor that was started from a desktop often lacks the PATH on which its user runs agents. Their tmux server has it. */
export async function withTmuxPath(workspace: Workspace): Promise<Workspace> {
  const { env } = workspace;
  const answer = await new Tmux(tmuxSocket(env), env).run(['show-environment', '-g', 'PATH']).catch(() => '');
  const folders = [env.PATH, /^PATH=(.*)/.exec(answer)?.[1]].flatMap((path) => path?.split(delimiter) ?? []);
  return { ...workspace, env: { ...env, PATH: [...new Set(folders)].join(delimiter) } };
}

export async function spawn(fleet: Fleet, targets: Target[]): Promise<void> {
  const source = await chooseWorkspace(fleet, targets);
  if (!source) return;
  const { client } = source.host;
  const workspace = await withTmuxPath(source.host.workspace);
  const [target] = targets;
  const rows = source.snapshot?.agents.filter(({ id, spawned }) => spawned && targets.some(({ agent }) => agent === id)) ?? [];
  const [row] = rows;
  // On the row of a dead agent or a stopped mesh it starts that again; on any other row, another agent in the same mesh.
  const isAgain = row !== undefined && rows.every(({ pid }) => pid === null);
  const what = isAgain
    ? { mesh: row.mesh, agent: target?.mesh === undefined ? row.name : undefined }
    : await askWhatToSpawn(workspace, row?.mesh);
  const place = what && (isAgain ? {} : await askForPlace(workspace));
  if (!what || !place) return;
  // A name that stands for several running meshes would be refused. Their own rows add an agent to one of them.
  const running = source.snapshot?.agents.filter(
    (agent) => agent.spawned && agent.pid !== null && templateOfAgent(agent) === what.mesh,
  );
  const newInstance = new Set(running?.map(({ mesh }) => mesh)).size > 1 || undefined;
  const request = { ...what, ...place, newInstance, ...callerOf(workspace.env) };
  const title = `Starting ${[what.mesh, what.agent].filter(Boolean).join('/')}`;
  await showRequest(title, async () => (await client.call('spawn', request)).outcomes);
}

export async function createMesh(fleet: Fleet, targets: Target[]): Promise<void> {
  const source = await chooseWorkspace(fleet, targets);
  const name = source && (await askForName('Create Mesh', 'mesh', 'A name for a mesh with a builder and a reviewer', 'starter'));
  const [config] = source && name ? writeStarter(source.host.workspace, name) : [];
  if (config) await window.showTextDocument(vscode.Uri.file(config));
}

/** Opens the config of the row's mesh if it has one, and otherwise the workspace's, which is made if need be. */
export async function openConfig(fleet: Fleet, targets: Target[]): Promise<void> {
  const workspace = (await chooseWorkspace(fleet, targets))?.host.workspace;
  if (!workspace) return;
  const mesh = targets[0]?.mesh ?? targets[0]?.agent?.split('/')[0];
  const own = mesh === undefined ? undefined : meshConfigPath(workspace, templateAmong(fleet.agents(), mesh));
  const path = own && statOf(own) ? own : workspace.config;
  if (path !== own) ensureConfig(workspace);
  await window.showTextDocument(vscode.Uri.file(path));
}
