// The latest events, and server-sent streams of them. A reader has only a place in the log, so a slow one costs no memory.
import type { ServerResponse } from 'node:http';
import type { AgentEvent } from '../core/agent/events.ts';
import type { RunEvent } from '../core/views/run-event.ts';
import type { TaskEvent } from '../core/work/events.ts';
import { randomHex } from '../system/files.ts';

const EVENTS_KEPT = 2000;
const KEEP_ALIVE_MS = 15_000;

export class EventLog {
  /** Every event's id starts with this, so that an id from another supervisor is not taken for one of ours. */
  readonly #epoch = randomHex(4);
  readonly #events: (AgentEvent | TaskEvent | RunEvent)[] = [];
  readonly #readers = new Set<() => void>();
  /** Events are numbered from 1, so this is also the number of the newest. */
  #count = 0;

  readonly add = (event: AgentEvent | TaskEvent | RunEvent): void => {
    this.#count += 1;
    this.#events.push(event);
    if (this.#events.length > EVENTS_KEPT) this.#events.shift();
    for (const reader of this.#readers) reader();
  };

  /** Streams the events after `lastId`. A `resync` event says that events may have been missed, and the state should be read again. */
  stream(response: ServerResponse, lastId: string | undefined): void {
    const [epoch, number] = lastId?.split('-') ?? [];
    const resumes = epoch === this.#epoch && /^\d+$/.test(number ?? '') && Number(number) <= this.#count;
    let sent = lastId === undefined ? this.#count : resumes ? Number(number) : -1;
    const write = (type: string, data: unknown): boolean =>
      response.write(`id: ${this.#epoch}-${sent}\nevent: ${type}\ndata: ${JSON.stringify(data)}\n\n`);
    const catchUp = (): void => {
      while (sent < this.#count && !response.writableNeedDrain && !response.destroyed) {
        const gone = this.#count - this.#events.length;
        const event = this.#events[sent - gone];
        sent = event ? sent + 1 : gone;
        write(event?.type ?? 'resync', event ?? {});
      }
    };
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' }).write('retry: 1000\n\n');
    // A reader that has had no event yet needs an id to resume from.
    if (sent >= 0) write('ready', {});
    const timer = setInterval(() => {
      if (!response.writableNeedDrain) response.write(':\n\n');
    }, KEEP_ALIVE_MS);
    this.#readers.add(catchUp);
    response.on('drain', catchUp).on('close', () => {
      this.#readers.delete(catchUp);
      clearInterval(timer);
    });
    catchUp();
  }
}
