import assert from 'node:assert/strict';
import { notePoll } from '../../../../src/core/views/flicker.ts';

describe('the flicker detector', () => {
  for (const [states, wanted] of [
    ['active idle active', 1],
    ['active missing error', 1],
    ['idle active idle', 0],
    ['active idle idle idle active', 0],
  ]) {
    it(`counts ${wanted} in "${states}"`, () => {
      const lanes = new Map();
      for (const [at, state] of states.split(' ').entries())
        notePoll(lanes, state === 'missing' ? [] : [{ pid: 7, state }], at, 2);
      assert.equal(lanes.get('7').flickerCount, wanted);
    });
  }
});
