// Serves the HTTP API on the port that the settings name, for the window's first workspace.
import type { Server } from 'node:http';
import type { Client } from '../api/client.ts';
import { messageOf } from '../core/errors.ts';
import type { Fleet } from './fleet.ts';
import { loadEngine } from './load-engine.ts';
import { forMessage } from './safe-text.ts';
import * as vscode from 'vscode';

/** Another window may have the port, and give it up when it closes. */
const RETRY_MS = 5000;

export function servePortSetting(fleet: Fleet): vscode.Disposable {
  let current: { port: number; client: Client; server?: Server; timer?: NodeJS.Timeout } | undefined;

  const close = (): void => {
    clearTimeout(current?.timer);
    current?.server?.close().closeAllConnections();
    current = undefined;
  };

  const open = async (wanted: NonNullable<typeof current>): Promise<void> => {
    try {
      wanted.server = await (await loadEngine()).openPort(wanted.client, wanted.port);
      if (current !== wanted) wanted.server.close();
    } catch (error) {
      if (current !== wanted) return;
      if (!wanted.timer)
        void vscode.window.showWarningMessage(forMessage(`This window does not serve the HTTP API. ${messageOf(error)}`));
      wanted.timer = setTimeout(() => void open(wanted), RETRY_MS);
    }
  };

  const update = (): void => {
    const port = vscode.workspace.isTrusted ? vscode.workspace.getConfiguration('txSquirrel').get('port', 0) : 0;
    const client = port ? fleet.workspaces[0]?.host.client : undefined;
    if (current?.client === client && (!client || current?.port === port)) return;
    close();
    if (!client) return;
    current = { port, client };
    void open(current);
  };
  return vscode.Disposable.from(fleet.onDidChange(update), vscode.workspace.onDidChangeConfiguration(update), { dispose: close });
}
