import assert from 'node:assert/strict';
import { Writable } from 'node:stream';
import { setImmediate as tick } from 'node:timers/promises';
import { EventLog } from '../../src/api/event-log.ts';
import { declareState } from '../../src/core/agent/declarations.ts';
import { isUnusuallyQuiet } from '../../src/core/agent/judge.ts';
import { DEFAULT_POLICY } from '../../src/core/policy.ts';
import { STATES } from '../../src/core/agent/states.ts';
import { retryInMs } from '../../src/core/views/webhooks.ts';
import { anAgent, someFacts, TASK } from '../support/fixtures.mjs';

describe('a state that another program declares', () => {
  const NOW = 1e6;
  const accepted = (fields, facts) =>
    STATES.filter((state) => {
      try {
        return (
          declareState(anAgent('m/a', { quietSince: NOW, ...fields }), someFacts(facts), state, {}, { now: NOW }, DEFAULT_POLICY)
            .state === state
        );
      } catch (error) {
        assert.equal(error.code, 'refused');
        return false;
      }
    }).join(' ');

  for (const [name, fields, facts, expected] of [
    ['idle', {}, {}, 'ready blocked error suspended'],
    ['idle with a task', { state: 'working', task: TASK }, {}, 'working blocked distracted error suspended'],
    [
      'in a turn',
      { state: 'working', task: TASK, closedAt: undefined },
      { turnOpen: true, progressAt: NOW },
      'working completing error suspended',
    ],
    [
      'at a dialog',
      { state: 'blocked', reason: 'permission' },
      { turnOpen: true, waiting: 'permission' },
      'blocked error suspended',
    ],
    [
      'in an error that was declared',
      { state: 'error', reason: 'reported', fault: { reason: 'reported', at: 0 } },
      {},
      'ready blocked error suspended',
    ],
    ['crashed', { state: 'error', reason: 'crashed', ended: 'crashed' }, { life: 'crashed' }, 'error suspended'],
  ])
    it(`for an agent that is ${name} can be: ${expected}`, () => assert.equal(accepted(fields, facts), expected));
});

describe('a webhook that fails', () => {
  it('waits as it is asked or longer each time, and gives up where that is pointless', () => {
    const wait = ([status, retryAfter, attempts = 1]) => retryInMs({ status, retryAfter }, attempts, 0, 0.5);
    const cases = [
      [500],
      [undefined, null, 3],
      [429, '7'],
      [503, 'Thu, 01 Jan 1970 00:01:00 GMT'],
      [429, '999999'],
      [429, 'soon'],
      [404],
      [307],
      [500, null, 6],
    ];
    assert.deepEqual(cases.map(wait), [1000, 9000, 7000, 60_000, 900_000, 1000, undefined, undefined, undefined]);
  });
});

describe('a reader of events that does not read', () => {
  it('is sent nothing more, and then told to resync and given what is still kept', async () => {
    const log = new EventLog();
    let [text, reading, resume] = ['', false, undefined];
    const write = (chunk, _encoding, done) => ((text += chunk), reading ? done() : (resume = done));
    const response = Object.assign(new Writable({ write }), { writeHead: () => response });
    log.stream(response, undefined);
    for (let timestamp = 1; timestamp <= 50_000; timestamp += 1) log.add({ type: 'agent:error', timestamp });
    assert.ok(response.writableLength < response.writableHighWaterMark + 200);
    reading = true;
    resume();
    while (!text.includes('"timestamp":50000')) await tick();
    response.destroy();
    assert.equal(text.split('event: resync')[1].match(/"timestamp":\d+/g).length, 2000);
  });
});

describe('the hint "unusually quiet"', () => {
  it('comes after 75 s of silence in a turn, and never between turns or at a dialog', () => {
    const hinted = ([state, turnOpen, now]) =>
      isUnusuallyQuiet(anAgent('m/a', { state }), someFacts({ turnOpen, progressAt: 0 }), now, DEFAULT_POLICY);
    assert.deepEqual(
      [
        ['working', true, 74_999],
        ['working', true, 75_000],
        ['working', false, 1e6],
        ['blocked', true, 1e6],
      ].map(hinted),
      [false, true, false, false],
    );
  });
});
