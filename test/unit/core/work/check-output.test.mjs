import assert from 'node:assert/strict';
import { failureWords } from '../../../../src/core/work/check-output.ts';

const wordsFor = (tail) => failureWords({ command: 'npm test', summary: 'exited with 1', outcome: 'failed', tail });

describe('a command that has failed', () => {
  it('is quoted with the cause that it gave, and not with what follows that', () => {
    for (const cause of [
      "Error: EROFS: read-only file system, mkdtemp '/var/tmp/a'",
      "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod'",
      "mkdir: cannot create directory '/opt/a': Read-only file system",
      'sh: 1: vitest: not found',
    ])
      assert.equal(wordsFor(`${cause}\n    at main\n}\n\nNode.js v20.20.2`), `"npm test" exited with 1 (${cause})`);
  });

  it('is otherwise quoted with its last three lines', () => {
    assert.equal(wordsFor('a\nb\nc\nd'), '"npm test" exited with 1 (b ⏎ c ⏎ d)');
  });
});
