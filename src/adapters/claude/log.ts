// Turns the records of Claude Code's log into events.
import type { LogEvent } from '../../core/agent/transcript.ts';
import { type Json, jsonText } from '../../core/json.ts';
import { callEvent, usageEvent } from '../events.ts';
import { contentText, count, instant, number, object, objects, signature, string, time } from '../json.ts';
import { proposalsIn } from './proposals.ts';

const INTERRUPTED = '[Request interrupted by user';
/** This matches the records of local commands, which are logged as the user's and start no turn. */
const LOCAL = /^\s*<(command-name|local-command-|bash-(input|stdout|stderr)|system-reminder|user-memory-input)/;
/** Older releases mark a denied call only by this text. */
const DENIED = /^Permission to use .* has been denied/;
const TOOLS = {
  waiting: /^(TaskOutput|BashOutput|AgentOutputTool|Monitor|Sleep|ScheduleWakeup)$|wait/i,
  subjects: ['command', 'file_path', 'pattern', 'url'],
};

/** ScheduleWakeup has one wake-up, which each call replaces or cancels. CronCreate gives each of its own an id. */
function wakeUpEvents(result: Json): LogEvent[] {
  if ('scheduledFor' in result) return [{ kind: 'wake-up', id: 'wake-up', firesAt: instant(result.scheduledFor) }];
  if (!('nextFireAt' in result)) return [];
  const repeatsForMs = result.recurring === true ? count(result.maxAgeMs) || undefined : undefined;
  return [{ kind: 'wake-up', id: string(result.id), firesAt: Math.round(instant(result.nextFireAt)), repeatsForMs }];
}

function userEvents(record: Json): LogEvent[] {
  const { content } = object(record.message);
  const results = objects(content).filter((block) => block.type === 'tool_result');
  const text = contentText(content);
  const events = results.map((block): LogEvent => ({
    kind: 'result',
    id: string(block.tool_use_id),
    signature: signature(jsonText(block.content)),
    ...(block.is_error === true &&
      (record.toolDenialKind !== undefined || DENIED.test(contentText(block.content))) && { isDenied: true }),
  }));
  if (text.trimStart().startsWith(INTERRUPTED)) return [...events, { kind: 'turn-end', outcome: 'interrupted' }];
  if (results.length > 0) return [...events, ...wakeUpEvents(object(record.toolUseResult))];
  if (record.turnOrigin === 'scheduled') return [{ kind: 'prompt', text, typed: false, starts: 'if-closed' }];

  // Releases before `origin` mark a turn that the CLI started itself only by its text.
  const origin = string(object(record.origin).kind) || (text.startsWith('<task-notification>') ? 'task-notification' : '');
  if (origin && origin !== 'human') return [{ kind: 'prompt', text, typed: false, starts: 'if-closed' }];
  const local = record.isMeta === true || record.isCompactSummary === true || record.rowSource === 'local' || LOCAL.test(text);
  return origin || !local ? [{ kind: 'prompt', text, typed: true, starts: 'always' }] : [];
}

function failureEvents(record: Json): LogEvent[] {
  const error = contentText(object(record.message).content);
  const resetsAt = instant(
    (number(object(record.quotaLimits).resetsAt) || Number(/limit reached\|(\d+)/.exec(error)?.[1])) * 1000,
  );
  // With an API key, a long `retry-after` ends the turn at once, and its time is not logged.
  const isRefused = record.apiError === 'usage_limit_reached' || record.apiErrorStatus === 429;
  if (resetsAt || isRefused || /hit your (\w+ )?limit|usage limit reached/i.test(error)) {
    return [
      { kind: 'turn-end', outcome: 'limited', error },
      { kind: 'limit', resetsAt: resetsAt || undefined },
    ];
  }
  const login = record.error === 'authentication_failed' || error.includes('/login');
  const isContextFull = record.apiError === 'prompt_too_long' || /prompt is too long|exceeds? (the )?context limit/i.test(error);
  return [{ kind: 'turn-end', outcome: 'failed', error, login, isContextFull }];
}

function toolUseEvent(block: Json): LogEvent {
  const name = string(block.name);
  const input = object(block.input);
  return callEvent(string(block.id), name, input, proposalsIn(name, input)?.[0], TOOLS);
}

function usageOf(message: Json): LogEvent {
  const usage = object(message.usage);
  const input = count(usage.input_tokens) + count(usage.cache_creation_input_tokens) + count(usage.cache_read_input_tokens);
  return usageEvent(string(message.id), input, count(usage.output_tokens));
}

function assistantEvents(record: Json): LogEvent[] {
  const message = object(record.message);
  if (record.isApiErrorMessage === true) return failureEvents(record);
  // No model wrote such a message. One is "No response requested.", which a resume adds to a killed turn.
  if (message.model === '<synthetic>') return [];
  const blocks = objects(message.content);
  const calls = blocks.filter((block) => block.type === 'tool_use').map(toolUseEvent);
  const cancelled = blocks
    .filter((block) => block.name === 'CronDelete')
    .map((block): LogEvent => ({ kind: 'wake-up', id: string(object(block.input).id), firesAt: 0 }));
  const text = contentText(message.content);
  const said: LogEvent[] = text.trim() ? [{ kind: 'answer', text, key: string(message.id) || undefined }] : [];
  const events: LogEvent[] = [
    { kind: 'output' },
    ...said,
    ...calls,
    ...cancelled,
    { kind: 'model', model: string(message.model) },
    usageOf(message),
  ];
  if (calls.length > 0) return events;
  if (message.stop_reason === 'end_turn' || message.stop_reason === 'refusal')
    return [...events, { kind: 'turn-end', outcome: 'done' }];
  // Many releases log an answer with no stop reason. It ends the turn unless more follows.
  const unmarked = !message.stop_reason && blocks.at(-1)?.type === 'text';
  return unmarked ? [...events, { kind: 'turn-end', outcome: 'done', tentative: true }] : events;
}

/** Stop hooks run when the model has finished. One that objects is listed as an error, and sends the model back to work. */
function stopHookEvent({ hookErrors, preventedContinuation }: Json): LogEvent {
  const mayGoOn = Array.isArray(hookErrors) && hookErrors.length > 0 && preventedContinuation !== true;
  return { kind: 'turn-end', outcome: 'done', tentative: mayGoOn || undefined };
}

function eventsOf(record: Json): LogEvent[] {
  // Old releases log a sub-agent in its parent's file. That is progress, and nothing more.
  if (record.isSidechain === true) {
    return [{ kind: 'progress' }, ...(record.type === 'assistant' ? [usageOf(object(record.message))] : [])];
  }
  switch (record.type) {
    case 'user':
      return userEvents(record);
    case 'assistant':
      return assistantEvents(record);
    case 'system':
      if (record.subtype === 'turn_duration') return [{ kind: 'turn-end', outcome: 'done' }];
      if (record.subtype === 'stop_hook_summary') return [stopHookEvent(record)];
      if (record.subtype === 'compact_boundary')
        return [{ kind: 'compacted', context: count(object(record.compactMetadata).postTokens) || undefined }];
      return /continu\w{1,5} automatically/i.test(string(record.content)) ? [{ kind: 'limit', resumesItself: true }] : [];
    case 'queue-operation': {
      const text = record.operation === 'enqueue' ? string(record.content) : '';
      return text ? [{ kind: 'prompt', text, typed: !text.startsWith('<'), starts: 'never' }] : [];
    }
    default:
      return [];
  }
}

export function parseClaudeRecord(record: Json): LogEvent[] {
  const at = time(record.timestamp);
  return eventsOf(record).map((event) => ({ ...event, at }));
}

export const isClaudeRecord = (record: Json): boolean =>
  ('sessionId' in record && !('projectHash' in record)) ||
  ((record.type === 'user' || record.type === 'assistant') && 'message' in record);

export function claudeAnswer(record: Json): string {
  const { content, model } = object(record.message);
  return record.type === 'assistant' && record.isSidechain !== true && model !== '<synthetic>' ? contentText(content).trim() : '';
}

/** Claude Code writes its price as it exits. One that leaves out a model which it does not know would be too low. */
export const claudePrice = ({ type, totalCostUSD, hasUnknownModelCost }: Json): number | undefined =>
  type === 'cost-state' && typeof totalCostUSD === 'number' && hasUnknownModelCost !== true ? totalCostUSD : undefined;
