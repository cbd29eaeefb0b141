// Shows an agent's permission prompt or question, and sends the answer that a person picks. It takes no answer as an
// argument, so no other extension, link or keybinding can give one.
import * as vscode from 'vscode';
import { UserError } from '../../core/errors.ts';
import type { Prompt } from '../../core/requests.ts';
import { proposalText } from '../../core/views/peek.ts';
import type { Fleet } from '../fleet.ts';
import { forLabel, forMessage, forSpacedLabel } from '../safe-text.ts';
import { type Target, targetFor } from '../target.ts';
import type { Documents } from '../views/documents.ts';
import { showOutcomes } from './outcomes.ts';
import { textItems, wrapped } from './picker-text.ts';
import { closeProposal, openProposal, proposerInView } from './proposals.ts';
import { reply } from './replies.ts';
import { chooseAgents } from './targets.ts';
import { openTerminal } from './terminals.ts';

interface Item extends vscode.QuickPickItem {
  key?: string;
}

/** The picker covers the top of an editor, so it repeats a proposal that is this short, and leaves a longer one uncovered. */
const REPEATED_LINES = 10;
const REPEATED_CHARACTERS = 800;

function linesOf({ text, proposal }: Prompt): string[] {
  if (!proposal) return text;
  const lines = proposalText(proposal)
    .split('\n')
    .filter((line) => line.trim() !== '');
  const asked = text
    .filter((line) => line.endsWith('?'))
    .slice(-1)
    .map((line) => line.trim());
  if (lines.length <= REPEATED_LINES && lines.join('').length <= REPEATED_CHARACTERS) return [...lines, ...asked];
  const paths = proposal.kind === 'edit' ? proposal.files.map(({ path }) => path) : [];
  return [...paths, `The whole ${proposal.kind} is open in the editor. Escape uncovers it.`, ...asked];
}

/** The dialog's text comes first and cannot be picked, so that a stray Enter answers nothing. */
function pick(id: string, prompt: Prompt): Promise<string | undefined> {
  const { choices, proposal } = prompt;
  const items: Item[] = [
    ...textItems(linesOf(prompt)),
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
    placeholder: 'Pick an answer, or type its number. Escape leaves it waiting.',
    // The person may scroll through the proposal meanwhile.
    ignoreFocusOut: proposal !== undefined,
    sortByLabel: false,
  };
  const picker = Object.assign(vscode.window.createQuickPick<Item>(), options);
  return new Promise<string | undefined>((resolve) => {
    const typedChoice = (): Item | undefined => items.find(({ key }) => key === picker.value.trim().replace(/\.$/, ''));
    picker.onDidChangeValue(() => {
      const typed = typedChoice();
      // With no other choice left in the list, neither Enter nor a click can take one that merely has the digit in its text.
      picker.items = typed ? items.filter((item) => item.key === undefined || item === typed) : items;
      if (typed) picker.activeItems = [typed];
    });
    picker.onDidAccept(() => {
      const key = /^\d+\.?$/.test(picker.value.trim()) ? typedChoice()?.key : picker.selectedItems[0]?.key;
      if (key !== undefined) resolve(key);
    });
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}

export async function answerPrompt(fleet: Fleet, documents: Documents, targets: Target[]): Promise<void> {
  const [agent] = await chooseAgents(fleet, targets.length > 0 ? targets : proposerInView(), 'Answer Prompt', ({ reason }) =>
    ['permission', 'question', 'dialog'].includes(reason ?? ''),
  );
  if (!agent) return;
  const { id, source } = agent;
  if (agent.question) return reply(fleet, [targetFor(agent)]);
  const peek = agent.terminal || agent.host ? undefined : await source.host.client.call('peek', { target: id });
  const prompt = peek?.review ?? peek?.prompt;
  if (!prompt && agent.state !== 'blocked') throw new UserError('refused', `${id} is not asking anything just now.`);
  await closeProposal();
  if (prompt?.proposal)
    await openProposal(documents, targetFor(agent), prompt.proposal, peek?.folder ?? source.host.workspace.root);
  const key = prompt ? await pick(id, prompt) : 'terminal';
  // After Escape the proposal stays, to be read with nothing over it.
  if (key === undefined) return;
  await closeProposal();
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
