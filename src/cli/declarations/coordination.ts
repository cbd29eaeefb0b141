// Declares `tx coord`.
import type { Command } from 'commander';
import { waitLimitsText } from '../../adapters/calling-cli.ts';
import { lazy } from '../lazy.ts';
import { repeated, seconds } from '../option-values.ts';

export function declareCoordCommands(program: Command): void {
  const coord = program
    .command('coord')
    .summary('keep an agent that hands out work waiting until that is accepted')
    .description('keep coordinators waiting for retry requests and their completion signal');
  const coordCommand = (name: keyof typeof import('../commands/coord.ts'), syntax: string, description: string): Command =>
    coord
      .command(name)
      .description(description)
      .arguments(syntax)
      .action(lazy(async () => ({ run: (await import('../commands/coord.ts'))[name] })));

  coordCommand('wait', '[id]', 'block, then print one JSON line whose event is retry, message, complete, timeout or again')
    .option('--for <seconds>', `end with "again" after this long (default: ${waitLimitsText()}, else never)`, seconds)
    .option('--timeout <seconds>', 'end with "timeout" after this long (default: 30 minutes since the last event)', seconds);
  coordCommand('retry', '<id>', 'ask a coordinator to have a file done again')
    .requiredOption('--file <file>', 'the file, or any other name for the item')
    .requiredOption('--issue <text>', 'what is wrong; may be repeated', repeated)
    .option('--agent <agent>', 'the agent whose work it was')
    .option('--error-type <type>', 'the kind of fault, such as syntax or logic');
  coordCommand('spawn', '[id]', 'give each request that the coordinator has taken to a fresh agent').option(
    '--file <file>',
    'only this one',
  );
  coordCommand('resolve', '[id]', 'end the present attempt on a file')
    .requiredOption('--file <file>', 'the file')
    .option('--failed', 'it is not fixed, so queue the next attempt')
    .option('--note <text>', 'why it failed');
  coordCommand('signal', '<id>', 'send the completion signal, and wait for its acknowledgement').option(
    '--timeout <seconds>',
    'for all three attempts',
    seconds,
    30,
  );
  coordCommand('status', '[id]', 'show coordinators, their queues, review loops and the store').option('--json', 'print JSON');
  coordCommand('replace', '<id>', 'start a coordinator again, or give its queue to another agent').option(
    '--with <agent>',
    'the agent that takes over',
  );
  coordCommand('reset', '<id>', 'clear the signal and its acknowledgement, for another run');
}
