// Adds a backlog file, or one of its items, from the editor.
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { ITEM_KINDS } from '../../core/backlog/origin.ts';
import { UserError } from '../../core/errors.ts';
import { summaryOf } from '../../core/views/backlog-words.ts';
import type { AddFileRequest, BacklogText, FileResult } from '../../core/work/backlog-requests.ts';
import { backlogNameOf } from '../../storage/backlog-file.ts';
import { isInside } from '../../system/files.ts';
import type { Fleet, Source } from '../fleet.ts';
import { forMessage } from '../safe-text.ts';
import { mention } from './outcomes.ts';
import { chooseWorkspace } from './targets.ts';
import type { Invocation } from '../target.ts';

/** What a link above a line passes to its command. */
export interface Place {
  uri: string;
  line: number;
  /** The line as it was read. The editor goes on showing a link for a while after an edit has moved its line. */
  text: string;
}

/** Returns the line that a place is on now, or undefined if that line has been changed or removed. */
export function presentLineOf(document: vscode.TextDocument, { line, text }: Place): number | undefined {
  for (let distance = 0; distance < Math.max(line, document.lineCount); distance += 1)
    for (const each of [line + distance, line - distance])
      if (each >= 1 && each <= document.lineCount && document.lineAt(each - 1).text === text) return each;
  return undefined;
}

/** A snapshot lists only some of the tasks, so it may not change when a file is added. */
export const backlogAdded = new vscode.EventEmitter<void>();

export const sourceHolding = ({ workspaces }: Fleet, { fileName }: vscode.TextDocument): Source | undefined =>
  workspaces.find(({ host }) => isInside(host.workspace.root, fileName)) ?? (workspaces.length === 1 ? workspaces[0] : undefined);

export const backlogTextOf = ({ host }: Source, document: vscode.TextDocument): BacklogText => ({
  file: backlogNameOf(host.workspace, document.fileName),
  text: document.getText().replaceAll('\r\n', '\n'),
});

/** Asks what the tasks are if the file leaves that open. Returns undefined if the person backs out. */
async function addBacklog(source: Source, request: AddFileRequest): Promise<FileResult | undefined> {
  try {
    const result = await source.host.client.call('addTaskFile', request);
    backlogAdded.fire();
    const [first, ...others] = result.remarks;
    const more = others.length > 0 ? ` The Problems view has ${others.length} more while the file is open.` : '';
    if (first)
      void vscode.window.showWarningMessage(forMessage(`${basename(request.file)}:${first.line}: ${first.problem}${more}`));
    mention(summaryOf(result));
    return result;
  } catch (error) {
    if (!(error instanceof UserError) || error.code !== 'ambiguous' || request.items) throw error;
    const offered = ITEM_KINDS.filter((kind) => error.remedy.includes(`--items ${kind}`)).map((kind) => ({
      label: `Its ${kind}`,
      items: kind,
    }));
    const picked = await vscode.window.showQuickPick(offered, {
      title: 'Which are the tasks?',
      placeHolder: forMessage(error.problem),
    });
    return picked && addBacklog(source, { ...request, items: picked.items });
  }
}

const isPlace = (value: unknown): value is Place =>
  typeof value === 'object' && value !== null && 'uri' in value && 'line' in value;

const addFromEditor =
  (isOneItem: boolean) =>
  async (fleet: Fleet, _: unknown, { extra: place }: Invocation): Promise<void> => {
    const editor = vscode.window.activeTextEditor;
    const document = isPlace(place) ? await vscode.workspace.openTextDocument(vscode.Uri.parse(place.uri)) : editor?.document;
    if (!document) throw new UserError('usage', 'No backlog file is open.', 'Open a Markdown file with a list of tasks.');
    const line = isPlace(place) ? presentLineOf(document, place) : (editor?.selection.active.line ?? 0) + 1;
    if (isOneItem && line === undefined)
      throw new UserError('refused', 'That line has just been changed, so nothing was added.', 'Click its link again.');
    const source = sourceHolding(fleet, document) ?? (await chooseWorkspace(fleet, []));
    if (source) await addBacklog(source, { ...backlogTextOf(source, document), line: isOneItem ? line : undefined });
  };

export const addItem = addFromEditor(true);
export const addFile = addFromEditor(false);
