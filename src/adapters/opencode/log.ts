// The format of our copy of an OpenCode conversation: what is kept of its messages, and the events that this stands for.
import type { Proposal } from '../../core/agent/proposals.ts';
import type { LogEvent } from '../../core/agent/transcript.ts';
import { type Json, jsonText } from '../../core/json.ts';
import { onPresentClock } from '../../system/clock.ts';
import { callEvent, failureEvent, usageEvent } from '../events.ts';
import { count, instant, number, object, objects, signature, string } from '../json.ts';

export const COPY_VERSION = 1;

/** `key` names a record, so that it is copied once. `type` says which other fields it has. */
export type CopyRecord = Json & { type: string; key: string; at: unknown };

const REFUSED = /^The user (rejected permission|dismissed this question)/;
const DENIED = /rule which prevents you from using this/;

export function tokensOf(value: unknown): { input: number; output: number } {
  const tokens = object(value);
  const cache = object(tokens.cache);
  return {
    input: count(tokens.input) + count(cache.read) + count(cache.write),
    output: count(tokens.output) + count(tokens.reasoning),
  };
}

function toolRecords({ callID, tool, state }: Json): CopyRecord[] {
  const { status, input, output, error, time, metadata } = object(state);
  const { start, end } = object(time);
  const id = string(callID);
  if (status === 'pending') return [];
  const call = { type: 'call', key: `call ${id}`, at: start, id, tool, input };
  if (status === 'running') return [call];
  const outcome = { signature: signature(jsonText(output ?? error)), isDenied: DENIED.test(string(error)) };
  return [call, { type: 'result', key: `result ${id}`, at: end, id, ...outcome, subAgent: object(metadata).sessionId }];
}

/** Returns how a finished response ends its turn, or undefined if another response follows it. */
function endingOf({ error, finish }: Json, parts: Json[]): Json | undefined {
  const { name, data } = object(error);
  // A refused permission ends the turn, although the response says that tools were called.
  const wasRefused = parts.some(({ state }) => REFUSED.test(string(object(state).error)));
  if (name === 'MessageAbortedError' || wasRefused) return { outcome: 'interrupted' };
  if (name === undefined) return finish === 'tool-calls' || finish === 'unknown' ? undefined : { outcome: 'done' };
  const status = name === 'ProviderAuthError' ? 401 : number(object(data).statusCode);
  return { outcome: 'failed', error: `${string(name)}: ${string(object(data).message)}`, status };
}

/** Returns the records for one message of OpenCode's API, as far as it has come. */
export function recordsOf(message: Json): CopyRecord[] {
  const info = object(message.info);
  const parts = objects(message.parts);
  const { created, completed } = object(info.time);
  const id = string(info.id);
  const texts = parts.filter((part) => part.type === 'text' && part.synthetic !== true && part.text);
  if (info.role === 'user')
    return texts.length > 0 ? [{ type: 'prompt', key: id, at: created, text: texts.map(({ text }) => text).join('\n') }] : [];

  const usage = { type: 'usage', key: `usage ${id}`, at: completed, ...tokensOf(info.tokens), costUsd: info.cost };
  if (info.summary === true) return completed ? [usage, { type: 'compaction', key: id, at: completed }] : [];
  const content = parts.flatMap((part): CopyRecord[] => {
    const at = object(part.time).end ?? completed;
    if (part.type === 'tool') return toolRecords(part);
    return at && texts.includes(part) ? [{ type: 'answer', key: string(part.id), at, message: id, text: part.text }] : [];
  });
  const ending = completed ? endingOf(info, parts) : undefined;
  return [
    { type: 'response', key: id, at: created, model: info.modelID },
    ...content,
    ...(completed ? [usage] : []),
    ...(ending ? [{ type: 'end', key: `end ${id}`, at: completed, ...ending }] : []),
  ];
}

function proposalOf(tool: string, input: Json): Proposal | undefined {
  const path = string(input.filePath);
  if (tool === 'bash') return { kind: 'command', text: string(input.command) };
  if (tool === 'write') return { kind: 'edit', files: [{ path, content: string(input.content) }] };
  const replacement = { from: string(input.oldString), to: string(input.newString), isForAll: input.replaceAll === true };
  return tool === 'edit' ? { kind: 'edit', files: [{ path, replacements: [replacement] }] } : undefined;
}

function eventsOf(record: Json): LogEvent[] {
  const { outcome } = record;
  switch (record.type) {
    case 'prompt':
      return [{ kind: 'prompt', text: string(record.text), typed: true, starts: 'always' }];
    case 'response':
      return [
        { kind: 'prompt', text: '', typed: false, starts: 'if-closed' },
        { kind: 'output' },
        { kind: 'model', model: string(record.model) },
      ];
    case 'answer':
      return [{ kind: 'answer', text: string(record.text), key: string(record.message) }];
    case 'call': {
      const [tool, input] = [string(record.tool), object(record.input)];
      return [callEvent(string(record.id), tool, input, proposalOf(tool, input))];
    }
    case 'result':
      return [{ kind: 'result', id: string(record.id), signature: string(record.signature), isDenied: record.isDenied === true }];
    case 'usage':
      return [usageEvent(string(record.key), count(record.input), count(record.output))];
    case 'compaction':
      return [{ kind: 'compacted' }];
    case 'end':
      return [
        outcome === 'done' || outcome === 'interrupted'
          ? { kind: 'turn-end', outcome }
          : failureEvent(string(record.error), number(record.status)),
      ];
    default:
      return [];
  }
}

export const isCopyRecord = (record: Json): boolean => record.opencode === COPY_VERSION;

export function parseCopyRecord(record: Json): LogEvent[] {
  const at = onPresentClock(instant(record.at)) || undefined;
  return isCopyRecord(record) ? eventsOf(record).map((event) => ({ ...event, at })) : [];
}

/** OpenCode gives a price of 0 for a model whose prices it does not know. */
export const priceUsdIn = (record: Json): number | undefined => number(record.totalUsd) || undefined;
