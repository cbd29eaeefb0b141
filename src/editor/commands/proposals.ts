// Opens the edits that an agent asks permission for, in the editor's diff.
import { basename, resolve } from 'node:path';
import * as vscode from 'vscode';
import { type FileEdit, sidesOfEdit } from '../../core/agent/proposals.ts';
import { messageOf } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import { decodeText } from '../../system/encoding.ts';
import { randomHex, readBounded } from '../../system/files.ts';
import type { Documents } from '../views/documents.ts';

const FILE_LIMIT_BYTES = 16 * 1024 * 1024;
const QUERY_PREFIX = 'proposal-';
const SEVERAL_FILES_TITLE = 'Proposed edits';

const isProposal = ({ input, label }: vscode.Tab): boolean =>
  input instanceof vscode.TabInputTextDiff
    ? input.modified.query.startsWith(QUERY_PREFIX)
    : label.startsWith(SEVERAL_FILES_TITLE);

export async function closeEdits(): Promise<void> {
  const { tabGroups } = vscode.window;
  // A tab that the person has closed meanwhile makes this fail, and is then no longer in the way.
  await tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs.filter(isProposal))).then(undefined, () => undefined);
}

function readPresent(path: string): string {
  try {
    return decodeText(readBounded(path, FILE_LIMIT_BYTES, { follow: true }) ?? Buffer.alloc(0), path);
  } catch (error) {
    return `This file cannot be shown: ${messageOf(error)}`;
  }
}

export async function openEdits(documents: Documents, edits: readonly FileEdit[], folder: string): Promise<void> {
  const query = QUERY_PREFIX + randomHex(4);
  const sidesOf = (edit: FileEdit) => {
    const path = resolve(folder, edit.path);
    const { before, after, isWhole } = sidesOfEdit(edit, readPresent(path));
    return {
      title: `${oneLine(basename(path))} (proposed${isWhole ? '' : ', only the parts that it replaces'})`,
      before: documents.keep({ path, query: `${query}-before` }, before),
      after: documents.keep({ path: resolve(folder, edit.movedTo ?? path), query }, after),
    };
  };
  const files = edits.map(sidesOf);
  const [only] = files.length === 1 ? files : [];
  if (only) await vscode.commands.executeCommand('vscode.diff', only.before, only.after, only.title, { preview: false });
  else
    await vscode.commands.executeCommand(
      'vscode.changes',
      SEVERAL_FILES_TITLE,
      files.map(({ before, after }) => [after, before, after]),
    );
}
