// Makes the events that several CLIs' logs call for in the same way.
import type { Proposal } from '../core/agent/proposals.ts';
import type { LogEvent } from '../core/agent/transcript.ts';
import { type Json, jsonText } from '../core/json.ts';
import { startOf } from '../core/text.ts';
import type { Cli, Parser, Usage } from './cli.ts';
import { COORD_WAIT, signature, string, WAITS } from './json.ts';

/** The tools that are `waiting` do nothing else. Of the arguments in `subjects`, the first that a call has names it. */
const USUAL_TOOLS = {
  waiting: /^(read_bash|read_agent|read_background_output)$/,
  subjects: ['command', 'path', 'file_path', 'filePath', 'pattern', 'url'],
};
const CONTEXT_FULL = /context[ _](length|window)|token count.* exceeds|prompt is too long|ContextOverflow/i;

export function callEvent(id: string, name: string, args: Json, proposal?: Proposal, tools = USUAL_TOOLS): LogEvent {
  // The description is the model's commentary, and varies between calls that are otherwise the same.
  const { description, ...input } = args;
  const command = string(input.command);
  const subject = tools.subjects.map((key) => string(input[key])).find(Boolean) ?? string(description);
  return {
    kind: 'call',
    id,
    label: subject ? `${name}: ${startOf(subject, 200)}` : name,
    proposals: proposal && [proposal],
    signature: signature(name + jsonText(input)),
    waits: tools.waiting.test(name) || WAITS.test(command),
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

function usageIn(parse: Parser, record: Json): Usage | undefined {
  const usage = parse(record).find((event) => event.kind === 'usage');
  return usage?.at === undefined ? undefined : { key: usage.key, at: usage.at, input: usage.input, output: usage.output };
}

const answerIn = (parse: Parser, record: Json): string =>
  parse(record)
    .find((event) => event.kind === 'answer')
    ?.text.trim() ?? '';

/** Describes a log whose answers and tokens are those in its parser's events, and whose sub-agents have no logs of their own. */
export const logReadBy = (parser: () => Parser, owns: (record: Json) => boolean): NonNullable<Cli['log']> => ({
  parser,
  owns,
  answerIn: (record) => answerIn(parser(), record),
  usageReader: () => (record) => usageIn(parser(), record),
  subAgentLogs: () => [],
});
