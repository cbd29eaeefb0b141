import { type Agent, type Launch, wasCutOff } from '../core/agent/agent.ts';
import { startingAgent } from '../core/agent/transitions/process.ts';
import { UserError } from '../core/errors.ts';
import { findInstance, sessionName, wasLost, wholeMesh } from '../core/mesh/instances.ts';
import type { Mesh } from '../core/mesh/mesh.ts';
import { checkName, PERSON } from '../core/messages/address.ts';
import type { SpawnRequest } from '../core/requests.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { readMesh } from '../storage/mesh-config.ts';
import { writeMessage } from '../storage/outgoing.ts';
import { findProgram, randomHex, statOf } from '../system/files.ts';
import { tmuxMissing } from '../system/tmux.ts';
import { findCli, launch } from './launcher.ts';
import { relaunch, type RestartDeps } from './restart.ts';
import { addWorktree, worktreeRemains } from './worktrees.ts';

export interface Spawned {
  agents: { id: string; kept: boolean }[];
  /** The id of the task that was sent. */
  task?: string;
}

interface Member {
  instance: string;
  template: string;
  name: string;
  cli: string;
  known: Agent | undefined;
}

export type SpawnDeps = RestartDeps &
  Pick<Runtime, 'workspace' | 'log' | 'records' | 'ledger' | 'config' | 'meshes' | 'launching'>;

function defaultCli(deps: SpawnDeps, path: string): string {
  const installed = ['claude', 'codex'].find((name) => findProgram(deps.config.clis.get(name)?.command ?? name, path));
  if (installed) return installed;
  const installs = ['claude', 'codex'].map((name) => `"${deps.config.clis.get(name)?.install}"`).join(' or ');
  throw new UserError('not-found', 'Neither claude nor codex is installed, or on PATH.', `Install one with ${installs}.`);
}

/** Checks everything first, so that a mesh is not left half started over a typing mistake. */
function plan(deps: SpawnDeps, request: SpawnRequest): { config: Mesh | undefined; members: Member[] } {
  const agents = deps.records.agents();
  const template = agents.find((agent) => agent.launch && agent.mesh === request.mesh)?.launch?.template ?? request.mesh;
  checkName('mesh', template);
  if (request.agent !== undefined) checkName('agent', request.agent);
  if (!findProgram('tmux', request.env.PATH)) throw tmuxMissing();
  const config = readMesh(deps.workspace, template) ?? deps.meshes.get(template);
  const persistent = config?.persistent ?? template === 'core';
  if (persistent && request.newInstance) {
    throw new UserError('refused', `The mesh ${template} is persistent, so it has only one instance.`, 'Leave out --new.');
  }

  const existing = request.newInstance ? undefined : findInstance(agents, request.mesh);
  const instance = persistent ? template : (existing ?? `${template}-${randomHex(3)}`);
  const present = agents.filter((agent) => agent.mesh === instance && agent.launch);
  const names = request.agent === undefined ? wholeMesh(present, config) : [request.agent];
  const path = request.env.PATH ?? '';
  const members = names.map((name) => {
    const known = deps.records.agent(`${instance}/${name}`);
    if (known && !known.launch)
      throw new UserError('refused', `${known.id} is the name of an adopted agent.`, 'Choose another name.');
    if (known && !known.ended) return { instance, template, name, known, cli: known.cli };
    const configured = config?.agents.find((agent) => agent.name === name)?.cli;
    const lost = known && wasLost(known) && known.log ? known.cli : undefined;
    // For a whole mesh, --cli is only the default: an agent's own config stands.
    const chosen = request.agent === undefined ? (configured ?? request.cli) : (request.cli ?? configured);
    const cli = chosen ?? lost ?? known?.cli ?? defaultCli(deps, path);
    findCli(deps, cli, path);
    return { instance, template, name, known, cli };
  });

  const live =
    agents.filter((agent) => agent.launch && !agent.ended).length + members.filter(({ known }) => !known || known.ended).length;
  if (live > deps.config.policy.maxAgents) {
    throw new UserError(
      'refused',
      `That would make ${live} agents, over the limit of ${deps.config.policy.maxAgents}.`,
      'Stop some, or raise limits.live_agents.',
    );
  }
  return { config, members };
}

/** An agent that is started again goes back to where it worked, unless a stop has removed that. */
async function folderFor(
  { workspace }: SpawnDeps,
  { instance, name, known }: Member,
  request: SpawnRequest,
): Promise<Pick<Launch, 'cwd' | 'branch'>> {
  const before = known?.launch;
  const hasWorktree =
    before?.branch !== undefined && (known?.ended !== 'stopped' || (await worktreeRemains(workspace, before.cwd, before.branch)));
  if (request.worktree || hasWorktree) return addWorktree(workspace, sessionName(instance, name));
  const earlier = before && statOf(before.cwd) ? before.cwd : undefined;
  return { cwd: request.own?.cwd ?? earlier ?? workspace.root, branch: undefined };
}

async function start(deps: SpawnDeps, member: Member, config: Mesh | undefined, request: SpawnRequest): Promise<void> {
  const { instance, template, name, cli, known } = member;
  const lost = known !== undefined && wasLost(known);
  const folder = await folderFor(deps, member, request);
  const settings = { ...folder, path: request.env.PATH ?? '', restarts: [], worker: request.own?.worker };
  if (known) {
    const note = lost ? 'restored' : 'spawned again';
    return relaunch(deps, known, { fresh: !lost, carryOn: wasCutOff(known), note, caller: request, cli, changes: settings });
  }

  const id = `${instance}/${name}`;
  const identity = { mesh: instance, name, cli, launch: { ...settings, template, at: 0, resumed: false, up: false } };
  deps.launching.add(id);
  try {
    const place = await launch(deps, { ...identity, config }, undefined, request);
    const now = Date.now();
    deps.records.putAgent(startingAgent({ ...identity, place, launch: { ...identity.launch, at: now } }, now));
    deps.log('info', 'spawn', `${id}: started ${cli} in the tmux session ${place.session}`);
    deps.ledger.store({ durable: true });
  } finally {
    deps.launching.delete(id);
  }
}

/** Runs a job once nothing else, such as a stop or a reset, is being done to the agent with this id. */
export type InTurn = (id: string, job: () => Promise<void>) => Promise<void>;

/** Starts a mesh or one agent. One that already runs is kept, and one that was lost is restored. */
export async function spawn(deps: SpawnDeps, request: SpawnRequest, inTurn: InTurn): Promise<Spawned> {
  const { config, members } = plan(deps, request);
  const agents: Spawned['agents'] = [];
  for (const member of members) {
    const id = `${member.instance}/${member.name}`;
    await inTurn(id, async () => {
      member.known = deps.records.agent(id);
      const kept = member.known !== undefined && !member.known.ended;
      if (!kept) await start(deps, member, config, request);
      agents.push({ id, kept });
    });
  }

  const first = members.find(({ name }) => name === config?.entryPoint) ?? members[0];
  const isNew = first && (!first.known || (first.known.ended && !wasLost(first.known)));
  const task = request.task ?? (isNew ? config?.agents.find(({ name }) => name === first.name)?.task : undefined);
  if (!first || !task) return { agents };
  const header = { to: `${first.instance}/${first.name}`, from: PERSON, type: 'task', status: 'start' };
  return {
    agents,
    task: writeMessage(deps.workspace, header, task, { byPerson: true, limitBytes: deps.config.policy.maxMessageBytes }),
  };
}
