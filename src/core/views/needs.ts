// What waits for a person, as one list.
import type { State } from '../agent/states.ts';
import { reasonWords } from '../agent/words.ts';
import { type AgentView, needsAttention, type Notice, type Snapshot, type TransitionView } from './snapshot.ts';
import { replyWords } from './summary.ts';
import type { TaskView } from './tasks.ts';

export interface Need {
  key: string;
  /** Only `distracted` may pass by itself. A message is `held` here only once it has been so for a while. */
  kind: 'prompt' | 'question' | 'instructions' | 'error' | 'dead-letter' | 'stuck' | 'task' | 'distracted' | 'held';
  since: string;
  /** The command, the question, or what went wrong. */
  text: string;
  about: string;
  agent?: AgentView;
  notice?: Notice;
  task?: TaskView;
}

export const cannotPass = ({ kind }: Need): boolean => kind !== 'distracted';

/** Sorts the longest wait first. */
export const byWait = (a: Need, b: Need): number => a.since.localeCompare(b.since);

export function needsOf({ agents, notices, messages, coordination, tasks, run }: Snapshot): Need[] {
  // A question in an answer has a notice, and is listed by that. So are the agents of a tmux server that has ended.
  const inTrouble = agents.filter(
    (agent) => needsAttention(agent) && !(agent.question && agent.reason === 'question') && !agent.wasLostWithServer,
  );
  const waiting = agents
    .filter(({ waitsForInstructions, stale }) => waitsForInstructions && !stale)
    .map((agent): Need => ({
      key: `agent ${agent.id}`,
      kind: 'instructions',
      since: agent.since,
      agent,
      text: `${agent.name} waits for instructions`,
      about: agent.id,
    }));
  const ofAgents = inTrouble.map((agent): Need => {
    const { id, state, reason, since, prompt, detail, doing, taskHeadline } = agent;
    const why = reason ? reasonWords(reason) : state;
    const text = state === 'blocked' ? (prompt ?? doing) : (detail ?? taskHeadline);
    const kind = state === 'distracted' || state === 'error' ? state : 'prompt';
    return {
      key: `agent ${id}`,
      kind,
      since,
      agent,
      ...(kind === 'prompt' && text ? { text, about: `${id} · ${why}` } : { text: `${id}: ${why}`, about: text ?? '' }),
    };
  });
  const others = notices.flatMap((notice): Need | [] => {
    const { id: key, kind, question } = notice;
    const task = kind === 'task' ? tasks.find(({ id }) => id === notice.task) : undefined;
    if (task) {
      const about = `${task.status === 'failed' || task.status === 'held' ? task.status : 'waits for you'} · ${task.detail}`;
      return { key, kind: 'task', since: task.since, text: task.headline, about, notice, task };
    }
    if (kind !== 'question' && kind !== 'dead-letter' && kind !== 'stuck' && kind !== 'held') return [];
    const message = messages.find(({ id }) => id === notice.message);
    const beatAt = coordination?.coordinators.find(({ id }) => id === notice.coordinator)?.heartbeatAt;
    const subject = agents.find(({ id }) => id === (notice.agent ?? notice.lostAgents?.[0]));
    const asker = kind === 'question' && notice.message === undefined ? subject : undefined;
    const since = asker?.question?.at ?? message?.at ?? beatAt ?? subject?.since ?? (notice.run && run?.since) ?? '';
    const remedy = kind === 'held' ? notice.remedy : undefined;
    const about = question ? `${question.from} · ${replyWords(subject) ?? 'waiting for your answer'}` : (remedy ?? '');
    return { key, kind, since, text: question?.text ?? notice.text, about, notice, agent: asker };
  });
  return [...ofAgents, ...waiting, ...others].sort(byWait);
}

const STATES_BY_URGENCY: State[] = [
  'working',
  'completing',
  'blocked',
  'initializing',
  'spawned',
  'ready',
  'suspended',
  'killed',
  'error',
  'distracted',
];

/** Returns a lower number for an agent that deserves a look sooner. */
export function urgencyOf(agent: AgentView): number {
  if (needsAttention(agent)) return agent.state === 'error' ? 0 : agent.state === 'blocked' ? 1 : 2;
  if (agent.question || agent.waitsForInstructions) return 1;
  return agent.unread ? 3 : 4 + STATES_BY_URGENCY.indexOf(agent.state);
}

/** Returns how long a ready agent has just been at work, with any dialogs on the way, or undefined if it has not. */
export function longTurnOf({ state, since, transitions }: AgentView): number | undefined {
  const inTurn = ({ to, reason }: TransitionView): boolean =>
    to === 'working' || to === 'completing' || reason === 'permission' || reason === 'question';
  const earlier = transitions.filter(({ aside }) => !aside).slice(0, -1);
  const first = earlier[earlier.findLastIndex((move) => !inTurn(move)) + 1];
  return state === 'ready' && first ? Date.parse(since) - Date.parse(first.at) : undefined;
}
