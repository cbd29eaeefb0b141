// Lists who needs a person, and what can be done about each. The status bar, the Needs You view and a key lead here.
import * as vscode from 'vscode';
import { byWait, cannotPass, type Need, needsOf } from '../../core/views/needs.ts';
import type { TaskView } from '../../core/views/tasks.ts';
import type { Fleet, From } from '../fleet.ts';
import { forLabel } from '../safe-text.ts';
import { type StepCommand, stepCommandsFor } from '../step-commands.ts';
import { sourceOf, type Target } from '../target.ts';
import { NEED_ICONS } from '../views/need-rows.ts';
import { TASK_OFFERS } from '../views/task-rows.ts';
import { mention } from './outcomes.ts';

const choice = (title: string, command: string, icon: string): StepCommand => ({ title, command, icon });

function taskChoices(task: TaskView): StepCommand[] {
  const offers: [keyof typeof TASK_OFFERS, StepCommand][] = [
    ['approve', choice('Approve Checks', 'approveChecks', 'workspace-trusted')],
    ['accept', choice('Accept', 'acceptTask', 'check')],
    ['revise', choice('Revise', 'reviseTask', 'comment-discussion')],
    ['retry', choice('Retry', 'retryTask', 'refresh')],
    ['reject', choice('Reject', 'rejectTask', 'discard')],
    ['dismiss', choice('Dismiss', 'dismissTask', 'bell-slash')],
    ['cancel', choice('Cancel Task', 'cancelTask', 'close')],
  ];
  return [
    ...(task.status === 'held' ? [choice('Review', 'reviewTask', 'diff-multiple')] : []),
    choice('Open Task', 'openTask', 'go-to-file'),
    ...offers.flatMap(([name, each]) => (TASK_OFFERS[name](task) ? each : [])),
  ];
}

function choicesFor({ kind, agent, notice, task }: Need): StepCommand[] {
  if (task) return taskChoices(task);
  if (notice?.run !== undefined)
    return [choice('Resume Run', 'resumeRun', 'debug-continue'), choice('Stop Run', 'stopRun', 'debug-stop')];
  const open = choice('Open Terminal', 'openTerminal', 'terminal');
  const read = choice('Open Message', 'openMessage', 'go-to-file');
  if (notice?.lostAgents) return [choice('Resume Conversations', 'resumeConversation', 'history')];
  if (agent?.terminal) return [open];
  if (agent) {
    const steps = stepCommandsFor(agent);
    return agent.host && steps.length > 0 ? steps : [...steps, open];
  }
  if (kind === 'question') return [choice('Answer', 'answer', 'reply'), read];
  if (kind === 'dead-letter')
    return [choice('Retry', 'retryMessage', 'refresh'), choice('Discard', 'discardMessage', 'close'), read];
  if (notice?.coordinator !== undefined)
    return [choice('Replace', 'replaceCoordinator', 'arrow-swap'), choice('Signal Complete', 'signalComplete', 'check-all')];
  if (kind === 'held')
    return [...(notice?.agent === undefined ? [] : [open]), choice('Discard', 'discardMessage', 'close'), read];
  return notice?.agent === undefined ? [read] : [open];
}

const allNeeds = (fleet: Fleet): From<Need>[] => fleet.all(needsOf).sort(byWait);

function targetOf({ source, agent, notice }: From<Need>): Target {
  return {
    root: source.host.workspace.root,
    agent: agent?.id ?? notice?.agent,
    episode: agent?.episode,
    message: notice?.message,
    coordinator: notice?.coordinator,
    task: notice?.task,
  };
}

/** Runs the choice whose button was clicked. Without one, it goes straight to a question, and otherwise asks what to do. */
async function attendTo(need: From<Need>, clicked?: StepCommand): Promise<void> {
  const choices = choicesFor(need);
  const direct = choices.length === 1 || ['prompt', 'question', 'instructions'].includes(need.kind) ? choices[0] : undefined;
  const menu = choices.map((each) => ({ ...each, label: `$(${each.icon}) ${each.title}` }));
  const chosen = clicked ?? direct ?? (await vscode.window.showQuickPick(menu, { title: forLabel(need.text) }));
  const targets = need.notice?.lostAgents?.map((agent) => ({ ...targetOf(need), agent })) ?? targetOf(need);
  if (chosen) await vscode.commands.executeCommand(`txSquirrel.${chosen.command}`, targets);
}

export async function showAttention(fleet: Fleet): Promise<void> {
  const items = allNeeds(fleet).map((need) => ({
    label: `$(${NEED_ICONS[need.kind].icon}) ${forLabel(need.text)}`,
    description: forLabel(need.about),
    buttons: choicesFor(need).map((each) => ({ ...each, tooltip: each.title, iconPath: new vscode.ThemeIcon(each.icon) })),
    need,
  }));
  if (items.length === 0) return vscode.commands.executeCommand('txSquirrel.agents.focus');
  type Item = (typeof items)[number];
  const picker = Object.assign(vscode.window.createQuickPick<Item>(), {
    items,
    title: 'Needs attention',
    matchOnDescription: true,
  });
  const picked = await new Promise<{ item: Item | undefined; button?: StepCommand } | undefined>((resolve) => {
    picker.onDidTriggerItemButton(({ item, button }) => resolve({ item, button: item.buttons.find((each) => each === button) }));
    picker.onDidAccept(() => resolve({ item: picker.selectedItems[0] }));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  });
  picker.dispose();
  if (picked?.item) await attendTo(picked.item.need, picked.button);
}

let lastOffered: Need | undefined;

/** Attends to the row that was clicked, or else to the longest wait. Asked again while that one waits, it takes the next. */
export async function attend(fleet: Fleet, [target]: Target[]): Promise<void> {
  const needs = allNeeds(fleet).filter(cannotPass);
  const skipped = needs.findIndex(({ key, since }) => key === lastOffered?.key && since === lastOffered.since);
  const need = target?.need
    ? needs.find(({ key, source }) => key === target.need && source === sourceOf(fleet, target))
    : (needs[skipped + 1] ?? needs[0]);
  if (!target?.need) lastOffered = need;
  if (need) await attendTo(need);
  else mention(target?.need ? 'That has been dealt with.' : 'Nothing needs you.');
}
