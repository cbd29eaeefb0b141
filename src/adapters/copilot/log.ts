// Turns the records of Copilot CLI's log into events.
import type { Proposal } from '../../core/agent/proposals.ts';
import type { LogEvent } from '../../core/agent/transcript.ts';
import { type Json, jsonText } from '../../core/json.ts';
import type { Parser } from '../cli.ts';
import { callEvent, failureEvent, usageEvent } from '../events.ts';
import { count, number, object, objects, signature, string, time } from '../json.ts';

/** Its `assistant.turn_start` and `assistant.turn_end` stand around each request to the model, not around a turn. */
const REQUEST_BEGINS: LogEvent[] = [{ kind: 'output' }, { kind: 'prompt', text: '', typed: false, starts: 'if-closed' }];

function proposalOf(request: Json): Proposal | undefined {
  if (request.kind === 'shell') return { kind: 'command', text: string(request.fullCommandText) };
  if (request.kind !== 'write' || typeof request.newFileContents !== 'string' || objects(request.fileEdits).length > 1)
    return undefined;
  return { kind: 'edit', files: [{ path: string(request.fileName), content: request.newFileContents }] };
}

/** These records count the same whether the agent or one of its sub-agents has written them. */
function sharedEvents(type: unknown, data: Json, id: string): LogEvent[] {
  const usage = object(data.usage);
  switch (type) {
    case 'permission.requested':
      return [{ kind: 'permission-asked', id: string(data.requestId), proposal: proposalOf(object(data.permissionRequest)) }];
    case 'permission.completed':
      return [{ kind: 'permission-answered', id: string(data.requestId) }];
    case 'session.usage_record':
      return [usageEvent(id, count(usage.inputTokens), count(usage.outputTokens))];
    default:
      return [];
  }
}

function ownEvents(type: unknown, data: Json): LogEvent[] {
  switch (type) {
    case 'user.message': {
      const typed = !data.source && data.isAutopilotContinuation !== true;
      return [
        {
          kind: 'prompt',
          text: string(data.content),
          typed,
          starts: typed && data.delivery !== 'steering' ? 'always' : 'if-closed',
        },
      ];
    }
    case 'assistant.turn_start':
      return REQUEST_BEGINS;
    case 'assistant.message':
      return [{ kind: 'output' }, { kind: 'model', model: string(data.model) }, { kind: 'answer', text: string(data.content) }];
    case 'tool.execution_start':
      return [callEvent(string(data.toolCallId), string(data.toolName), object(data.arguments))];
    case 'tool.execution_complete': {
      const isDenied = object(data.error).code === 'denied';
      return [
        { kind: 'result', id: string(data.toolCallId), signature: signature(jsonText(data.result ?? data.error)), isDenied },
      ];
    }
    case 'session.compaction_start':
      return data.trigger === 'manual' ? [] : [{ kind: 'output' }];
    case 'session.compaction_complete':
      return data.success === true ? [{ kind: 'compacted', context: count(data.postCompactionTokens) || undefined }] : [];
    case 'abort':
      return [{ kind: 'turn-end', outcome: 'interrupted' }];
    case 'session.error':
      return [failureEvent(string(data.message), data.errorType === 'authentication' ? 401 : number(data.statusCode))];
    default:
      return [];
  }
}

export function copilotParser(): Parser {
  let hasAnswered = false;

  /** A request that called tools is followed by another at once, unless one of them has ended the turn. */
  function endOfRequest(type: unknown, data: Json): LogEvent[] {
    if (type === 'assistant.turn_start') hasAnswered = false;
    if (type === 'assistant.message') hasAnswered = objects(data.toolRequests).length === 0;
    return type === 'assistant.turn_end' ? [{ kind: 'turn-end', outcome: 'done', tentative: !hasAnswered || undefined }] : [];
  }

  return ({ type, data, id, timestamp, agentId }) => {
    const fields = object(data);
    const own: LogEvent[] = agentId ? [{ kind: 'progress' }] : [...ownEvents(type, fields), ...endOfRequest(type, fields)];
    const at = time(timestamp);
    return [...own, ...sharedEvents(type, fields, string(id))].map((event) => ({ ...event, at }));
  };
}

export const isCopilotRecord = (record: Json): boolean =>
  'parentId' in record && 'data' in record && /^(session|user|assistant|tool)\./.test(string(record.type));
