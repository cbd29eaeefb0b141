// An agent and a fleet in words, for whichever surface shows them.
import { holdWords } from '../messages/outbox.ts';
import { counted, oneLine } from '../text.ts';
import { type AgentView, needsAttention, type Notice } from './snapshot.ts';
import { stateWords } from './words.ts';

export function queueWords({ queued, held }: Pick<AgentView, 'queued' | 'held'>): string | undefined {
  if (queued === 0) return held ? `nudge held: ${holdWords(held)}` : undefined;
  return `${queued} queued${held ? `, held: ${holdWords(held)}` : ''}`;
}

function contextWords({ context }: Pick<AgentView, 'context'>): string | undefined {
  if (!context) return undefined;
  const tokens = context.used < 1000 ? `${context.used} tokens` : `${Math.round(context.used / 1000)}k tokens`;
  return context.window ? `${Math.round((100 * context.used) / context.window)}% of context` : tokens;
}

/** The most important words come first, as a narrow sidebar cuts off the rest. No time is shown, as a row that ticks loses clicks. */
export const rowWords = (agent: AgentView): string =>
  oneLine(
    [
      agent.stale && 'stale',
      stateWords(agent),
      agent.quiet && 'unusually quiet',
      agent.prompt ?? agent.doing,
      agent.taskHeadline,
      queueWords(agent),
      agent.model,
      contextWords(agent),
    ]
      .filter(Boolean)
      .join(' · '),
    300,
  );

export function detailRows(agent: AgentView): [string, string][] {
  const rows: [string, string | false | null | undefined][] = [
    ['Host', agent.host && `${agent.host}${agent.stale ? ', not heard from: this is its last known state' : ''}`],
    ['Detail', agent.detail],
    ['Task', agent.currentTask && `${agent.taskHeadline} (${agent.currentTask})`],
    ['Hint', agent.quiet && 'unusually quiet'],
    ['Asks', agent.prompt],
    ['Doing', agent.doing],
    ['Awaits', agent.awaits.join(', ')],
    ['Messages', queueWords(agent)],
    ['Distractions', agent.distractionCount > 0 && String(agent.distractionCount)],
    [
      'CLI',
      `${agent.cli}, ${agent.terminal ? 'only watched, as it is not in tmux' : agent.spawned ? 'spawned' : agent.enlisted ? 'adopted' : 'adopted, and only watched until you send it something'}`,
    ],
    ['Model', [agent.model, contextWords(agent)].filter(Boolean).join(', ')],
    agent.terminal ? ['Terminal', agent.sessionName] : ['tmux', `session ${agent.sessionName}, pane ${agent.pane}`],
  ];
  return rows.flatMap(([name, value]) => (value ? [[name, oneLine(value, 400)]] : []));
}

export interface Summary {
  text: string;
  severity: 'none' | 'warning' | 'error';
}

export function summarise(agents: readonly AgentView[], notices: readonly Notice[]): Summary {
  const count = (test: (agent: AgentView) => boolean): number => agents.filter((agent) => !agent.stale && test(agent)).length;
  const noticed = (kind: Notice['kind']): number => notices.filter((notice) => notice.kind === kind).length;
  const errors = count(({ state }) => state === 'error');
  const attention: [number, string][] = [
    [errors, 'in error'],
    [count(({ state }) => state === 'distracted'), 'distracted'],
    [
      count((agent) => agent.state === 'blocked' && needsAttention(agent)) + noticed('question') + noticed('stuck'),
      'waiting for you',
    ],
    [noticed('dead-letter'), 'undelivered'],
    [noticed('task'), noticed('task') === 1 ? 'task needs you' : 'tasks need you'],
  ];
  const urgent = attention.flatMap(([number, words]) => (number > 0 ? `${number} ${words}` : []));
  if (urgent.length > 0) return { text: urgent.join(', '), severity: errors > 0 ? 'error' : 'warning' };
  const living = count(({ state }) => state !== 'killed');
  const working = count(({ state }) => state === 'working' || state === 'completing');
  return { text: `${counted(living, 'agent')}${working > 0 ? `, ${working} working` : ''}`, severity: 'none' };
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
