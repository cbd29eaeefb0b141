import assert from 'node:assert/strict';
import { appendFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { claude } from '../../src/adapters/claude/index.ts';
import { codex } from '../../src/adapters/codex/index.ts';
import { PinnedLog, ReceiptSearch } from '../../src/adapters/pinned-log.ts';
import { replayLog } from '../../src/adapters/replay.ts';
import { EMPTY_TRANSCRIPT, foldEvent } from '../../src/core/agent/transcript.ts';
import { LINE_LIMIT_BYTES } from '../../src/system/tail.ts';
import { jsonLines, scratchEach } from '../support/fixtures.mjs';
import { recordedLog } from '../support/replay.mjs';

let second = 0;
const stamped = (record) => ({ ...record, timestamp: new Date(1e12 + (second += 1) * 1000).toISOString() });
const user = (content, more) => stamped({ type: 'user', sessionId: 's', message: { content }, ...more });
const assistant = (block, stop_reason, more) =>
  stamped({ type: 'assistant', message: { id: `m${second}`, content: [block], stop_reason }, ...more });
const call = (id, command) =>
  assistant({ type: 'tool_use', id, name: 'Bash', input: { command, description: `try ${id}` } }, 'tool_use');
const result = (id, content) => user([{ type: 'tool_result', tool_use_id: id, content }]);
const answer = (more) => assistant({ type: 'text', text: 'Done.' }, 'end_turn', more);
const event = (type, fields) => stamped({ type: 'event_msg', payload: { type, ...fields } });
const item = (type, fields) => stamped({ type: 'response_item', payload: { type, ...fields } });

const cliOf = (name) => (name.startsWith('codex') ? codex : claude);
function fold(cli, records) {
  const parse = cli.log.parser();
  return records.flatMap((record) => parse(record)).reduce(foldEvent, EMPTY_TRANSCRIPT);
}
const state = ({ turn, openCalls, looping }) => ({ turn, openCalls, looping });
const LOGS = ['tool-chain', 'queued-prompt', 'compact', 'interrupt', 'api-error', 'rate-limit', 'permission-denied'].flatMap(
  (name) => [`claude/${name}`, `codex/${name}`],
);

describe('following a log', () => {
  scratchEach();

  it('gives the same states for any chunking, with CRLF, a BOM, blank lines and split characters', async function () {
    const cuts = fc.array(fc.double({ min: 0, max: 1, noNaN: true }), { maxLength: 25 });
    const property = fc.asyncProperty(fc.constantFrom(...LOGS), cuts, async (name, fractions) => {
      const text = recordedLog(name).replaceAll('the', 'thé🐿️');
      const bytes = Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n\r\n')}`);
      const log = new PinnedLog(this.write('chunked.jsonl', ''), cliOf(name).log.parser);
      await log.update();
      let done = 0;
      for (const end of [
        ...fractions.map((fraction) => Math.floor(fraction * bytes.length)),
        bytes.indexOf('🐿') + 2,
        bytes.length,
      ].sort((a, b) => a - b)) {
        appendFileSync(log.path, bytes.subarray(done, end));
        done = end;
        await log.update();
        const complete = bytes.subarray(0, bytes.subarray(0, end).lastIndexOf('\n') + 1).toString();
        assert.deepEqual(
          log.transcript,
          fold(
            cliOf(name),
            complete
              .split('\n')
              .filter((line) => line.trim())
              .map((line) => JSON.parse(line.trim())),
          ),
        );
      }
    });
    await fc.assert(property, { seed: 2, numRuns: 60 });
  });

  it('agrees, when attached at any point, with a read from the start', async function () {
    const property = fc.asyncProperty(
      fc.constantFrom(...LOGS, 'codex/resume', 'claude/subagent-background'),
      fc.nat(),
      async (name, seed) => {
        const bytes = Buffer.from(recordedLog(name));
        const part = bytes.subarray(0, (seed * 7919) % (bytes.length + 1));
        const log = new PinnedLog(this.write('attached.jsonl', part), cliOf(name).log.parser);
        await log.update();
        assert.deepEqual(
          state(log.transcript),
          state(
            fold(
              cliOf(name),
              part
                .toString()
                .split('\n')
                .slice(0, -1)
                .map((line) => JSON.parse(line)),
            ),
          ),
        );
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 300 });
  });

  it('parses only the last turn of a long log', async function () {
    const old = jsonLines([user('old'), call('a', 'ls'), result('a', 'x'.repeat(2000)), answer()]).repeat(5000);
    let parsed = 0;
    const counting = () => (record) => ((parsed += 1), claude.log.parser()(record));
    const log = new PinnedLog(this.write('long.jsonl', old + jsonLines([user('new'), call('b', 'make')])), counting);
    await log.update();
    assert.deepEqual([log.transcript.openCalls[0].label, parsed], ['Bash: make', 4]);
  });

  for (const [how, change] of Object.entries({
    truncated: (path, text) => writeFileSync(path, text),
    'rewritten longer in place': (path, text) => writeFileSync(path, '\n'.repeat(5000) + text),
    replaced: (path, text) => (writeFileSync(`${path}.new`, '\n'.repeat(5000) + text), renameSync(`${path}.new`, path)),
  })) {
    it(`forgets every open call when the file is ${how}`, async function () {
      const log = new PinnedLog(
        this.write('log.jsonl', jsonLines([user('one'), call('a', 'ls'), call('b', 'ls')])),
        claude.log.parser,
      );
      await log.update();
      assert.equal(log.transcript.openCalls.length, 2);
      change(log.path, jsonLines([user('two')]));
      await log.update();
      assert.deepEqual([log.transcript.openCalls, log.transcript.lastPrompt], [[], 'two']);
      rmSync(log.path);
      assert.equal(await log.update(), false);
    });
  }

  it('counts an oversized line, and closes the call that it answers', async function () {
    const huge = (id) => jsonLines([result(id, 'x'.repeat(LINE_LIMIT_BYTES * 2.5))]);
    const log = new PinnedLog(
      this.write('log.jsonl', jsonLines([user('go'), call('call-a', 'cat'), call('call-b', 'make')])),
      claude.log.parser,
    );
    await log.update();
    appendFileSync(log.path, huge('call-a'));
    await log.update();
    assert.deepEqual(
      log.transcript.openCalls.map(({ id }) => id),
      ['call-b'],
    );
    appendFileSync(log.path, huge('unheard-of'));
    await log.update();
    assert.deepEqual([log.transcript.openCalls, log.makesSense, (await replayLog(log.path)).skippedLines], [[], true, 2]);

    const attached = new PinnedLog(log.path, claude.log.parser);
    await attached.update();
    assert.equal(attached.transcript.turn?.outcome, 'open');
  });

  it('finds a receipt only in a prompt that came after the paste', async function () {
    const before = jsonLines([user('[tx m1] an earlier copy')]);
    const path = this.write(
      'log.jsonl',
      before + jsonLines([result('a', 'cat says [tx m1]'), assistant({ type: 'text', text: '[tx m1]' }), user('[tx m10] other')]),
    );
    const search = new ReceiptSearch('m1', { [path]: before.length }, claude.log.parser);
    assert.equal(await search.find([]), undefined);
    appendFileSync(path, jsonLines([user('[tx m1] this one')]));
    assert.equal(await search.find([]), path);
  });

  it('survives records of any shape', () => {
    const keys = fc.constantFrom(
      'type',
      'message',
      'content',
      'payload',
      'item',
      'origin',
      'usage',
      'info',
      'error',
      'input',
      'timestamp',
      'text',
    );
    const words = fc.constantFrom(
      'user',
      'assistant',
      'system',
      'event_msg',
      'response_item',
      'tool_use',
      'tool_result',
      'function_call',
      'task_complete',
      'token_count',
      null,
      7,
    );
    const records = fc.array(fc.object({ key: keys, values: [words], maxDepth: 3 }), { maxLength: 20 });
    fc.assert(
      fc.property(records, (list) => [claude, codex].every((cli) => Array.isArray(fold(cli, list).openCalls))),
      { seed: 4, numRuns: 300 },
    );
  });
});

describe('loops', () => {
  const cycle = (commands, times, output = () => 'same') =>
    Array.from({ length: times }, (_, round) =>
      commands.flatMap((command, index) => [call(`${round}.${index}`, command), result(`${round}.${index}`, output(round))]),
    ).flat();
  for (const [name, records, wanted] of [
    ['one call five times', cycle(['make'], 5), true],
    ['one call four times', cycle(['make'], 4), false],
    ['five calls five times', cycle(['a', 'b', 'c', 'd', 'e'], 5), true],
    ['six calls five times', cycle(['a', 'b', 'c', 'd', 'e', 'f'], 5), false],
    ['results that differ', cycle(['make'], 9, String), false],
    ['polling that sleeps', cycle(['sleep 30', 'gh run list'], 9), false],
    ['a blocking wait', cycle(['tx coord wait'], 9), false],
    ['a loop that was left', [...cycle(['make'], 5), ...cycle(['git diff'], 1)], false],
    ['a loop in an earlier turn', [...cycle(['make'], 4), answer(), user('again'), ...cycle(['make'], 1)], false],
  ]) {
    it(`${name}: ${wanted ? 'a loop' : 'none'}`, () => assert.equal(fold(claude, [user('go'), ...records]).looping, wanted));
  }

  it("are seen through the timings in Codex's results", () => {
    const round = (n) => [
      item('custom_tool_call', { call_id: `c${n}`, name: 'exec', input: 'text(await tools.exec_command({"cmd":"make"}))' }),
      item('custom_tool_call_output', {
        call_id: `c${n}`,
        output: [
          { text: `Wall time 0.${n} seconds` },
          { text: `[{"chunk_id":"0f${n}","wall_time_seconds":1e-${n},"output":"no"}]` },
        ],
      }),
    ];
    assert.equal(fold(codex, [event('task_started'), ...[1, 2, 3, 4, 5].flatMap(round)]).looping, true);
  });
});

describe('replaying a log', () => {
  scratchEach();
  const outcomes = ({ turns }) => turns.map(({ outcome }) => outcome).join(' ');

  for (const [name, wanted] of Object.entries({
    'claude/queued-prompt': 'done done',
    'claude/slash-local': 'done',
    'claude/compact': 'done done',
    'claude/permission-denied': 'interrupted',
    'claude/api-error': 'failed',
    'claude/rate-limit': 'limited',
    'claude/crash': 'open',
    'codex/queued-prompt': 'done done',
    'codex/interrupt': 'interrupted',
    'codex/api-error': 'failed',
    'codex/rate-limit': 'limited',
    'codex/resume': 'interrupted done',
  })) {
    it(`${name}: ${wanted}`, async function () {
      const replay = await replayLog(this.write('log.jsonl', recordedLog(name)));
      assert.deepEqual([replay.cli, outcomes(replay), replay.skippedLines], [name.split('/')[0], wanted, 0]);
    });
  }

  it("counts each message's tokens once", async function () {
    const tokens = async (name) => (await replayLog(this.write('log.jsonl', recordedLog(name)))).tokens;
    assert.deepEqual(await tokens('claude/permission-prompt'), { input: 6624, output: 80 });
    assert.deepEqual(await tokens('codex/permission-prompt'), { input: 24_223, output: 80 });
  });

  it('reads Claude Code 1.0, which marks no stop', async function () {
    const text = (more) => assistant({ type: 'text', text: 'Hm.' }, null, { version: '1.0.98', ...more });
    const side = { isSidechain: true };
    const records = [
      user('one'),
      text(),
      call('a', 'ls'),
      user('sub-task', side),
      text(side),
      result('a', ''),
      text(),
      user('two'),
      text(),
      call('b', 'ls'),
    ];
    assert.equal(outcomes(await replayLog(this.write('log.jsonl', jsonLines(records)))), 'done open');
  });

  it('reads Codex 0.45, which marks no turns, up to a last line without a newline', async function () {
    const tool = (id) => [item('function_call', { call_id: id, name: 'shell' }), item('function_call_output', { call_id: id })];
    const said = () => [event('agent_message'), item('reasoning'), item('message', { role: 'assistant' })];
    const records = [
      event('user_message'),
      ...said(),
      ...tool('a'),
      ...said(),
      event('user_message'),
      ...tool('b'),
      event('turn_aborted'),
    ];
    const replay = await replayLog(this.write('log.jsonl', `not JSON\n${jsonLines(records).trimEnd()}`));
    assert.deepEqual([outcomes(replay), replay.skippedLines], ['done interrupted', 1]);
  });

  it('refuses what is no log', async function () {
    await assert.rejects(replayLog(this.write('other.jsonl', '{"a":1}\n')), /not a log of Claude Code or Codex/);
  });
});
