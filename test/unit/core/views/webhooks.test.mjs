import assert from 'node:assert/strict';
import { retryInMs } from '../../../../src/core/views/webhooks.ts';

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
