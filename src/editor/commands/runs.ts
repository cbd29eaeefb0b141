// Starts a run on the backlog, and pauses, resumes and stops it.
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { callerOf } from '../../adapters/environment.ts';
import { UserError } from '../../core/errors.ts';
import { isService } from '../../core/messages/address.ts';
import { counted } from '../../core/text.ts';
import { planSections, planSentence } from '../../core/views/run-plan.ts';
import type { RunAction, RunRequest } from '../../core/work/run-requests.ts';
import { DEFAULT_RUN } from '../../core/work/run.ts';
import { readBacklogFile } from '../../storage/backlog-file.ts';
import { loadConfig } from '../../storage/config.ts';
import type { Workspace } from '../../storage/workspace.ts';
import type { Fleet, Source } from '../fleet.ts';
import { forLabel, forMessage } from '../safe-text.ts';
import type { Target } from '../target.ts';
import { addBacklog, backlogTextOf } from './backlogs.ts';
import { installedClis, withTmuxPath } from './meshes.ts';
import { mention } from './outcomes.ts';
import { chooseWorkspace } from './targets.ts';

const TITLE = 'Run Backlog';
/** A dialog does not scroll. */
const SHOWN_LINES = 8;

/** Lets the person choose the backlog as it is, or a Markdown list to add to it. Returns false if they back out. */
async function fillBacklog(source: Source): Promise<boolean> {
  const { client, workspace } = source.host;
  const waiting = (await client.call('tasks', {})).filter(
    ({ status, agent, from }) => status === 'queued' && agent === null && !isService(from),
  ).length;
  const open = vscode.window.activeTextEditor?.document;
  const document = open?.languageId === 'markdown' && ['file', 'untitled'].includes(open.uri.scheme) ? open : undefined;
  const items = [
    ...(document ? [{ label: `$(markdown) Add the list in ${forLabel(basename(document.fileName))}`, from: 'editor' }] : []),
    ...(waiting > 0
      ? [{ label: `$(list-ordered) The backlog as it is`, description: counted(waiting, 'task'), from: 'backlog' }]
      : []),
    { label: '$(folder-opened) Add the list in a Markdown file…', from: 'file' },
  ];
  const picked = await vscode.window.showQuickPick(items, { title: TITLE, placeHolder: 'Which tasks?' });
  if (picked?.from === 'editor' && document) return (await addBacklog(source, backlogTextOf(source, document))) !== undefined;
  if (picked?.from === 'file') {
    const [uri] = (await vscode.window.showOpenDialog({ title: TITLE, defaultUri: vscode.Uri.file(workspace.root) })) ?? [];
    return uri !== undefined && (await addBacklog(source, readBacklogFile(workspace, uri.fsPath))) !== undefined;
  }
  return picked !== undefined;
}

async function askForClis(workspace: Workspace): Promise<string[] | undefined> {
  const usable = installedClis(workspace).filter((cli) => cli.unattended);
  if (usable.length === 0)
    throw new UserError('not-found', 'No CLI that can work in a run is installed.', '"TX: Check Setup" says how to install one.');
  if (usable.length === 1) return usable.map(({ name }) => name);
  const items = usable.map(({ name, title }, index) => ({ label: title, name, picked: index === 0 }));
  const picked = await vscode.window.showQuickPick(items, {
    title: TITLE,
    placeHolder: 'Which CLIs do the work?',
    canPickMany: true,
  });
  return picked?.length ? picked.map(({ name }) => name) : undefined;
}

const askFor = (
  prompt: string,
  value: string,
  problemWith?: (text: string) => string | undefined,
): Thenable<string | undefined> =>
  vscode.window.showInputBox({ title: TITLE, prompt, value, ignoreFocusOut: true, validateInput: problemWith });

async function askForRequest({ host, snapshot }: Source): Promise<RunRequest | undefined> {
  const workspace = await withTmuxPath(host.workspace);
  const { defaultCheck, worktreeSetup } = loadConfig(workspace).policy;
  const earlier = snapshot?.run;
  const needsText = (text: string): string | undefined => (text.trim() === '' ? 'This is needed.' : undefined);
  const check = await askFor(
    'The check, which must pass for a task to be merged, such as "npm test"',
    earlier?.check ?? defaultCheck?.command ?? '',
    needsText,
  );
  if (check === undefined) return undefined;
  const setup = await askFor(
    'A command that makes a fresh checkout ready, such as "npm ci", or nothing',
    worktreeSetup?.command ?? '',
  );
  if (setup === undefined) return undefined;
  const branch = await askFor('The branch that gets one commit for each task', earlier?.branch ?? DEFAULT_RUN.branch, needsText);
  if (branch === undefined) return undefined;
  const needsCount = (text: string): string | undefined =>
    /^\s*[1-9]\d{0,2}\s*$/.test(text) ? undefined : 'Give a whole number, such as 4.';
  const agents = await askFor('How many agents work at once', String(earlier?.agents ?? DEFAULT_RUN.agents), needsCount);
  const clis = agents === undefined ? undefined : await askForClis(workspace);
  return clis && { ...callerOf(workspace.env), check, setup, branch: branch.trim(), agents: Number(agents), clis };
}

export async function runBacklog(fleet: Fleet, targets: Target[]): Promise<void> {
  const source = await chooseWorkspace(fleet, targets);
  if (!source) return;
  const { client } = source.host;
  const request = (await fillBacklog(source)) ? await askForRequest(source) : undefined;
  if (!request) return;
  const plan = await client.call('planRun', request);
  const detail = planSections(plan).map(([title, lines]) => {
    const more = lines.length > SHOWN_LINES ? [`and ${lines.length - SHOWN_LINES} more`] : [];
    return [`${title}:`, ...lines.slice(0, SHOWN_LINES).map(forMessage), ...more].join('\n');
  });
  const question = forMessage(`Run ${planSentence(plan).replace(/\.$/, '?')}`);
  if (!(await vscode.window.showInformationMessage(question, { modal: true, detail: detail.join('\n\n') }, 'Start'))) return;
  await client.call('startRun', request);
  await vscode.commands.executeCommand('txSquirrel.tasks.focus');
}

const actOnRun =
  (action: RunAction) =>
  async (fleet: Fleet, targets: Target[]): Promise<void> => {
    const source = await chooseWorkspace(fleet, targets);
    if (source) mention(await source.host.client.call('actOnRun', { action }));
  };

export const pauseRun = actOnRun('pause');
export const resumeRun = actOnRun('resume');
export const stopRun = actOnRun('stop');
