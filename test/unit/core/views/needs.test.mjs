import assert from 'node:assert/strict';
import { longTurnOf, needsOf } from '../../../../src/core/views/needs.ts';
import { agentView, iso } from '../../../../src/core/views/snapshot.ts';
import { anAgent } from '../../../support/fixtures.mjs';

describe('what needs a person', () => {
  const view = (id, fields, more) => ({ ...agentView(anAgent(id, fields), [], { hasPane: true }), ...more });

  it('is listed by the length of its wait, without what cannot be vouched for', () => {
    const agents = [
      view('m/a', { state: 'blocked', reason: 'permission', since: 30 }, { prompt: 'rm -r build' }),
      view('m/b', { state: 'error', reason: 'crashed', since: 10 }),
      view('m/c', { state: 'blocked', reason: 'signal' }),
      view('far:m/d', { state: 'error', reason: 'crashed' }, { stale: true }),
    ];
    const notices = [
      { id: 'q', kind: 'question', text: 'm/c asks: Ship it?', question: { from: 'm/c', text: 'Ship it?' }, message: 'm1' },
      { id: 'n', kind: 'message', text: 'Done' },
    ];
    assert.deepEqual(
      needsOf({ agents, notices, messages: [{ id: 'm1', at: iso(20) }] }).map(({ text }) => text),
      ['m/b: crashed', 'Ship it?', 'rm -r build'],
    );
  });

  it('counts a turn from its start, through its dialogs', () => {
    const moves = [
      ['ready', 0],
      ['working', 1000],
      ['blocked', 2000, 'permission'],
      ['working', 3000],
      ['ready', 9000],
    ];
    const history = moves.map(([to, at, reason]) => ({ to, at, reason }));
    assert.deepEqual(
      [history, [history[0], history[4]]].map((each) => longTurnOf(view('m/a', { since: 9000, history: each }))),
      [8000, undefined],
    );
  });
});
