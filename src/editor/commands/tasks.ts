// Commands for the tasks that exist: opening them, and dealing with those that need a person.
import * as vscode from 'vscode';
import { runsInTmux } from '../../actions/table.ts';
import { findTask } from '../../api/task-lookup.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import type { Outcome } from '../../core/requests.ts';
import { WHAT_APPROVAL_ALLOWS } from '../../core/views/approval-words.ts';
import { statusWords, taskText } from '../../core/views/task-words.ts';
import type { TaskView } from '../../core/views/tasks.ts';
import type { TaskAction, TaskSettings } from '../../core/work/requests.ts';
import type { Fleet, From } from '../fleet.ts';
import { forLabel, forMessage } from '../safe-text.ts';
import { sourceOf, type Target, targetFor } from '../target.ts';
import type { Documents } from '../views/documents.ts';
import { TASK_OFFERS, taskIcon } from '../views/task-rows.ts';
import { showOutcomes } from './outcomes.ts';
import { agentItem, chooseWorkspace } from './targets.ts';
import { nextSteps } from '../../core/views/next-steps.ts';

/** Returns the targets' tasks, or else one that the person picks. */
export async function chooseTasks(
  fleet: Fleet,
  targets: Target[],
  title: string,
  fits: (task: TaskView) => boolean,
): Promise<From<TaskView>[]> {
  const all = fleet.all(({ tasks }) => tasks);
  const named = targets.filter(({ task }) => task !== undefined);
  if (named.length > 0) {
    const found: From<TaskView>[] = [];
    for (const { task: id = '', root } of named) {
      const source = sourceOf(fleet, { root });
      if (!source) throw new UserError('not-found', "That task's folder is no longer open.");
      // The review and the report have tasks that no snapshot lists.
      const listed = all.find((task) => task.id === id && task.source === source);
      found.push(listed ?? { ...(await findTask(source.host.client, id, { measure: false })), source });
    }
    // If none of them fits, all are kept, so that the owner says why not.
    return found.some(fits) ? found.filter(fits) : found;
  }
  const items = all
    .filter(fits)
    .toReversed()
    .map((task) => ({
      label: `$(${taskIcon(task).icon}) ${forLabel(task.headline)}`,
      description: forLabel(statusWords(task)),
      task,
    }));
  if (items.length === 0) throw new UserError('not-found', `"${title}" applies to no task just now.`);
  const picked = await vscode.window.showQuickPick(items, { title, placeHolder: 'Which task?', matchOnDescription: true });
  return picked ? [picked.task] : [];
}

export async function openTask(fleet: Fleet, documents: Documents, targets: Target[]): Promise<void> {
  const [task] = await chooseTasks(fleet, targets, 'Open Task', () => true);
  if (!task) return;
  // Measuring can run git, which is too much to do each second while the page shows.
  const read = async (measure: boolean) => taskText(await findTask(task.source.host.client, task.id, { measure }));
  await documents.show(`Task ${task.id}`, await read(vscode.workspace.isTrusted), () => read(false));
}

export const requestAction = (
  action: TaskAction,
  { id, source }: From<TaskView>,
  settings: TaskSettings = {},
): Promise<Outcome> =>
  source.host.client
    .call('actOnTask', { ...settings, action, id })
    .catch((error: unknown) => ({ id, ok: false, text: messageOf(error) }));

async function actOnTasks(fleet: Fleet, targets: Target[], action: 'cancel' | 'dismiss', title: string): Promise<void> {
  const tasks = await chooseTasks(fleet, targets, title, TASK_OFFERS[action]);
  if (tasks.length > 0) showOutcomes(await Promise.all(tasks.map((task) => requestAction(action, task))));
}

export const cancelTasks = (fleet: Fleet, targets: Target[]): Promise<void> =>
  actOnTasks(fleet, targets, 'cancel', 'Cancel Task');
export const dismissTask = (fleet: Fleet, targets: Target[]): Promise<void> =>
  actOnTasks(fleet, targets, 'dismiss', 'Dismiss Task');

/** Returns the agent that the person picks for a task, or undefined if they back out. */
async function askForAgent(fleet: Fleet, { source, agent, headline }: From<TaskView>): Promise<string | undefined> {
  const running = fleet.agents().filter((each) => each.source === source && runsInTmux(each));
  const items = running.map((each) => ({ ...agentItem(each), to: each.id }));
  const own = agent === null ? [] : [{ label: forLabel(agent), description: 'once it has been started again', to: agent }];
  if (items.length + own.length === 0)
    throw new UserError('not-found', 'There are no agents yet.', 'Start one with "TX: Spawn".');
  return (
    await vscode.window.showQuickPick([...items, ...own], { title: forLabel(headline), placeHolder: 'Which agent is to do it?' })
  )?.to;
}

/** Asks for what would make the task fail in the same way again: its own check, or its budget. Returns undefined if the person backs out. */
async function askForCorrection({
  id,
  headline,
  reason,
  checkCommand,
  source,
}: From<TaskView>): Promise<TaskSettings | undefined> {
  const box = { title: forLabel(`Retry: ${headline}`), ignoreFocusOut: true };
  if (reason === 'budget') {
    const { tokenBudget } = await findTask(source.host.client, id, { measure: false });
    const tokens = await vscode.window.showInputBox({
      ...box,
      prompt: 'How many tokens may it use? 0 is no limit.',
      value: String(tokenBudget ?? ''),
      validateInput: (text) => (/^\s*\d{0,15}\s*$/.test(text) ? undefined : 'Give a whole number, such as 500000.'),
    });
    return tokens === undefined ? undefined : { tokenBudget: tokens.trim() === '' ? undefined : Number(tokens) };
  }
  const isChecksFault = reason === 'check-failed' || reason === 'check-not-run' || reason === 'reported';
  if (!isChecksFault || checkCommand === null) return {};
  const prompt = 'Its check. Correct it if it is wrong, or leave it empty for none of its own.';
  const command = (await vscode.window.showInputBox({ ...box, prompt, value: checkCommand }))?.trim();
  if (command === undefined) return undefined;
  return command === checkCommand.trim() ? {} : { check: command === '' ? null : { command } };
}

/** A task whose agent does not run asks for another. */
export async function retryTask(fleet: Fleet, targets: Target[]): Promise<void> {
  const tasks = await chooseTasks(fleet, targets, 'Retry Task', (task) => TASK_OFFERS.retry(task) || TASK_OFFERS.assign(task));
  const outcomes: Outcome[] = [];
  for (const task of tasks) {
    // A task that a run has had goes back into the backlog.
    const hasAgent =
      (task.run && task.status !== 'queued') ||
      task.agent?.includes(':') ||
      task.source.snapshot?.agents.some((agent) => agent.id === task.agent && runsInTmux(agent));
    const to = hasAgent || task.reason === 'check-not-run' ? undefined : await askForAgent(fleet, task);
    if (to === undefined && !hasAgent && task.reason !== 'check-not-run') break;
    const correction = await askForCorrection(task);
    if (!correction) break;
    outcomes.push(await requestAction('retry', task, { ...correction, to }));
  }
  if (outcomes.length > 0) showOutcomes(outcomes);
}

export async function answerTask(fleet: Fleet, targets: Target[]): Promise<void> {
  const [task] = await chooseTasks(fleet, targets, 'Answer Task', TASK_OFFERS.answer);
  if (!task) return;
  const agent = fleet.agents().find(({ currentTask, source }) => source === task.source && currentTask === task.id);
  if (!agent || !TASK_OFFERS.answer(task)) throw new UserError('refused', `Task ${task.id} waits for no answer just now.`);
  const command = nextSteps(agent).includes('answer') ? 'answerPrompt' : 'reply';
  await vscode.commands.executeCommand(`txSquirrel.${command}`, targetFor(agent));
}

export async function approveChecks(fleet: Fleet, targets: Target[]): Promise<void> {
  const source = await chooseWorkspace(fleet, targets);
  if (!source) return;
  const { client, workspace } = source.host;
  const commands = (await client.call('checkCommands', {})).map(({ command }) => command);
  if (commands.length === 0)
    throw new UserError('not-found', `${workspace.config} names no check or set-up, so there is nothing to approve.`);
  const question = 'Approve the checks of .tx/config.json?';
  const detail = [WHAT_APPROVAL_ALLOWS, '', ...commands.map(forMessage)].join('\n');
  if (await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Approve'))
    await client.call('approveCommands', { commands });
}
