// A copy of each message's file lies beside the ledger until the message is archived, since people clean the workspace.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt, lstatOf, writeAtomic } from '../system/files.ts';
import { digest, makeSharedFolder, type Workspace } from './workspace.ts';

const folderOf = (workspace: Workspace): string => join(workspace.private, 'texts');

/** Here and below, `file` is a path from the message folder. */
const copyOf = (workspace: Workspace, file: string): string => join(folderOf(workspace), `${digest(file, 24)}.md`);

/** A copy that cannot be made does not stop the message, whose own file is there. */
export function keepText(workspace: Workspace, file: string, text: string): void {
  try {
    mkdirSync(folderOf(workspace), { recursive: true, mode: 0o700 });
    writeFileSync(copyOf(workspace, file), text, { mode: 0o600 });
  } catch {
    // Half a text must never be put back.
    attempt(() => dropText(workspace, file));
  }
}

export function keptText(workspace: Workspace, file: string): Buffer | undefined {
  const bytes = attempt(() => readFileSync(copyOf(workspace, file)));
  // A power cut can leave a new file empty.
  return bytes?.length ? bytes : undefined;
}

export const dropText = (workspace: Workspace, file: string): void => rmSync(copyOf(workspace, file), { force: true });

/** Writes the file again if it has gone, and never over one that is there. Returns whether it is there now. */
export function restoreText(workspace: Workspace, file: string): boolean {
  const path = join(workspace.messages, file);
  const bytes = lstatOf(path) ? undefined : keptText(workspace, file);
  if (bytes) {
    attempt(() => {
      makeSharedFolder(workspace, dirname(path));
      writeAtomic(path, bytes.toString(), { exclusive: true });
    });
  }
  return lstatOf(path) !== undefined;
}
