import assert from 'node:assert/strict';
import fc from 'fast-check';
import { annotate } from '../../../src/core/agent/declarations.ts';
import { hasTooManyValues } from '../../../src/core/json.ts';
import { progressDelayMs, mayRest } from '../../../src/core/agent/pace.ts';
import { DEFAULT_POLICY } from '../../../src/core/policy.ts';
import { expiredAgents } from '../../../src/core/agent/retention.ts';
import { applyDelta, deltaBetween } from '../../../src/core/views/snapshot-delta.ts';
import { LedgerTables } from '../../../src/storage/records.ts';
import { yieldToEventLoop } from '../../../src/system/time-slice.ts';
import { anAgent, someFacts, TASK } from '../../support/fixtures.mjs';

describe('a large fleet', () => {
  for (const [name, state, facts, stillForMs, rests] of [
    ['that is ready and still', 'ready', {}, 10_000, true],
    ['that has just drawn', 'ready', {}, 9999, false],
    ['that awaits an answer', 'blocked', {}, 60_000, true],
    ['at a prompt inside a turn', 'blocked', { turnOpen: true }, 60_000, false],
    ['that owes work', 'working', {}, 60_000, false],
    ['that is distracted', 'distracted', {}, 60_000, false],
  ]) {
    it(`${rests ? 'passes over' : 'looks at'} an agent ${name}`, () =>
      assert.equal(mayRest(anAgent('m/a', { state }), someFacts(facts), stillForMs), rests));
  }

  it('lets others run between jobs that became ready together, and keeps their order', async () => {
    const done = [];
    const job = async (name) => {
      await yieldToEventLoop();
      for (const end = performance.now() + 9; performance.now() < end;);
      done.push(name);
      setImmediate(() => done.push('other'));
    };
    await Promise.all(['a', 'b', 'c'].map(job));
    assert.deepEqual(done.slice(0, 5), ['a', 'other', 'b', 'other', 'c']);
  });

  it('reads one running turn at once, and many no later than the next look', () =>
    assert.deepEqual(
      [0, 1, 3, 100].map((working) => progressDelayMs(working, DEFAULT_POLICY)),
      [0, 0, 300, 2000],
    ));

  it('gives a client of deltas every snapshot whole, and nothing when only the time has moved', () => {
    const row = fc.record({
      id: fc.constantFrom(...'abcd'),
      state: fc.constantFrom('ready', 'working'),
      lastActivity: fc.constantFrom('1', '2'),
    });
    const snapshot = fc.record({
      at: fc.string(),
      agents: fc.uniqueArray(row, { selector: ({ id }) => id }),
      notices: fc.subarray(['x']),
    });
    const wire = (value) => JSON.parse(JSON.stringify(value));
    fc.assert(
      fc.property(snapshot, snapshot, (before, after) => {
        const delta = deltaBetween(before, after);
        assert.deepEqual(wire(delta ? applyDelta(before, wire(delta)) : { ...before, at: after.at }), wire(after));
        assert.equal(deltaBetween(after, { ...wire(after), at: 'later' }), undefined);
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  it('keeps the latest hundred dead, and all that can be restored or are owed something', () => {
    const records = new LedgerTables();
    const dead = (id, since, more) =>
      records.putAgent(anAgent(id, { state: 'error', ended: 'crashed', launch: undefined, since, ...more }));
    dead('m/spawned', 0, { launch: {} });
    dead('m/owing', 0, { task: TASK });
    for (let index = 1; index <= 102; index += 1) dead(`m/${index}`, index);
    assert.deepEqual(
      expiredAgents(records, 1000).map(({ id }) => id),
      ['m/1', 'm/2'],
    );
  });

  it("keeps the newest of a caller's metadata that fits, and is not emptied by one value that does not", () => {
    const long = 'x'.repeat(1500);
    const notes = [{ a: long, b: long }, { a: long }, { c: long }, { huge: long.repeat(3) }];
    assert.deepEqual(Object.keys(notes.reduce(annotate, anAgent()).metadata), ['a', 'c']);
  });

  it('parses no line that is a heap of values, however much punctuation its text has', () => {
    const heap = `[${'[],'.repeat(60_000)}0]`;
    assert.deepEqual([heap, JSON.stringify({ text: `"\\${heap}` })].map(hasTooManyValues), [true, false]);
  });
});
