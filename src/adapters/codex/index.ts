import { type Cli, programOf } from '../cli.ts';
import { readCommandLine } from './command-line.ts';
import { launchArgs, PERMISSION_MODES, takesModel, unattended } from './launch.ts';
import { codexAnswer, codexParser, isCodexRecord } from './log.ts';
import { CodexObserver } from './observer.ts';
import { readReview } from './proposals.ts';
import { readComposer, readMenu } from './screen.ts';
import { codexSubAgentLogs, codexUsageReader } from './usage.ts';

export const codex: Cli = {
  name: 'codex',
  title: 'Codex',
  command: 'codex',
  isSuggested: true,
  install: 'npm install -g @openai/codex',
  releases: { oldest: '0.140.0', tested: '0.177.3', versionFlag: '--version' },
  variables: ['HOME', 'CODEX_HOME'],
  commandEnvironment: {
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
  },
  laneKind: 'tui',
  // Codex logs no dialog, and under its daemon it logs nothing that is known to be this terminal's.
  editorTerminal: { needsScreen: true },

  recognises(process) {
    const { name, args } = programOf(process);
    return /^codex(-(x86_64|aarch64)-[\w-]+)?$/.test(name) && readCommandLine(args).isConversation;
  },

  observer: (subject) => new CodexObserver(subject),

  launch: async (request) => ({ args: await launchArgs(request) }),
  resumeCommand: (conversation) => ['codex', 'resume', conversation],
  takesModel,
  permissionModes: PERMISSION_MODES,
  unattended,
  cannotCommitInWorktree: true,

  // Enter would approve a dialog that opened at the last moment; Tab confirms nothing. A keymap may give another key.
  // In a git repository /new asks where to run, and /clear does not.
  typing: {
    composer: readComposer,
    menu: readMenu,
    review: readReview,
    submit: 'Tab',
    interrupt: ['Escape'],
    clear: '/clear ',
    compact: '/compact ',
    // Escape between two turns of a goal stops nothing, and a second one opens the list of earlier prompts.
    stopEmptyTurns: '/goal pause ',
    // An interrupt only moves a running command to the background.
    stopBackground: '/stop ',
  },
  log: {
    parser: codexParser,
    owns: isCodexRecord,
    answerIn: codexAnswer,
    usageReader: codexUsageReader,
    subAgentLogs: codexSubAgentLogs,
  },
};
