// Everything that is ever typed into an agent.
import { type Agent, pendingTurnOf, TURN_QUESTION_PREFIX } from '../agent/agent.ts';
import { oneLine, plain, shellWord } from '../text.ts';
import { isPerson, SUPERVISOR } from './address.ts';
import type { Delivery } from './message.ts';

/** Past either limit Claude Code wraps a paste and tells the model to be wary of orders in it. */
export const INLINE_CHARACTERS = 800;
const INLINE_LINES = 3;
const GENTLE_NUDGES = 2;

export interface AgentPaths {
  /** A `tx` that needs no PATH or environment, as an adopted agent has neither. */
  tx: string;
  messages: string;
}

/**
 * The marker starts every text. It keeps a leading `/` or `!` from being a command, and is the receipt to look for in the
 * log.
 */
export const marker = (id: string): string => `[tx ${id}]`;

/** Returns the body as it could be typed, or undefined if it cannot be. `@file` would make Claude Code attach that file. */
export function inlineOf(body: string): string | undefined {
  if (body.length > INLINE_CHARACTERS * 2) return undefined;
  const text = plain(body).trim();
  return text.length <= INLINE_CHARACTERS && text.split('\n').length <= INLINE_LINES && !text.includes('@') ? text : undefined;
}

export const safeLine = (text: string, limit: number): string => oneLine(text, limit).replaceAll('@', '(at)');

// The last space keeps a final `\` from turning Enter into a newline, and a final `$x` from opening a completion.
const compose = (id: string, ...parts: string[]): string => `${marker(id)} ${parts.filter(Boolean).join(' ')} `;

const howToFinish = (tx: string, taskId: string): string =>
  `When it is finished, run \`${shellWord(tx)} done --task ${taskId}\` (a summary in quotes may follow).`;

const whereToRead = (delivery: Delivery | undefined, { messages }: AgentPaths): string =>
  delivery?.file ? `Read it in full at ${messages}/${delivery.file} first.` : '';

function senderLabel({ type, opensTask, status, inReplyTo, from }: Delivery): string {
  if (from === SUPERVISOR) return '';
  const sender = isPerson(from) ? 'the user' : safeLine(from, 80);
  if (opensTask) return `Task from ${sender}:`;
  if (type === 'ask') return `Question from ${sender}:`;
  if (type === 'ask-response') return `Answer from ${sender}:`;
  if (type !== 'task-complete') return `Message from ${sender} (${safeLine(type, 30)}):`;
  return `Report from ${sender}${inReplyTo ? ` on task ${safeLine(inReplyTo, 40)}` : ''} (${safeLine(status ?? 'complete', 30)}):`;
}

/** Without this, a late "Yes" would be taken for the answer to the agent's latest question. */
function whatItAnswers({ type, question, answers, inReplyTo }: Delivery): string {
  if (question?.id.startsWith(TURN_QUESTION_PREFIX)) return `(This answers your question "${safeLine(question.headline, 200)}")`;
  if (question) {
    const name = `${question.id}, "${safeLine(question.headline, 120)}"`;
    return answers
      ? `(This answers your question ${name}.)`
      : `(This is about your earlier question ${name}, and answers no other.)`;
  }
  if (type !== 'ask-response') return '';
  const id = answers ?? inReplyTo;
  return id === undefined ? '(It names no question of yours.)' : `(This replies to your message ${safeLine(id, 40)}.)`;
}

function instructions(delivery: Delivery, { tx }: AgentPaths): string {
  if (delivery.opensTask) return howToFinish(tx, delivery.id);
  if (delivery.type === 'ask') return `To answer, run \`${shellWord(tx)} msg --reply-to ${delivery.id} "your answer"\`.`;
  return whatItAnswers(delivery);
}

/** `background` is what a task's agent should know beyond the task's own text. */
export function deliveryText(delivery: Delivery, paths: AgentPaths, background = ''): string {
  const { id, inline, headline, file } = delivery;
  // A hand-written message can have a headline that its body does not repeat.
  const title = inline && oneLine(inline, INLINE_CHARACTERS).includes(headline.replace(/…$/, '')) ? '' : safeLine(headline, 120);
  // The sender's text may end without a stop, and our sentences must not pass for the rest of it.
  const divider = delivery.opensTask || delivery.type === 'ask' ? '-- From the supervisor:' : '';
  const whole = compose(id, senderLabel(delivery), title, inline ?? '', divider, background, instructions(delivery, paths));
  if (inline !== undefined && (whole.length <= INLINE_CHARACTERS || !file)) return whole;
  return compose(
    id,
    senderLabel(delivery),
    `"${safeLine(headline, 120)}".`,
    whereToRead(delivery, paths),
    background,
    instructions(delivery, paths),
  );
}

/** `opened` is the message that opened the agent's task. */
export function nudgeText(id: string, agent: Agent, opened: Delivery | undefined, paths: AgentPaths): string {
  const { task } = agent;
  const ending = pendingTurnOf(agent)?.ending;
  const notAnAnswer = ending === 'question' ? 'This is not an answer to your question, and gives no approval.' : '';
  if (!task && ending === 'unfinished')
    return compose(
      id,
      'Your turn ended after you said what you would do next. Please carry on with it. If nothing is left to do, say so.',
    );
  if (!task) return compose(id, notAnAnswer, 'Status request: what have you done so far, and is anything blocking you?');
  const name = `task ${task.id} ("${safeLine(task.headline, 120)}")`;
  if (ending === 'question') {
    const howToAsk = `If you need an answer, run \`${shellWord(paths.tx)} msg --type ask-human "your question"\` and end your turn.`;
    return compose(id, notAnAnswer, `Reminder: ${name} is still open.`, howToFinish(paths.tx, task.id), howToAsk);
  }
  const ask =
    agent.nudges < GENTLE_NUDGES
      ? `Reminder: ${name} is still open. Please carry on with it.`
      : `Status request: ${name} is still open after ${agent.nudges} reminders. Say what is done, what is left and what blockers you have, then carry on.`;
  return compose(id, ask, whereTextIs(opened, paths), howToFinish(paths.tx, task.id));
}

/** Returns what to tell an agent whose work was cut off. */
export function carryOn(cause: string, { task }: Agent, { tx }: AgentPaths): string {
  if (!task) return `${cause} Carry on from where you stopped.`;
  return `${cause} Carry on with task ${task.id} from where you stopped. ${howToFinish(tx, task.id)}`;
}

/** Gemini CLI takes a prompt whose request has failed out of its conversation, and that prompt may have been the task. */
export const resumeText = (id: string, agent: Agent, opened: Delivery | undefined, paths: AgentPaths): string =>
  compose(id, carryOn('The usage limit has reset.', agent, paths), whereTextIs(opened, paths));

const whereTextIs = (opened: Delivery | undefined, { messages }: AgentPaths): string =>
  opened?.file ? `Its text is in ${messages}/${opened.file} if you need it.` : '';
