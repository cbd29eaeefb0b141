// Shows an agent's permission prompt or question, and sends the answer that a person picks. It takes no answer as an
// argument, so no other extension, link or keybinding can give one.
import * as vscode from 'vscode';
import { UserError } from '../../core/errors.ts';
import type { Prompt } from '../../core/requests.ts';
import { plain } from '../../core/text.ts';
import type { Fleet } from '../fleet.ts';
import { forLabel, forMessage, forSpacedLabel } from '../safe-text.ts';
import { type Target, targetFor } from '../target.ts';
import { openTerminal } from './agents.ts';
import { showOutcomes } from './outcomes.ts';
import { chooseAgents } from './targets.ts';

/** A line that is cut off could hide the part that matters, and the picker is as wide as about 45 of the widest letters. */
const LINE_WIDTH = 84;
const widthOf = (character: string): number => (/[\sa-ln-vx-z.,:;'"|/()[\]-]/.test(character) ? 1 : 1.9);

interface Item extends vscode.QuickPickItem {
  key?: string;
}

function wrapped(line: string): string[] {
  const characters = Array.from(plain(line));
  let width = 0;
  const over = characters.findIndex((character) => {
    width += widthOf(character);
    return width > LINE_WIDTH;
  });
  if (over < 0) return [characters.join('')];
  const space = characters.lastIndexOf(' ', over) + 1;
  const cut = space > over / 3 ? space : over;
  return [characters.slice(0, cut).join(''), ...wrapped(characters.slice(cut).join(''))].filter(Boolean);
}

/** The dialog's text comes first and cannot be picked, so that a stray Enter answers nothing. */
function pick(id: string, { text, choices }: Prompt): Promise<string | undefined> {
  const items: Item[] = [
    ...text.flatMap(wrapped).map((line) => ({ label: forSpacedLabel(line), alwaysShow: true })),
    { label: 'Your answer', kind: vscode.QuickPickItemKind.Separator },
    ...choices.map(({ key, label }) => {
      const [first = '', ...rest] = wrapped(`${key}. ${label}`);
      return { key, label: `$(arrow-small-right) ${forSpacedLabel(first)}`, detail: forSpacedLabel(rest.join('')) || undefined };
    }),
    { key: 'terminal', label: '$(terminal) Open Terminal' },
  ];
  const options = {
    items,
    title: forLabel(`${id} asks`),
    placeholder: 'Pick an answer. Escape leaves it waiting.',
    sortByLabel: false,
  };
  const picker = Object.assign(vscode.window.createQuickPick<Item>(), options);
  return new Promise<string | undefined>((resolve) => {
    picker.onDidAccept(() => {
      const key = picker.selectedItems[0]?.key;
      if (key !== undefined) resolve(key);
    });
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}

export async function answerPrompt(fleet: Fleet, targets: Target[]): Promise<void> {
  const [agent] = await chooseAgents(fleet, targets, 'Answer Prompt', ({ reason }) =>
    ['permission', 'question', 'dialog'].includes(reason ?? ''),
  );
  if (!agent) return;
  const { id, source } = agent;
  const prompt = agent.terminal || agent.host ? null : (await source.host.client.call('peek', { target: id })).prompt;
  if (!prompt && agent.state !== 'blocked') throw new UserError('refused', `${id} is not asking anything just now.`);
  const key = prompt ? await pick(id, prompt) : 'terminal';
  if (key === undefined) return;
  if (!prompt || key === 'terminal') return openTerminal(fleet, [targetFor(agent)]);
  try {
    showOutcomes([await source.host.client.call('answer', { target: id, prompt, key })]);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    void offerAnotherTry(error, targetFor(agent));
  }
}

/** The prompt is not shown again by itself, because a second click could land on a choice that nobody has read. */
async function offerAnotherTry(error: UserError, target: Target): Promise<void> {
  const button = await vscode.window.showWarningMessage(
    forMessage(error.message),
    { title: 'Show Prompt', command: 'answerPrompt' },
    { title: 'Open Terminal', command: 'openTerminal' },
  );
  if (button) await vscode.commands.executeCommand(`txSquirrel.${button.command}`, target);
}
