import assert from 'node:assert/strict';
import { join } from 'node:path';
import { nearestRoot } from '../../../src/storage/workspace.ts';
import { scratchEach } from '../../support/fixtures.mjs';

describe('the root', () => {
  scratchEach();

  it('is the main checkout of a worktree, but not of a folder that only claims to be one', function () {
    const admin = join(this.workspace.root, '.git/worktrees/w');
    this.write(join(admin, 'gitdir'), `${this.write('linked/.git', `gitdir: ${admin}\n`)}\n`);
    this.write('liar/.git', `gitdir: ${admin}\n`);
    assert.deepEqual(
      ['linked/src', 'liar'].map((path) => nearestRoot(join(this.folder, path))),
      [this.workspace.root, join(this.folder, 'liar')],
    );
  });
});
