// What is wrong with the workspace just now, such as a broken config or a full disk.
import { EventEmitter } from 'node:events';
import { oneLine } from '../core/text.ts';
import type { Notice } from '../core/views/snapshot.ts';
import type { Component, Log } from '../storage/log.ts';
import { digest } from '../system/files.ts';

const REPORT_MS = 10 * 60_000;

/** Logs each problem once, however often it is met, and shows it to the person until it is over. */
export class Problems extends EventEmitter<{ changed: [] }> {
  readonly #texts = new Map<string, string>();
  readonly #reportedAt = new Map<string, number>();

  constructor(private readonly log: Log) {
    super();
  }

  /** Without `text`, the problem that has this key is over. */
  set(key: string, component: Component, text: string | undefined): void {
    if (this.#texts.get(key) === text) return;
    if (text === undefined) {
      this.#texts.delete(key);
    } else {
      this.#texts.set(key, text);
      this.log('warn', component, text);
    }
    this.emit('changed');
  }

  /** Tells of something that has been dealt with, such as a file that was set aside. It is shown for ten minutes. */
  report(component: Component, text: string): void {
    this.#reportedAt.set(text, Date.now());
    this.set(text, component, text);
  }

  dropOldReports(now: number): void {
    for (const [text, at] of this.#reportedAt) {
      if (now - at <= REPORT_MS) continue;
      this.#reportedAt.delete(text);
      this.set(text, 'host', undefined);
    }
  }

  notices(): Notice[] {
    return [...this.#texts.values()].map((text) => ({
      id: `problem:${digest(text, 12)}`,
      kind: 'problem',
      text: oneLine(text, 900),
      ...(this.#reportedAt.has(text) && { isDealtWith: true }),
    }));
  }
}
