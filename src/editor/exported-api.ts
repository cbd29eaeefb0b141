// What other extensions get from `activate`.
import { setTimeout as delay } from 'node:timers/promises';
import { NoOwner } from '../api/client.ts';
import { UserError } from '../core/errors.ts';
import type { TxSquirrel } from '../library/api.d.ts';
import { Manager } from '../library/state-manager.ts';
import type { AskOwner } from '../library/subscription.ts';
import { openWorkspace } from '../storage/workspace.ts';
import type { Fleet } from './fleet.ts';
import * as vscode from 'vscode';

/** A call waits this long for an owner, as this window becomes one, or takes over, by itself. */
const OWNER_WAIT_MS = 10_000;

export function checkTrust(): void {
  if (!vscode.workspace.isTrusted)
    throw new UserError('refused', 'In an untrusted workspace TX Squirrel types and starts nothing.', 'Trust the folder first.');
}

const askOwnerOf =
  (fleet: Fleet, folder: string | undefined): AskOwner =>
  async (request) => {
    const root = folder === undefined ? undefined : openWorkspace(folder, process.env).root;
    await fleet.attached;
    for (const end = Date.now() + OWNER_WAIT_MS; ; await delay(50)) {
      const source = fleet.workspaces.find(({ host }) => root === undefined || host.workspace.root === root);
      if (!source)
        throw new UserError(
          'not-found',
          `${folder ?? 'No folder'} is ${folder ? 'not ' : ''}open in this window.`,
          'Open it first.',
        );
      try {
        return await request(source.host.client);
      } catch (error) {
        if (!(error instanceof NoOwner) || !vscode.workspace.isTrusted || Date.now() > end) throw error;
      }
    }
  };

export function exportedApi(fleet: Fleet, subscriptions: vscode.Disposable[]): TxSquirrel {
  return {
    getAPI(version: unknown, folder?: string) {
      if (version !== 1)
        throw new UserError(
          'usage',
          `This TX Squirrel has version 1 of the API, not ${String(version)}.`,
          'Ask for that, or update it.',
        );
      const manager = new Manager(askOwnerOf(fleet, folder), checkTrust);
      subscriptions.push({ dispose: () => manager.close() });
      return manager;
    },
  };
}
