import { programOf } from '../cli.ts';
import { logReadBy } from '../events.ts';
import { menuOf, reviewIn } from '../framed-dialog.ts';
import { withUserPatterns } from '../user-patterns.ts';
import { subAgentLogs } from './files.ts';
import { launch, PERMISSION_MODES, takesModel, unattended } from './launch.ts';
import { geminiParser, isGeminiRecord } from './log.ts';
import { GeminiObserver } from './observer.ts';
import { readComposer, readDialog, readWaitingChoice } from './screen.ts';

/** With one of these it holds no conversation in its pane. */
const OTHER_USES = /^(-p|--prompt(=.*)?|--(experimental-)?acp|--list-\w+|-v|--version|-h|--help)$/;
const OTHER_COMMANDS = /^(mcp|extensions?|skills?|hooks?|gemma|models)$/;

export const gemini = withUserPatterns(
  {
    name: 'gemini',
    title: 'Gemini CLI',
    command: 'gemini',
    install: 'npm install -g @google/gemini-cli',
    releases: { oldest: '0.72.0', tested: '0.72.0', versionFlag: '--version' },
    variables: ['HOME', 'GEMINI_CLI_HOME'],
    commandEnvironment: {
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

    recognises(process) {
      const { path, name, args } = programOf(process);
      const isGemini = name === 'gemini' || process.name === 'gemini' || path.includes('/@google/gemini-cli/');
      return isGemini && !args.some((word) => OTHER_USES.test(word)) && !OTHER_COMMANDS.test(args[0] ?? '');
    },

    observer: (subject) => new GeminiObserver(subject),

    launch,
    resumeCommand: (conversation) => ['gemini', '--resume', conversation],
    takesModel,
    permissionModes: PERMISSION_MODES,
    unattended,

    typing: {
      composer: readComposer,
      waitingChoice: readWaitingChoice,
      menu: (screen, commands) => menuOf(readDialog(screen), commands),
      review: (screen, proposals) => reviewIn(readDialog(screen), proposals),
      submit: 'Enter',
      submitsSeparately: true,
      // In Vim mode, Esc would only leave insert mode.
      interrupt: ['C-c'],
      clear: '/clear ',
      compact: '/compress ',
    },
    log: { ...logReadBy(geminiParser, isGeminiRecord), subAgentLogs },
  },
  ['Allow (once|execution)', 'Apply this change', 'Waiting for user confirmation', 'No, suggest changes'],
);
