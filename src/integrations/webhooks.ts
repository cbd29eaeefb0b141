// Posts news to the user's webhooks. Each has its own queue, so one that is down holds up no other.
import { createHmac } from 'node:crypto';
import { basename } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { AGENT_EVENTS } from '../core/agent/events.ts';
import { cannotPass, needsOf } from '../core/views/needs.ts';
import type { Snapshot } from '../core/views/snapshot.ts';
import { bodyOf, retryInMs, type WebhookEvent, webhookEventOf, webhookEventOfNeed } from '../core/views/webhooks.ts';
import type { Runtime } from '../runtime/runtime.ts';
import type { WebhookConfig } from '../storage/integration-config.ts';
import { digest } from '../storage/workspace.ts';
import { randomHex } from '../system/files.ts';
import { shielded } from './guarded-listener.ts';

const QUEUE_LIMIT = 100;
/** A person who is at the pane has answered by then, and their phone need not ring. */
const NEED_AFTER_MS = 3000;

interface QueuedEvent {
  id: string;
  news: WebhookEvent;
  /** For a need: its key in the ledger, which outlives us. */
  key?: string;
}

export interface WebhooksDeps extends Pick<Runtime, 'workspace' | 'log' | 'events' | 'problems' | 'records' | 'config'> {
  snapshot: () => Snapshot;
}

export class Webhooks {
  readonly #queues = new Map<string, QueuedEvent[]>();
  readonly #stopping = new AbortController();

  constructor(private readonly deps: WebhooksDeps) {
    for (const type of AGENT_EVENTS) {
      deps.events.on(
        type,
        shielded(deps.problems, 'webhooks', (event) => {
          for (const name of this.#wanting(type))
            this.#queue(name, {
              id: randomHex(8),
              news: webhookEventOf(event, deps.records.agent(event.agentId)?.task?.headline),
            });
        }),
      );
    }
    deps.events.on(
      'looked',
      shielded(deps.problems, 'webhooks', () => this.#findNeeds()),
    );
  }

  hasWork(): boolean {
    return this.#queues.size > 0;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
  }

  #wanting(type: WebhookEvent['type']): string[] {
    return Object.entries(this.deps.config.current.webhooks).flatMap(([name, { events }]) => (events.includes(type) ? name : []));
  }

  #findNeeds(): void {
    const { records } = this.deps;
    const [names, now] = [this.#wanting('needs-you'), Date.now()];
    if (names.length === 0 && records.told.size === 0) return;
    // Another machine's agents are for its own webhooks.
    const needs = needsOf(this.deps.snapshot()).filter((need) => cannotPass(need) && !need.agent?.host);
    const standing = new Set<string>();
    for (const name of names) {
      for (const need of needs) {
        const key = `${name} ${need.key} ${need.agent?.since ?? ''}`;
        standing.add(key);
        const isYoung = need.kind === 'prompt' && now - Date.parse(need.since) < NEED_AFTER_MS;
        const queue = this.#queues.get(name) ?? [];
        // A need stays until it is met, so it can wait for room instead of pushing another out.
        if (isYoung || records.told.has(key) || queue.length >= QUEUE_LIMIT || queue.some((message) => message.key === key))
          continue;
        this.#queue(name, { id: digest(key, 16), key, news: webhookEventOfNeed(need, now) });
      }
    }
    for (const key of records.told.keys()) if (!standing.has(key)) records.putTold(key, null);
  }

  #queue(name: string, message: QueuedEvent): void {
    const queue = this.#queues.get(name);
    if (!queue) {
      this.#queues.set(name, [message]);
      return void this.#drain(name);
    }
    // The first is being sent.
    if (queue.push(message) > QUEUE_LIMIT) queue.splice(1, 1);
  }

  async #drain(name: string): Promise<void> {
    const { deps } = this;
    const { signal } = this.#stopping;
    const queue = this.#queues.get(name) ?? [];
    for (let [message, attempts] = [queue[0], 1]; message && !signal.aborted; message = queue[0]) {
      const config = deps.config.current.webhooks[name];
      const answer = config && (await this.#post(config, message));
      if (signal.aborted) return;
      const failed = answer !== undefined && (answer.status === undefined || answer.status >= 300);
      // Its name alone, as the URL is a secret, and the same words however it fails, so that it is said once.
      deps.problems.set(
        `webhook ${name}`,
        'integrations',
        failed ? `The webhook "${name}" is failing. Check its url in your user config, and its receiver.` : undefined,
      );
      const waitMs = failed ? retryInMs(answer, attempts, Date.now(), Math.random()) : undefined;
      if (waitMs !== undefined) {
        attempts += 1;
        await delay(waitMs, undefined, { signal }).catch(() => {});
        continue;
      }
      if (failed)
        deps.log(
          'info',
          'integrations',
          `Gave up on ${message.news.type} for the webhook "${name}": ${answer.status ? `status ${answer.status}` : 'no answer'}.`,
        );
      if (message.key !== undefined) deps.records.putTold(message.key, Date.now());
      queue.shift();
      attempts = 1;
    }
    this.#queues.delete(name);
  }

  async #post(config: WebhookConfig, { id, news }: QueuedEvent): Promise<{ status?: number; retryAfter?: string | null }> {
    const { type, body } = bodyOf(config.format, news, {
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
      // A redirect could lead the news, and the token, to anyone.
      const response = await fetch(config.url, { method: 'POST', headers, body, redirect: 'manual', signal: attempt.signal });
      return { status: response.status, retryAfter: response.headers.get('retry-after') };
    } catch {
      return {};
    } finally {
      // This also drops the answer's body, which could be endless.
      abort();
      clearTimeout(timer);
      this.#stopping.signal.removeEventListener('abort', abort);
    }
  }
}
