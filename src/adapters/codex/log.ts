// Turns the records of Codex's log into events.
import type { LogEvent } from '../../core/agent/transcript.ts';
import { isObject, type Json, jsonText, parseObject } from '../../core/json.ts';
import { startOf } from '../../core/text.ts';
import type { Parser } from '../cli.ts';
import { COORD_WAIT, count, instant, number, object, objects, signature, string, time, WAITS } from '../json.ts';
import { proposalsIn } from './proposals.ts';

const WAITING_TOOLS = /wait|write_stdin|sleep/i;
/** These parts of a result differ between runs of the same command. */
const VOLATILE = /(Wall time:?|Chunk ID:|(?:chunk_id|wall_time_seconds|duration_seconds|session_id)\\*":)\s*\\*"?[\w.+-]+/g;

/** Codex marks no denial. These are its words for a refused request or patch, and the system's for what the sandbox stops. */
const DENIED = /approval policy is Never|patch rejected: |: (Read-only file system|Operation not permitted)/;

const answerEvents = (text: string): LogEvent[] => (text.trim() ? [{ kind: 'answer', text }] : []);

const textOf = (content: unknown): string =>
  objects(content)
    .map((part) => string(part.text))
    .join('\n');

function callEvent(item: Json): LogEvent {
  const name = string(item.name) || 'shell';
  const input = string(item.arguments) || string(item.input) || jsonText(item.action);
  // Current models send a script that calls the shell tool; older ones call it directly.
  const command = /\b(?:cmd|command)"?:\s*(?:\[(?:"[^"]*",\s*)*)?"((?:[^"\\]|\\.){1,200})/.exec(startOf(input, 2000))?.[1];
  return {
    kind: 'call',
    id: string(item.call_id),
    label: command ? `${name}: ${command.replace(/\\(.)/g, (_, escaped: string) => (escaped === 'n' ? ' ' : escaped))}` : name,
    proposals: proposalsIn(input),
    signature: signature(name + input),
    sleepsMs: item.namespace === 'clock' && name === 'sleep' ? count(parseObject(input)?.duration_ms) : undefined,
    waits: WAITING_TOOLS.test(name) || input.includes('write_stdin') || WAITS.test(input),
    // Codex follows a command that still runs with `write_stdin`, which does not name the command.
    isCoordWait: COORD_WAIT.test(input) || name === 'write_stdin' || input.includes('write_stdin'),
  };
}

function itemEvents(item: Json, marksTurns: boolean): LogEvent[] {
  const type = string(item.type);
  if (/^(function|custom_tool|local_shell)_call$/.test(type)) return [callEvent(item)];
  if (type.endsWith('_call_output')) {
    const output = jsonText(item.output);
    return [
      {
        kind: 'result',
        id: string(item.call_id),
        signature: signature(output.replace(VOLATILE, '')),
        ...(DENIED.test(output) && { isDenied: true }),
      },
    ];
  }
  if (type !== 'reasoning' && !type.endsWith('_call')) return [];
  // Old releases log the reasoning after the answer that it led to, so there it must not open the turn again.
  return [{ kind: marksTurns ? 'output' : 'progress' }];
}

function endEvent({ error }: Json): LogEvent {
  if (!isObject(error)) return { kind: 'turn-end', outcome: 'done' };
  const info = jsonText(error.codex_error_info);
  const outcome = /usage_limit|rate_limit|"http_status_code":429/.test(info) ? 'limited' : 'failed';
  const login = /"http_status_code":401|unauthorized/.test(info);
  return {
    kind: 'turn-end',
    outcome,
    error: string(error.message),
    login,
    isContextFull: info.includes('context_window_exceeded'),
  };
}

const unansweredEvent = (atLimit: boolean): LogEvent =>
  atLimit
    ? { kind: 'turn-end', outcome: 'limited', error: 'The usage limit has been reached.' }
    : { kind: 'turn-end', outcome: 'failed', error: 'The model did not answer. Its terminal says why.' };

/** The limit that is in the way is the fullest one; of two that are full, the later. */
function limitEvents(limits: Json): LogEvent[] {
  const [fullest] = [object(limits.primary), object(limits.secondary)]
    .filter((window) => instant(number(window.resets_at) * 1000) > 0)
    .sort((a, b) => number(b.used_percent) - number(a.used_percent) || number(b.resets_at) - number(a.resets_at));
  return fullest ? [{ kind: 'limit', resetsAt: number(fullest.resets_at) * 1000 }] : [];
}

export function codexParser(): Parser {
  /** Releases before February 2026 log neither the start nor the end of a turn. */
  let marksTurns = false;
  /** Releases that log prompts as `user_message` log no errors. A failed turn shows as a prompt that nothing follows. */
  let unanswered = false;
  let atLimit = false;
  let total = 0;
  let run = 0;

  function usageEvents(info: Json): LogEvent[] {
    const usage = object(info.total_token_usage);
    if (!('input_tokens' in usage)) return [];
    // The totals are cumulative, and some releases start them again on a resume.
    if (count(usage.input_tokens) < total) run += 1;
    total = count(usage.input_tokens);
    const context = count(object(info.last_token_usage).total_tokens);
    const window = count(info.model_context_window) || undefined;
    return [{ kind: 'usage', key: `run ${run}`, input: total, output: count(usage.output_tokens), context, window }];
  }

  function messageEvents(event: Json): LogEvent[] {
    const prompt = (text: string): LogEvent[] => [
      { kind: 'prompt', text, typed: true, starts: marksTurns ? 'never' : 'if-closed' },
    ];
    switch (event.type) {
      case 'task_started':
      case 'turn_started':
        marksTurns = true;
        unanswered = false;
        atLimit = false;
        return [{ kind: 'turn-start', isAutomatic: object(event.turn_attribution).turn_trigger === 'goal' }];
      case 'task_complete':
      case 'turn_complete':
        return [
          ...answerEvents(string(event.last_agent_message)),
          unanswered && event.last_agent_message === null && !event.error ? unansweredEvent(atLimit) : endEvent(event),
        ];
      case 'turn_aborted':
        return [{ kind: 'turn-end', outcome: 'interrupted' }];
      case 'user_message':
        unanswered = true;
        return prompt(string(event.message));
      case 'agent_message':
        return marksTurns || event.phase === 'commentary'
          ? [{ kind: 'output' }, ...answerEvents(string(event.message))]
          : [...answerEvents(string(event.message)), { kind: 'turn-end', outcome: 'done', tentative: true }];
      case 'item_completed': {
        const item = object(event.item);
        if (item.type === 'UserMessage') return prompt(textOf(item.content));
        if (item.type === 'AgentMessage') return [{ kind: 'output' }, ...answerEvents(textOf(item.content))];
        if (item.type === 'Plan') return [{ kind: 'output' }, { kind: 'plan', text: string(item.text) }];
        // A command's end can land in a later turn or in none, so it is no sign of progress.
        return item.type === 'ContextCompaction' ? [{ kind: 'output' }] : [];
      }
      case 'token_count':
        atLimit = Object.values(object(event.rate_limits)).some((window) => number(object(window).used_percent) >= 100);
        return [...usageEvents(object(event.info)), ...limitEvents(object(event.rate_limits))];
      default:
        return [];
    }
  }

  function eventsOf(record: Json): LogEvent[] {
    const payload = object(record.payload);
    if (record.type === 'event_msg') return messageEvents(payload);
    if (record.type === 'response_item') return itemEvents(payload, marksTurns);
    return record.type === 'turn_context' && payload.model ? [{ kind: 'model', model: string(payload.model) }] : [];
  }

  return (record) => {
    const events = eventsOf(record);
    if (events.some(({ kind }) => kind === 'output' || kind === 'call')) unanswered = false;
    return events.map((event) => ({ ...event, at: time(record.timestamp) }));
  };
}

export const isCodexRecord = (record: Json): boolean =>
  isObject(record.payload) && /^(session_meta|event_msg|response_item|turn_context)$/.test(string(record.type));

export function codexAnswer(record: Json): string {
  const { type, role, content, message, last_agent_message: last } = object(record.payload);
  if (type === 'message' && role === 'assistant') return textOf(content).trim();
  return string(type === 'agent_message' ? message : last).trim();
}
