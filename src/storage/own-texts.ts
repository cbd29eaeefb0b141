// The texts of messages that the supervisor writes itself or gets from another machine. They lie in a folder of their own,
// where the inbox does not look, as the ledger has them from the start.
import { join } from 'node:path';
import type { Delivery } from '../core/messages/message.ts';
import { decodeText } from '../system/encoding.ts';
import { attempt, readBounded, writeAtomic } from '../system/files.ts';
import { keepText, keptText } from './kept-texts.ts';
import { parseMessage } from './message-file.ts';
import { makeSharedFolder, type Workspace } from './workspace.ts';

export const OWN_TEXTS_FOLDER = 'from-tx';

/** Stores the text of a message, and returns its path from the message folder. */
export function keepOwnText(workspace: Workspace, id: string, text: string): string {
  makeSharedFolder(workspace, join(workspace.messages, OWN_TEXTS_FOLDER));
  const file = `${OWN_TEXTS_FOLDER}/${id}.md`;
  const content = `${text.trimEnd()}\n`;
  writeAtomic(join(workspace.messages, file), content, { durable: true });
  keepText(workspace, file, content);
  return file;
}

export function textOf(
  workspace: Workspace,
  { inline, file, headline }: Pick<Delivery, 'inline' | 'file' | 'headline'>,
  limitBytes: number,
): string {
  if (inline !== undefined || file === undefined) return inline || headline;
  const bytes = keptText(workspace, file) ?? attempt(() => readBounded(join(workspace.messages, file), limitBytes));
  const text = bytes && attempt(() => decodeText(bytes, file));
  if (text === undefined) return headline;
  return file.startsWith(`${OWN_TEXTS_FOLDER}/`) ? text.trim() : (parseMessage(text)?.body ?? headline);
}
