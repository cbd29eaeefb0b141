// Sends events to the user's webhooks. Each webhook has its own queue, so one that is down holds up no other.
import { createHmac } from 'node:crypto';
import { basename } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { AGENT_EVENTS, type AgentEvent } from '../core/agent/events.ts';
import { TASK_EVENTS } from '../core/work/events.ts';
import { cannotPass, type Need, needsOf } from '../core/views/needs.ts';
import type { Snapshot } from '../core/views/snapshot.ts';
import {
  announcementDue,
  bodyOf,
  retryInMs,
  type WebhookEvent,
  webhookEventOf,
  webhookEventOfNeed,
  webhookEventOfRun,
  webhookEventOfTask,
} from '../core/views/webhooks.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { WebhookConfig } from '../storage/integration-config.ts';
import { digest } from '../storage/workspace.ts';
import { randomHex } from '../system/files.ts';
import { guardedListener } from './guarded-listener.ts';
import { post } from './proxy.ts';

const QUEUE_LIMIT = 100;
/** A prompt is reported only after this long. A person who is at the pane has answered by then, and needs no notification. */
const PROMPT_DELAY_MS = 3000;

interface QueuedEvent {
  id: string;
  event: WebhookEvent;
  /** The key under which the ledger records that a need was sent, so that the next owner does not send it again. */
  key?: string;
}

/** What a webhook answered. It has no status if no answer came. */
interface WebhookAnswer {
  status?: number;
  retryAfter?: string | null;
}

export interface WebhooksDeps extends Pick<
  Runtime,
  'workspace' | 'log' | 'events' | 'problems' | 'records' | 'config' | 'secrets'
> {
  snapshot: () => Snapshot;
}

export class Webhooks {
  readonly #queues = new Map<string, QueuedEvent[]>();
  readonly #stopping = new AbortController();

  constructor(private readonly deps: WebhooksDeps) {
    const { events, records, problems } = deps;
    const forward = <Event extends Pick<WebhookEvent, 'type'>>(convert: (event: Event) => WebhookEvent) =>
      guardedListener(problems, 'webhooks', (event: Event) => {
        for (const name of this.#subscribersOf(event.type)) this.#enqueue(name, { id: randomHex(8), event: convert(event) });
      });
    const withHeadline = (event: AgentEvent) => webhookEventOf(event, records.agent(event.agentId)?.task?.headline);
    for (const type of AGENT_EVENTS) events.on(type, forward(withHeadline));
    for (const type of TASK_EVENTS) events.on(type, forward(webhookEventOfTask));
    events.on('run:finished', forward(webhookEventOfRun));
    events.on(
      'looked',
      guardedListener(problems, 'webhooks', () => this.#queueNeeds()),
    );
  }

  /** A person who has set up a webhook relies on it while they are away, so any agent that lives is worth watching. */
  hasWork(): boolean {
    const { config, records } = this.deps;
    const isConfigured = Object.keys(config.current.webhooks).length > 0;
    return this.#queues.size > 0 || (isConfigured && records.agents().some(({ ended }) => !ended));
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
  }

  #subscribersOf(type: WebhookEvent['type']): string[] {
    return Object.entries(this.deps.config.current.webhooks).flatMap(([name, { events }]) => (events.includes(type) ? name : []));
  }

  #queueNeeds(): void {
    const { records } = this.deps;
    const names = this.#subscribersOf('needs-you');
    const now = Date.now();
    if (names.length === 0 && records.told.size === 0) return;
    // Another machine reports its agents to its own webhooks, and a person who has just stopped an agent knows that it waits.
    const needs = needsOf(this.deps.snapshot()).filter(
      (need) => cannotPass(need) && !need.agent?.host && need.kind !== 'instructions',
    );
    const currentKeys = new Set(names.flatMap((name) => needs.flatMap((need) => this.#announce(name, need, now))));
    for (const key of records.told.keys()) if (!currentKeys.has(key)) records.told.put(key, null);
  }

  /** Queues the need if an announcement of it is due. Returns the keys of those that have been sent. */
  #announce(name: string, need: Need, now: number): string[] {
    const { records, config } = this.deps;
    const first = `${name} ${need.key} ${need.notice ? '' : (need.agent?.since ?? '')}`;
    const keyOf = (number: number): string => (number === 0 ? first : `${first} reminder ${number}`);
    const sentAt: number[] = [];
    for (let at = records.told.get(first); at !== undefined; at = records.told.get(keyOf(sentAt.length))) sentAt.push(at);
    const { reminders = 0, remind_after: remindAfterMs = 0 } = config.current.webhooks[name] ?? {};
    const due = announcementDue(need, sentAt, { reminders, remindAfterMs }, now);
    const isRecent = need.agent !== undefined && need.kind !== 'error' && now - Date.parse(need.since) < PROMPT_DELAY_MS;
    const queue = this.#queues.get(name) ?? [];
    // A need stays until it is met, so it can wait for room instead of pushing another out.
    if (due !== undefined && !isRecent && queue.length < QUEUE_LIMIT && !queue.some(({ key }) => key === keyOf(due)))
      this.#enqueue(name, { id: digest(keyOf(due), 16), key: keyOf(due), event: webhookEventOfNeed(need, now, due) });
    return sentAt.map((_, number) => keyOf(number));
  }

  #enqueue(name: string, queued: QueuedEvent): void {
    const queue = this.#queues.get(name);
    if (!queue) {
      this.#queues.set(name, [queued]);
      void this.#drain(name);
      return;
    }
    queue.push(queued);
    // The first event is being sent, so a full queue drops the second.
    if (queue.length > QUEUE_LIMIT) queue.splice(1, 1);
  }

  /** Sends a webhook's events in order, until its queue is empty. */
  async #drain(name: string): Promise<void> {
    const { signal } = this.#stopping;
    const queue = this.#queues.get(name) ?? [];
    for (let queued = queue[0]; queued; queued = queue[0]) {
      await this.#sendWithRetries(name, queued);
      if (signal.aborted) break;
      if (queued.key !== undefined) this.deps.records.told.put(queued.key, Date.now());
      queue.shift();
    }
    this.#queues.delete(name);
  }

  /** Resolves once the event is sent or given up, the webhook has left the config, or we are stopping. */
  async #sendWithRetries(name: string, queued: QueuedEvent): Promise<void> {
    const { config, problems, log } = this.deps;
    const { signal } = this.#stopping;
    for (let attempts = 1; !signal.aborted; attempts += 1) {
      const webhook = config.current.webhooks[name];
      const answer = webhook && (await this.#post(webhook, queued));
      if (signal.aborted) return;
      const failed = answer !== undefined && (answer.status === undefined || answer.status >= 300);
      // The text leaves out the URL, which is a secret. It is the same however the webhook fails, so that it is reported once.
      const problem = `The webhook "${name}" is failing. Check its url in your user config, and its receiver.`;
      problems.set(`webhook ${name}`, 'integrations', failed ? problem : undefined);
      if (!failed) return;
      const waitMs = retryInMs(answer, attempts, Date.now(), Math.random());
      if (waitMs === undefined) {
        const cause = answer.status ? `status ${answer.status}` : 'no answer';
        log('info', 'integrations', `Gave up on ${queued.event.type} for the webhook "${name}": ${cause}.`);
        return;
      }
      // The delay rejects only when we are stopping, which ends the loop.
      await delay(waitMs, undefined, { signal }).catch(() => {});
    }
  }

  async #post(config: WebhookConfig, { id, event }: QueuedEvent): Promise<WebhookAnswer> {
    const { type, body } = bodyOf(config.format, this.deps.secrets.hideIn(event), {
      id,
      project: basename(this.deps.workspace.root),
      withText: config.include_text,
    });
    const timestamp = String(Math.floor(Date.now() / 1000));
    const headers: Record<string, string> = { 'content-type': type, 'x-tx-delivery': id, 'x-tx-timestamp': timestamp };
    if (config.secret)
      headers['x-tx-signature'] = `sha256=${createHmac('sha256', config.secret).update(`${timestamp}.${body}`).digest('hex')}`;
    if (config.token) headers.authorization = `Bearer ${config.token}`;
    if (config.format === 'ntfy') headers.title = 'TX Squirrel';
    const attempt = new AbortController();
    const abort = (): void => attempt.abort();
    const timer = setTimeout(abort, config.timeout);
    this.#stopping.signal.addEventListener('abort', abort);
    try {
      return await post(config.url, { headers, body, signal: attempt.signal }, this.deps.workspace.env);
    } catch {
      return {};
    } finally {
      // Aborting also drops the answer's body, which could be endless.
      abort();
      clearTimeout(timer);
      this.#stopping.signal.removeEventListener('abort', abort);
    }
  }
}
