import assert from 'node:assert/strict';
import { isUnusuallyQuiet } from '../../../../src/core/agent/judge.ts';
import { DEFAULT_POLICY } from '../../../../src/core/policy.ts';
import { anAgent, someFacts } from '../../../support/fixtures.mjs';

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
