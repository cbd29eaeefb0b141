// An agent and a fleet in words, for whichever surface shows them.
import { holdWords } from '../messages/outbox.ts';
import { counted, oneLine } from '../text.ts';
import { type AgentView, type MessageView, needsAttention, type Notice } from './snapshot.ts';
import { shortReasonWords, stateWords } from '../agent/words.ts';

export function queueWords({ queued, held }: Pick<AgentView, 'queued' | 'held'>): string | undefined {
  if (queued === 0) return held ? `nudge held: ${holdWords(held)}` : undefined;
  return `${queued} queued${held ? `, held: ${holdWords(held)}` : ''}`;
}

export const replyWords = (agent: AgentView | undefined): string | undefined =>
  agent?.replyHeld && `reply waiting: ${holdWords(agent.replyHeld)}`;

/** Says why a message that has been retried is not on its way. */
export const stillWaitsText = ({ to, reason }: MessageView): string =>
  `It still cannot be delivered: ${reason === 'not-running' ? `no agent "${oneLine(to, 80)}" is running` : holdWords(reason ?? '')}. It waits until that changes.`;

export function contextWords({ context }: Pick<AgentView, 'context'>): string | undefined {
  if (!context) return undefined;
  const tokens = context.used < 1000 ? `${context.used} tokens` : `${Math.round(context.used / 1000)}k tokens`;
  return context.window ? `${Math.min(100, Math.round((100 * context.used) / context.window))}% of context` : tokens;
}

const timeOfDay = (time: string): string => new Date(time).toLocaleTimeString([], { hour: 'numeric', minute: '2-digit' });

/** Returns the few words that say what matters about an agent, where its state alone would not. */
export function leadWords(agent: AgentView): string | undefined {
  const { state, reason, question, waitsForInstructions, unread, gist, prompt, wakesAt, wasLostWithServer } = agent;
  if (question && state !== 'error' && state !== 'suspended') return `asks: ${gist}`;
  if (waitsForInstructions) return 'waits for instructions';
  if (reason === 'unfinished') return `stopped early: ${gist}`;
  if (reason === 'permission' && prompt) return `allow? ${prompt}`;
  if (reason === 'question' && prompt) return `asks: ${prompt}`;
  if (wakesAt) return `asleep until ${timeOfDay(wakesAt)}`;
  if (wasLostWithServer) return 'ended with tmux';
  if (reason) return shortReasonWords(reason);
  return unread && state === 'ready' ? `finished: ${gist}` : undefined;
}

/** The most important words come first, as a narrow sidebar cuts off the rest. No time is shown, as a row that ticks loses clicks. */
export function rowWords(agent: AgentView): string {
  const lead = leadWords(agent);
  const said = agent.state === 'ready' || agent.reason === 'sleeping' ? agent.gist : undefined;
  const subject = agent.prompt ?? agent.doing ?? said;
  const words = [
    agent.stale && 'stale',
    replyWords(agent),
    lead ? oneLine(lead, 120) : agent.quiet ? 'unusually quiet' : agent.state,
    subject && !lead?.includes(subject) && oneLine(subject, 120),
    agent.restartedAt && agent.pid !== null && `restarted after a crash at ${timeOfDay(agent.restartedAt)}`,
    agent.taskHeadline,
    (lead ?? agent.quiet) && stateWords(agent),
    agent.unread && 'unread',
    queueWords(agent),
    agent.branch,
    agent.model,
    contextWords(agent),
    agent.doubt,
  ];
  return oneLine(words.filter(Boolean).join(' · '), 400);
}

export function detailRows(agent: AgentView): [string, string][] {
  const rows: [string, string | false | null | undefined][] = [
    ['Host', agent.host && `${agent.host}${agent.stale ? ', not heard from: this is its last known state' : ''}`],
    ['Detail', agent.detail],
    ['Task', agent.currentTask && `${agent.taskHeadline} (${agent.currentTask})`],
    ['Hint', agent.quiet && 'unusually quiet'],
    ['Asks', agent.prompt ?? agent.question?.text],
    [agent.unread ? 'Unread' : 'Said', !agent.question && agent.gist],
    ['Crashed', agent.restartedAt && `at ${new Date(agent.restartedAt).toLocaleString()}, and was started again`],
    ['Resume', agent.resumeCommand],
    ['Wakes', agent.wakesAt && new Date(agent.wakesAt).toLocaleString()],
    ['Doing', agent.doing],
    ['Awaits', agent.awaits.join(', ')],
    ['Messages', queueWords(agent)],
    ['Distractions', agent.distractionCount > 0 && String(agent.distractionCount)],
    [
      'CLI',
      `${agent.cli}, ${agent.terminal ? 'only watched, as it is not in tmux' : agent.spawned ? 'spawned' : agent.enlisted ? 'started by you' : 'started by you, and only watched until you send it something'}`,
    ],
    ['Branch', agent.branch],
    ['Permissions', agent.launchedWith?.permissionMode],
    ['Model', [agent.model, contextWords(agent)].filter(Boolean).join(', ')],
    agent.terminal ? ['Terminal', agent.sessionName] : ['tmux', `session ${agent.sessionName}, pane ${agent.pane}`],
  ];
  return rows.flatMap(([name, value]) => (value ? [[name, oneLine(value, 400)]] : []));
}

export interface Summary {
  text: string;
  severity: 'none' | 'warning' | 'error';
}

/** A question in an answer is counted by its notice instead. */
const isAtPrompt = (agent: AgentView): boolean => agent.state === 'blocked' && needsAttention(agent) && !agent.question;

export function summarise(agents: readonly AgentView[], notices: readonly Notice[]): Summary {
  const count = (test: (agent: AgentView) => boolean): number => agents.filter((agent) => !agent.stale && test(agent)).length;
  const noticed = (kind: Notice['kind']): number => notices.filter((notice) => notice.kind === kind).length;
  const errors = count(({ state, wasLostWithServer }) => state === 'error' && !wasLostWithServer);
  const attention: [number, string][] = [
    [errors, 'in error'],
    [count(({ state }) => state === 'distracted'), 'distracted'],
    [
      count(isAtPrompt) +
        count(({ waitsForInstructions }) => waitsForInstructions === true) +
        noticed('question') +
        noticed('stuck'),
      'waiting for you',
    ],
    [noticed('dead-letter'), 'undelivered'],
    [noticed('held'), 'held'],
    [noticed('task'), noticed('task') === 1 ? 'task needs you' : 'tasks need you'],
  ];
  const urgent = attention.flatMap(([number, words]) => (number > 0 ? `${number} ${words}` : []));
  if (urgent.length > 0) return { text: urgent.join(', '), severity: errors > 0 ? 'error' : 'warning' };
  const living = count(({ state }) => state !== 'killed');
  const working = count(({ state }) => state === 'working' || state === 'completing');
  const unread = count((agent) => agent.unread === true);
  const calm = [counted(living, 'agent'), working > 0 && `${working} working`, unread > 0 && `${unread} unread`];
  return { text: calm.filter(Boolean).join(', '), severity: 'none' };
}

/** Returns counts alone, for a status bar. It has no names, in which tmux would read `#` as a format. */
export function briefText(agents: readonly AgentView[], notices: readonly Notice[]): string {
  const { text, severity } = summarise(agents, notices);
  if (severity === 'none') return text;
  const working = agents.filter(({ state }) => state === 'working' || state === 'completing').length;
  return `${agents.some(({ state }) => state === 'distracted') ? '🐿️ ' : ''}${text}${working > 0 ? `, ${working} working` : ''}`;
}

const PLURALS: Partial<Record<Notice['kind'], string>> = {
  distracted: 'agents are distracted',
  error: 'agents need you',
  blocked: 'agents are blocked',
  question: 'questions wait for you',
  message: 'messages are for you',
  'dead-letter': 'messages were not delivered',
  held: 'messages are held',
  task: 'tasks need you',
};

/** Sums up notices that came together, with one sentence for each kind. */
export function mergeNotices(notices: readonly Notice[]): string {
  const kinds = [...new Set(notices.map((notice) => notice.kind))];
  const sentences = kinds.map((kind) => {
    const same = notices.filter((notice) => notice.kind === kind);
    const plural = PLURALS[kind];
    if (same.length === 1 || !plural)
      return same
        .slice(0, 3)
        .map((notice) => notice.text)
        .join(' ');
    const names = [...new Set(same.flatMap((notice) => notice.task ?? notice.agent ?? notice.message ?? []))];
    return `${same.length} ${plural}: ${names.slice(0, 3).join(', ')}${names.length > 3 ? ` and ${names.length - 3} more` : ''}.`;
  });
  return sentences.join(' ');
}
