// Keeps the list of other repositories' agents current, for as long as the tree shows it.
import { homedir } from 'node:os';
import { messageOf } from '../core/errors.ts';
import { type Others, OtherWorkspaces } from '../host/other-workspaces.ts';
import { openWorkspace } from '../storage/workspace.ts';
import type { Fleet } from './fleet.ts';
import type * as vscode from 'vscode';

const LOOK_EVERY_MS = 2000;

export function followOtherRepositories(
  fleet: Fleet,
  show: (agents: Others['agents'], problem?: string) => void,
): vscode.Disposable {
  const others = new OtherWorkspaces(fleet.workspaces[0]?.host.workspace ?? openWorkspace(homedir(), process.env));
  let timer: NodeJS.Timeout | undefined;
  let isDisposed = false;

  async function look(): Promise<void> {
    const isOpenHere = (root: string): boolean => fleet.workspaces.some(({ host }) => host.workspace.root === root);
    try {
      const { agents } = await others.look(fleet.views());
      if (!isDisposed) show(agents.filter(({ root }) => !isOpenHere(root)));
    } catch (error) {
      if (!isDisposed) show([], `Other repositories cannot be listed: ${messageOf(error)}`);
    }
    if (!isDisposed) timer = setTimeout(() => void look(), LOOK_EVERY_MS);
  }

  void look();
  return {
    dispose() {
      isDisposed = true;
      clearTimeout(timer);
    },
  };
}
