// Commands that act on agents.
import * as vscode from 'vscode';
import { ACTIONS, type ActionEntry, type AgentAction } from '../../actions/table.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import { PERSON } from '../../core/messages/address.ts';
import type { Outcome } from '../../core/requests.ts';
import { counted } from '../../core/text.ts';
import type { AgentView, MessageView } from '../../core/views/snapshot.ts';
import type { Header } from '../../storage/message-file.ts';
import { writeMessage } from '../../storage/outgoing.ts';
import type { Fleet, From, Source } from '../fleet.ts';
import { forMessage } from '../safe-text.ts';
import { sourceOf, type Target } from '../target.ts';
import { showRequest } from './outcomes.ts';
import { chooseAgents } from './targets.ts';

export function refuseOutside(agents: readonly AgentView[]): void {
  const outside = agents.find(({ terminal }) => terminal);
  if (outside)
    throw new UserError(
      'refused',
      `${outside.id} is only watched, as it is not in tmux.`,
      'Click its row to go to its terminal.',
    );
}

/** Returns what the person must confirm before the action, or undefined if it can go ahead. */
function questionBefore({ editor, confirmation }: ActionEntry, agents: AgentView[]): string | undefined {
  if (!confirmation) return undefined;
  const anyAdopted = agents.some(({ spawned }) => !spawned);
  if (!confirmation.always && !anyAdopted && agents.length === 1) return undefined;
  if (editor.command === 'stop' && agents.every(({ spawned, pid }) => !spawned && pid === null))
    return agents.some(({ currentTask }) => currentTask)
      ? 'Cancel the open task? The agent has ended, and its pane stays.'
      : undefined;
  const who = agents.length === 1 ? agents[0]?.id : counted(agents.length, 'agent');
  return `${editor.title} ${who}? ${confirmation.consequence}${anyAdopted ? ' It was not started by TX Squirrel.' : ''}`;
}

/** The second click of a double click comes within this time. */
const DOUBLE_CLICK_MS = 1000;
/** When each action was last asked for, by its name and its targets. */
const askedAt = new Map<string, number>();

function isSecondClick(action: AgentAction, targets: Target[]): boolean {
  const key = [action, ...targets.map(({ root, agent, mesh }) => `${root} ${agent ?? mesh}`)].join('\n');
  for (const [each, at] of askedAt) if (performance.now() - at > DOUBLE_CLICK_MS) askedAt.delete(each);
  const isSecond = targets.length > 0 && askedAt.has(key);
  if (!isSecond) askedAt.set(key, performance.now());
  return isSecond;
}

/** Runs one of the table's actions on the targets, or on an agent that the person picks. */
export async function act(fleet: Fleet, action: AgentAction, targets: Target[]): Promise<void> {
  if (isSecondClick(action, targets)) return;
  const entry = ACTIONS[action];
  const { title } = entry.editor;
  const agents = await chooseAgents(fleet, targets, title, (agent) => entry.appliesTo(agent) && (entry.remote || !agent.host));
  if (agents.length === 0) return;
  refuseOutside(agents);
  const question = questionBefore(entry, agents);
  if (question && (await vscode.window.showWarningMessage(forMessage(question), { modal: true }, title)) !== title) return;
  // A row or a button carries the episode that it showed. Otherwise the episode is the one that a picker or a dialog
  // showed. A key binding shows nothing, so it quotes none.
  const wasAsked = question !== undefined || targets.length === 0;
  const offeredFor = ({ id, source, episode }: From<AgentView>): string | undefined => {
    if (!entry.expiresWith) return undefined;
    const named = targets.find((target) => target.agent === id && sourceOf(fleet, target) === source);
    return named?.episode ?? (wasAsked ? episode : undefined);
  };
  // One agent's failure must not hide what became of the others.
  const call = (agent: From<AgentView>): Promise<Outcome[]> =>
    agent.source.host.client
      .call('act', { action, target: agent.id, confirmed: true, episode: offeredFor(agent) })
      .catch((error: unknown) => [{ id: agent.id, ok: false, text: messageOf(error) }]);
  await showRequest(title, async () => (await Promise.all(agents.map(call))).flat());
}

/** With `awaitsTyping`, it returns once the message has been typed or is known to wait. */
export async function send(
  { host }: Source,
  header: Header,
  text: string,
  { awaitsTyping = false } = {},
): Promise<MessageView | undefined> {
  const id = writeMessage(host.workspace, { ...header, from: PERSON }, text, { byPerson: true });
  const view = await host.client.call('intake', { id, awaitsTyping });
  if (view?.delivery === 'failed' || view?.delivery === 'discarded')
    throw new UserError('failed', `Not delivered: ${view.reason}`);
  return view ?? undefined;
}

/** An untrusted window changes nothing. */
export async function markRead({ id, unread, source }: From<AgentView>): Promise<void> {
  if (unread && vscode.workspace.isTrusted) await source.host.client.call('markRead', { target: id });
}
