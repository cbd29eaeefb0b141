import assert from 'node:assert/strict';
import { inheritable } from '../../../src/adapters/environment.ts';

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
