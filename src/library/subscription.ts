// Follows the owner's events, across a change of owner.
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import type { Client } from '../api/client.ts';
import type { AgentEvent } from '../core/agent/events.ts';
import type { TaskEvent } from '../core/work/events.ts';
import { attempt } from '../system/files.ts';

type HeardEvent = AgentEvent | TaskEvent;

/** Makes a request of the owner, waiting for one or starting one if need be. */
export type AskOwner = <T>(request: (client: Client) => Promise<T>) => Promise<T>;

export class Subscription {
  /** Resolves once the stream is open, or has failed to open. */
  readonly opened: Promise<void>;
  readonly #closing = new AbortController();
  #lastId: string | undefined;

  constructor(
    private readonly askOwner: AskOwner,
    private readonly listener: (event: HeardEvent) => void,
  ) {
    this.opened = new Promise((resolve) => void this.#run(resolve));
  }

  close(): void {
    this.#closing.abort();
  }

  async #run(opened: () => void): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      const stream = await this.askOwner((client) => client.events(this.#lastId, signal)).catch(() => undefined);
      opened();
      if (stream) {
        const lines = createInterface({ input: stream })
          .on('error', () => {})
          .on('line', (line) => this.#readLine(line));
        await new Promise((resolve) => stream.on('close', resolve));
        lines.close();
      }
      await delay(stream ? 200 : 2000, undefined, { signal }).catch(() => {});
    }
    opened();
  }

  #readLine(line: string): void {
    if (line.startsWith('id: ')) this.#lastId = line.slice(4);
    const event = line.startsWith('data: ') ? attempt(() => JSON.parse(line.slice(6)) as Partial<HeardEvent>) : undefined;
    if (event?.type !== undefined && !this.#closing.signal.aborted) this.listener(event as HeardEvent);
  }
}
