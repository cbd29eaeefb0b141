// The file from which an agent reads a task of a backlog. It is written only when the task is sent, since the ledger has all
// that is in it, and a thousand files would hold up the supervisor.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Origin, withContext } from '../core/backlog/origin.ts';
import { isPending } from '../core/messages/message.ts';
import { KEPT_TEXT_LIMIT, type Task } from '../core/work/task.ts';
import { attempt, refuseLinks } from '../system/files.ts';
import { dropText, keptText } from './kept-texts.ts';
import { keepOwnText, OWN_TEXTS_FOLDER } from './own-texts.ts';
import type { LedgerTables } from './records.ts';
import type { Workspace } from './workspace.ts';

export const itemFileOf = (id: string): string => `${OWN_TEXTS_FOLDER}/task-${id}.md`;

/** A text that is too long for the ledger has to be written at once. */
export function keepLongText(workspace: Workspace, id: string, text: string, origin: Origin): void {
  if (text.length > KEPT_TEXT_LIMIT) keepOwnText(workspace, `task-${id}`, withContext(text, origin));
}

export const mayHaveFile = (records: LedgerTables, { id, origin, text, attempts }: Task): boolean =>
  !origin || text.length >= KEPT_TEXT_LIMIT || attempts.length > 0 || records.delivery(id) !== undefined;

/** Removes the file that has a task's earlier text. */
export function dropItemText(workspace: Workspace, id: string): void {
  const path = join(workspace.messages, itemFileOf(id));
  refuseLinks(workspace.root, path);
  rmSync(path, { force: true });
  dropText(workspace, itemFileOf(id));
}

/** If the file cannot be written, the task's delivery fails for the lack of it, and says so. */
export function writeItemTextsWhenSent(workspace: Workspace, records: LedgerTables): void {
  records.events.on('delivery', (before, delivery) => {
    const isNew = isPending(delivery) && !(before && isPending(before));
    const { id = '', text = '', origin } = (isNew && records.task(delivery.id)) || {};
    if (origin && !keptText(workspace, itemFileOf(id)))
      attempt(() => keepOwnText(workspace, `task-${id}`, withContext(text, origin)));
  });
}
