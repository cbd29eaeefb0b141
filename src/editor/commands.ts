import * as vscode from 'vscode';
import { messageOf, UserError } from '../core/errors.ts';
import { act, openTerminal, sendTask } from './agent-commands.ts';
import { showAttention } from './attention.ts';
import { replaceCoordinator, signalComplete } from './coordinator-commands.ts';
import type { Fleet } from './fleet.ts';
import { createMesh, openConfig, spawn } from './mesh-commands.ts';
import { answer, discardMessage, openMessage, retryMessage } from './message-commands.ts';
import { Reports } from './reports.ts';
import { forMessage } from './safe-text.ts';
import { type Target, targetsOf } from './targets.ts';

type Handler = (fleet: Fleet, targets: Target[], extra: unknown) => Promise<void>;

/** All that an untrusted window may do. */
const ONLY_LOOKS = new Set(['showLog', 'explain', 'showAttention', 'openMessage']);

async function startDemo(fleet: Fleet): Promise<void> {
  await vscode.commands.executeCommand('txSquirrel.agents.focus');
  await vscode.window.withProgress({ location: { viewId: 'txSquirrel.agents' } }, () => fleet.startDemo());
}

export function registerCommands(fleet: Fleet, output: vscode.LogOutputChannel): vscode.Disposable {
  const reports = new Reports(fleet);
  const handlers: Record<string, Handler> = {
    nudge: (_, targets) => act(fleet, 'nudge', targets),
    reset: (_, targets) => act(fleet, 'reset', targets),
    markDone: (_, targets) => act(fleet, 'done', targets),
    cancelTask: (_, targets) => act(fleet, 'cancel', targets),
    suspend: (_, targets) => act(fleet, 'suspend', targets),
    resume: (_, targets) => act(fleet, 'resume', targets),
    stop: (_, targets) => act(fleet, 'stop', targets),
    showLog: (_, targets) => reports.showLog(targets),
    explain: (_, targets) => reports.explain(targets),
    stopDemo: () => fleet.stopDemo(),
    spawn,
    sendTask,
    openTerminal,
    openConfig,
    createMesh,
    showAttention,
    startDemo,
    answer,
    retryMessage,
    discardMessage,
    openMessage,
    signalComplete,
    replaceCoordinator,
  };

  const register = ([name, handler]: [string, Handler]): vscode.Disposable =>
    vscode.commands.registerCommand(`txSquirrel.${name}`, async (argument: unknown, extra: unknown) => {
      try {
        if (!vscode.workspace.isTrusted && !ONLY_LOOKS.has(name)) {
          throw new UserError(
            'refused',
            'In an untrusted workspace TX Squirrel types and starts nothing.',
            'Trust the folder first.',
          );
        }
        await handler(fleet, targetsOf(fleet, argument), extra);
      } catch (error) {
        if (!(error instanceof UserError)) output.error(error instanceof Error ? error : messageOf(error));
        void vscode.window.showErrorMessage(forMessage(messageOf(error)));
      }
    });
  return vscode.Disposable.from(reports, ...Object.entries(handlers).map(register));
}
