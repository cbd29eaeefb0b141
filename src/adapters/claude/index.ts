import { type Cli, programOf } from '../cli.ts';
import { holdsConversation } from './arguments.ts';
import { launchArgs } from './launch.ts';
import { claudeAnswer, isClaudeRecord, parseClaudeRecord } from './log.ts';
import { ClaudeObserver } from './observer.ts';
import { readComposer, readMenu } from './screen.ts';

export const claude: Cli = {
  name: 'claude',
  command: 'claude',
  install: 'npm install -g @anthropic-ai/claude-code',
  releases: { oldest: '2.1.240', tested: '2.1.358' },
  variables: ['HOME', 'CLAUDE_CONFIG_DIR'],

  recognises(process) {
    const { path, name, args } = programOf(process);
    // The native installer names the program after its version.
    const named =
      name === 'claude' || process.name === 'claude' || /^\d+\.\d+\.\d+$/.test(name) || path.includes('/claude-code/cli');
    return named && holdsConversation(args);
  },

  observer: (subject) => new ClaudeObserver(subject),

  launchArgs,

  typing: { composer: readComposer, menu: readMenu, submit: 'Enter', clear: '/clear ' },
  log: { parser: () => parseClaudeRecord, owns: isClaudeRecord, answerIn: claudeAnswer },
};
