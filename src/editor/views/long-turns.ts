// Says when an agent has finished a long turn, for those who have asked to be told.
import * as vscode from 'vscode';
import { duration } from '../../core/text.ts';
import { longTurnOf } from '../../core/views/needs.ts';
import type { Fleet } from '../fleet.ts';
import { forMessage } from '../safe-text.ts';
import { targetFor } from '../target.ts';

export function tellOfLongTurns(fleet: Fleet): vscode.Disposable {
  let busy = new Set<string>();
  return fleet.onDidChange(() => {
    const settings = vscode.workspace.getConfiguration('txSquirrel');
    const limitMs = settings.get<string>('notifications') === 'off' ? 0 : settings.get('longTurnSeconds', 0) * 1000;
    const agents =
      limitMs > 0 ? fleet.agents().map((agent) => ({ ...agent, key: `${agent.source.host.workspace.root} ${agent.id}` })) : [];
    for (const agent of agents) {
      const ms = busy.has(agent.key) ? longTurnOf(agent) : undefined;
      if (ms === undefined || ms < limitMs) continue;
      const button = agent.terminal ? { title: 'Open', command: 'openTerminal' } : { title: 'Peek', command: 'peek' };
      void vscode.window
        .showInformationMessage(forMessage(`${agent.id} has finished a turn of ${duration(ms)}.`), button)
        .then((chosen) => {
          if (chosen) void vscode.commands.executeCommand(`txSquirrel.${chosen.command}`, targetFor(agent));
        });
    }
    busy = new Set(agents.flatMap(({ key, state, host }) => (state === 'ready' || host ? [] : key)));
  });
}
