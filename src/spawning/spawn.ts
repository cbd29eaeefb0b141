// Spawns a mesh, or one of its agents.
import { basename } from 'node:path';
import type { Cli } from '../adapters/cli.ts';
import { defaultCli } from '../adapters/registry.ts';
import { type Agent, type Launch, wasCutOff } from '../core/agent/agent.ts';
import { startingAgent } from '../core/agent/transitions/process.ts';
import { UserError } from '../core/errors.ts';
import { findInstance, sessionName, wasLost, wholeMesh } from '../core/mesh/instances.ts';
import type { Mesh } from '../core/mesh/mesh.ts';
import { checkName, PERSON } from '../core/messages/address.ts';
import type { SpawnRequest } from '../core/requests.ts';
import { readMesh } from '../storage/mesh-config.ts';
import { writeMessage } from '../storage/outgoing.ts';
import { findProgram, randomHex, statOf } from '../system/files.ts';
import { tmuxMissing } from '../system/tmux.ts';
import { worktreeFor, worktreeRemains } from './agent-worktree.ts';
import { findCli, launch } from './launcher.ts';
import { relaunch, type RestartDeps } from './restart.ts';

export interface Spawned {
  /** An agent is `kept` if it was running already. */
  agents: { id: string; kept: boolean }[];
  /** The id of the task that was sent. */
  task?: string;
}

interface PlannedAgent {
  instance: string;
  template: string;
  name: string;
  cli: string;
  /** The agent's record, if it has been spawned before. */
  known: Agent | undefined;
}

/** Spawning restarts an agent that it already knows, and needs nothing more than that does. */
export type SpawnDeps = RestartDeps;

/** Checks everything first, so that a mesh is not left half started over a typing mistake. */
function planSpawn(deps: SpawnDeps, request: SpawnRequest): { config: Mesh | undefined; members: PlannedAgent[] } {
  const agents = deps.records.agents();
  const template = agents.find((agent) => agent.launch && agent.mesh === request.mesh)?.launch?.template ?? request.mesh;
  checkName('mesh', template);
  if (request.agent !== undefined) checkName('agent', request.agent);
  if (!findProgram('tmux', request.env.PATH)) throw tmuxMissing();
  const config = readMesh(deps.workspace, template) ?? deps.meshes.get(template);
  const persistent = config?.persistent ?? (template === 'core' || request.own?.bounds !== undefined);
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
      throw new UserError('refused', `${known.id} is the name of an agent that you started.`, 'Choose another name.');
    if (known && !known.ended) return { instance, template, name, known, cli: known.cli };
    const configured = config?.agents.find((agent) => agent.name === name)?.cli;
    const cliOfLostConversation = known && wasLost(known) && known.log ? known.cli : undefined;
    // For a whole mesh, --cli is only the default: an agent's own config stands.
    const chosen = request.agent === undefined ? (configured ?? request.cli) : (request.cli ?? configured);
    const cli = chosen ?? cliOfLostConversation ?? known?.cli ?? defaultCli(deps.config.clis.values(), path);
    checkLaunchOptions(findCli(deps, cli, path).cli, request);
    return { instance, template, name, known, cli };
  });

  checkAgentLimit(agents, members, deps.config.policy.maxAgents);
  return { config, members };
}

export function checkLaunchOptions(
  { name, permissionModes = {}, ...cli }: Cli,
  { model, permissionMode }: Pick<SpawnRequest, 'model' | 'permissionMode'>,
): void {
  const ownArguments = `Give its own options under clis.${name}.args in your user config.`;
  if (model !== undefined && !/^\w[\w.:/@[\]-]{0,199}$/.test(model))
    throw new UserError(
      'usage',
      `${JSON.stringify(model.slice(0, 50))} is not the name of a model.`,
      'Give one word, as the CLI itself takes it.',
    );
  if (model !== undefined && !cli.takesModel?.(model))
    throw new UserError(
      'usage',
      `${name} cannot be given the model ${model}.`,
      cli.takesModel ? 'Choose one of its own, or another CLI.' : ownArguments,
    );
  const modes = Object.keys(permissionModes);
  if (permissionMode !== undefined && !modes.includes(permissionMode))
    throw new UserError(
      'usage',
      `${name} has no permission mode ${JSON.stringify(permissionMode.slice(0, 50))}.`,
      modes.length > 0 ? `Use one of ${modes.join(', ')}.` : ownArguments,
    );
}

function checkAgentLimit(agents: readonly Agent[], planned: readonly PlannedAgent[], limit: number): void {
  const running = agents.filter(({ launch, ended }) => launch && !ended).length;
  const total = running + planned.filter(({ known }) => !known || known.ended).length;
  if (total > limit)
    throw new UserError(
      'refused',
      `That would make ${total} agents, over the limit of ${limit}.`,
      'Stop some, or raise limits.live_agents.',
    );
}

/** An agent that is started again goes back to where it worked, unless a stop has removed that. */
async function folderFor(
  deps: SpawnDeps,
  { instance, name, known }: PlannedAgent,
  config: Mesh | undefined,
  request: SpawnRequest,
): Promise<Pick<Launch, 'cwd' | 'branch'>> {
  const { workspace, records } = deps;
  const before = known?.launch;
  const hasWorktree =
    before?.branch !== undefined && (known?.ended !== 'stopped' || (await worktreeRemains(workspace, before.cwd, before.branch)));
  if (before && hasWorktree) return worktreeFor(deps, basename(before.cwd), request);
  const joinsOthers =
    config?.sharesWorktree && records.agents().some(({ mesh, launch, ended }) => mesh === instance && !ended && launch?.branch);
  if (request.worktree || (joinsOthers && !request.own))
    return worktreeFor(deps, config?.sharesWorktree ? instance : sessionName(instance, name), request);
  const earlier = before && statOf(before.cwd) ? before.cwd : undefined;
  return { cwd: request.own?.cwd ?? earlier ?? workspace.root, branch: undefined };
}

async function startAgent(deps: SpawnDeps, member: PlannedAgent, config: Mesh | undefined, request: SpawnRequest): Promise<void> {
  const { log, records, ledger, launching } = deps;
  const { instance, template, name, cli, known } = member;
  const lost = known !== undefined && wasLost(known);
  const folder = await folderFor(deps, member, config, request);
  // An agent that is restored goes on as it was started, so that a crash never loosens its permissions.
  const earlier = lost && cli === known.cli ? known.launch : undefined;
  const chosen = { model: request.model ?? earlier?.model, permissionMode: request.permissionMode ?? earlier?.permissionMode };
  const settings = {
    ...folder,
    ...chosen,
    path: request.env.PATH ?? '',
    restarts: [],
    worker: request.own?.worker,
    bounds: request.own?.bounds ?? earlier?.bounds,
  };
  if (known) {
    const note = lost ? 'restored' : 'spawned again';
    return relaunch(deps, known, { fresh: !lost, carryOn: wasCutOff(known), note, caller: request, cli, changes: settings });
  }

  const id = `${instance}/${name}`;
  const identity = { mesh: instance, name, cli, launch: { ...settings, template, at: 0, resumed: false, up: false } };
  launching.add(id);
  try {
    const place = await launch(deps, { ...identity, config }, undefined, request);
    const now = Date.now();
    records.putAgent(startingAgent({ ...identity, place, launch: { ...identity.launch, at: now } }, now));
    log('info', 'spawn', `${id}: started ${cli} in the tmux session ${place.session}`);
    ledger.store({ durable: true });
  } finally {
    launching.delete(id);
  }
}

/** Runs a job once nothing else, such as a stop or a reset, is being done to the agent with this id. */
export type Exclusively = (id: string, job: () => Promise<void>) => Promise<void>;

/** Starts a mesh or one agent. An agent that already runs is kept, and one that was lost is restored. */
export async function spawn(deps: SpawnDeps, request: SpawnRequest, exclusively: Exclusively): Promise<Spawned> {
  const { config, members } = planSpawn(deps, request);
  const agents: Spawned['agents'] = [];
  for (const member of members) {
    const id = `${member.instance}/${member.name}`;
    await exclusively(id, async () => {
      member.known = deps.records.agent(id);
      const kept = member.known !== undefined && !member.known.ended;
      if (!kept) await startAgent(deps, member, config, request);
      agents.push({ id, kept });
    });
  }

  const first = members.find(({ name }) => name === config?.entryPoint) ?? members[0];
  const isNew = first && (!first.known || (first.known.ended && !wasLost(first.known)));
  const task = request.task ?? (isNew ? config?.agents.find(({ name }) => name === first.name)?.task : undefined);
  if (!first || !task) return { agents };
  const header = { to: `${first.instance}/${first.name}`, from: PERSON, type: 'task', status: 'start' };
  const limitBytes = deps.config.policy.maxMessageBytes;
  const taskId = writeMessage(deps.workspace, header, task, { byPerson: true, limitBytes });
  return { agents, task: taskId };
}
