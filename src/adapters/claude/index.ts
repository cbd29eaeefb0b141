import { type Cli, programOf } from '../cli.ts';
import { logReadBy } from '../events.ts';
import { holdsConversation } from './arguments.ts';
import { subAgentLogs } from './files.ts';
import { answerHook } from './hook.ts';
import { stopCommand } from './job.ts';
import { launch, PERMISSION_MODES, unattended } from './launch.ts';
import { claudeAnswer, claudePrice, isClaudeRecord, parseClaudeRecord } from './log.ts';
import { ClaudeObserver } from './observer.ts';
import { readReview } from './proposals.ts';
import { isMotionless, readComposer, readMenu, readWaitingChoice } from './screen.ts';

export const claude: Cli = {
  name: 'claude',
  title: 'Claude Code',
  command: 'claude',
  isSuggested: true,
  install: 'npm install -g @anthropic-ai/claude-code',
  releases: { oldest: '2.1.240', tested: '2.1.358', versionFlag: '--version' },
  variables: ['HOME', 'CLAUDE_CONFIG_DIR'],
  commandEnvironment: {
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
  },
  laneKind: 'claude-tui',
  editorTerminal: { needsScreen: false },

  recognises(process) {
    const { path, name, args } = programOf(process);
    // The native installer names the program after its version.
    const isClaude =
      name === 'claude' || process.name === 'claude' || /^\d+\.\d+\.\d+$/.test(name) || path.includes('/claude-code/cli');
    return isClaude && holdsConversation(args);
  },

  observer: (subject) => new ClaudeObserver(subject),

  launch,
  answerHook,
  resumeCommand: (conversation) => ['claude', '--resume', conversation],
  stopCommand,
  isMotionless,
  takesModel: () => true,
  permissionModes: PERMISSION_MODES,
  unattended,

  typing: {
    composer: readComposer,
    waitingChoice: readWaitingChoice,
    menu: readMenu,
    review: readReview,
    submit: 'Enter',
    interrupt: ['Escape'],
    clearDraft: ['C-c'],
    clear: '/clear ',
    compact: '/compact ',
  },
  log: {
    ...logReadBy(() => parseClaudeRecord, isClaudeRecord),
    answerIn: claudeAnswer,
    priceUsdIn: claudePrice,
    subAgentLogs,
  },
};
