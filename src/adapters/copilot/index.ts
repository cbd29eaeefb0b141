import { programOf } from '../cli.ts';
import { logReadBy } from '../events.ts';
import { menuOf, reviewIn } from '../framed-dialog.ts';
import { withUserPatterns } from '../user-patterns.ts';
import { answerHook } from './hook.ts';
import { launch, PERMISSION_MODES, takesModel, unattended } from './launch.ts';
import { copilotParser, isCopilotRecord } from './log.ts';
import { CopilotObserver } from './observer.ts';
import { isMotionless, keyForChoice, readComposer, readDialog } from './screen.ts';

/** With one of these it holds no conversation in its pane. */
const OTHER_USES = /^(-p|--prompt(=.*)?|--acp|--server|--headless|--stdio|-v|--version|-h|--help)$/;
const OTHER_COMMANDS = /^(app|login|help|init|config|update|version|workflow|sessions|memories|plugin|mcp|skill|completion)$/;

export const copilot = withUserPatterns(
  {
    name: 'copilot',
    title: 'Copilot CLI',
    command: 'copilot',
    install: 'npm install -g @github/copilot',
    releases: { oldest: '1.0.102', tested: '1.0.102', versionFlag: '--version' },
    variables: ['HOME', 'COPILOT_HOME'],
    commandEnvironment: {
      marks: ['COPILOT_CLI'],
      own: ['COPILOT_AGENT_SESSION_ID', 'COPILOT_LOADER_PID', 'COPILOT_CLI_BINARY_VERSION', 'COPILOT_CLI_RESOLVED_DIST_DIR'],
      forced: { GIT_ASKPASS: '', GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0', GIT_CONFIG_COUNT: '3' },
      // Copilot CLI puts a command in the background after 30 s.
      timeLimit: { mark: 'COPILOT_CLI', waitSeconds: 25 },
    },

    recognises(process) {
      const { name, args } = programOf(process);
      return name === 'copilot' && !args.some((word) => OTHER_USES.test(word)) && !OTHER_COMMANDS.test(args[0] ?? '');
    },

    observer: (subject) => new CopilotObserver(subject),

    launch,
    resumeCommand: (conversation) => ['copilot', `--resume=${conversation}`],
    isMotionless,
    answerHook,
    takesModel,
    permissionModes: PERMISSION_MODES,
    unattended,

    typing: {
      composer: readComposer,
      menu: (screen, commands) => menuOf(readDialog(screen), commands),
      review: (screen, proposals) => reviewIn(readDialog(screen), proposals),
      keyForChoice,
      submit: 'Enter',
      // Its hint says Esc twice, but two that are sent together have no effect.
      interrupt: ['C-c'],
      clear: '/clear ',
      compact: '/compact ',
    },
    // Its sub-agents log in their parent's file.
    log: logReadBy(copilotParser, isCopilotRecord),
  },
  [],
);
