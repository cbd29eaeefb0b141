// Commands that act on agents.
import * as vscode from 'vscode';
import { messageOf, UserError } from '../../core/errors.ts';
import { PERSON } from '../../core/messages/address.ts';
import type { AgentAction, Outcome } from '../../core/requests.ts';
import { counted } from '../../core/text.ts';
import type { AgentView } from '../../core/views/snapshot.ts';
import type { Header } from '../../storage/message-file.ts';
import { writeMessage } from '../../storage/outgoing.ts';
import { findProgram } from '../../system/files.ts';
import { tmuxMissing } from '../../system/tmux.ts';
import type { Fleet, From, Source } from '../fleet.ts';
import { forLabel, forMessage } from '../safe-text.ts';
import { chooseAgents, sourceOf, type Target } from './targets.ts';

const FEEDBACK_MS = 4000;

const lives = ({ state, terminal }: AgentView): boolean => state !== 'killed' && !terminal;

const ACTIONS: Record<AgentAction, { title: string; fits: (agent: AgentView) => boolean }> = {
  nudge: { title: 'Nudge', fits: lives },
  reset: { title: 'Reset', fits: (agent) => lives(agent) || agent.spawned },
  done: { title: 'Mark Done', fits: ({ currentTask }) => currentTask !== null },
  cancel: { title: 'Cancel Task', fits: ({ currentTask }) => currentTask !== null },
  suspend: { title: 'Suspend', fits: (agent) => lives(agent) && agent.state !== 'suspended' },
  resume: { title: 'Resume', fits: ({ state }) => state === 'suspended' },
  stop: { title: 'Stop', fits: (agent) => lives(agent) || agent.currentTask !== null },
};

export function refuseOutside(agents: readonly AgentView[]): void {
  const outside = agents.find(({ terminal }) => terminal);
  if (outside)
    throw new UserError(
      'refused',
      `${outside.id} is only watched, as it is not in tmux.`,
      'Click its row to go to its terminal.',
    );
}

export function report(outcomes: readonly Outcome[]): void {
  const failures = outcomes.filter(({ ok }) => !ok).map(({ id, text }) => (text.includes(id) ? text : `${id}: ${text}`));
  if (failures.length > 0) void vscode.window.showWarningMessage(forMessage(failures.join(' ')));
  else vscode.window.setStatusBarMessage(forLabel(outcomes.map(({ id, text }) => `${id}: ${text}`).join(' ')), FEEDBACK_MS);
}

function doubtAbout(action: AgentAction, agents: AgentView[]): string | undefined {
  const who = agents.length === 1 ? agents[0]?.id : counted(agents.length, 'agent');
  const theirs = agents.some(({ spawned }) => !spawned) ? ' It was not started by TX Squirrel.' : '';
  if (action === 'stop') return `Stop ${who}? This closes the pane, and cancels any open task.${theirs}`;
  const risky = theirs || agents.length > 1;
  return action === 'reset' && risky ? `Reset ${who}? This starts a fresh conversation.${theirs}` : undefined;
}

export async function act(fleet: Fleet, action: AgentAction, targets: Target[]): Promise<void> {
  const { title, fits } = ACTIONS[action];
  const travels = action === 'nudge' || action === 'reset';
  const agents = await chooseAgents(fleet, targets, title, (agent) => fits(agent) && (travels || !agent.host));
  if (agents.length === 0) return;
  refuseOutside(agents);
  const doubt = doubtAbout(action, agents);
  if (doubt && (await vscode.window.showWarningMessage(forMessage(doubt), { modal: true }, title)) !== title) return;
  // A row or a button says what it showed. Otherwise it is what a picker or a dialog showed, and a key shows nothing.
  const wasAsked = doubt !== undefined || targets.length === 0;
  const offeredFor = ({ id, source, episode }: From<AgentView>): string | undefined => {
    if (action === 'suspend' || action === 'resume') return undefined;
    const named = targets.find((target) => target.agent === id && sourceOf(fleet, target) === source);
    return named?.episode ?? (wasAsked ? episode : undefined);
  };
  // One agent's failure must not hide what became of the others.
  const call = (agent: From<AgentView>): Promise<Outcome[]> =>
    agent.source.host.client
      .call('act', { action, target: agent.id, confirmed: true, episode: offeredFor(agent) })
      .catch((error: unknown) => [{ id: agent.id, ok: false, text: messageOf(error) }]);
  const outcomes = (
    await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, () => Promise.all(agents.map(call)))
  ).flat();
  for (const { text } of outcomes) if (text.includes('is kept')) void vscode.window.showInformationMessage(forMessage(text));
  report(outcomes);
}

export async function send({ host }: Source, header: Header, text: string): Promise<string> {
  const id = writeMessage(host.workspace, { ...header, from: PERSON }, text, { byPerson: true });
  const view = await host.client.call('intake', { id });
  if (view?.delivery === 'failed' || view?.delivery === 'discarded')
    throw new UserError('failed', `Not delivered: ${view.reason}`);
  return id;
}

export const askForText = (title: string, prompt: string): Thenable<string | undefined> =>
  vscode.window.showInputBox({ title: forLabel(title), prompt: forLabel(prompt), ignoreFocusOut: true });

/** A selection gets the same task, each agent for itself. With the text given as an argument, only the first gets it. */
export async function sendTask(fleet: Fleet, targets: Target[], given: unknown): Promise<void> {
  const chosen = await chooseAgents(
    fleet,
    targets.filter((target) => target.agent),
    'Send Task',
    lives,
  );
  const agents = typeof given === 'string' ? chosen.slice(0, 1) : chosen;
  if (agents.length === 0) return;
  refuseOutside(agents);
  const whom = agents.length === 1 ? agents[0]?.id : `each of ${agents.length} agents`;
  const text = typeof given === 'string' ? given : await askForText(`Task for ${whom}`, 'What should it do?');
  if (!text?.trim()) return;
  const sendTo = async ({ id, source }: From<AgentView>): Promise<Outcome> => {
    return { id, ok: true, text: `Task ${await send(source, { to: id, type: 'task', status: 'start' }, text)} is on its way.` };
  };
  report(await Promise.all(agents.map(sendTo)));
}

const terminals = new WeakMap<vscode.Terminal, string>();

export async function openTerminal(fleet: Fleet, targets: Target[]): Promise<void> {
  const [agent] = await chooseAgents(fleet, targets, 'Open Terminal', ({ hasPane, terminal }) => hasPane || Boolean(terminal));
  if (!agent) return;
  for (const own of agent.terminal ? vscode.window.terminals : [])
    if ((await own.processId) === agent.terminal) return own.show();
  const shellPath = findProgram('tmux', process.env.PATH);
  if (!shellPath) throw tmuxMissing();
  if (agent.host) throw new UserError('refused', `${agent.id} is on another machine.`, `Open it on ${agent.host}.`);
  if (!agent.hasPane) throw new UserError('refused', `${agent.id} has no pane any more.`, 'Start it again first.');
  const key = agent.socket + agent.pane;
  const terminal =
    vscode.window.terminals.find((open) => terminals.get(open) === key && !open.exitStatus) ??
    vscode.window.createTerminal({
      name: forLabel(agent.id),
      shellPath,
      shellArgs: ['-u', '-S', agent.socket, 'attach', '-t', agent.pane],
      // tmux refuses to attach from inside tmux, which an editor that was started there seems to be.
      env: { TMUX: null },
      iconPath: new vscode.ThemeIcon('squirrel'),
      isTransient: true,
    });
  terminals.set(terminal, key);
  terminal.show();
}
