import { type Cli, programOf } from '../cli.ts';
import { holdsConversation } from './arguments.ts';
import { commandEnvironment } from './environment.ts';
import { launchArgs, PERMISSION_MODES, unattended } from './launch.ts';
import { claudeAnswer, isClaudeRecord, parseClaudeRecord } from './log.ts';
import { ClaudeObserver } from './observer.ts';
import { readReview } from './proposals.ts';
import { isMotionless, readComposer, readMenu } from './screen.ts';
import { stopCommand } from './stopping.ts';
import { claudePrice, claudeSubAgentLogs, claudeUsage } from './usage.ts';

export const claude: Cli = {
  name: 'claude',
  title: 'Claude Code',
  command: 'claude',
  isSuggested: true,
  install: 'npm install -g @anthropic-ai/claude-code',
  releases: { oldest: '2.1.240', tested: '2.1.358', versionFlag: '--version' },
  variables: ['HOME', 'CLAUDE_CONFIG_DIR'],
  commandEnvironment,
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

  launch: (request) => ({ args: launchArgs(request) }),
  resumeCommand: (conversation) => ['claude', '--resume', conversation],
  stopCommand,
  isMotionless,
  takesModel: () => true,
  permissionModes: PERMISSION_MODES,
  unattended,

  typing: {
    composer: readComposer,
    menu: readMenu,
    review: readReview,
    submit: 'Enter',
    interrupt: ['Escape'],
    clearDraft: ['C-c'],
    clear: '/clear ',
    compact: '/compact ',
  },
  log: {
    parser: () => parseClaudeRecord,
    owns: isClaudeRecord,
    answerIn: claudeAnswer,
    usageReader: () => claudeUsage,
    priceUsdIn: claudePrice,
    subAgentLogs: claudeSubAgentLogs,
  },
};
