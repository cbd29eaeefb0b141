// Declares `tx task`, `tx report` and `tx trust`.
import { type Command, Option } from 'commander';
import { ITEM_KINDS } from '../../core/backlog/origin.ts';
import { lazy } from '../lazy.ts';
import { integer, pastTime, repeated, timeLimit, tokenCount } from '../option-values.ts';

export function declareTaskCommands(program: Command): void {
  const task = program.command('task').description('give work, see what has become of it, and deal with what has failed');
  const taskCommand = (name: keyof typeof import('../commands/task.ts'), syntax: string, description: string): Command =>
    task
      .command(`${name} ${syntax}`.trim())
      .description(description)
      .action(lazy(async () => ({ run: (await import('../commands/task.ts'))[name] })));

  const withTaskSettings = (command: Command): Command =>
    command
      .option('--to <agent>', 'the agent that does it')
      .option('--after <id>', 'begin only once this task is done; may be repeated', repeated)
      .option('--check <command>', 'a shell command that must pass for the task to be done')
      .option('--no-check', 'leave out the default check')
      .option('--check-timeout <time>', 'end the check after this long (default: 10m)', timeLimit)
      .option('--attempts <count>', 'attempts at passing the check (default: 3)', integer(1, 100))
      .option(
        '--may-change-tests',
        'in a run, merge it although it changes its tests or its check; it is then not called verified',
      )
      .option('--budget <tokens>', 'interrupt and fail the task past this many tokens, as in 500k', tokenCount);

  withTaskSettings(taskCommand('add', '[text...]', 'add a task (from standard input without TEXT), and print its id'))
    .option('-f, --file <path>', 'make the backlog follow a Markdown file, or add issues in JSON; - is standard input')
    .addOption(new Option('--items <kind>', 'what the tasks are in that file, if that is not clear').choices(ITEM_KINDS))
    .option('-n, --dry-run', 'only show what adding that file would change')
    .option('--id <name>', 'an id of your own')
    .option('--json', 'print JSON');
  taskCommand('list', '', 'list the open tasks and the latest that have ended')
    .option('--all', 'list archived tasks too')
    .option('--json', 'print JSON');
  taskCommand('show', '<id>', "show a task's text, attempts, check output, tokens and changed files").option(
    '--json',
    'print JSON',
  );
  taskCommand('wait', '<id>', 'wait until a task has ended or is held; exits 0 only if it is done').option(
    '--timeout <time>',
    'give up after this long',
    timeLimit,
  );
  withTaskSettings(taskCommand('retry', '<id>', 'queue a task again, or change one that waits'));
  taskCommand('accept', '<ids...>', 'have a held task checked again and merged, or mark a merged one as reviewed');
  taskCommand('reject', '<ids...>', "take a task's work off its run's branch, and keep it on another");
  taskCommand('restore', '<ids...>', 'undo a rejection');
  taskCommand('revise', '<id> [text...]', 'give a merged, held or failed task to an agent again, with what to do differently')
    .option('--check <command>', 'the check that it has from now on')
    .option('--attempts <count>', 'attempts at passing the check', integer(1, 100))
    .option('--may-change-tests', 'merge it although it changes its tests or its check; it is then not called verified')
    .option('--budget <tokens>', 'interrupt and fail the revision past this many tokens, as in 500k', tokenCount);
  taskCommand('cancel', '<ids...>', 'give a task up, and interrupt its turn or its check');
  taskCommand('dismiss', '<ids...>', 'take a failed task out of Needs You');

  program
    .command('report')
    .description('say what was done, what failed and why, and what to do next; in Markdown, unless it goes to a terminal')
    .option('--since <time>', 'such as 8h, 2d, 22:00 or 2026-12-24 (default: 24h, and the whole of the latest run)', pastTime)
    .option('--run <id>', 'only that run, from "tx run list"')
    .option('--json', 'print JSON')
    .action(lazy(() => import('../commands/report.ts')));

  program
    .command('trust')
    .description("approve the checks and the worktrees' set-up in this workspace's .tx/config.json")
    .option('-y, --yes', 'do not ask for confirmation')
    .option('--revoke', 'withdraw every approval')
    .action(lazy(() => import('../commands/trust.ts')));
}
