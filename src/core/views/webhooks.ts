// What a webhook is sent, and when it is tried again.
import { AGENT_EVENTS, type AgentEvent } from '../agent/events.ts';
import { causeWords, stateWords } from '../agent/words.ts';
import { oneLine } from '../text.ts';
import type { RunEvent } from '../views/run-event.ts';
import { TASK_EVENTS, type TaskEvent } from '../work/events.ts';
import type { Need } from './needs.ts';
import { runSentence } from './run-words.ts';
import { iso } from './snapshot.ts';
import { taskCauseWords } from './task-words.ts';

export const WEBHOOK_EVENTS = ['needs-you', ...AGENT_EVENTS, ...TASK_EVENTS, 'run:finished'] as const;
export const WEBHOOK_FORMATS = ['json', 'slack', 'discord', 'ntfy'] as const;
const WEBHOOK_ATTEMPTS = 6;
const LONGEST_WAIT_MS = 15 * 60_000;

export interface WebhookEvent {
  type: (typeof WEBHOOK_EVENTS)[number];
  at: number;
  /** The summary holds only names and states, and nothing that anyone wrote. */
  summary: string;
  fields: Record<string, unknown>;
  /** What an agent or a person wrote. */
  text?: string;
}

export function webhookEventOf({ type, timestamp, note, ...fields }: AgentEvent, task: string | undefined): WebhookEvent {
  const state = stateWords({ state: fields.newState, reason: fields.reason });
  const summary =
    type === 'agent:recovered'
      ? `${fields.agentId} has recovered, and is ${state}`
      : `${fields.agentId} is ${fields.newState === 'error' ? 'in ' : ''}${state}`;
  return { type, at: timestamp, summary, fields, text: [task, note].filter(Boolean).join(' · ') || undefined };
}

export function webhookEventOfTask({ type, timestamp, headline, detail, ...fields }: TaskEvent): WebhookEvent {
  const { taskId, agentId, mesh, reason, verified, checkPassed } = fields;
  const task = `Task ${taskId}${agentId === null ? '' : ` of ${agentId}`}`;
  const summary = {
    'task:done': `${task} is done${verified ? ' and verified' : checkPassed ? ', and its check has passed' : ', with no check'}`,
    'task:failed': `${task} has failed${reason ? `: ${taskCauseWords(reason)}` : ''}`,
    'task:held': `${task} is held${reason ? `: ${taskCauseWords(reason)}` : ''}`,
    'mesh:finished': `Mesh ${mesh} has finished`,
  }[type];
  return { type, at: timestamp, summary, fields, text: [headline, detail].filter(Boolean).join(' · ') };
}

export const webhookEventOfRun = ({ type, timestamp, detail, ...fields }: RunEvent): WebhookEvent => ({
  type,
  at: timestamp,
  summary: runSentence({ ...fields, status: 'ended' }).replace(/\.$/, ''),
  fields,
  text: detail ?? undefined,
});

/** Returns what an agent or a person wrote that the need is about. */
function writtenTextOf({ kind, agent, task, text, about }: Need): string {
  if (task) return `${text} · ${task.detail}`;
  if (kind === 'error') return about;
  if (kind === 'prompt' && !agent?.prompt && !agent?.doing) return '';
  return agent?.question?.text ?? text;
}

export function webhookEventOfNeed(need: Need, now: number, reminder = 0): WebhookEvent {
  const { kind, agent, notice, task } = need;
  const who = agent?.id ?? notice?.agent ?? notice?.coordinator;
  const others: Partial<Record<Need['kind'], string>> = {
    question: 'it has a question',
    'dead-letter': 'a message was not delivered',
    stuck: notice?.run === undefined ? 'work is stuck' : 'its run is paused',
    task: task?.reason
      ? `task ${task.id} ${task.status === 'failed' ? 'has failed' : task.status === 'held' ? 'is held' : 'waits'}, as ${taskCauseWords(task.reason)}`
      : undefined,
  };
  const summary = `${who ?? 'Your project'} ${reminder > 0 ? 'still ' : ''}needs you: ${others[kind] ?? (agent && causeWords(agent))}`;
  return {
    type: 'needs-you',
    at: now,
    summary,
    fields: {
      kind,
      agentId: who ?? null,
      reason: agent?.reason ?? task?.reason ?? null,
      taskId: task?.id,
      reminder: reminder || undefined,
    },
    text: writtenTextOf(need) || undefined,
  };
}

/**
 * Returns which announcement of a need is due: 0 for the first, and from 1 on for a reminder. `sentAt` has the time of each
 * that has been sent.
 */
export function announcementDue(
  { kind }: Need,
  sentAt: readonly number[],
  limits: { reminders: number; remindAfterMs: number },
  now: number,
): number | undefined {
  const last = sentAt.at(-1);
  if (last === undefined) return 0;
  const isUnanswered = kind === 'prompt' || kind === 'question';
  return isUnanswered && sentAt.length <= limits.reminders && now - last >= limits.remindAfterMs ? sentAt.length : undefined;
}

/** Even a name can come from an agent. No service may find a mention or a link in it. */
const withoutMentionsOrLinks = (text: string): string => oneLine(text, 900).replace(/[@<]|:(?=\/\/)|\](?=\()/g, '$&\u200b');

export function bodyOf(
  format: (typeof WEBHOOK_FORMATS)[number],
  event: WebhookEvent,
  about: { id: string; project: string; withText: boolean },
): { type: string; body: string } {
  const text = about.withText ? event.text : undefined;
  const line = withoutMentionsOrLinks(`[${about.project}] ${event.summary}${text ? `: ${text}` : ''}`);
  const json = (value: unknown) => ({ type: 'application/json', body: JSON.stringify(value) });
  switch (format) {
    case 'json':
      return json({
        v: 1,
        id: about.id,
        type: event.type,
        at: iso(event.at),
        project: about.project,
        summary: event.summary,
        ...event.fields,
        text,
      });
    case 'slack':
      return json({
        text: line.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
        mrkdwn: false,
        unfurl_links: false,
      });
    case 'discord':
      return json({ content: line.replace(/[\\*_~`|]/g, '\\$&'), allowed_mentions: { parse: [] } });
    case 'ntfy':
      return { type: 'text/plain; charset=utf-8', body: line };
  }
}

/** Returns how long to wait before the next attempt, or undefined if there is no point in one. `status` is absent if no answer came. */
export function retryInMs(
  answer: { status?: number; retryAfter?: string | null },
  attempts: number,
  now: number,
  random: number,
): number | undefined {
  const { status = 503, retryAfter } = answer;
  if (attempts >= WEBHOOK_ATTEMPTS || (status < 500 && status !== 429 && status !== 408)) return undefined;
  const asked = /^\d+(\.\d+)?$/.test(retryAfter ?? '') ? Number(retryAfter) * 1000 : Date.parse(retryAfter ?? '') - now;
  return Math.round(asked > 0 ? Math.min(asked, LONGEST_WAIT_MS) : 1000 * 3 ** (attempts - 1) * (0.75 + random / 2));
}
