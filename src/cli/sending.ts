// What `tx msg` and `tx done` share: writing the file, then finding out what became of it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Sandboxed } from '../api/client.ts';
import { messageOf, UserError } from '../core/errors.ts';
import { messageView, type MessageView } from '../core/views/snapshot.ts';
import { ledgerPath } from '../storage/ledger-file.ts';
import { formatMessage, type Header } from '../storage/message-file.ts';
import { writeMessage } from '../storage/outgoing.ts';
import type { Workspace } from '../storage/workspace.ts';
import { decodeText } from '../system/encoding.ts';
import { attempt, randomHex, writeAtomic } from '../system/files.ts';
import { ask, warn } from './session.ts';

/** No config can set a lower limit, so a shorter message need not wait for the config to load. */
const ALWAYS_FITS_BYTES = 512;
const STDIN_LIMIT_BYTES = 16 * 1024 * 1024;
const OWNER_WAIT_MS = 3000;

export async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > STDIN_LIMIT_BYTES)
      throw new UserError('refused', 'The input is too long for a message.', 'Send the path of a file instead.');
    chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks), 'Standard input');
}

/** Returns whether a command's text is to come from standard input, and not from its words. */
export const isForStdin = (words: readonly string[]): boolean => words.length === 0 || words.join(' ') === '-';

/** Returns a command's text. A person who has to type it is told how to end it. */
export async function readText(words: readonly string[], what: 'message' | 'reply' | 'task' | 'revision'): Promise<string> {
  if (!isForStdin(words)) return words.join(' ');
  if (process.stdin.isTTY) console.error(`Type the ${what}, and end it with Ctrl-D.`);
  return readStdin();
}

/** Writes a message into the outbox of the sandbox that this command runs in, and returns its id. Outside one it does nothing. */
export function sendFromSandbox(header: Header, body: string): string | undefined {
  const { TX_OUTBOX: outbox } = process.env;
  if (!outbox) return undefined;
  const id = randomHex(4);
  writeAtomic(join(outbox, `${Date.now()}-${id}.md`), formatMessage(header, body), { durable: true });
  return id;
}

export async function store(workspace: Workspace, header: Header, body: string, { byPerson = false } = {}): Promise<string> {
  const long = Buffer.byteLength(body) > ALWAYS_FITS_BYTES;
  const limitBytes = long ? (await import('../storage/config.ts')).loadConfig(workspace).policy.maxMessageBytes : undefined;
  return writeMessage(workspace, header, body, { byPerson, limitBytes });
}

/** Looks the message up in the ledger, which a sandbox lets us read although it blocks sockets. */
async function fromLedger(workspace: Workspace, id: string): Promise<MessageView | undefined> {
  for (const end = Date.now() + OWNER_WAIT_MS; Date.now() < end; await delay(100)) {
    if (!attempt(() => readFileSync(ledgerPath(workspace)).includes(`["${id}",`))) continue;
    const delivery = (await import('../storage/ledger-reader.ts')).readLedger(workspace).records.delivery(id);
    if (delivery) return messageView(delivery);
  }
  warn('The message is stored, but no supervisor has taken it in yet. It is delivered once an editor or "tx serve" runs here.');
  return undefined;
}

/**
 * Returns what became of a stored message, or undefined if that is not known yet. The message is safe whatever happens
 * here, so this throws only if the message itself has failed.
 */
export async function followUp(
  workspace: Workspace,
  id: string,
  { awaitsTyping = false } = {},
): Promise<MessageView | undefined> {
  let view: MessageView | undefined;
  try {
    view = (await ask((client) => client.call('intake', { id, awaitsTyping }, OWNER_WAIT_MS * 2), workspace)) ?? undefined;
  } catch (error) {
    if (error instanceof Sandboxed) view = await fromLedger(workspace, id);
    else warn(`The message is stored, and is delivered once a supervisor runs. ${messageOf(error)}`);
  }
  if (view?.delivery === 'failed' || view?.delivery === 'discarded') {
    throw new UserError('failed', `Not delivered: ${view.reason}`, `Its text is kept in ${workspace.messages}/${view.file}`);
  }
  return view;
}
