import { delimiter, dirname } from 'node:path';
import { installTx } from '../storage/shim.ts';
import type * as vscode from 'vscode';

/** Puts `tx` on the PATH of the editor's terminals. */
export function offerTx({ globalStorageUri, environmentVariableCollection }: vscode.ExtensionContext, script: string): void {
  const folder = dirname(installTx(globalStorageUri.fsPath, script));
  environmentVariableCollection.description = 'Adds the `tx` command.';
  // A login shell's profile can undo the change to PATH, so it is applied again once the shell is up.
  environmentVariableCollection.prepend('PATH', folder + delimiter, {
    applyAtProcessCreation: true,
    applyAtShellIntegration: true,
  });
}
