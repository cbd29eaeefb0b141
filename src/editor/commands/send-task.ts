// Sends a task: one line from an input box, several from a draft, or the selection with its file and range.
import { relative } from 'node:path';
import * as vscode from 'vscode';
import { runsInTmux } from '../../actions/table.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import { templateOfAgent } from '../../core/messages/address.ts';
import type { Outcome } from '../../core/requests.ts';
import type { AgentView } from '../../core/views/snapshot.ts';
import { loadConfig } from '../../storage/config.ts';
import { realPath } from '../../storage/folder-record.ts';
import { attempt, isInside } from '../../system/files.ts';
import type { Fleet, From } from '../fleet.ts';
import { forLabel, forMessage } from '../safe-text.ts';
import { type Invocation, sourceOf, type Target, targetFor } from '../target.ts';
import { refuseOutside } from './agents.ts';
import { showOutcomes } from './outcomes.ts';
import { agentItem, chooseAgents } from './targets.ts';
import { readMesh } from '../../storage/mesh-config.ts';

interface TaskForm {
  agents: From<AgentView>[];
  text: string;
  /** This is undefined for the default check, and empty for none. */
  check?: string;
  /** The selection that goes after the text, with its file and range. */
  quote?: string;
}

const button = (icon: string, tooltip: string): vscode.QuickInputButton => ({ iconPath: new vscode.ThemeIcon(icon), tooltip });

const sending = new Set<vscode.TextDocument>();
/** The check that the person gave last is offered again, and never used unasked. */
let lastCheck = '';

function defaultCheckOf({ agents: [agent] }: TaskForm): string {
  if (!agent || agent.host) return '';
  const { defaultCheck, meshChecks } = loadConfig(agent.source.host.workspace).policy;
  const mesh = templateOfAgent(agent);
  return (meshChecks.has(mesh) ? meshChecks.get(mesh) : defaultCheck)?.command ?? '';
}

/** The path is given from the workspace's root, so that it also holds in an agent's worktree. */
function quoteOf(editor: vscode.TextEditor | undefined, root: string): string | undefined {
  if (!editor || editor.selection.isEmpty) return undefined;
  const { document, selection } = editor;
  const path = realPath(document.fileName) ?? document.fileName;
  const first = selection.start.line + 1;
  // A selection of whole lines ends at the start of the next.
  const last = selection.end.line + (selection.end.character === 0 ? 0 : 1);
  const text = document.getText(selection).trimEnd();
  const fence = '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2) + 1);
  const lines = first === last ? `line ${first}` : `lines ${first}-${last}`;
  return `In ${isInside(root, path) ? relative(root, path) : path}, ${lines}:\n${fence}${document.languageId}\n${text}\n${fence}`;
}

/** Returns whether every agent has its task. */
async function send({ agents, text, check, quote }: TaskForm): Promise<boolean> {
  const whole = [text.trim(), quote].filter(Boolean).join('\n\n');
  const chosen = check === undefined ? undefined : check === '' ? null : { command: check };
  const sendTo = ({ id, source }: From<AgentView>): Promise<Outcome> =>
    source.host.client.call('addTask', { to: id, text: whole, check: chosen }).then(
      (task) => ({ id, ok: task.status !== 'failed', text: task.detail ?? `Task ${task.id} is on its way.` }),
      (error: unknown) => ({ id, ok: false, text: messageOf(error) }),
    );
  const outcomes = await Promise.all(agents.map(sendTo));
  showOutcomes(outcomes);
  return outcomes.every(({ ok }) => ok);
}

const whomOf = ({ agents }: TaskForm): string => (agents.length === 1 ? `${agents[0]?.id}` : `each of ${agents.length} agents`);

function checkWords(form: TaskForm): string {
  const check = form.check ?? defaultCheckOf(form);
  return check ? `It is done once "${check}" passes.` : "It has no check, so the agent's word decides.";
}

/** Resolves with what was typed and the button that was clicked, if any, or with undefined if the person backs out. */
function showBox(
  form: TaskForm,
  buttons: vscode.QuickInputButton[],
): Promise<{ text: string; clicked?: vscode.QuickInputButton } | undefined> {
  const box = Object.assign(vscode.window.createInputBox(), {
    title: forLabel(`Task for ${whomOf(form)}${form.quote ? ', with the selection' : ''}`),
    prompt: forLabel(
      `What should it do? ${checkWords(form)} The buttons above set a check, or open an editor for several lines.`,
    ),
    value: form.text,
    ignoreFocusOut: true,
    buttons,
  });
  return new Promise<Awaited<ReturnType<typeof showBox>>>((resolve) => {
    box.onDidTriggerButton((clicked) => resolve({ text: box.value, clicked }));
    box.onDidAccept(() => resolve({ text: box.value }));
    box.onDidHide(() => resolve(undefined));
    box.show();
  }).finally(() => box.dispose());
}

async function withCheckAsked(form: TaskForm): Promise<TaskForm> {
  const byDefault = defaultCheckOf(form);
  const answer = await vscode.window.showInputBox({
    title: 'Check',
    prompt: "Which command must pass? It runs in the agent's folder. Leave it empty for none.",
    placeHolder: 'npm test',
    value: form.check ?? (byDefault || lastCheck),
    ignoreFocusOut: true,
  });
  if (answer === undefined) return form;
  lastCheck = answer.trim() || lastCheck;
  // A default that is only accepted here stays the workspace's, and so still needs its approval.
  return { ...form, check: answer.trim() === byDefault ? undefined : answer.trim() };
}

/** What is kept of a form whose text is being written in an editor. The editor brings the text back after a reload. */
interface Draft {
  agents: Target[];
  check?: string;
}

const DRAFTS_KEY = 'taskDrafts.v1';

/** The drafts are kept by their documents' addresses. */
const draftsIn = (memory: vscode.Memento): Record<string, Draft> => memory.get(DRAFTS_KEY, {});

function keepDrafts(memory: vscode.Memento, drafts: Record<string, Draft>): void {
  void memory.update(DRAFTS_KEY, drafts);
  void vscode.commands.executeCommand('setContext', 'txSquirrel.taskDrafts', Object.keys(drafts));
}

/** Forgets a draft once its tab is closed, as the next untitled document gets the same address. */
export function followDrafts(memory: vscode.Memento): vscode.Disposable {
  const forgetClosed = (): void => {
    const inputs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(({ input }) => input));
    const open = inputs.flatMap((input) => (input instanceof vscode.TabInputText ? input.uri.toString() : []));
    const drafts = Object.entries(draftsIn(memory));
    if (drafts.length > 0) keepDrafts(memory, Object.fromEntries(drafts.filter(([address]) => open.includes(address))));
  };
  forgetClosed();
  return vscode.window.tabGroups.onDidChangeTabs(({ closed }) => closed.length > 0 && forgetClosed());
}

async function openDraft(form: TaskForm, memory: vscode.Memento): Promise<void> {
  const content = [form.text, form.quote].filter((part) => part !== undefined).join('\n\n');
  const document = await vscode.workspace.openTextDocument({ language: 'markdown', content });
  await vscode.window.showTextDocument(document);
  const address = document.uri.toString();
  keepDrafts(memory, { ...draftsIn(memory), [address]: { agents: form.agents.map(targetFor), check: form.check } });
  const hint = `Write the task for ${whomOf(form)}, then send it here or with the button above the editor. ${checkWords(form)}`;
  void vscode.window.showInformationMessage(forMessage(hint), 'Send Task').then(async (chosen) => {
    if (!chosen || !draftsIn(memory)[address] || document.isClosed) return;
    await vscode.window.showTextDocument(document);
    await vscode.commands.executeCommand('txSquirrel.sendDocument');
  });
}

async function fillIn(start: TaskForm, selection: string | undefined, memory: vscode.Memento): Promise<void> {
  const setCheck = button('beaker', 'Set the Check');
  const severalLines = button('edit', 'Write Several Lines');
  const addSelection = button('list-selection', 'Add the Selection');
  for (let form = start; ;) {
    const answer = await showBox(form, [setCheck, severalLines, ...(selection && !form.quote ? [addSelection] : [])]);
    if (!answer) return;
    form = { ...form, text: answer.text };
    if (answer.clicked === severalLines) return openDraft(form, memory);
    if (answer.clicked === setCheck) form = await withCheckAsked(form);
    else if (answer.clicked === addSelection) form = { ...form, quote: selection };
    // A task that is refused comes back into the box, so that what was typed is not lost.
    else if ((!form.text.trim() && !form.quote) || (await send(form)) || form.agents.length > 1) return;
  }
}

/** A task for a mesh goes to its entry point, and not to each of its agents. If it has none, the person picks one. */
async function firstAgentOf(fleet: Fleet, target: Target): Promise<From<AgentView>[]> {
  const members = fleet
    .agents()
    .filter((agent) => agent.mesh === target.mesh && agent.source === sourceOf(fleet, target) && runsInTmux(agent));
  const [first] = members;
  if (!first) throw new UserError('not-found', `No agent of ${target.mesh} runs.`, 'Start it with "TX: Spawn".');
  const entryPoint = attempt(() => readMesh(first.source.host.workspace, templateOfAgent(first)))?.entryPoint;
  const entry = members.length === 1 ? first : members.find(({ name }) => name === entryPoint);
  const chosen =
    entry ??
    (await vscode.window.showQuickPick(members.map(agentItem), { title: 'Send Task', placeHolder: 'Which agent?' }))?.agent;
  return chosen ? [chosen] : [];
}

async function agentsFor(fleet: Fleet, targets: Target[]): Promise<From<AgentView>[]> {
  const [target] = targets;
  if (target?.mesh !== undefined && targets.every(({ mesh }) => mesh === target.mesh)) return firstAgentOf(fleet, target);
  const agents = await chooseAgents(
    fleet,
    targets.filter((target) => target.agent),
    'Send Task',
    runsInTmux,
  );
  refuseOutside(agents);
  return agents;
}

/** Several selected agents get the same task, each for itself. With the text given as an argument, only the first gets it. */
export async function sendTask(fleet: Fleet, targets: Target[], { extra: given, memory }: Invocation): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const agents = await agentsFor(fleet, targets);
  const [first] = agents;
  if (!first) return;
  if (typeof given !== 'string') await fillIn({ agents, text: '' }, quoteOf(editor, first.source.host.workspace.root), memory);
  else if (given.trim()) await send({ agents: [first], text: given });
}

export async function sendSelection(fleet: Fleet, _: Target[], { memory }: Invocation): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor || editor.selection.isEmpty)
    throw new UserError('usage', 'Nothing is selected.', 'Select the code that the task is about.');
  const agents = await agentsFor(fleet, []);
  const [first] = agents;
  if (first) await fillIn({ agents, text: '', quote: quoteOf(editor, first.source.host.workspace.root) }, undefined, memory);
}

/** Sends a draft to the agents that it was begun for, and any other document to one that the person picks. */
export async function sendDocument(fleet: Fleet, _: Target[], { memory }: Invocation): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  if (!document?.getText().trim()) throw new UserError('usage', 'The task is empty.', 'Write it in the editor first.');
  const draft = draftsIn(memory)[document.uri.toString()];
  const remaining = draft?.agents.filter((target) =>
    sourceOf(fleet, target)?.snapshot?.agents.some(({ id }) => id === target.agent),
  );
  const agents = await agentsFor(fleet, remaining ?? []);
  if (agents.length === 0) return;
  // A second click, while the first is on its way, must not send the task twice.
  if (sending.has(document)) return;
  sending.add(document);
  const isSent = await send({ agents, check: draft?.check, text: document.getText() }).finally(() => sending.delete(document));
  if (isSent && draft && vscode.window.activeTextEditor?.document === document)
    await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
}
