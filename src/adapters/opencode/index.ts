import { programOf } from '../cli.ts';
import { logReadBy } from '../events.ts';
import { withUserPatterns } from '../user-patterns.ts';
import { answerHook } from './hook.ts';
import { launch, takesModel, unattended } from './launch.ts';
import { isCopyRecord, parseCopyRecord, priceUsdIn } from './log.ts';
import { OpenCodeObserver } from './observer.ts';
import { readComposer } from './screen.ts';
import { ScreenObserver } from './screen-observer.ts';
import { serverOf } from './server.ts';

/** With one of these it holds no conversation in its pane. */
const OTHER_COMMANDS =
  /^(run|serve|web|acp|mcp|debug|providers|auth|agent|upgrade|models|stats|export|import|session|db|-v|--version|-h|--help)$/;

export const opencode = withUserPatterns(
  {
    name: 'opencode',
    title: 'OpenCode',
    command: 'opencode',
    install: 'npm install -g opencode-ai',
    releases: { oldest: '1.19.5', tested: '1.19.5', versionFlag: '--version' },
    variables: ['HOME', 'XDG_DATA_HOME', 'OPENCODE_SERVER_USERNAME', 'OPENCODE_SERVER_PASSWORD'],
    commandEnvironment: {
      marks: ['OPENCODE'],
      own: ['OPENCODE_PID', 'OPENCODE_RUN_ID', 'OPENCODE_PROCESS_ROLE'],
      forced: { AGENT: '1' },
      // OpenCode ends a command after 120 s.
      timeLimit: { mark: 'OPENCODE', waitSeconds: 100 },
    },
    laneKind: 'opencode-tui',

    recognises(process) {
      const { name, args } = programOf(process);
      return (name === 'opencode' || process.name === 'opencode') && !OTHER_COMMANDS.test(args[0] ?? '');
    },

    observer(subject) {
      const server = serverOf(subject);
      return server ? new OpenCodeObserver(subject, server) : new ScreenObserver(subject);
    },

    launch,
    answerHook,
    resumeCommand: (conversation) => ['opencode', '--session', conversation],
    takesModel,
    unattended,

    typing: {
      composer: readComposer,
      submit: 'Enter',
      // An interrupt takes two presses of Esc with a pause between them, and a pasted command only opens a list.
      needsControls: true,
      clear: '/new',
      compact: '/compact',
    },
    // The copy has each sub-agent's tokens.
    log: { ...logReadBy(() => parseCopyRecord, isCopyRecord), priceUsdIn },
  },
  ['Allow once', 'Permission required', 'enter (submit|confirm)'],
);
