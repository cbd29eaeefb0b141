// Finds the tool calls that an agent was denied, in the logs of one period of work.
import type { Cli, Parser } from '../adapters/cli.ts';
import { parseObject } from '../core/json.ts';
import type { WorkPeriod } from '../core/work/task.ts';
import { oneLine } from '../core/text.ts';
import { Tail } from '../system/tail.ts';

/** It reads each part of a log once, however often it is asked. */
export class DenialFinder {
  readonly #readers = new Map<string, { tail: Tail; parse: Parser }>();
  /** The labels of the calls that have no result yet, by id. */
  readonly #openCalls = new Map<string, string>();
  readonly #denied = new Set<string>();

  constructor(private readonly log: NonNullable<Cli['log']>) {}

  async find({ logs, from }: WorkPeriod): Promise<string[]> {
    for (const path of logs.flatMap((log) => [log, ...this.log.subAgentLogs(log, from)])) await this.#read(path);
    return [...this.#denied];
  }

  async #read(path: string): Promise<void> {
    const reader = this.#readers.get(path) ?? { tail: new Tail(path, 0), parse: this.log.parser() };
    this.#readers.set(path, reader);
    const result = await reader.tail.read(({ text, oversized }) => {
      for (const event of oversized ? [] : reader.parse(parseObject(text) ?? {})) {
        if (event.kind === 'call') this.#openCalls.set(event.id, event.label);
        if (event.kind !== 'result') continue;
        if (event.isDenied) this.#denied.add(oneLine(this.#openCalls.get(event.id) ?? 'a tool call'));
        this.#openCalls.delete(event.id);
      }
    });
    if (result !== 'ok') this.#readers.delete(path);
  }
}
