import assert from 'node:assert/strict';
import { mkdirSync, renameSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { recordWorkspacePlace } from '../../../src/host/moving.ts';
import { ensureLedger } from '../../../src/storage/ledger-file.ts';
import { digest, openWorkspace } from '../../../src/storage/workspace.ts';
import { scratchEach } from '../../support/fixtures.mjs';

describe("a workspace's root", () => {
  scratchEach();
  const open = (test, name) => openWorkspace('/', { ...test.workspace.env, TX_ROOT: join(test.folder, name) });

  it('leads to a ledger that was kept under another spelling of the same folder', function () {
    // A link stands for a disk that ignores case: both spellings reach the folder, and the system gives the true one.
    const typed = join(this.folder, 'PROJECT');
    symlinkSync(this.workspace.root, typed);
    const earlier = join(dirname(this.workspace.private), digest(typed, 12));
    ensureLedger({ ...this.workspace, root: typed, private: earlier });

    const lower = open(this, 'project');
    const upper = open(this, 'PROJECT');
    assert.deepEqual([lower.root, lower.private], [this.workspace.root, earlier]);
    assert.deepEqual([upper.root, upper.private, upper.lock], [lower.root, earlier, lower.lock]);
    this.workspace = lower;
    recordWorkspacePlace(this.runtime());
    assert.equal(open(this, 'project').private, earlier);
  });

  it('is not shared by two folders whose names differ in case alone', function () {
    recordWorkspacePlace(this.runtime());
    mkdirSync(join(this.folder, 'PROJECT'));
    assert.notEqual(open(this, 'PROJECT').lock, this.workspace.lock);
  });

  it('keeps its ledger through several moves, and is found by each earlier path', function () {
    const { private: ledgerFolder } = this.workspace;
    recordWorkspacePlace(this.runtime());
    for (const name of ['second', 'third']) {
      renameSync(this.workspace.root, join(this.folder, name));
      this.workspace = open(this, name);
      recordWorkspacePlace(this.runtime());
    }
    for (const name of ['project', 'second', 'third'])
      assert.deepEqual([open(this, name).root, open(this, name).private], [join(this.folder, 'third'), ledgerFolder]);
    mkdirSync(join(this.folder, 'project'));
    assert.notEqual(open(this, 'project').private, ledgerFolder);
  });
});
