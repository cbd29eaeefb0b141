// Which panes are this workspace's business, and the record for an agent that we find in one.
import { type Agent, fileStem, type Place, type Transition } from '../core/agent/agent.ts';
import { startingAgent } from '../core/agent/transitions/process.ts';
import { templateOf } from '../core/messages/address.ts';
import { oneLine } from '../core/text.ts';
import type { Site } from '../runtime/site.ts';
import { wasLaunchedAsWorker } from '../spawning/launcher.ts';
import { nearestRoot } from '../storage/workspace.ts';
import { isInside } from '../system/files.ts';
import type { Pane } from '../system/panes.ts';

export const placeOf = (socket: string, { server, session, id }: Pane): Place => ({ socket, server, session, pane: id });

/** The id of the agent that we started in this pane. */
export const taggedId = (site: Site, { tag }: Pane): string | undefined =>
  tag.startsWith(site.tag('')) ? tag.slice(site.tag('').length) : undefined;

export function isInWorkspace(site: Site, pane: Pane): boolean {
  const { root } = site.workspace;
  if (pane.tag) return taggedId(site, pane) !== undefined;
  return pane.cwd !== '' && (isInside(root, pane.cwd) || nearestRoot(pane.cwd) === root);
}

/** The record of a dead agent is given to a newcomer only if nothing is owed to it or by it. */
const isSpent = (site: Site, agent: Agent): boolean =>
  agent.ended !== undefined && !agent.launch && !agent.task && site.records.pendingFor(agent.id).length === 0;

function freeName(site: Site, mesh: string, cli: string): string {
  const taken = new Set(
    site.records.agents().flatMap((agent) => (isSpent(site, agent) && agent.mesh === mesh ? [] : fileStem(agent.id))),
  );
  let name = cli;
  for (let copy = 2; taken.has(fileStem(`${mesh}/${name}`)); copy += 1) name = `${cli}-${copy}`;
  return name;
}

/** A record for an agent in a pane that has none: one that a person started, or one of ours whose ledger was lost. */
export function adopt(
  site: Site,
  socket: string,
  pane: Pane,
  cli: string,
  historyOf: (id: string) => Transition[],
  now: number,
): Agent {
  const place = placeOf(socket, pane);
  const [ownMesh, ownName] = taggedId(site, pane)?.split('/') ?? [];
  const mesh = ownMesh ?? (oneLine(pane.session, 100).replaceAll('/', '-') || 'tmux');
  const path = site.workspace.env.PATH ?? '';
  const launch = ownName
    ? {
        template: site.meshOf(mesh)?.persistent ? mesh : templateOf(mesh),
        cwd: pane.cwd,
        path,
        at: 0,
        resumed: false,
        up: true,
        restarts: [],
        worker: wasLaunchedAsWorker(site, `${mesh}/${ownName}`),
      }
    : undefined;
  const name = ownName ?? freeName(site, mesh, cli);
  const id = `${mesh}/${name}`;
  return startingAgent({ mesh, name, cli, place, launch }, now, site.records.agent(id)?.history ?? historyOf(id));
}
