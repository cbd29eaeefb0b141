// Commands for the messages that need a person: unread messages and dead letters.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { UserError } from '../../core/errors.ts';
import type { MessageView } from '../../core/views/snapshot.ts';
import { stillWaitsText } from '../../core/views/summary.ts';
import type { Fleet, From } from '../fleet.ts';
import { forMessage } from '../safe-text.ts';
import type { Target } from '../target.ts';
import { mention } from './outcomes.ts';
import { chooseMessage } from './targets.ts';
import * as vscode from 'vscode';

/** A retry that can go at once has its outcome within this time. A later failure has a notification of its own. */
const RETRY_WATCH_MS = 3000;

export async function retryMessage(fleet: Fleet, targets: Target[]): Promise<void> {
  const message = await chooseMessage(fleet, targets, 'Retry Message', ({ delivery }) => delivery === 'failed');
  if (!message) return;
  const { id, source } = message;
  let view: MessageView | undefined = await source.host.client.call('retry', { id });
  for (const end = Date.now() + RETRY_WATCH_MS; (view?.delivery === 'queued' || view?.delivery === 'sent') && Date.now() < end;) {
    await delay(100);
    view = (await source.host.client.state()).messages.find((each) => each.id === id);
  }
  if (view?.delivery === 'failed') throw new UserError('failed', `It failed again: ${view.reason}`);
  if (view?.delivery === 'held' && view.reason !== 'busy')
    void vscode.window.showWarningMessage(forMessage(stillWaitsText(view)));
  else mention('It is queued again.');
}

export async function discardMessage(fleet: Fleet, targets: Target[]): Promise<void> {
  const message = await chooseMessage(fleet, targets, 'Discard Message', ({ delivery }) => delivery !== 'sent');
  await message?.source.host.client.call('discard', { id: message.id });
}

export async function openMessage(fleet: Fleet, targets: Target[]): Promise<void> {
  const message = await chooseMessage(fleet, targets, 'Open Message', () => true);
  if (message) await showMessage(message);
}

export async function showMessage({ file, headline, source }: From<MessageView>): Promise<void> {
  if (file) await vscode.window.showTextDocument(vscode.Uri.file(join(source.host.workspace.messages, file)));
  else void vscode.window.showInformationMessage(forMessage(headline));
}
