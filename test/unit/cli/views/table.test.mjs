import assert from 'node:assert/strict';
import stringWidth from 'string-width';
import { table } from '../../../../src/cli/views/table.ts';

describe('the width of a cell', () => {
  for (const text of ['plain', '日本語', 'e\u0301', '🐿️ ⏸️ ✅ ⚡ 📦', '👩‍👩‍👧', '👍🏽', '🇩🇪', 'a\u200bb', '한글…'])
    it(`is a terminal's for ${text}`, () => {
      const [rule, , , row] = table([''], [[[text]]]).split('\n');
      assert.equal(stringWidth(row), rule.length);
    });
});
