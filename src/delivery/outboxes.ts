// Moves what agents in a sandbox have written into the message folder, in their own names.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Agent, fileStem } from '../core/agent/agent.ts';
import { messageOf } from '../core/errors.ts';
import { headerFromOutbox } from '../core/messages/from-sandbox.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { formatMessage } from '../storage/message-file.ts';
import { outboxOf } from '../storage/outbox.ts';
import { makeSharedFolder } from '../storage/workspace.ts';
import { digest, listDirectory, writeAtomic } from '../system/files.ts';
import { readArrival } from './arrival.ts';

/** `tx` names each file after the time and the message's id. */
const NAME = /^\d+-([0-9a-f]{8})\.md$/;
/** An agent that floods its outbox must not stall the supervisor. */
const MOVED_AT_ONCE = 20;

type OutboxDeps = Pick<Runtime, 'workspace' | 'config' | 'problems'>;

/** A file that is moved twice, because of a kill, has the same name and the same text both times, and so is one message. */
function move({ workspace, config }: OutboxDeps, agent: string, name: string): void {
  const outbox = outboxOf(workspace, agent);
  const { parsed, stats, refusal } = readArrival(outbox, name, config.policy.maxMessageBytes) ?? {};
  if (parsed && stats) {
    const id = NAME.exec(name)?.[1] ?? digest(name, 8);
    const header = { ...headerFromOutbox(agent, parsed), 'msg-id': id, timestamp: stats.mtime.toISOString() };
    makeSharedFolder(workspace, workspace.messages);
    const text = formatMessage(header, refusal === undefined ? parsed.body : `${parsed.body}\n\n[The rest is left out.]`);
    writeAtomic(join(workspace.messages, `${fileStem(agent)}-${name}`), text, { durable: true });
  }
  rmSync(join(outbox, name), { recursive: true, force: true });
}

/** Returns whether there was anything to move. */
export function emptyOutboxes(deps: OutboxDeps, agents: readonly Agent[]): boolean {
  let hasMoved = false;
  for (const { id } of agents.filter(({ launch }) => launch?.bounds?.sandbox)) {
    const names = listDirectory(outboxOf(deps.workspace, id)).filter((name) => NAME.test(name));
    try {
      for (const name of names.sort().slice(0, MOVED_AT_ONCE)) move(deps, id, name);
      deps.problems.set(`outbox ${id}`, 'delivery', undefined);
    } catch (error) {
      deps.problems.set(`outbox ${id}`, 'delivery', `The messages of ${id} cannot be taken in: ${messageOf(error)}`);
    }
    hasMoved ||= names.length > 0;
  }
  return hasMoved;
}
