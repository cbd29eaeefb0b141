import assert from 'node:assert/strict';
import { appendFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { claude } from '../../../src/adapters/claude/index.ts';
import { codex } from '../../../src/adapters/codex/index.ts';
import { PinnedLog, ReceiptSearch } from '../../../src/adapters/pinned-log.ts';
import { replayLog } from '../../../src/adapters/replay.ts';
import { LINE_LIMIT_BYTES } from '../../../src/system/tail.ts';
import { jsonLines, scratchEach } from '../../support/fixtures.mjs';
import { answer, assistant, call, fold, result, user } from '../../support/log-records.mjs';
import { recordedLog } from '../../support/replay.mjs';

const cliOf = (name) => (name.startsWith('codex') ? codex : claude);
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

  it('parses only the last turn of a long log, and the answer before it', async function () {
    const old = jsonLines([user('old'), call('a', 'ls'), result('a', 'x'.repeat(2000)), answer()]).repeat(5000);
    let parsed = 0;
    const counting = () => (record) => ((parsed += 1), claude.log.parser()(record));
    const log = new PinnedLog(this.write('long.jsonl', old + jsonLines([user('new'), call('b', 'make')])), counting);
    await log.update();
    assert.deepEqual([log.transcript.openCalls[0].label, parsed], ['Bash: make', 8]);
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
    const search = new ReceiptSearch({ id: 'm1', marks: { [path]: before.length } }, claude.log.parser);
    assert.equal(await search.find([], Date.now()), undefined);
    appendFileSync(path, jsonLines([user('[tx m1] this one')]));
    assert.equal(await search.find([], Date.now()), path);
  });

  it('takes no earlier delivery for a receipt in a log that was not known at the paste', async function () {
    const pastedAt = Date.now();
    const promptAt = (at) => jsonLines([{ ...user('[tx m1] the task'), timestamp: new Date(at).toISOString() }]);
    const path = this.write('log.jsonl', promptAt(pastedAt - 1));
    const search = new ReceiptSearch({ id: 'm1', marks: {} }, claude.log.parser);
    assert.equal(await search.find([path], pastedAt), undefined);
    appendFileSync(path, promptAt(pastedAt));
    assert.equal(await search.find([path], pastedAt), path);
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
