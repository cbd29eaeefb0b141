// This decides which panes belong to the workspace, and makes the record for an agent that is found in one.
import { type Agent, fileStem, type Place, type Transition } from '../core/agent/agent.ts';
import { startingAgent } from '../core/agent/transitions/process.ts';
import { templateOf } from '../core/messages/address.ts';
import { meshOfRun } from '../core/work/run.ts';
import { oneLine } from '../core/text.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { paneTag } from '../runtime/tmux-servers.ts';
import { wasLaunchedAsWorker } from '../spawning/launcher.ts';
import { nearestRoot, type Workspace } from '../storage/workspace.ts';
import { isInside } from '../system/files.ts';
import type { Pane } from '../system/panes.ts';

export const placeOf = (socket: string, { server, session, id }: Pane): Place => ({ socket, server, session, pane: id });

export const meshOfSession = ({ session }: Pane): string => oneLine(session, 100).replaceAll('/', '-') || 'tmux';

/** Returns the id of the agent that we started in this pane. */
export const taggedId = (workspace: Workspace, { tag }: Pane): string | undefined =>
  tag.startsWith(paneTag(workspace, '')) ? tag.slice(paneTag(workspace, '').length) : undefined;

export function isInWorkspace(workspace: Workspace, pane: Pane): boolean {
  const { root } = workspace;
  if (pane.tag) return taggedId(workspace, pane) !== undefined;
  return pane.cwd !== '' && (isInside(root, pane.cwd) || nearestRoot(pane.cwd) === root);
}

export type AdoptionDeps = Pick<Runtime, 'workspace' | 'records' | 'meshes'>;

/** An ended agent's name goes to a new agent only if it has no open task and no message waits for it. */
const canGiveUpName = (deps: AdoptionDeps, agent: Agent): boolean =>
  agent.ended !== undefined && !agent.launch && !agent.task && deps.records.pendingFor(agent.id).length === 0;

function freeName(deps: AdoptionDeps, mesh: string, cli: string): string {
  const taken = new Set(
    deps.records.agents().flatMap((agent) => (canGiveUpName(deps, agent) && agent.mesh === mesh ? [] : fileStem(agent.id))),
  );
  let name = cli;
  for (let copy = 2; taken.has(fileStem(`${mesh}/${name}`)); copy += 1) name = `${cli}-${copy}`;
  return name;
}

/** The name of a persistent mesh, or of a run's, can end like an instance's id, and must not be cut there. */
function isOnlyInstance({ meshes, records }: AdoptionDeps, mesh: string): boolean {
  const run = records.run();
  return meshes.get(mesh)?.persistent === true || (run !== undefined && mesh === meshOfRun(run));
}

/** Returns a record for an agent in a pane that has none: one that a person started, or one of ours whose ledger was lost. */
export function adopt(
  deps: AdoptionDeps,
  socket: string,
  pane: Pane,
  cli: string,
  historyOf: (id: string) => Transition[],
  now: number,
): Agent {
  const place = placeOf(socket, pane);
  const [ownMesh, ownName] = taggedId(deps.workspace, pane)?.split('/') ?? [];
  const mesh = ownMesh ?? meshOfSession(pane);
  const path = deps.workspace.env.PATH ?? '';
  const launch = ownName
    ? {
        template: isOnlyInstance(deps, mesh) ? mesh : templateOf(mesh),
        cwd: pane.cwd,
        path,
        at: 0,
        resumed: false,
        up: true,
        restarts: [],
        worker: wasLaunchedAsWorker(deps.workspace, `${mesh}/${ownName}`),
      }
    : undefined;
  const name = ownName ?? freeName(deps, mesh, cli);
  const id = `${mesh}/${name}`;
  return startingAgent({ mesh, name, cli, place, launch }, now, deps.records.agent(id)?.history ?? historyOf(id));
}
