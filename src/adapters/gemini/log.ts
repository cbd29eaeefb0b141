// Turns the records of Gemini CLI's log into events. It writes a message again each time that it grows, and logs no end of a turn.
import type { Proposal } from '../../core/agent/proposals.ts';
import type { LogEvent } from '../../core/agent/transcript.ts';
import { type Json, jsonText } from '../../core/json.ts';
import type { Parser } from '../cli.ts';
import { callEvent, failureEvent, usageEvent } from '../events.ts';
import { contentText, count, object, objects, signature, string, time } from '../json.ts';

/** Gemini CLI logs what it tells the model itself as the user's. */
const NOT_TYPED =
  /^\s*(<\w+_(context|snapshot)>|- \*\*Workspace Director|User has manually |System: |I ran the following shell command)/;
/** A compaction logs its summary, this reply, and then the latest messages again, all at one moment. */
const SUMMARY_REPLY = 'Got it. Thanks for the additional context!';
const COPYING_MS = 100;
/** An error that has opened the menu of a usage limit is logged without its status. */
const QUOTA_USED = /(exhausted|exceeded) your .{0,20}(quota|capacity)|Please wait and try again later|Suggested retry after/;
const RESETS_AFTER = /(?:reset after|retry after|retry in) (?:(\d{1,4})h)?(?:(\d{1,4})m(?!s))?(?:(\d{1,7}(?:\.\d+)?)s)?/;

function proposalOf(name: string, args: Json): Proposal | undefined {
  const path = string(args.file_path);
  if (name === 'run_shell_command') return { kind: 'command', text: string(args.command) };
  if (name === 'write_file') return { kind: 'edit', files: [{ path, content: string(args.content) }] };
  const replacement = { from: string(args.old_string), to: string(args.new_string), isForAll: args.allow_multiple === true };
  return name === 'replace' ? { kind: 'edit', files: [{ path, replacements: [replacement] }] } : undefined;
}

/** Returns the reset time of an error that says, for example, "Your quota will reset after 19h14m47s". */
function resetTimeIn(text: string, at: number): number | undefined {
  const [, hours = 0, minutes = 0, seconds = 0] = RESETS_AFTER.exec(text) ?? [];
  const waitMs = Math.ceil((Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * 1000);
  return waitMs > 0 ? at + waitMs : undefined;
}

function noticeEvents(type: unknown, text: string, at: number): LogEvent[] {
  if (type === 'info' && text === 'Request cancelled.') return [{ kind: 'turn-end', outcome: 'interrupted' }];
  if (type !== 'error' || !text.startsWith('[API Error')) return [];
  if (QUOTA_USED.test(text)) return [failureEvent(text, 429), { kind: 'limit', resetsAt: resetTimeIn(text, at) }];
  const status = /API key not valid|UNAUTHENTICATED/.test(text) ? 401 : Number(/\bcode\W{1,5}(\d{3})\b/.exec(text)?.[1] ?? 0);
  return [failureEvent(text, status)];
}

function resultEvent({ id, result, status }: Json): LogEvent {
  const response = object(object(objects(result)[0]?.functionResponse).response);
  // A command's output ends with the number of its process, which would make each result differ from the last.
  const output = jsonText(response).replace(/Process Group PGID: \d+/, '');
  const isDenied = status === 'error' && /denied by policy|not in workspace/i.test(string(response.error));
  return { kind: 'result', id: string(id), signature: signature(output), isDenied };
}

function responseEvents(record: Json): LogEvent[] {
  const tokens = object(record.tokens);
  const usage = record.tokens
    ? [usageEvent(string(record.id), count(tokens.input), count(tokens.output) + count(tokens.thoughts))]
    : [];
  if (objects(record.toolCalls).length > 0) return usage;
  return [
    { kind: 'output' },
    { kind: 'model', model: string(record.model) },
    { kind: 'answer', text: string(record.content) },
    ...usage,
    // A message that will call a tool is first written without the call.
    { kind: 'turn-end', outcome: 'done', tentative: true },
  ];
}

export function geminiParser(): Parser {
  let compactedAt = -Infinity;
  /** It holds, for each call of the latest message, whether it has had its result. */
  let calls = { message: '', hasResult: new Map<string, boolean>() };

  function callEvents(record: Json): LogEvent[] {
    if (calls.message !== record.id) calls = { message: string(record.id), hasResult: new Map() };
    return objects(record.toolCalls).flatMap((call) => {
      const [id, name, args] = [string(call.id), string(call.name), object(call.args)];
      const hadResult = calls.hasResult.get(id);
      const hasResult = /^(success|error|cancelled)$/.test(string(call.status));
      calls.hasResult.set(id, hasResult);
      const events = [
        ...(hadResult === undefined ? [callEvent(id, name, args, proposalOf(name, args))] : []),
        ...(hasResult && !hadResult ? [resultEvent(call)] : []),
      ];
      return events.map((event) => ({ at: time(call.timestamp), ...event }));
    });
  }

  function eventsOf(record: Json, at: number): LogEvent[] {
    const { type, content } = record;
    const text = contentText(content, '');
    // The model's own words are logged as a string, and what Gemini CLI puts in its mouth as a list.
    if (type === 'gemini' && typeof content === 'string') return [...responseEvents(record), ...callEvents(record)];
    if (type === 'gemini' && text === SUMMARY_REPLY) {
      compactedAt = at;
      return [{ kind: 'compacted' }];
    }
    if (type !== 'user') return noticeEvents(type, text, at);
    const isTyped = text !== '' && !NOT_TYPED.test(text) && at - compactedAt > COPYING_MS;
    return isTyped ? [{ kind: 'prompt', text, typed: true, starts: 'always' }] : [];
  }

  return (record) => {
    const at = time(record.timestamp);
    return eventsOf(record, at ?? 0).map((event) => ({ ...event, at: event.at ?? at }));
  };
}

export const isGeminiRecord = (record: Json): boolean => 'projectHash' in record || record.type === 'gemini';
