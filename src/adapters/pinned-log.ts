// Reads an agent's log: follows the one that is pinned to it, finds our own prompts, and finds the model's last answer.
import { basename, dirname } from 'node:path';
import type { Intent } from '../core/agent/agent.ts';
import { answerOf, EMPTY_TRANSCRIPT, foldEvent, type LogEvent, startsAfresh, type Transcript } from '../core/agent/transcript.ts';
import { parseObject } from '../core/json.ts';
import { marker } from '../core/messages/prompts.ts';
import { pathsIn, statOf } from '../system/files.ts';
import { findLastLine, type Line, Tail } from '../system/tail.ts';
import type { Cli, Parser } from './cli.ts';

/** The start of the latest turn is looked for this far back. Further back, the turn is taken up in the middle. */
const ATTACH_LIMIT_BYTES = 8 * 1024 * 1024;
/** A prompt this near the top may be the first, and its answer may have been written above it. */
const FIRST_TURN_BYTES = 64 * 1024;
const EARLIER_ANSWER_BYTES = 1024 * 1024;
const UNPARSED_LINE_LIMIT = 5;
const UNKNOWN_LINE_LIMIT = 50;

/** One log, followed from its latest turn on. Dropping this object drops every open call and end marker with it. */
export class PinnedLog {
  transcript: Transcript = EMPTY_TRANSCRIPT;
  #tail: Tail | undefined;
  #parse: Parser;
  #unparsedInARow = 0;
  #lines = 0;

  constructor(
    readonly path: string,
    private readonly parser: () => Parser,
  ) {
    this.#parse = parser();
  }

  /** A log makes no sense when its latest lines are not JSON, or when it has grown long without a record that we know. */
  get makesSense(): boolean {
    return (
      this.#unparsedInARow < UNPARSED_LINE_LIMIT && (this.transcript !== EMPTY_TRANSCRIPT || this.#lines < UNKNOWN_LINE_LIMIT)
    );
  }

  /** Reads what is new. Returns false if the file is gone. */
  async update(): Promise<boolean> {
    if (this.#tail) {
      const result = await this.#tail.read(this.#take);
      if (result !== 'replaced') return result === 'ok';
    }
    const isStart = (line: string): boolean => this.parser()(parseObject(line) ?? {}).some(startsAfresh);
    const start = await findLastLine(this.path, isStart, ATTACH_LIMIT_BYTES);
    this.#tail = new Tail(this.path, start < FIRST_TURN_BYTES ? 0 : start);
    this.#parse = this.parser();
    this.transcript = EMPTY_TRANSCRIPT;
    this.#unparsedInARow = 0;
    this.#lines = 0;
    if ((await this.#tail.read(this.#take)) === 'missing') return false;
    if (start >= FIRST_TURN_BYTES && this.transcript.turn && this.transcript.lastAnswer === undefined)
      await this.#findEarlierAnswer();
    return true;
  }

  /** The latest turn has said nothing yet, so the last answer is that of a turn before it. */
  async #findEarlierAnswer(): Promise<void> {
    const answerIn = (line: string): string =>
      this.parser()(parseObject(line) ?? {}).find((event) => event.kind === 'answer')?.text ?? '';
    const text = await findLastText(this.path, answerIn, EARLIER_ANSWER_BYTES);
    if (text !== undefined) this.transcript = { lastAnswer: answerOf(text).end, ...this.transcript };
  }

  readonly #take = ({ text, oversized }: Line): void => {
    const record = oversized ? undefined : parseObject(text);
    this.#lines += 1;
    this.#unparsedInARow = record || oversized ? 0 : this.#unparsedInARow + 1;
    const events = oversized ? [{ kind: 'oversized', head: text } as const] : record ? this.#parse(record) : [];
    this.transcript = events.reduce(foldEvent, this.transcript);
  };
}

/** A log that does not exist yet may only be known by how its name will end: `folder/*ending`. */
function expand(path: string): string[] {
  const name = basename(path);
  return name.startsWith('*') ? pathsIn(dirname(path)).filter((file) => file.endsWith(name.slice(1))) : [path];
}

/**
 * Looks for our marker in a prompt, after the places where the logs stood when it was pasted. A log that was not known then
 * may hold an earlier delivery of the same task, so there the prompt must be no older than the paste.
 */
export class ReceiptSearch {
  readonly #tails = new Map<string, Tail>();

  constructor(
    private readonly pasted: Pick<Intent, 'id' | 'marks'>,
    private readonly parser: () => Parser,
  ) {}

  /** Returns the log that has the marker. The time of the paste is given each time, as it moves when the clock is set back. */
  async find(candidates: readonly string[], pastedAt: number): Promise<string | undefined> {
    const { id, marks } = this.pasted;
    const wanted = marker(id);
    for (const path of new Set([...Object.keys(marks), ...candidates].flatMap(expand))) {
      const tail = this.#tails.get(path) ?? new Tail(path, marks[path] ?? 0);
      const isNew = ({ at = pastedAt }: LogEvent): boolean => path in marks || at >= pastedAt;
      let found = false;
      const result = await tail.read(({ text }) => {
        const events = text.includes(wanted) ? this.parser()(parseObject(text) ?? {}) : [];
        found ||= events.some((event) => event.kind === 'prompt' && event.text.includes(wanted) && isNew(event));
      });
      if (found) return path;
      this.#tails.set(path, result === 'replaced' ? new Tail(path) : tail);
    }
    return undefined;
  }
}

/** Returns what `textIn` finds in the last line in which it finds anything, if that is near the log's end. */
async function findLastText(path: string, textIn: (line: string) => string, limitBytes: number): Promise<string | undefined> {
  let found: string | undefined;
  const start = await findLastLine(path, (line) => textIn(line) !== '', limitBytes);
  await new Tail(path, start).read(({ text }) => {
    found ||= textIn(text) || undefined;
  });
  return found;
}

/** Returns the whole of the last thing that the model said. */
export const lastAnswer = (path: string, log: NonNullable<Cli['log']>): Promise<string | undefined> =>
  findLastText(path, (line) => log.answerIn(parseObject(line) ?? {}), ATTACH_LIMIT_BYTES);

export const logsWrittenSince = (folder: string, since: number): string[] =>
  pathsIn(folder).filter((path) => path.endsWith('.jsonl') && (statOf(path)?.mtimeMs ?? 0) >= since);
