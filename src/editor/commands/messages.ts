// Commands for the messages that need a person: questions, unread messages and dead letters.
import { join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import type { MessageView } from '../../core/views/snapshot.ts';
import type { Fleet, From } from '../fleet.ts';
import { forMessage } from '../safe-text.ts';
import type { Target } from '../target.ts';
import { askForText, send } from './agents.ts';
import { chooseMessage } from './targets.ts';
import * as vscode from 'vscode';

export async function answer(fleet: Fleet, targets: Target[]): Promise<void> {
  const question = await chooseMessage(fleet, targets, 'Answer', ({ type, to }) => to === 'user' && /^ask(-human)?$/.test(type));
  if (!question) return;
  const { id, from, source, headline } = question;
  const text = await askForText(
    `Answer ${from}`,
    source.snapshot?.notices.find(({ message }) => message === id)?.text ?? headline,
  );
  if (text?.trim()) await send(source, { to: from, type: 'ask-response', 'in-reply-to': id }, text);
}

export async function retryMessage(fleet: Fleet, targets: Target[]): Promise<void> {
  const message = await chooseMessage(fleet, targets, 'Retry Message', ({ delivery }) => delivery === 'failed');
  const view = await message?.source.host.client.call('retry', { id: message.id });
  if (view?.delivery === 'failed') throw new UserError('failed', `It failed again: ${view.reason}`);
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
