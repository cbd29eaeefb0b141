// Commands for the tasks that exist: opening them, and dealing with those that need a person.
import * as vscode from 'vscode';
import { runsInTmux } from '../../actions/table.ts';
import { findTask } from '../../api/task-lookup.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import type { Outcome } from '../../core/requests.ts';
import { WHAT_APPROVAL_ALLOWS } from '../../core/views/approval-words.ts';
import { statusWords, taskText } from '../../core/views/task-words.ts';
import type { TaskView } from '../../core/views/tasks.ts';
import type { TaskAction } from '../../core/work/requests.ts';
import type { Fleet, From } from '../fleet.ts';
import { forLabel, forMessage } from '../safe-text.ts';
import { sourceOf, type Target } from '../target.ts';
import type { Documents } from '../views/documents.ts';
import { TASK_OFFERS, taskIcon } from '../views/task-rows.ts';
import { showOutcomes } from './outcomes.ts';
import { agentItem, chooseWorkspace } from './targets.ts';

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
    const found = all.filter(({ id, source }) =>
      named.some((target) => target.task === id && sourceOf(fleet, target) === source),
    );
    if (found.length === 0) throw new UserError('not-found', 'That task is no longer listed.', '"tx task list --all" has it.');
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

const request = (action: TaskAction, { id, source }: From<TaskView>, to?: string): Promise<Outcome> =>
  source.host.client.call('actOnTask', { action, id, to }).catch((error: unknown) => ({ id, ok: false, text: messageOf(error) }));

async function actOnTasks(
  fleet: Fleet,
  targets: Target[],
  action: 'accept' | 'cancel' | 'dismiss',
  title: string,
): Promise<void> {
  const tasks = await chooseTasks(fleet, targets, title, TASK_OFFERS[action]);
  if (tasks.length > 0) showOutcomes(await Promise.all(tasks.map((task) => request(action, task))));
}

export const acceptTasks = (fleet: Fleet, targets: Target[]): Promise<void> =>
  actOnTasks(fleet, targets, 'accept', 'Accept Task');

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
    outcomes.push(await request('retry', task, to));
  }
  if (outcomes.length > 0) showOutcomes(outcomes);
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
