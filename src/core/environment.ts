// What an agent CLI adds to the environment of the commands that it runs, none of which may reach an agent that we start.

type Environment = Record<string, string | undefined>;

interface Session {
  /** Any of these shows that the CLI is running the command. */
  marks: string[];
  /** These only ever describe one session, so they are never the user's own. */
  own: string[];
  /** The user may have set these too. They are the CLI's only beside a mark, and with this value. */
  forced: Record<string, string>;
}

const SESSIONS: Session[] = [
  {
    marks: ['CLAUDECODE', 'CLAUDE_CODE_CHILD_SESSION', 'CLAUDE_JOB_DIR'],
    own: [
      'CLAUDE_PID',
      'CLAUDE_EFFORT',
      'CLAUDE_CODE_ENTRYPOINT',
      'CLAUDE_CODE_EXECPATH',
      'CLAUDE_CODE_SSE_PORT',
      'CLAUDE_CODE_SESSION_ID',
      'CLAUDE_CODE_SESSION_ATTENDED',
      'CLAUDE_CODE_SESSION_KIND',
      'CLAUDE_CODE_MESSAGING_SOCKET',
      'CLAUDE_CODE_MESSAGING_TOKEN',
      'CLAUDE_CODE_CHILD_NOTES_DIR',
      'CLAUDE_CODE_PERSONS_COREDUMP_FILTER',
      'CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS',
      'AI_AGENT',
    ],
    forced: { GIT_EDITOR: 'true', COREPACK_ENABLE_AUTO_PIN: '0', NoDefaultCurrentDirectoryInExePath: '1' },
  },
  {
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
  },
  { marks: ['OPENCODE'], own: ['OPENCODE_PID', 'OPENCODE_RUN_ID', 'OPENCODE_PROCESS_ROLE'], forced: { AGENT: '1' } },
  {
    marks: ['GEMINI_CLI'],
    own: ['GEMINI_CLI_NO_RELAUNCH'],
    forced: {
      PAGER: 'cat',
      GIT_PAGER: 'cat',
      GIT_TERMINAL_PROMPT: '0',
      GIT_ASKPASS: '',
      SSH_ASKPASS: '',
      GH_PROMPT_DISABLED: '1',
      GCM_INTERACTIVE: 'never',
      DISPLAY: '',
      DBUS_SESSION_BUS_ADDRESS: '',
    },
  },
];

export const SESSION_MARKS = SESSIONS.flatMap(({ marks }) => marks);
const SESSION_VARIABLES = [...SESSION_MARKS, ...SESSIONS.flatMap(({ own }) => own)];

/** The variables to which a CLI has given its own value, in place of any that the user had. */
export function forcedVariables(env: Environment): string[] {
  const running = SESSIONS.filter(({ marks }) => marks.some((mark) => env[mark]));
  return running.flatMap(({ forced }) => Object.keys(forced).filter((name) => env[name] === forced[name]));
}

export function withoutSessions(env: Environment): Environment {
  const added = new Set([...SESSION_VARIABLES, ...forcedVariables(env)]);
  return Object.fromEntries(Object.entries(env).filter(([name]) => !added.has(name)));
}

/**
 * Shell lines that do the same in a new pane. It also has its tmux server's environment, and an agent's command may have
 * started that server. What is `given` to the pane on purpose stays.
 */
export function linesToForgetSessions(given: Environment): string[] {
  const lines = SESSIONS.flatMap(({ marks, forced }) => {
    const isMarked = `[ -n "${marks.map((mark) => `$${mark}`).join('')}" ]`;
    const names = Object.keys(forced).filter((name) => given[name] !== forced[name]);
    return names.map((name) => `${isMarked} && [ "$${name}" = '${forced[name]}' ] && unset ${name}`);
  });
  return [...lines, `unset ${SESSION_VARIABLES.join(' ')}`];
}
