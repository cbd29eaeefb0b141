import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { claude } from '../../../src/adapters/claude/index.ts';
import { codex } from '../../../src/adapters/codex/index.ts';
import { TokenCounter } from '../../../src/work/token-counter.ts';
import { jsonLines, scratchEach } from '../../support/fixtures.mjs';

const at = (second) => ({ timestamp: new Date(second * 1000).toISOString() });
const periodOf = (log) => ({ logs: [log], from: 10_000, to: 20_000 });
const thread = (digit) => `0000000${digit}-0000-7000-8000-000000000000`;

describe("a task's tokens", () => {
  scratchEach();

  it('count each response of Claude Code once, with its cache and its sub-agents, inside the period only', async function () {
    const response = (second, id, output_tokens) => ({
      ...at(second),
      type: 'assistant',
      message: { id, content: [], usage: { input_tokens: 1, cache_read_input_tokens: 100, output_tokens } },
    });
    const log = this.write('s.jsonl', jsonLines([response(5, 'before', 7), response(11, 'a', 1)]));
    this.write('s/subagents/agent-1.jsonl', jsonLines([{ ...response(12, 'b', 20), isSidechain: true }]));
    const counter = new TokenCounter(claude.log);
    assert.deepEqual(await counter.count(periodOf(log)), { input: 202, output: 21 });
    appendFileSync(log, jsonLines([response(13, 'a', 40), response(25, 'after', 7)]));
    assert.deepEqual(await counter.count(periodOf(log)), { input: 202, output: 60 });
  });

  const usage = (input_tokens) => ({ input_tokens, output_tokens: 1 });
  const tokenCount = (second, total, last) => ({
    ...at(second),
    type: 'event_msg',
    payload: { type: 'token_count', info: { total_token_usage: usage(total), last_token_usage: usage(last) } },
  });
  const rollout = (context, day, digit, parent, records) =>
    context.write(
      `sessions/${day}/rollout-2026-12-31T10-00-0${digit}-${thread(digit)}.jsonl`,
      jsonLines([
        { type: 'session_meta', payload: { id: thread(digit), parent_thread_id: parent && thread(parent) } },
        ...records,
      ]),
    );

  it("count Codex's sub-agents and theirs, also in the next year's folder, but no copied record and no stranger", async function () {
    const response = (digit, response_id, input) => [
      { ...at(11), type: 'token_usage_record', payload: { thread_id: thread(digit), response_id, usage: usage(input) } },
      tokenCount(11, input, input),
    ];
    const log = rollout(this, '2026/12/31', 1, undefined, response(1, 'a', 1));
    rollout(this, '2026/12/31', 2, 1, [...response(1, 'copied', 5000), ...response(2, 'b', 10)]);
    rollout(this, '2027/01/01', 3, 2, response(3, 'c', 100));
    rollout(this, '2027/01/01', 4, undefined, response(4, 'd', 1000));
    assert.deepEqual(await new TokenCounter(codex.log).count(periodOf(log)), { input: 111, output: 3 });
  });

  it('are found in the running totals of an older Codex', async function () {
    const records = [tokenCount(5, 50, 50), tokenCount(11, 50, 50), tokenCount(12, 57, 7), tokenCount(13, 57, 7)];
    const log = rollout(this, '2026/12/31', 1, undefined, records);
    assert.deepEqual(await new TokenCounter(codex.log).count(periodOf(log)), { input: 7, output: 1 });
  });
});
