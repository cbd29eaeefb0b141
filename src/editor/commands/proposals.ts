// Opens what an agent asks permission for: an edit as a diff, and a plan or a long command as a document.
import { basename, resolve } from 'node:path';
import * as vscode from 'vscode';
import { type FileEdit, type Proposal, sidesOfEdit } from '../../core/agent/proposals.ts';
import { messageOf } from '../../core/errors.ts';
import { oneLine, plain } from '../../core/text.ts';
import { decodeText } from '../../system/encoding.ts';
import { randomHex, readBounded } from '../../system/files.ts';
import type { Target } from '../target.ts';
import type { Documents } from '../views/documents.ts';

const FILE_LIMIT_BYTES = 16 * 1024 * 1024;
/** package.json puts the button that brings the choices back on a document whose address has this. */
const QUERY_PREFIX = 'proposal-';
const SEVERAL_FILES_TITLE = 'Proposed edits';
/** The picker with the choices covers this much of the editor, and no part of a command may lie under it. */
const ROOM_FOR_PICKER = '\n'.repeat(12);

/** Only one proposal is open at a time. This is the agent that made it. */
let proposer: Target | undefined;

function isProposal({ input, label }: vscode.Tab): boolean {
  if (input instanceof vscode.TabInputTextDiff) return input.modified.query.startsWith(QUERY_PREFIX);
  return input instanceof vscode.TabInputText ? input.uri.query.startsWith(QUERY_PREFIX) : label.startsWith(SEVERAL_FILES_TITLE);
}

/** Returns the agent whose proposal the person is looking at. */
export function proposerInView(): Target[] {
  const { activeTab } = vscode.window.tabGroups.activeTabGroup;
  return proposer && activeTab && isProposal(activeTab) ? [proposer] : [];
}

export async function closeProposal(): Promise<void> {
  const { tabGroups } = vscode.window;
  if (proposer) await tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs.filter(isProposal)));
  proposer = undefined;
}

function readPresent(path: string): string {
  try {
    return decodeText(readBounded(path, FILE_LIMIT_BYTES, { follow: true }) ?? Buffer.alloc(0));
  } catch (error) {
    return `This file cannot be shown: ${messageOf(error)}`;
  }
}

export async function openProposal(documents: Documents, agent: Target, proposal: Proposal, folder: string): Promise<void> {
  proposer = agent;
  const query = QUERY_PREFIX + randomHex(4);
  const options = { preview: false, preserveFocus: true };
  if (proposal.kind !== 'edit') {
    const path = proposal.kind === 'plan' ? '/plan.md' : '/command.sh';
    await vscode.window.showTextDocument(documents.keep({ path, query }, ROOM_FOR_PICKER + plain(proposal.text)), options);
    return;
  }
  const sidesOf = (edit: FileEdit) => {
    const path = resolve(folder, edit.path);
    const { before, after, isWhole } = sidesOfEdit(edit, readPresent(path));
    return {
      title: `${oneLine(basename(path))} (proposed${isWhole ? '' : ', only the parts that it replaces'})`,
      before: documents.keep({ path, query: `${query}-before` }, before),
      after: documents.keep({ path: resolve(folder, edit.movedTo ?? path), query }, after),
    };
  };
  const files = proposal.files.map(sidesOf);
  const [only] = files.length === 1 ? files : [];
  if (only) await vscode.commands.executeCommand('vscode.diff', only.before, only.after, only.title, options);
  else
    await vscode.commands.executeCommand(
      'vscode.changes',
      SEVERAL_FILES_TITLE,
      files.map(({ before, after }) => [after, before, after]),
    );
}
