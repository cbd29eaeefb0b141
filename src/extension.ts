import * as vscode from 'vscode';
import { messageOf } from './core/errors.ts';
import { registerCommands } from './editor/commands.ts';
import { exportedApi } from './editor/exported-api.ts';
import { Fleet } from './editor/fleet.ts';
import { loadEngine } from './editor/load-engine.ts';
import { tellOfLongTurns } from './editor/long-turns.ts';
import { Notifications } from './editor/notifications.ts';
import { servePortSetting } from './editor/port-setting.ts';
import { forMessage } from './editor/safe-text.ts';
import { showStatus } from './editor/status-bar.ts';
import { offerTx } from './editor/terminal-path.ts';
import { TimelinePanel } from './editor/timeline-panel.ts';
import { Views } from './editor/views.ts';
import type { TxSquirrel } from './library/api.d.ts';

let running: Fleet | undefined;

export function activate(context: vscode.ExtensionContext): TxSquirrel {
  const script = context.asAbsolutePath('dist/tx.js');
  const output = vscode.window.createOutputChannel('TX Squirrel', { log: true });
  const fleet = (running = new Fleet(script, output));
  const views = new Views(fleet, context.workspaceState);
  const timeline = new TimelinePanel(fleet, context.extensionUri, output);
  context.subscriptions.push(
    output,
    views,
    timeline,
    tellOfLongTurns(fleet),
    servePortSetting(fleet),
    new Notifications(fleet, context.workspaceState),
    showStatus(fleet),
    registerCommands(fleet, views, timeline, output),
    vscode.workspace.onDidChangeWorkspaceFolders(() => fleet.attach()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => fleet.attach({ anew: true })),
  );
  const api = exportedApi(fleet, context.subscriptions);
  // The welcome view, and any command, says why.
  if (process.platform === 'win32') return api;
  const watchTerminals = loadEngine().then(({ TerminalAgents }) => context.subscriptions.push(new TerminalAgents(fleet, output)));
  // The editor reports only what goes wrong during activation itself.
  Promise.all([fleet.attach(), watchTerminals]).catch((error: unknown) =>
    vscode.window.showErrorMessage(forMessage(`TX Squirrel could not start: ${messageOf(error)}. Install it again.`)),
  );
  try {
    offerTx(context, script);
  } catch (error) {
    output.warn(`tx is not on the PATH of terminals: ${messageOf(error)}`);
  }
  return api;
}

export const deactivate = (): Promise<void> | undefined => running?.close();
