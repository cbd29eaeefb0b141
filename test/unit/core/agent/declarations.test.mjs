import assert from 'node:assert/strict';
import { declareState } from '../../../../src/core/agent/declarations.ts';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { STATES } from '../../../../src/core/agent/states.ts';
import { anAgent, someFacts, TASK } from '../../../support/fixtures.mjs';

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
