// Answers a question in a person's own words: one that an agent ended its turn with, or one that it sent as a message.
import { runsInTmux } from '../../actions/table.ts';
import { DEFAULT_POLICY } from '../../core/policy.ts';
import { plain } from '../../core/text.ts';
import { replyHeader, waitingWords } from '../../core/views/replying.ts';
import type { MessageView } from '../../core/views/snapshot.ts';
import type { Header } from '../../storage/message-file.ts';
import { textOf } from '../../storage/own-texts.ts';
import type { Fleet, Source } from '../fleet.ts';
import type { Target } from '../target.ts';
import { AnswerPanel } from '../views/answer-panel.ts';
import { markRead, refuseOutside, send } from './agents.ts';
import { mention } from './outcomes.ts';
import { chooseAgents, chooseMessage } from './targets.ts';

/** Each question has one tab, so that asking for it again brings back what has been written. */
const panels = new Map<string, AnswerPanel>();

function openReply(fleet: Fleet, source: Source, header: Header, heading: string, text: string): void {
  const { root } = source.host.workspace;
  const key = `${root} ${header.to} ${header['in-reply-to']}`;
  const open = panels.get(key);
  if (open) return open.reveal();
  /** The id of the reply that has been sent and not yet typed. */
  let waiting: string | undefined;
  const panel = new AnswerPanel(fleet, {
    page: { heading, text: plain(text), isCode: false },
    target: { root, agent: header.to },
    async onAnswer(written) {
      waiting = undefined;
      const sent = await send(source, header, written, { awaitsTyping: true });
      const words = sent && waitingWords(sent);
      if (words === undefined) mention(`Sent to ${header.to}.`);
      else waiting = sent?.id;
      return words && `${words} If you send another reply, it takes this one's place.`;
    },
  });
  async function followWaitingReply(): Promise<void> {
    const id = waiting;
    if (id === undefined || source.snapshot?.messages.some((message) => message.id === id && message.delivery === 'held')) return;
    const latest = await source.host.client.call('intake', { id }).catch(() => undefined);
    if (!latest || id !== waiting || waitingWords(latest)) return;
    waiting = undefined;
    const isLost = latest.delivery === 'failed' || latest.delivery === 'discarded';
    panel.showStatus(isLost ? `Not delivered: ${latest.reason}` : 'Sent.', { isError: isLost });
  }
  const following = fleet.onDidChange(followWaitingReply);
  panels.set(key, panel);
  void panel.closed.then(() => {
    panels.delete(key);
    following.dispose();
  });
}

function textOfQuestion({ host }: Source, { headline, file }: MessageView): string {
  const body = textOf(host.workspace, { headline, file: file ?? undefined }, DEFAULT_POLICY.maxMessageBytes).trim();
  // A hand-written message can have a headline that its body does not repeat.
  return body.replace(/\s+/g, ' ').includes(headline.replace(/…$/, '')) ? body : `${headline}\n${body}`;
}

export async function reply(fleet: Fleet, targets: Target[]): Promise<void> {
  const [agent] = await chooseAgents(fleet, targets, 'Reply', runsInTmux);
  if (!agent) return;
  refuseOutside([agent]);
  const { id, source, host, replyTo, waitsForInstructions, lastAnswer } = agent;
  const asked = source.snapshot?.messages.find((message) => message.id === replyTo);
  const whole = asked || host ? undefined : (await source.host.client.call('peek', { target: id })).answer;
  const text = waitsForInstructions
    ? 'It was stopped, and waits for you to say what to do instead.'
    : (whole ?? lastAnswer ?? '');
  openReply(fleet, source, replyHeader(agent), `Reply to ${id}`, asked ? textOfQuestion(source, asked) : text);
  await markRead(agent);
}

export async function answer(fleet: Fleet, targets: Target[]): Promise<void> {
  const question = await chooseMessage(fleet, targets, 'Answer', ({ type, to }) => to === 'user' && /^ask(-human)?$/.test(type));
  if (!question) return;
  const { id, from, source } = question;
  openReply(
    fleet,
    source,
    { to: from, type: 'ask-response', 'in-reply-to': id },
    `Answer ${from}`,
    textOfQuestion(source, question),
  );
}
