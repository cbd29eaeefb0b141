// Finds out whom a command is about, from its argument or else by asking the person. It never guesses.
import { basename } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { resolveAll } from '../../core/messages/address.ts';
import type { AgentView, MessageView } from '../../core/views/snapshot.ts';
import { rowWords } from '../../core/views/summary.ts';
import type { Fleet, From, Source } from '../fleet.ts';
import { forLabel } from '../safe-text.ts';
import { sourceOf, type Target, targetFor } from '../target.ts';
import { STATE_ICONS } from '../views/rows.ts';
import { Node } from '../views/tree.ts';
import * as vscode from 'vscode';

/** A command's argument can be a row, a notification's targets, an agent's address, or nothing at all. */
export function targetsOf(fleet: Fleet, argument: unknown): Target[] {
  if (Array.isArray(argument)) return argument.flatMap((each) => targetsOf(fleet, each));
  if (argument instanceof Node) {
    const { root, agent, mesh, message, coordinator, task, need, run, file, children, agents } = argument.row;
    if (agents) return agents.map((each) => ({ root, agent: each, need }));
    // A mesh stands for the agents that show under it, which a filter may have made fewer than all.
    if (mesh !== undefined)
      return children?.map((child) => ({ root, mesh, agent: child.agent?.id, episode: child.agent?.episode })) ?? [];
    return [
      {
        root,
        agent: agent?.id,
        episode: agent?.episode,
        message: message?.id,
        coordinator: coordinator?.id,
        task: task?.id,
        need,
        run,
        file,
      },
    ];
  }
  if (typeof argument === 'string') return resolveAll(fleet.agents(), argument).map(targetFor);
  return typeof argument === 'object' && argument !== null && 'root' in argument ? [argument as Target] : [];
}

export const agentItem = (agent: From<AgentView>) => ({
  label: `$(${STATE_ICONS[agent.state].icon}) ${forLabel(agent.id)}`,
  description: forLabel(rowWords(agent)),
  agent,
});

/** Returns no agents if the person backs out. Even a single candidate is offered in a picker, and not assumed. */
export async function chooseAgents(
  fleet: Fleet,
  targets: Target[],
  title: string,
  fits: (agent: AgentView) => boolean,
): Promise<From<AgentView>[]> {
  const all = fleet.agents();
  const named = targets.filter(({ agent, mesh }) => agent ?? mesh);
  if (named.length > 0) {
    const found = all.filter((agent) =>
      named.some(
        (target) =>
          sourceOf(fleet, target) === agent.source &&
          (target.agent === undefined ? target.mesh === agent.mesh : target.agent === agent.id),
      ),
    );
    if (found.length === 0) throw new UserError('not-found', 'That agent is gone.');
    // Of several agents, those that do not fit are left out. If none fits, all are kept, so that the owner says why not.
    return found.length > 1 && found.some(fits) ? found.filter(fits) : found;
  }
  const candidates = all.filter(fits);
  if (candidates.length === 0) {
    throw new UserError(
      'not-found',
      all.length > 0 ? `"${title}" applies to no agent just now.` : 'There are no agents yet.',
      all.length > 0 ? '' : 'Start one with "TX: Spawn".',
    );
  }
  const picked = await vscode.window.showQuickPick(candidates.map(agentItem), {
    title,
    placeHolder: 'Which agent?',
    matchOnDescription: true,
  });
  return picked ? [picked.agent] : [];
}

export async function chooseMessage(
  fleet: Fleet,
  [target]: Target[],
  title: string,
  fits: (message: MessageView) => boolean,
): Promise<From<MessageView> | undefined> {
  const all = fleet.all(({ messages }) => messages);
  if (target?.message !== undefined) {
    const found = all.find(({ id, source }) => id === target.message && source === sourceOf(fleet, target));
    if (!found) throw new UserError('not-found', 'That message has been dealt with.');
    return found;
  }
  const items = all
    .filter(fits)
    .map((message) => ({ label: forLabel(message.headline), description: forLabel(`${message.from} → ${message.to}`), message }));
  if (items.length === 0) throw new UserError('not-found', `"${title}" applies to no message just now.`);
  return (await vscode.window.showQuickPick(items, { title, placeHolder: 'Which message?' }))?.message;
}

export async function chooseWorkspace(fleet: Fleet, [target]: Target[]): Promise<Source | undefined> {
  const given = sourceOf(fleet, target);
  if (given) return given;
  const [first, ...others] = fleet.workspaces;
  if (!first) throw new UserError('not-found', 'No folder is open.', 'Open the folder that your agents work in.');
  if (others.length === 0) return first;
  const items = fleet.workspaces.map((source) => ({ label: forLabel(basename(source.host.workspace.root)), source }));
  return (await vscode.window.showQuickPick(items, { placeHolder: 'Which workspace?' }))?.source;
}
