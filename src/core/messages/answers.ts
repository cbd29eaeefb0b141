// Works out which question a message answers.
import { type Agent, openQuestionOf, turnIdOf, type Wait } from '../agent/agent.ts';
import { isElsewhere, PERSON } from './address.ts';
import { type Delivery, isQuestion, type LedgerState, type Message } from './message.ts';

export type Answered = Pick<Delivery, 'answers' | 'question'>;

/** Returns the asker's own question that the message quotes, open or not. TX's agents quote it by using its id as their own. */
function quotedQuestion(records: LedgerState, { inReplyTo, alias }: Message, asker: Agent): Delivery | undefined {
  return [inReplyTo, alias]
    .map((id) => (id === undefined ? undefined : records.delivery(id)))
    .find((quoted) => quoted?.from === asker.id && isQuestion(quoted));
}

/** Returns the waits that a message of this kind could end, and that no answer is on its way to. */
function openWaits(records: LedgerState, message: Message, asker: Agent): Wait[] {
  if (asker.awaits.length === 0) return [];
  const taken = new Set(records.pendingFor(asker.id).map((delivery) => delivery.answers));
  // Another machine's report is all that we see of a task that was given there.
  const kind = message.type === 'task-complete' && isElsewhere(message.from) ? 'delegated' : 'ask';
  return asker.awaits.filter((wait) => wait.kind === kind && !taken.has(wait.id));
}

/** Returns the wait that an answer ends: the one it quotes, or if it quotes no question, the oldest on its sender. */
function answeredWait(records: LedgerState, message: Message, asker: Agent, sender: Agent | undefined): Wait | undefined {
  const waits = openWaits(records, message, asker);
  const quotes = [message.inReplyTo, message.alias].filter((id) => id !== undefined);
  const byId = waits.find((wait) => quotes.includes(wait.id));
  if (byId) return byId;

  // An asker can use one `msg-id` twice. People are only ever shown our ids, so theirs then means the first question.
  const earlier = quotedQuestion(records, message, asker);
  const isExact = earlier !== undefined && (message.vouched || !sender);
  const byAlias = waits.find((wait) => wait.alias !== undefined && quotes.includes(wait.alias));
  if (byAlias && !isExact) return byAlias;

  // An id that the ledger does not have may be that of a question that has been archived.
  const quotesUnknown = message.inReplyTo !== undefined && !records.delivery(message.inReplyTo);
  if (earlier || quotesUnknown || message.type !== 'ask-response') return undefined;
  if (sender && sender.id !== 'core/core') return waits.find((wait) => wait.on === sender.id);
  const answerer = isElsewhere(message.from) ? [message.from] : [PERSON, 'core/core'];
  return waits.find((wait) => answerer.includes(wait.on));
}

export function answeredBy(records: LedgerState, message: Message, asker: Agent, sender: Agent | undefined): Answered {
  const ofTurn = openQuestionOf(asker);
  if (ofTurn && !sender && message.type === 'ask-response' && (message.inReplyTo ?? ofTurn.id) === ofTurn.id)
    return { question: { id: ofTurn.id, headline: ofTurn.gist } };
  // The agent may have crashed since it asked, and gets its answer once it is back.
  const { question: lastQuestion, gist = '' } = asker.lastTurn ?? {};
  if (lastQuestion !== undefined && message.inReplyTo !== undefined && message.inReplyTo === turnIdOf(asker))
    return { question: { id: message.inReplyTo, headline: gist } };
  const wait = answeredWait(records, message, asker, sender);
  const asked = wait ? records.delivery(wait.id) : quotedQuestion(records, message, asker);
  const question = asked && isQuestion(asked) ? { id: asked.id, headline: asked.headline } : undefined;
  return { answers: wait?.id, question };
}
