// Declares `tx run` and its commands.
import { type Command, Option } from 'commander';
import { suggestedCliNames } from '../../adapters/registry.ts';
import { duration } from '../../core/text.ts';
import { DEFAULT_RUN } from '../../core/work/run.ts';
import { lazy } from '../lazy.ts';
import { confidence, endOfRun, integer, names, repeated, timeLimit, tokenCount, variableNames } from '../option-values.ts';

const load = () => import('../commands/run.ts');

export function declareRunCommands(program: Command): void {
  const run = program
    .command('run')
    .description('work through the backlog unattended, and merge each task that passes the check into a branch')
    .option('--check <command>', 'a shell command that must pass for a task to be merged (default: tasks.check)')
    .option('--into <branch>', `the branch that gets one commit for each task (default: ${DEFAULT_RUN.branch})`)
    .option('--agents <count>', `how many work at once (default: ${DEFAULT_RUN.agents})`, integer(1, 200))
    .option('--cli <names>', `such as ${suggestedCliNames().join(',')}; may be repeated (default: the first installed)`, names)
    .option('--model <name>', "the model, in place of the CLI's own choice")
    .option('--setup <command>', 'a shell command that makes each worktree ready, such as "npm ci"')
    .option(
      '--copy <path>',
      'a file that git does not track, such as .env, to copy into each worktree; may be repeated',
      repeated,
    )
    .option('--network', 'let agents and checks use the network, and the services of this machine')
    .option('--writable <path>', 'let them write this too; may be repeated', repeated)
    .option('--readable <path>', 'let them read this, although the sandbox would hide it; may be repeated', repeated)
    .option('--keep-env <name>', 'give them this variable, although it looks like a credential; may be repeated', variableNames)
    .option('--no-sandbox', 'confine nothing, and let agents run only the check and what --allow names')
    .option('--allow <rule>', "also allow this, as in WebFetch or 'Bash(npm install *)'; may be repeated", repeated)
    .option('--review [cli]', 'have a second agent review each task before its merge')
    .option(
      '--review-confidence <number>',
      `how sure the reviewer must be (default: ${DEFAULT_RUN.reviewConfidence})`,
      confidence,
    )
    .option('--until <time>', 'end at this time, as in 07:00, or after this long, as in 8h', endOfRun)
    .option('--budget <tokens>', 'end once the run has used this many tokens, as in 50M', tokenCount)
    .option('--task-budget <tokens>', 'fail a task past this many tokens', tokenCount)
    .option(
      '--task-time <time>',
      `fail a task that takes longer (default: ${duration(DEFAULT_RUN.taskTimeMs).split(' ')[0]})`,
      timeLimit,
    )
    .option('--attempts <count>', 'attempts at each task (default: 3)', integer(1, 100))
    .option('--check-timeout <time>', 'end the check or the set-up after this long (default: 10m)', timeLimit)
    .option('--may-change-tests', 'merge work that changes its tests or its check; it is then not called verified')
    .option('--even-if-failing', 'start although the check fails on the starting commit')
    .option('--fresh', "do not reuse the options of the project's last run")
    .option('-n, --dry-run', 'only show the order, the commands and the permissions')
    .option('-w, --watch', 'show its progress until it has ended')
    .option('--json', 'print JSON')
    .action(async (options: object) => (await load()).start(options));

  // Commander gives an option to the outer command wherever it stands, if both have it.
  run
    .command('status')
    .description("show the latest run's progress")
    .option('-w, --watch', 'keep it up to date until the run has ended; exits 0 only if every task is done')
    .option('--json', 'print JSON')
    .addOption(new Option('--keep-alive').hideHelp())
    .action(async (_, command: Command) => (await load()).status(command.optsWithGlobals()));

  run
    .command('list')
    .description('list the runs, for "tx report --run"')
    .option('--json', 'print JSON')
    .action(async (_, command: Command) => (await load()).list(command.optsWithGlobals()));

  const actions = {
    pause: 'start no more tasks; those under way are finished and merged',
    resume: 'go on with a run that is paused or was stopped',
    stop: 'end the run now; unfinished tasks go back into the backlog with their work',
  } as const;
  for (const action of ['pause', 'resume', 'stop'] as const)
    run
      .command(action)
      .description(actions[action])
      .action(async () => (await load()).act(action));

  program
    .command('land')
    .description("put the latest run's merged tasks on top of your branch, check them there, and fast-forward it")
    .argument('[task]', 'only this task, which may also be one that was done in a worktree by day')
    .option('--run <id>', 'that run, from "tx run list"')
    .option('--branches', 'make one checked branch for each task instead, for pull requests')
    .option('--subject <id=text>', "the subject of that task's commit; may be repeated", repeated)
    .option('--trust-hooks', 'let your git hooks run scripts and settings that the work has changed')
    .option('--clean', 'then remove the branch or the worktree that the work came from')
    .option('-n, --dry-run', 'only show what would be landed')
    .option('-y, --yes', 'do not ask for confirmation')
    .option('--json', 'print JSON')
    .action(lazy(() => import('../commands/land.ts')));
}
