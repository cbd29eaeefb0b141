// Opens the form that starts a run, and pauses, resumes and stops a run.
import * as vscode from 'vscode';
import { UserError } from '../../core/errors.ts';
import { isService } from '../../core/messages/address.ts';
import type { RunFormValues } from '../../core/views/run-form.ts';
import type { RunAction } from '../../core/work/run-requests.ts';
import type { Fleet, Source } from '../fleet.ts';
import { forMessage } from '../safe-text.ts';
import type { Invocation, Target } from '../target.ts';
import type { RunForm } from '../views/run-form.ts';
import { backlogTextOf } from './backlogs.ts';
import { installedClis, withTmuxPath } from './meshes.ts';
import { mention } from './outcomes.ts';
import { chooseWorkspace } from './targets.ts';

/** Each workspace has one form, by its root. */
const forms = new Map<string, RunForm>();

/** Returns the open Markdown file, unless the person probably means the tasks that wait already. */
async function listToOffer(source: Source, document: vscode.TextDocument | undefined): Promise<string | undefined> {
  if (document?.languageId !== 'markdown' || !['file', 'untitled'].includes(document.uri.scheme)) return undefined;
  const { client } = source.host;
  const backlog = backlogTextOf(source, document);
  const tasks = await client.call('tasks', {});
  const hasBacklog = tasks.some(({ status, agent, from }) => status === 'queued' && agent === null && !isService(from));
  if (hasBacklog && !(await client.call('inspectTaskFile', backlog))) return undefined;
  return document.isUntitled ? document.fileName : backlog.file;
}

export async function runBacklog(fleet: Fleet, targets: Target[], { memory }: Invocation): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  const source = await chooseWorkspace(fleet, targets);
  if (!source) return;
  const workspace = await withTmuxPath(source.host.workspace);
  const { root } = workspace;
  const clis = installedClis(workspace).flatMap(({ name, title, unattended }) => (unattended ? { name, title } : []));
  if (clis.length === 0)
    throw new UserError('not-found', 'No CLI that can work in a run is installed.', '"TX: Check Setup" says how to install one.');
  // These have the command line's parser in them, which nothing else in the editor needs.
  const [{ RunForm }, { valuesOf }] = await Promise.all([import('../views/run-form.ts'), import('../run-options.ts')]);
  const key = `runForm.v1 ${root}`;
  const start =
    memory.get<RunFormValues>(key) ?? valuesOf((await source.host.client.call('rememberedRunOptions', {})) ?? {}, root);
  const values = { ...start, clis: start.clis || clis[0]?.name, file: (await listToOffer(source, document)) ?? start.file };
  const open = forms.get(root);
  if (open) return open.reveal();
  const keep = (typed?: RunFormValues): void => void memory.update(key, typed);
  const form = new RunForm({ source, workspace, script: fleet.script, values, clis, keep });
  forms.set(root, form);
  void form.closed.then(() => forms.delete(root));
}

async function confirmsStop({ snapshot }: Source): Promise<boolean> {
  if (!snapshot?.run?.isLive) return true;
  const detail = 'Its agents are ended. What is merged stays, and unfinished tasks go back into the backlog with their work.';
  const question = forMessage(`Stop the run into ${snapshot.run.branch}?`);
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Stop Run')) !== undefined;
}

const actOnRun =
  (action: RunAction) =>
  async (fleet: Fleet, targets: Target[]): Promise<void> => {
    const source = await chooseWorkspace(fleet, targets);
    if (source && (action !== 'stop' || (await confirmsStop(source))))
      mention(await source.host.client.call('actOnRun', { action }));
  };

export const pauseRun = actOnRun('pause');
export const resumeRun = actOnRun('resume');
export const stopRun = actOnRun('stop');
