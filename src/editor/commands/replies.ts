// Answers a question in a person's own words: one that an agent ended its turn with, or one that it sent as a message.
import * as vscode from 'vscode';
import { messageOf } from '../../core/errors.ts';
import { DEFAULT_POLICY } from '../../core/policy.ts';
import { replyHeader } from '../../core/views/replying.ts';
import type { Header } from '../../storage/message-file.ts';
import { textOf } from '../../storage/own-texts.ts';
import type { Fleet, Source } from '../fleet.ts';
import { forLabel, forMessage } from '../safe-text.ts';
import type { Target } from '../target.ts';
import { markRead, refuseOutside, send } from './agents.ts';
import { FEEDBACK_MS } from './outcomes.ts';
import { textItems } from './picker-text.ts';
import { chooseAgents, chooseMessage } from './targets.ts';

/** A picker with a longer text takes seconds to open. */
const QUESTION_CHARACTERS = 20_000;

/** An input box shows only one line of its prompt, so this is a picker whose list is the question. */
function askWithQuestion(title: string, question: string): Promise<string | undefined> {
  const rest = question.length > QUESTION_CHARACTERS ? ['… Open Message shows the rest.'] : [];
  const items = textItems([...question.slice(0, QUESTION_CHARACTERS).split('\n'), ...rest]);
  const options = {
    items,
    title: forLabel(title),
    placeholder: 'Type your answer, and press Enter',
    ignoreFocusOut: true,
    sortByLabel: false,
  };
  const picker = Object.assign(vscode.window.createQuickPick(), options);
  return new Promise<string | undefined>((resolve) => {
    picker.onDidAccept(() => {
      if (picker.value.trim() !== '') resolve(picker.value);
    });
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}

async function askAndSend(source: Source, title: string, question: string, header: Header): Promise<void> {
  const text = await askWithQuestion(title, question);
  if (text === undefined) return;
  try {
    await send(source, header, text);
    vscode.window.setStatusBarMessage(forLabel(`Sent to ${header.to}.`), FEEDBACK_MS);
  } catch (error) {
    void vscode.window
      .showErrorMessage(forMessage(messageOf(error)), 'Copy My Answer')
      .then((chosen) => chosen && vscode.env.clipboard.writeText(text));
  }
}

export async function reply(fleet: Fleet, targets: Target[]): Promise<void> {
  const [agent] = await chooseAgents(fleet, targets, 'Reply', ({ state, terminal }) => state !== 'killed' && !terminal);
  if (!agent) return;
  refuseOutside([agent]);
  const shown = agent.waitsForInstructions
    ? 'It was stopped, and waits for you to say what to do instead.'
    : (agent.question?.text ?? agent.lastAnswer);
  await markRead(agent);
  await askAndSend(agent.source, `Reply to ${agent.id}`, shown ?? '', replyHeader(agent));
}

export async function answer(fleet: Fleet, targets: Target[]): Promise<void> {
  const question = await chooseMessage(fleet, targets, 'Answer', ({ type, to }) => to === 'user' && /^ask(-human)?$/.test(type));
  if (!question) return;
  const { id, from, source, headline, file } = question;
  const body = textOf(source.host.workspace, { headline, file: file ?? undefined }, DEFAULT_POLICY.maxMessageBytes).trim();
  // A hand-written message can have a headline that its body does not repeat.
  const text = body.replace(/\s+/g, ' ').includes(headline.replace(/…$/, '')) ? body : `${headline}\n${body}`;
  await askAndSend(source, `Answer ${from}`, text, { to: from, type: 'ask-response', 'in-reply-to': id });
}
