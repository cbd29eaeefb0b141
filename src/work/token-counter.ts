// Counts the tokens of one period of work, from its agent's logs and those of its sub-agents.
import type { Cli, Usage } from '../adapters/cli.ts';
import { type Json, parseObject } from '../core/json.ts';
import type { Tokens, WorkPeriod } from '../core/work/task.ts';
import { onPresentClock } from '../system/clock.ts';
import { findLastLine, Tail } from '../system/tail.ts';

/** A file's time can lag the clock, and some disks keep only whole seconds. */
const FILE_TIME_SLACK_MS = 2000;

/** It reads each part of a log once, however often it is asked. */
export class TokenCounter {
  readonly #readers = new Map<string, { tail: Tail; usageIn: (record: Json) => Usage | undefined }>();
  readonly #responses = new Map<string, Usage>();

  constructor(private readonly log: NonNullable<Cli['log']>) {}

  async count({ logs, from, to = Infinity }: WorkPeriod): Promise<Tokens> {
    for (const path of logs) {
      await this.#read(path, from);
      for (const subAgentLog of this.log.subAgentLogs(path, from - FILE_TIME_SLACK_MS)) await this.#read(subAgentLog, from);
    }
    const responses = [...this.#responses.values()].filter(({ at }) => onPresentClock(at) >= from && onPresentClock(at) <= to);
    return {
      input: responses.reduce((sum, { input }) => sum + input, 0),
      output: responses.reduce((sum, { output }) => sum + output, 0),
    };
  }

  async #read(path: string, from: number): Promise<void> {
    let reader = this.#readers.get(path);
    if (!reader) {
      // A log can be gigabytes of earlier work, so it is taken up at the last response before the period.
      const isEarlier = (line: string): boolean =>
        onPresentClock(this.log.usageReader(path)(parseObject(line) ?? {})?.at ?? Infinity) < from;
      const start = await findLastLine(path, isEarlier, Infinity);
      reader = { tail: new Tail(path, start), usageIn: this.log.usageReader(path) };
      this.#readers.set(path, reader);
    }
    const { tail, usageIn } = reader;
    const result = await tail.read(({ text, oversized }) => {
      const usage = oversized ? undefined : usageIn(parseObject(text) ?? {});
      // A repeat keeps the time of the first record, or an earlier task's last response could count for this one too.
      if (usage) this.#responses.set(usage.key, { ...usage, at: this.#responses.get(usage.key)?.at ?? usage.at });
    });
    if (result !== 'ok') this.#readers.delete(path);
  }
}
