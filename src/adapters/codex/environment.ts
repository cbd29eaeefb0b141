import type { CommandEnvironment } from '../cli.ts';

/** What Codex adds to the environment of the commands that it runs. */
export const commandEnvironment: CommandEnvironment = {
  marks: ['CODEX_THREAD_ID'],
  own: [
    'CODEX_CI',
    'CODEX_SESSION_ID',
    'CODEX_TOOL_CALL_ID',
    'CODEX_VERSION',
    'CODEX_SANDBOX',
    'CODEX_SANDBOX_NETWORK_DISABLED',
    'CODEX_PERMISSION_PROFILE',
    'CODEX_MANAGED_BY_NPM',
    'CODEX_MANAGED_BY_BUN',
    'CODEX_MANAGED_PACKAGE_ROOT',
  ],
  ownPrefixes: ['CODEX_SANDBOX'],
  forced: {
    NO_COLOR: '1',
    COLORTERM: '',
    LC_ALL: 'C.UTF-8',
    LC_CTYPE: 'C.UTF-8',
    PAGER: 'cat',
    GIT_PAGER: 'cat',
    GH_PAGER: 'cat',
    CODEX_APPLY_PATCH_PRESERVE_LINE_ENDINGS: '1',
  },
  daemon: { mark: 'CODEX_THREAD_ID', conversation: 'CODEX_THREAD_ID', hasWrongAgentId: false },
  // Codex stops listening to a command after 10 s.
  timeLimit: { mark: 'CODEX_THREAD_ID', waitSeconds: 8 },
};
