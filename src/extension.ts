import * as vscode from 'vscode';
import { messageOf } from './core/errors.ts';
import { registerCommands } from './editor/commands.ts';
import { Fleet } from './editor/fleet.ts';
import { Notifications } from './editor/notifications.ts';
import { showStatus } from './editor/status-bar.ts';
import { offerTx } from './editor/terminal-path.ts';
import { AgentTree } from './editor/tree.ts';

let running: Fleet | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const script = context.asAbsolutePath('dist/tx.js');
  const output = vscode.window.createOutputChannel('TX Squirrel', { log: true });
  const fleet = (running = new Fleet(script, output));
  context.subscriptions.push(
    output,
    new AgentTree(fleet),
    new Notifications(fleet, context.workspaceState),
    showStatus(fleet),
    registerCommands(fleet, output),
    vscode.workspace.onDidChangeWorkspaceFolders(() => fleet.attach()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => fleet.attach({ anew: true })),
  );
  void fleet.attach();
  try {
    offerTx(context, script);
  } catch (error) {
    output.warn(`tx is not on the PATH of terminals: ${messageOf(error)}`);
  }
}

export const deactivate = (): Promise<void> | undefined => running?.close();
