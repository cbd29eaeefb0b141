// The commands Signal Complete and Replace Coordinator.
import * as vscode from 'vscode';
import { UserError } from '../../core/errors.ts';
import type { CoordinatorRequest } from '../../core/requests.ts';
import { waitWords } from '../../core/views/coordination-words.ts';
import type { CoordinatorView } from '../../core/views/snapshot.ts';
import { callerOf } from '../../adapters/environment.ts';
import type { Fleet, From } from '../fleet.ts';
import { forLabel } from '../safe-text.ts';
import { sourceOf, type Target } from '../target.ts';
import { showRequest } from './outcomes.ts';
import { agentItem } from './targets.ts';

async function chooseCoordinator(fleet: Fleet, [target]: Target[], title: string): Promise<From<CoordinatorView> | undefined> {
  const open = fleet
    .all(({ coordination }) => coordination?.coordinators ?? [])
    .filter(({ state }) => state !== 'finished' && state !== 'replaced');
  const named = open.find(
    ({ id, agent, source }) => source === sourceOf(fleet, target) && (id === target?.coordinator || agent === target?.agent),
  );
  if (named) return named;
  if (target || open.length === 0)
    throw new UserError('not-found', `${target ? 'That is no' : 'There is no'} coordinator that has yet to finish.`);
  const items = open.map((coordinator) => ({
    label: forLabel(coordinator.id),
    description: waitWords(coordinator),
    coordinator,
  }));
  return (await vscode.window.showQuickPick(items, { title, placeHolder: 'Which coordinator?' }))?.coordinator;
}

async function request(
  { id, source }: From<CoordinatorView>,
  title: string,
  what: Pick<CoordinatorRequest, 'action' | 'heir'>,
): Promise<void> {
  const { client, workspace } = source.host;
  await showRequest(title, async () => [await client.call('coordinator', { ...what, id, ...callerOf(workspace.env) })]);
}

export async function signalComplete(fleet: Fleet, targets: Target[]): Promise<void> {
  const coordinator = await chooseCoordinator(fleet, targets, 'Signal Complete');
  if (coordinator) await request(coordinator, 'Signal Complete', { action: 'signal' });
}

export async function replaceCoordinator(fleet: Fleet, targets: Target[]): Promise<void> {
  const coordinator = await chooseCoordinator(fleet, targets, 'Replace Coordinator');
  if (!coordinator) return;
  const agents = fleet.agents().filter(({ source, host }) => source === coordinator.source && !host);
  const own = agents.find(({ id }) => id === coordinator.agent);
  const restart = own?.spawned
    ? { label: '$(debug-restart) Start it again', description: 'on its own conversation if possible, else with a hand-over' }
    : { label: '$(add) Start a new agent', description: 'with a hand-over' };
  const successors = agents.filter((agent) => agent !== own && agent.state !== 'killed').map(agentItem);
  const title = forLabel(`Replace ${coordinator.id}`);
  const picked = await vscode.window.showQuickPick([{ ...restart, agent: undefined }, ...successors], {
    title,
    placeHolder: 'Who takes over its queue?',
  });
  if (picked) await request(coordinator, title, { action: 'replace', heir: picked.agent?.id });
}
