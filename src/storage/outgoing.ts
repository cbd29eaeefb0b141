// Sending a message is writing a file. That is all that works inside Codex's sandbox, and it needs no owner.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf, UserError } from '../core/errors.ts';
import { attempt, randomHex, statOf, writeAtomic } from '../system/files.ts';
import { ensureLedger } from './ledger-file.ts';
import { formatMessage, type Header, headlineOf } from './message-file.ts';
import { digest, makeSharedFolder, type Workspace } from './workspace.ts';

/** A voucher says that a person sent one exact file. It lies in the private folder, where a sandboxed agent cannot write. */
const voucherPath = (workspace: Workspace, content: string | Buffer): string =>
  join(workspace.private, 'vouched', digest(content, 32));

export function vouch(workspace: Workspace, content: string): void {
  mkdirSync(join(workspace.private, 'vouched'), { recursive: true });
  writeFileSync(voucherPath(workspace, content), '');
}

export const isVouched = (workspace: Workspace, content: Buffer): boolean =>
  statOf(voucherPath(workspace, content)) !== undefined;
export const dropVoucher = (workspace: Workspace, content: Buffer): void =>
  rmSync(voucherPath(workspace, content), { force: true });

function fileName(header: Header, id: string, now: Date): string {
  const parts = [now.getMonth() + 1, now.getDate(), now.getHours(), now.getMinutes(), now.getSeconds()];
  const time = parts.map((part) => String(part).padStart(2, '0')).join('');
  const bare = (text = ''): string => (text.split('/').at(-1) ?? '').replace(/[^\w-]/g, '').slice(0, 24) || 'x';
  return `${time}-${bare(header.type)}-${bare(header.from)}--${bare(header.to)}-${id}.md`;
}

/** Writes a message's file, and returns its id. Once this has returned, the message survives a power cut. */
export function writeMessage(
  workspace: Workspace,
  header: Header,
  body: string,
  options: { byPerson: boolean; limitBytes?: number },
): string {
  const id = randomHex(4);
  const now = new Date();
  const complete = { ...header, 'msg-id': id, headline: header.headline ?? headlineOf(body), timestamp: now.toISOString() };
  const content = formatMessage(complete, body);
  if (Buffer.byteLength(content) > (options.limitBytes ?? Infinity)) {
    const problem = `The message has ${Buffer.byteLength(content)} bytes, over the limit of ${options.limitBytes}.`;
    throw new UserError('refused', problem, 'Put the text in a file and send its path, or raise limits.message_size.');
  }
  // Both of these writes fail in a sandbox, which is why a sandboxed caller cannot enlist an agent.
  attempt(() => {
    ensureLedger(workspace);
    if (options.byPerson) vouch(workspace, content);
  });
  try {
    makeSharedFolder(workspace, workspace.messages);
    writeAtomic(join(workspace.messages, fileName(header, id, now)), content, { durable: true });
  } catch (error) {
    if (error instanceof UserError) throw error;
    const remedy = codeOf(error) === 'ENOSPC' ? 'Free some disk space' : `Check that ${workspace.messages} can be written`;
    throw new UserError('failed', `The message was not stored: ${messageOf(error)}.`, `${remedy}, and send it again.`);
  }
  return id;
}
