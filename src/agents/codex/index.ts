import { type Cli, programOf } from '../cli.ts';
import { codexAnswer, codexParser, isCodexRecord } from './log.ts';
import { CodexObserver } from './observer.ts';
import { readComposer, readMenu } from './screen.ts';

const NOT_A_SESSION =
  /^(e|exec|review|login|logout|mcp|mcp-server|plugin|app-server|exec-server|sandbox|queue|update|doctor|debug|--version|-V|--help|-h)$/;
/** TX's configs name these whichever CLI runs them. */
const CLAUDE_MODELS = /^(sonnet|opus|haiku|claude-)/;

/** A JSON string is also a TOML one, once DEL is escaped. */
const setting = (key: string, value: string | string[]): string[] => [
  '-c',
  `${key}=${JSON.stringify(value).replaceAll('\x7f', '\\u007f')}`,
];

export const codex: Cli = {
  name: 'codex',
  command: 'codex',
  install: 'npm install -g @openai/codex',
  releases: { oldest: '0.177.3', tested: '0.177.3' },
  variables: ['HOME', 'CODEX_HOME'],

  recognises(process) {
    const { name, args } = programOf(process);
    return /^codex(-(x86_64|aarch64)-[\w-]+)?$/.test(name) && !NOT_A_SESSION.test(args[0] ?? '');
  },

  observer: (subject) => new CodexObserver(subject),

  launchArgs: ({ briefing, model, resume, path, extraFolders }) => [
    ...(resume ? ['resume', resume] : []),
    // Under the shared daemon its commands would get another pane's environment, and its log could not be told.
    '--no-daemon',
    ...setting('tui.terminal_title', ['activity', 'run-state', 'thread-id']),
    // Commands run in a login shell, whose profile would take `tx` off the PATH.
    ...setting('shell_environment_policy.set.PATH', path),
    ...setting('developer_instructions', briefing),
    ...extraFolders.flatMap((folder) => ['--add-dir', folder]),
    ...(model && !CLAUDE_MODELS.test(model) ? ['--model', model] : []),
  ],

  // Enter would approve a dialog that opened at the last moment; Tab confirms nothing.
  // In a git repository /new asks where to run, and /clear does not.
  typing: { composer: readComposer, menu: readMenu, submit: 'Tab', clear: '/clear ' },
  log: { parser: codexParser, owns: isCodexRecord, answerIn: codexAnswer },
};
