import { endingOf } from '../core/agent/endings.ts';
import { EMPTY_TURN_LIMIT } from '../core/agent/loops.ts';
import { EMPTY_TRANSCRIPT, foldEvent, type LogEvent, type Turn } from '../core/agent/transcript.ts';
import { UserError } from '../core/errors.ts';
import { type Json, parseObject } from '../core/json.ts';
import { iso } from '../core/views/snapshot.ts';
import { type Line, Tail } from '../system/tail.ts';
import type { Parser } from './cli.ts';
import { BUILT_IN_CLIS } from './registry.ts';

interface Reader {
  cli: string;
  parse: Parser;
}

/** Returns a reader for the CLI that writes records like this one, if there is such a CLI. */
function readerFor(record: Json): Reader | undefined {
  const cli = BUILT_IN_CLIS.find(({ log }) => log?.owns(record));
  return cli?.log && { cli: cli.name, parse: cli.log.parser() };
}

/** Reads a whole log with the same parsers and the same fold that follow a live one. */
export async function replayLog(path: string) {
  const turns: (Turn & { toolCalls: number; looped: boolean })[] = [];
  // Each block of a message repeats its usage, so only the last usage of each key counts.
  const usage = new Map<string, { input: number; output: number }>();
  let reader: Reader | undefined;
  let transcript = EMPTY_TRANSCRIPT;
  let skippedLines = 0;

  const fold = (event: LogEvent): void => {
    const before = transcript;
    transcript = foldEvent(before, event);
    if (event.kind === 'usage') usage.set(event.key, { input: event.input, output: event.output });
    if (!transcript.turn) return;
    const isNew = transcript.turn.startedAt !== before.turn?.startedAt || event.kind === 'turn-start';
    const last = turns.pop();
    // A turn that the next one finds open was cut off, by an early Esc or a kill, neither of which is logged.
    if (last && isNew)
      turns.push(last.outcome === 'open' ? { ...last, outcome: 'interrupted', endedAt: before.progressAt } : last);
    const { toolCalls = 0, looped = false } = (isNew ? undefined : last) ?? {};
    turns.push({
      ...transcript.turn,
      toolCalls: toolCalls + Number(event.kind === 'call'),
      looped:
        looped || transcript.looping || (transcript.turn.outcome === 'done' && (transcript.emptyTurns ?? 0) >= EMPTY_TURN_LIMIT),
    });
  };
  const take = ({ text, oversized }: Line): void => {
    const record = oversized ? undefined : parseObject(text);
    if (oversized) fold({ kind: 'oversized', head: text });
    if (!record) {
      skippedLines += 1;
      return;
    }
    reader ??= readerFor(record);
    reader?.parse(record).forEach(fold);
  };

  const tail = new Tail(path);
  if ((await tail.read(take)) === 'missing') throw new UserError('not-found', `Cannot read ${path}.`, 'Check the path.');
  tail.finish(take);
  if (!reader) {
    const titles = BUILT_IN_CLIS.filter((cli) => cli.log).map((cli) => cli.title);
    throw new UserError(
      'failed',
      `${path} is not a log of ${titles.join(' or ')}.`,
      '"tx state --json" gives each agent\'s log.',
    );
  }
  const total = (key: 'input' | 'output'): number => [...usage.values()].reduce((sum, tokens) => sum + tokens[key], 0);
  return {
    cli: reader.cli,
    turns: turns.map(({ startedAt, endedAt, outcome, answer, toolCalls, looped }) => ({
      startedAt: iso(startedAt),
      endedAt: endedAt === undefined ? null : iso(endedAt),
      outcome,
      ...(outcome === 'done' && { ending: endingOf(answer?.end ?? '') }),
      toolCalls,
      looped,
    })),
    // `input` includes what was read from or written to the provider's cache.
    tokens: { input: total('input'), output: total('output') },
    skippedLines,
  };
}
