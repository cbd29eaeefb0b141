import type { CommandEnvironment } from '../cli.ts';

/** What Claude Code adds to the environment of the commands that it runs. */
export const commandEnvironment: CommandEnvironment = {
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
  // Claude Code runs a conversation that was put in the background under a daemon, which has another agent's TX_AGENT.
  daemon: { mark: 'CLAUDE_JOB_DIR', conversation: 'CLAUDE_CODE_SESSION_ID', hasWrongAgentId: true },
  // Claude Code ends a command after 120 s.
  timeLimit: { mark: 'CLAUDECODE', waitSeconds: 100 },
};
