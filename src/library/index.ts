// The package's entry: `require('tx-squirrel')`.
import { join } from 'node:path';
import { Client } from '../api/client.ts';
import { withOwner } from '../host/background.ts';
import { openWorkspace, type Workspace } from '../storage/workspace.ts';
import { Manager } from './state-manager.ts';
import type * as Api from './api.d.ts';

export const connect: typeof Api.connect = ({ folder, env = process.env } = {}) => {
  let opened: Workspace | undefined;
  return new Manager(async (request) => {
    // The workspace is not opened before the first call, so that loading the package can neither fail nor touch the disk.
    opened ??= openWorkspace(folder ?? process.cwd(), folder === undefined ? env : { ...env, TX_ROOT: undefined });
    const workspace = opened;
    return withOwner(workspace, join(__dirname, 'tx.js'), () => request(new Client(workspace)));
  });
};

export const StateManager: Api.StateManager = connect();
