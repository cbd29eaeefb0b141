// Makes the events that several CLIs' logs call for in the same way.
import type { Proposal } from '../core/agent/proposals.ts';
import type { LogEvent } from '../core/agent/transcript.ts';
import { type Json, jsonText } from '../core/json.ts';
import { startOf } from '../core/text.ts';
import type { Parser, Usage } from './cli.ts';
import { COORD_WAIT, signature, string, WAITS } from './json.ts';

const WAITING_TOOLS = /^(read_bash|read_agent|read_background_output)$/;
const CONTEXT_FULL = /context[ _](length|window)|token count.* exceeds|prompt is too long|ContextOverflow/i;

export function callEvent(id: string, name: string, args: Json, proposal?: Proposal): LogEvent {
  // The description is the model's commentary, and varies between calls that are otherwise the same.
  const { description, ...input } = args;
  const command = string(input.command);
  const subject = [command, input.path, input.file_path, input.filePath, input.pattern, input.url, description]
    .map(string)
    .find(Boolean);
  return {
    kind: 'call',
    id,
    label: subject ? `${name}: ${startOf(subject, 200)}` : name,
    proposals: proposal && [proposal],
    signature: signature(name + jsonText(input)),
    waits: WAITING_TOOLS.test(name) || WAITS.test(command),
    isCoordWait: COORD_WAIT.test(command),
  };
}

/** `status` is the HTTP status with which the model's provider refused the request, or 0. */
export function failureEvent(error: string, status: number): LogEvent {
  if (status === 402 || status === 429) return { kind: 'turn-end', outcome: 'limited', error };
  return { kind: 'turn-end', outcome: 'failed', error, login: status === 401, isContextFull: CONTEXT_FULL.test(error) };
}

export const usageEvent = (key: string, input: number, output: number): LogEvent => ({
  kind: 'usage',
  key,
  input,
  output,
  context: input + output,
});

export function usageIn(parse: Parser, record: Json): Usage | undefined {
  const usage = parse(record).find((event) => event.kind === 'usage');
  return usage?.at === undefined ? undefined : { key: usage.key, at: usage.at, input: usage.input, output: usage.output };
}

export const answerIn = (parse: Parser, record: Json): string =>
  parse(record)
    .find((event) => event.kind === 'answer')
    ?.text.trim() ?? '';
