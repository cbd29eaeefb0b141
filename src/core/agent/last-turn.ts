// What an agent's last turn has left for a person: an answer to read, a question, an announced step, or a wait for instructions.
import { unspaced } from '../text.ts';
import { type Agent, type LastTurn, owesWork } from './agent.ts';
import { gistOf } from './answer-text.ts';
import { endingOf, lastSentenceOf, questionOf } from './endings.ts';
import type { Facts } from './facts.ts';
import { interruptedByUs, personIsIn } from './interrupts.ts';
import type { Turn } from './transcript.ts';

/** A turn that ends this soon after a permission prompt was ended by its refusal. */
const REFUSAL_MS = 3000;
const KEY_CHARACTERS = 40;

/** A turn that was read from a screen has no times of its own, and wraps anew when its pane is resized. */
const keyOf = ({ startedAt, outcome, answer, isFromScreen }: Turn): string =>
  `${isFromScreen ? '' : startedAt} ${outcome} ${unspaced(answer?.end.slice(-10 * KEY_CHARACTERS) ?? '').slice(-KEY_CHARACTERS)}`;

const wasRefused = ({ history }: Agent, { startedAt, endedAt = startedAt }: Turn): boolean =>
  history.some(
    ({ reason, at }, index) =>
      reason === 'permission' && at >= startedAt && (history[index + 1]?.at ?? Infinity) >= endedAt - REFUSAL_MS,
  );

function endingOfTurn(agent: Agent, facts: Facts, turn: Turn): Pick<LastTurn, 'ending' | 'gist' | 'question'> | undefined {
  const { outcome, answer } = turn;
  if (outcome === 'interrupted') {
    const waitsForPerson = agent.task ? personIsIn(agent, facts) : !interruptedByUs(agent, turn) && wasRefused(agent, turn);
    return waitsForPerson ? { ending: 'interrupted', gist: '' } : undefined;
  }
  if (outcome !== 'done' || !answer) return undefined;
  const ending = endingOf(answer.end);
  if (ending === 'finished') return { ending, gist: gistOf(answer.start) };
  return { ending, gist: lastSentenceOf(answer.end), question: ending === 'question' ? questionOf(answer.end) : undefined };
}

function withNewTurn(agent: Agent, facts: Facts, turn: Turn, now: number): Agent {
  const ended = endingOfTurn(agent, facts, turn);
  if (!ended) return agent.lastTurn ? { ...agent, lastTurn: undefined } : agent;
  const isHandPrompted = turn.personAt !== undefined;
  const isForPerson = !agent.task && (isHandPrompted || turn.startedAt > (agent.workTurnAt ?? -Infinity));
  const lastTurn: LastTurn = {
    ...ended,
    key: keyOf(turn),
    endedAt: Math.min(turn.endedAt ?? now, now),
    isRead: !isForPerson || ended.ending === 'interrupted',
    isDismissed: !isForPerson,
    isPastReminding: owesWork(agent) && (agent.wasRemindedHowToAsk === true || isHandPrompted),
  };
  // Without a task, nudges are counted for one run of unfinished turns.
  const runGoesOn = agent.task !== undefined || (ended.ending === 'unfinished' && !isHandPrompted);
  const counts = runGoesOn ? {} : { nudges: 0, distractionCount: 0, episode: undefined };
  return { ...agent, ...counts, lastTurn, wasRemindedHowToAsk: undefined };
}

/** Brings the record of the last turn up to date. It must come before the facts' conversation is recorded. */
function withLastTurn(before: Agent, facts: Facts, now: number): Agent {
  const { turn, viewedAt = 0 } = facts;
  const servesTask =
    turn && (before.task !== undefined || before.completing) && turn.startedAt > (before.workTurnAt ?? -Infinity);
  const agent = servesTask ? { ...before, workTurnAt: turn.startedAt } : before;
  const hasMovedOn = turn ? turn.outcome === 'open' : facts.started && facts.conversation !== agent.conversation;
  if (hasMovedOn) return agent.lastTurn ? { ...agent, lastTurn: undefined } : agent;
  if (!turn || facts.turnOpen) return agent;
  const current = agent.lastTurn?.key === keyOf(turn) ? agent : withNewTurn(agent, facts, turn, now);
  return current.lastTurn && viewedAt > current.lastTurn.endedAt ? withAnswerRead(current) : current;
}

/** Records the latest turn. A person who has typed into the pane has answered there what the agent asked them. */
export function withTurnRecorded(before: Agent, facts: Facts, now: number): Agent {
  const agent = withLastTurn(before, facts, now);
  const personAt = facts.turn?.personAt ?? 0;
  const awaits = agent.awaits.filter((wait) => wait.on !== 'user' || wait.since >= personAt);
  return awaits.length < agent.awaits.length ? { ...agent, awaits } : agent;
}

export const withAnswerRead = (agent: Agent): Agent =>
  agent.lastTurn?.isRead === false ? { ...agent, lastTurn: { ...agent.lastTurn, isRead: true } } : agent;

/** A person has said that the last turn needs nothing of them. */
export const withLastTurnDismissed = (agent: Agent): Agent => ({
  ...agent,
  lastTurn: agent.lastTurn && { ...agent.lastTurn, isRead: true, isDismissed: true },
});
