import { randomUUID } from 'node:crypto';
import { type Cli, programOf } from '../cli.ts';
import { claudeAnswer, isClaudeRecord, parseClaudeRecord } from './log.ts';
import { ClaudeObserver } from './observer.ts';
import { readComposer, readMenu } from './screen.ts';

const NOT_A_SESSION = /^(mcp|config|doctor|update|install|auth|plugins?|setup-token|--version|-v|--help|-h)$/;

export const claude: Cli = {
  name: 'claude',
  command: 'claude',
  install: 'npm install -g @anthropic-ai/claude-code',
  variables: ['HOME', 'CLAUDE_CONFIG_DIR'],

  recognises(process) {
    const { path, name, args } = programOf(process);
    // The native installer names the program after its version.
    const named =
      name === 'claude' || process.name === 'claude' || /^\d+\.\d+\.\d+$/.test(name) || path.includes('/claude-code/cli');
    return named && !NOT_A_SESSION.test(args[0] ?? '') && args[0] !== '-p' && !args.includes('--print');
  },

  observer: (subject) => new ClaudeObserver(subject),

  launchArgs: ({ briefing, model, resume, tx, extraFolders }) => [
    // Both take a list, so an option must follow them.
    '--allowedTools',
    ...tx.flatMap((command) => ['msg', 'done', 'coord'].map((verb) => `Bash(${command} ${verb}:*)`)),
    ...extraFolders.flatMap((folder) => ['--add-dir', folder]),
    ...(resume ? ['--resume', resume] : ['--session-id', randomUUID()]),
    ...(model ? ['--model', model] : []),
    '--append-system-prompt',
    briefing,
  ],

  typing: { composer: readComposer, menu: readMenu, submit: 'Enter', clear: '/clear ' },
  log: { parser: () => parseClaudeRecord, owns: isClaudeRecord, answerIn: claudeAnswer },
};
