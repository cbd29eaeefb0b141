// Shows an agent's permission prompt or question, and sends the answer that a person picks. It takes no answer as an
// argument, so no other extension, link or keybinding can give one.
import { Mutex } from 'async-mutex';
import * as vscode from 'vscode';
import { UserError } from '../../core/errors.ts';
import type { Prompt } from '../../core/requests.ts';
import { plain } from '../../core/text.ts';
import type { AnswerPage } from '../../core/views/answer-page.ts';
import type { Fleet } from '../fleet.ts';
import { forMessage } from '../safe-text.ts';
import { type Target, targetFor } from '../target.ts';
import { AnswerPanel } from '../views/answer-panel.ts';
import type { Documents } from '../views/documents.ts';
import { showOutcomes } from './outcomes.ts';
import { closeEdits, openEdits } from './proposals.ts';
import { reply } from './replies.ts';
import { chooseAgents } from './targets.ts';

/** Only one prompt is open at a time, so that no diff can stand beside another prompt's choices. */
let open: { panel: AnswerPanel; putAway: Promise<void> } | undefined;

function pageOf(id: string, { text, proposal, choices }: Prompt): AnswerPage {
  const page = { heading: `${id} asks`, choices: choices.map(({ key, label }) => ({ key, label: plain(label) })) };
  if (!proposal) return { ...page, text: plain(text.join('\n')), isCode: true };
  const question = plain(text.findLast((line) => line.endsWith('?')) ?? '').trim();
  if (proposal.kind !== 'edit') return { ...page, question, text: plain(proposal.text), isCode: proposal.kind === 'command' };
  const files = proposal.files.map(({ path, isDeleted, movedTo }) =>
    isDeleted ? `Delete ${path}` : movedTo === undefined ? `Write ${path}` : `Move ${path} to ${movedTo}`,
  );
  return { ...page, question, text: plain(files.join('\n')), isCode: false };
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

async function showPrompt(fleet: Fleet, documents: Documents, targets: Target[]): Promise<void> {
  const [agent] = await chooseAgents(fleet, targets, 'Answer Prompt', ({ reason }) =>
    ['permission', 'question', 'dialog'].includes(reason ?? ''),
  );
  if (!agent) return;
  const { id, source } = agent;
  const target = targetFor(agent);
  if (agent.question) return reply(fleet, [target]);
  const peek = agent.terminal || agent.host ? undefined : await source.host.client.call('peek', { target: id });
  const prompt = peek?.review ?? peek?.prompt;
  if (!prompt && agent.state !== 'blocked') throw new UserError('refused', `${id} is not asking anything just now.`);
  open?.panel.close();
  await open?.putAway;
  if (!prompt) return vscode.commands.executeCommand('txSquirrel.openTerminal', target);

  const edits = prompt.proposal?.kind === 'edit' ? prompt.proposal.files : undefined;
  if (edits) await openEdits(documents, edits, peek?.folder ?? source.host.workspace.root);
  const panel = new AnswerPanel(fleet, {
    page: pageOf(id, prompt),
    target,
    column: edits && vscode.ViewColumn.Beside,
    async onAnswer(key) {
      try {
        showOutcomes([await source.host.client.call('answer', { target: id, prompt, key })]);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        void offerAnotherTry(error, target);
      }
      return undefined;
    },
  });
  open = { panel, putAway: panel.closed.then(closeEdits) };
}

/** Two quick clicks take turns, or each could close the other's diff. */
const showing = new Mutex();

export function answerPrompt(fleet: Fleet, documents: Documents, targets: Target[]): Promise<void> {
  return showing.runExclusive(() => showPrompt(fleet, documents, targets));
}
