// The command that shows an agent in a terminal of the editor.
import * as vscode from 'vscode';
import { UserError } from '../../core/errors.ts';
import { findProgram } from '../../system/files.ts';
import { tmuxMissing } from '../../system/tmux.ts';
import type { Fleet } from '../fleet.ts';
import { forLabel } from '../safe-text.ts';
import type { Target } from '../target.ts';
import { markRead } from './agents.ts';
import { chooseAgents } from './targets.ts';

/** Remembers which tmux pane each terminal that we opened is attached to. */
const terminals = new WeakMap<vscode.Terminal, string>();

export async function openTerminal(fleet: Fleet, targets: Target[]): Promise<void> {
  const [agent] = await chooseAgents(fleet, targets, 'Open Terminal', ({ hasPane, terminal }) => hasPane || Boolean(terminal));
  if (!agent) return;
  for (const own of agent.terminal ? vscode.window.terminals : [])
    if ((await own.processId) === agent.terminal) {
      fleet.terminalShown.fire(own);
      return own.show();
    }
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
  await markRead(agent);
}
