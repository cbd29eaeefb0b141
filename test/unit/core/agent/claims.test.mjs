import assert from 'node:assert/strict';
import { hasStrongerClaim } from '../../../../src/core/agent/claims.ts';

describe('two running workspaces that both reach an agent', () => {
  it('always agree on exactly one', () => {
    const bidsOf = (root) =>
      ['watched', 'enlisted', 'busy'].flatMap((hold) =>
        [true, false].map((submodule) => ({ root, hold, submodule, supervisor: 1 })),
      );
    for (const outer of bidsOf('/a'))
      for (const inner of [...bidsOf('/a/b'), ...bidsOf('/b')])
        assert.notEqual(hasStrongerClaim(outer, inner), hasStrongerClaim(inner, outer));
  });
});
