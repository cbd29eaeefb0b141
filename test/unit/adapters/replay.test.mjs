import assert from 'node:assert/strict';
import { replayLog } from '../../../src/adapters/replay.ts';
import { jsonLines, scratchEach } from '../../support/fixtures.mjs';
import { assistant, call, event, item, result, user } from '../../support/log-records.mjs';
import { recordedLog } from '../../support/replay.mjs';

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
