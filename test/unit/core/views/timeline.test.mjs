import assert from 'node:assert/strict';
import { addEntry, emptyTimeline, parseEntry, totalsOf } from '../../../../src/core/views/timeline.ts';

describe('the timeline', () => {
  const state = (seconds, to, reason = '', task = 'Notes') => [seconds * 1000, 'state', 'm/a', to, reason, task, ''];
  function fold(entries) {
    const timeline = emptyTimeline();
    for (const entry of entries) addEntry(timeline, parseEntry(JSON.stringify(entry)));
    return timeline;
  }
  const spans = (entries) =>
    fold(entries)
      .lanes.get('m/a')
      .spans.map(({ state: name, from, to }) => `${name} ${from / 1000}-${to / 1000}`);

  it('adds up where the time went, and which nudges worked', () => {
    const nudge = (seconds) => [seconds * 1000, 'nudge', 'm/a'];
    const stops = [
      state(20, 'distracted', 'dropped-task'),
      nudge(25),
      state(25, 'working'),
      state(35, 'distracted', 'dropped-task'),
      nudge(40),
    ];
    const timeline = fold([
      state(0, 'working'),
      state(10, 'blocked', 'permission'),
      ...stops,
      state(40, 'working'),
      state(49, 'completing'),
      state(50, 'ready', '', ''),
    ]);
    assert.deepEqual(totalsOf([timeline], 5000, 60_000, 60_000), {
      ms: { working: 25_000, person: 10_000, distracted: 10_000, error: 0, waiting: 0, idle: 10_000 },
      nudges: { sent: 2, worked: 1 },
    });
  });

  it('counts a nudge without a task as having worked if the agent then finishes its turn', () => {
    const nudged = (at) => [
      state(at, 'distracted', 'unfinished', ''),
      [at * 1000, 'nudge', 'm/a'],
      state(at + 1, 'working', '', ''),
    ];
    const { marks } = fold([...nudged(0), ...nudged(10), state(20, 'ready', '', '')]).lanes.get('m/a');
    assert.deepEqual(
      marks.map(({ worked }) => worked),
      [false, true],
    );
  });

  it('leaves a gap where nobody was looking, and none at a takeover or a new file', () => {
    const again = (seconds) => [[seconds * 1000, 'start'], state(seconds, 'working')];
    assert.deepEqual(
      spans([
        state(0, 'working'),
        state(20, 'working'),
        ...again(21),
        [50_000, 'beat'],
        ...again(70),
        [80_000, 'beat'],
        state(900, 'ready'),
      ]),
      ['working 0-50', 'working 70-80', 'ready 900-Infinity'],
    );
    assert.equal(totalsOf([fold([state(0, 'working'), [30_000, 'beat']])], 0, 1e7, 1e7).ms.working, 30_000);
  });

  it('keeps spans in order when the clock is set back', () =>
    assert.deepEqual(spans([state(10, 'working'), state(20, 'ready'), state(5, 'working'), state(30, 'killed')]), [
      'working 10-20',
      'working 20-30',
    ]));
});
