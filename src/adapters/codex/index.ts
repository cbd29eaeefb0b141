import { type Cli, programOf } from '../cli.ts';
import { readCommandLine } from './command-line.ts';
import { commandEnvironment } from './environment.ts';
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
  commandEnvironment,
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
