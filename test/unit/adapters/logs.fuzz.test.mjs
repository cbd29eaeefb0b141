import assert from 'node:assert/strict';
import fc from 'fast-check';
import { readStatus } from '../../../src/adapters/claude/files.ts';
import { claude } from '../../../src/adapters/claude/index.ts';
import { codex } from '../../../src/adapters/codex/index.ts';
import { daemonPid } from '../../../src/adapters/codex/threads.ts';
import { parseObject } from '../../../src/core/json.ts';
import { EMPTY_TRANSCRIPT, foldEvent } from '../../../src/core/agent/transcript.ts';
import { scratchEach } from '../../support/fixtures.mjs';
import { damagedBytes, damagedJson, damagedText, nested, runs } from '../../support/fuzzing.mjs';
import { filled, isLine, isTime, MIB, oneOf, recorded, unstalled } from '../../support/fuzz-helpers.mjs';

describe('fuzzed logs', () => {
  scratchEach();

  const WORDS = [
    'user',
    'assistant',
    'system',
    'tool_use',
    'tool_result',
    'end_turn',
    '<synthetic>',
    '[Request interrupted by user',
    'event_msg',
    'response_item',
    'function_call',
    'local_shell_call',
    'task_complete',
    'token_count',
    'usage_limit',
    'limit reached|',
    'hit your ',
    '[tx a]',
    'cmd:"',
    'Wall time:',
    '+275760-09-13T00:00:00.001Z',
  ];
  const fold = (cli, lines) => {
    const parse = cli.log.parser();
    return lines.flatMap((line) => parse(parseObject(line) ?? {})).reduce(foldEvent, EMPTY_TRANSCRIPT);
  };
  const said = (content, more) => JSON.stringify({ type: 'assistant', message: { content, ...more } });
  const failed = (content, more) => JSON.stringify({ type: 'assistant', isApiErrorMessage: true, message: { content }, ...more });
  const item = (payload) => JSON.stringify({ type: 'response_item', payload });
  const event = (payload) => JSON.stringify({ type: 'event_msg', payload });

  /** What is remembered of a log is small, and can be written as JSON and shown. */
  function checkTranscript(value, key = '') {
    if (value === undefined) return;
    if (key.endsWith('At') || key === 'at') assert.ok(typeof value === 'number' && isTime(value), `${key} is ${value}`);
    else if (/^(used|window|emptyTurns|sleepsMs|repeatsUntil)$/.test(key))
      assert.ok(Number.isFinite(value) && value >= 0, `${key} is ${value}`);
    else if (key === 'model') assert.ok(isLine(value, 100), 'the model is one short line');
    else if (/^(proposals|plan)$/.test(key)) assert.ok(JSON.stringify(value).length <= 600_000, 'a proposal is bounded');
    else if (/^(start|end|lastAnswer)$/.test(key))
      assert.ok(typeof value === 'string' && value.length <= 4000, 'an answer is cut');
    else if (/^(id|label|signature|error|lastPrompt|outcome|kind|key)$/.test(key))
      assert.ok(typeof value === 'string' && value.length <= 2000, `${key} is a short text`);
    else if (typeof value === 'object') for (const [name, each] of Object.entries(value)) checkTranscript(each, name);
    else assert.equal(typeof value, 'boolean', key);
  }

  for (const cli of [claude, codex]) {
    it(`of ${cli.name} fold into a small and well-typed transcript`, () => {
      // One record of each kind, or the commonest would get nearly all of the damage.
      const kinds = new Map();
      for (const { text } of recorded[cli.name].filter(({ path, text }) => text && path?.endsWith('.jsonl'))) {
        for (const record of text.split('\n').flatMap((line) => parseObject(line) ?? [])) {
          const kind = cli.log
            .parser()(record)
            .map(({ kind, outcome }) => kind + outcome);
          if (kind.length > 0) kinds.set([kind, record.type, record.payload?.type].join(), record);
        }
      }
      assert.ok(kinds.size >= 10);
      const json = damagedJson(oneOf([...kinds.values()]), WORDS);
      const line = fc.oneof({ arbitrary: json, weight: 5 }, damagedBytes(damagedText(json, WORDS)).map(String));
      const holds = (lines) => {
        const parse = cli.log.parser();
        let transcript = EMPTY_TRANSCRIPT;
        for (const record of lines.flatMap((each) => parseObject(each) ?? [])) {
          assert.equal(typeof cli.log.owns(record), 'boolean');
          assert.equal(typeof cli.log.answerIn(record), 'string');
          for (const each of parse(record)) {
            checkTranscript((transcript = foldEvent(transcript, each)));
            if (transcript.turn?.outcome !== 'open') assert.deepEqual(transcript.openCalls, []);
          }
        }
      };
      fc.assert(fc.property(fc.array(line, { minLength: 4, maxLength: 8 }), holds), runs(200));
    });
  }

  it('follow calls, results and errors that are nested too deeply to be written again', () => {
    const deep = (line) => line.replace('"DEEP"', nested(100_000));
    const call = deep(said([{ type: 'tool_use', id: 'a', input: { list: 'DEEP' } }]));
    const result = deep('{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"DEEP"}]}}');
    const shell = deep(item({ type: 'local_shell_call', call_id: 'a', action: 'DEEP' }));
    const output = deep(item({ type: 'function_call_output', call_id: 'a', output: 'DEEP' }));
    assert.equal(fold(claude, [call, result]).finishedCalls.length, 1);
    assert.equal(fold(codex, [shell, output]).finishedCalls.length, 1);
    assert.equal(
      fold(codex, [deep(event({ type: 'task_complete', error: { codex_error_info: 'DEEP' } }))]).turn.outcome,
      'failed',
    );
  });

  it('take a reset time that is no date for an unknown one, and wait for no infinity', () => {
    const limits = event({ type: 'token_count', rate_limits: { primary: { resets_at: 1e15 } } });
    for (const { turn } of [
      fold(claude, [failed(`usage limit reached|${'9'.repeat(400)}`)]),
      fold(claude, [failed('You hit your limit', { quotaLimits: { resetsAt: 1e308 } })]),
      fold(codex, [event({ type: 'task_complete', error: { codex_error_info: 'usage_limit' } }), limits]),
    ])
      assert.deepEqual([turn.outcome, turn.resetsAt], ['limited', undefined]);
  });

  it('count no tokens that are negative or overflow', () => {
    const usage = { input_tokens: 1e308, cache_read_input_tokens: 1e308, cache_creation_input_tokens: -5, output_tokens: 7 };
    assert.equal(fold(claude, [said([], { usage })]).context.used, 7);
  });

  it('keep only the start of a long name, id, model or error', () => {
    const long = filled('\x1b[2Jx', 100_000);
    const call = said([{ type: 'tool_use', id: long, name: long }], { model: long });
    const result = JSON.stringify({ type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: long }] } });
    checkTranscript(fold(claude, [call]));
    checkTranscript(fold(claude, [failed(long)]));
    checkTranscript(fold(codex, [item({ type: 'function_call', call_id: long, name: long })]));
    assert.deepEqual(fold(claude, [call, result]).openCalls, []);
  });

  it('do not stall on the longest line', function () {
    const content = Array.from({ length: 30_000 }, () => ({ type: 'tool_result' }));
    unstalled(this, () => {
      fold(claude, [JSON.stringify({ type: 'system', content: filled('continu', 4 * MIB) })]);
      fold(claude, [JSON.stringify({ type: 'user', timestamp: filled(' ', 3 * MIB), message: { content } })]);
      for (const word of [' ', '9', 'hit your ', '[tx a', 'Wall time:', 'cmd:["a",']) {
        const text = filled(word, MIB);
        fold(claude, [failed(text), JSON.stringify({ type: 'user', message: { content: text } })]);
        fold(codex, [item({ type: 'function_call', arguments: text }), item({ type: 'function_call_output', output: text })]);
      }
    });
  });

  it('give a status that names no path outside the projects, or none', function () {
    const files = recorded.claude.filter(({ path, text }) => text && /sessions\/\d+\.json$/.test(path));
    const statuses = files.flatMap(({ text }) => parseObject(text) ?? []);
    let read = 0;
    const holds = (bytes) => {
      const status = readStatus(this.write('status.json', bytes), { birth: 'unknown', startedAt: 0 });
      if (status === undefined || status === 'torn') return;
      read += 1;
      assert.match(status.sessionId, /^[\w-]+$/);
      assert.equal(typeof status.cwd, 'string');
      assert.ok(isLine(status.status, 100) && isLine(status.waitingFor, 100));
      assert.ok([status.changedAt, status.promptedAt].every((ms) => typeof ms === 'number' && isTime(ms)));
    };
    fc.assert(fc.property(damagedBytes(damagedJson(oneOf(statuses), ['busy', 'waiting'])), holds), runs(300));
    assert.ok(read > 100);
  });

  it('take no time from a status that is no date, and no pid that is no process', function () {
    const path = this.write('status.json', { sessionId: 'a-session', status: 'idle\x1b[2J', statusUpdatedAt: 9e15 });
    const { status, changedAt } = readStatus(path, { birth: '', startedAt: 0 });
    assert.deepEqual([status, changedAt], ['idle', 0]);
    const pidOf = (pid) => (this.write('app-server-daemon/daemon.pid', { pid }), daemonPid(this.folder));
    assert.deepEqual([42, -1, 0.5, 1e308].map(pidOf), [42, undefined, undefined, undefined]);
  });
});
