import assert from 'node:assert/strict';
import { mkdirSync, renameSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { hasStrongerClaim } from '../../src/core/agent/claims.ts';
import { settleIn } from '../../src/host/moving.ts';
import { ensureLedger } from '../../src/storage/ledger-file.ts';
import { digest, inheritable, openWorkspace } from '../../src/storage/workspace.ts';
import { scratchEach } from '../support/fixtures.mjs';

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
    settleIn(this.runtime());
    assert.equal(open(this, 'project').private, earlier);
  });

  it('is not shared by two folders whose names differ in case alone', function () {
    settleIn(this.runtime());
    mkdirSync(join(this.folder, 'PROJECT'));
    assert.notEqual(open(this, 'PROJECT').lock, this.workspace.lock);
  });

  it('keeps its ledger through several moves, and is found by each earlier path', function () {
    const { private: ledgerFolder } = this.workspace;
    settleIn(this.runtime());
    for (const name of ['second', 'third']) {
      renameSync(this.workspace.root, join(this.folder, name));
      this.workspace = open(this, name);
      settleIn(this.runtime());
    }
    for (const name of ['project', 'second', 'third'])
      assert.deepEqual([open(this, name).root, open(this, name).private], [join(this.folder, 'third'), ledgerFolder]);
    mkdirSync(join(this.folder, 'project'));
    assert.notEqual(open(this, 'project').private, ledgerFolder);
  });
});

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

describe('the environment that a new agent inherits', () => {
  const own = {
    CLAUDE_CONFIG_DIR: '/c',
    CLAUDE_CODE_MAX_OUTPUT_TOKENS: '9',
    CODEX_HOME: '/x',
    OPENCODE_CONFIG: '/o',
    GEMINI_MODEL: 'm',
  };
  const sessions = {
    'Claude Code': { CLAUDECODE: '1', CLAUDE_CODE_MESSAGING_TOKEN: 't', CLAUDE_CODE_MESSAGING_SOCKET: '/s', GIT_EDITOR: 'true' },
    Codex: { CODEX_THREAD_ID: 't', CODEX_PERMISSION_PROFILE: ':workspace', NO_COLOR: '1', PAGER: 'cat', COLORTERM: '' },
    OpenCode: { OPENCODE: '1', OPENCODE_PID: '7', AGENT: '1' },
    Gemini: { GEMINI_CLI: '1', GIT_PAGER: 'cat', DISPLAY: '' },
  };
  for (const [name, session] of Object.entries(sessions))
    it(`has nothing of ${name}'s session`, () => assert.deepEqual(inheritable({ ...own, ...session }), own));

  it('keeps the same values where the user has set them', () => {
    const chosen = { GIT_EDITOR: 'true', NO_COLOR: '1', PAGER: 'cat' };
    assert.deepEqual(inheritable(chosen), chosen);
    assert.deepEqual(inheritable({ CLAUDECODE: '1', GIT_EDITOR: 'vim' }), { GIT_EDITOR: 'vim' });
  });
});
