// Builds records of Claude Code's and Codex's logs, each a second after the last.
import { EMPTY_TRANSCRIPT, foldEvent } from '../../src/core/agent/transcript.ts';

let second = 0;
const stamped = (record) => ({ ...record, timestamp: new Date(1e12 + (second += 1) * 1000).toISOString() });
export const user = (content, more) => stamped({ type: 'user', sessionId: 's', message: { content }, ...more });
export const assistant = (block, stop_reason, more) =>
  stamped({ type: 'assistant', message: { id: `m${second}`, content: [block], stop_reason }, ...more });
export const call = (id, command) =>
  assistant({ type: 'tool_use', id, name: 'Bash', input: { command, description: `try ${id}` } }, 'tool_use');
export const result = (id, content) => user([{ type: 'tool_result', tool_use_id: id, content }]);
export const answer = (more) => assistant({ type: 'text', text: 'Done.' }, 'end_turn', more);
export const event = (type, fields) => stamped({ type: 'event_msg', payload: { type, ...fields } });
export const item = (type, fields) => stamped({ type: 'response_item', payload: { type, ...fields } });

export function fold(cli, records) {
  const parse = cli.log.parser();
  return records.flatMap((record) => parse(record)).reduce(foldEvent, EMPTY_TRANSCRIPT);
}
