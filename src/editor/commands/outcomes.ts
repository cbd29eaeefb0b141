// Tells the person what became of a request.
import * as vscode from 'vscode';
import type { Outcome } from '../../core/requests.ts';
import { forLabel, forMessage } from '../safe-text.ts';

const FEEDBACK_MS = 4000;

/** Says something in the status bar, for a moment. */
export const mention = (text: string): void => void vscode.window.setStatusBarMessage(forLabel(text), FEEDBACK_MS);

/** A failure is shown as a warning. Success is only mentioned in the status bar, unless it leaves a worktree to look after. */
export function showOutcomes(outcomes: readonly Outcome[]): void {
  for (const { text, keptWorktree } of outcomes) if (keptWorktree) void vscode.window.showInformationMessage(forMessage(text));
  const failures = outcomes.filter(({ ok }) => !ok).map(({ id, text }) => (text.includes(id) ? text : `${id}: ${text}`));
  if (failures.length > 0) void vscode.window.showWarningMessage(forMessage(failures.join(' ')));
  else mention(outcomes.map(({ id, text }) => `${id}: ${text}`).join(' '));
}

/** Shows progress for as long as the request takes, and then what became of it. */
export async function showRequest(title: string, request: () => Promise<readonly Outcome[]>): Promise<void> {
  showOutcomes(await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, request));
}
