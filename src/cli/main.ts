// The `tx` command line. Each command is loaded only when it runs, as agents call `tx msg` and `tx done` all day.
import { Argument, Command, CommanderError, Option } from 'commander';
import { version } from '../../package.json';
import { ACTION_NAMES, ACTIONS } from '../actions/table.ts';
import { suggestedCliNames } from '../adapters/registry.ts';
import { codeOf, messageOf } from '../core/errors.ts';
import { plain } from '../core/text.ts';
import { holdRelease } from '../storage/release.ts';
import { declareCoordCommands } from './declarations/coordination.ts';
import { declareRunCommands } from './declarations/runs.ts';
import { declareTaskCommands } from './declarations/tasks.ts';
import { lazy } from './lazy.ts';
import { integer, repeated, states, timeLimit } from './option-values.ts';

const GETTING_STARTED = `See what your agents need:
  tx state --watch
  tx reply claude "Use SQLite"

Give a task that is checked:
  tx spawn builder
  tx task add --to builder --check 'npm test' "Mend the cart's total"

Run a backlog overnight:
  tx task add --file backlog.md
  tx run --agents 4 --check 'npm test' --setup 'npm ci' --into night

Review it, and land it:
  tx report
  tx land

"tx demo" shows it with no account, and "tx doctor" checks your set-up.
`;

const program = new Command('tx')
  .description('Supervises coding agents in tmux: shows what they need, checks their work, and runs a backlog overnight.')
  .addHelpText('before', GETTING_STARTED)
  .addHelpText('after', '\nName an agent as "tx state" does, or by any shorter form that fits only one.')
  .version(version)
  .showHelpAfterError('Run with --help to see the usage.')
  .exitOverride();

/** An agent's name may also be given in two words, of which the first is its mesh. */
const agentCommand = (name: string): Command => program.command(name).arguments('<agent> [member]').usage('[options] <agent>');

program.commandsGroup('Watch your agents:');

program
  .command('state')
  .description('show every agent, or one in detail')
  .arguments('[agent] [member]')
  .usage('[options] [agent]')
  .option('-w, --watch', 'keep it up to date')
  .option('-d, --distracted', 'only distracted agents')
  .option('-a, --all', 'also the agents of every other repository in this tmux server')
  .addOption(new Option('--brief', "one line of counts, for tmux's status bar").conflicts(['json', 'watch']))
  .option('--json', 'print JSON')
  .action(lazy(() => import('./commands/state.ts')));

agentCommand('peek')
  .description("print an agent's last answer and its screen, and mark the answer as read")
  .option('--json', 'print JSON')
  .action(lazy(() => import('./commands/peek.ts')));

program
  .command('reply')
  .description('answer the question that an agent has ended its turn with, or tell it what to do next')
  .arguments('<agent> [text...]')
  .action(lazy(() => import('./commands/reply.ts')));

agentCommand('wait')
  .description('wait until an agent has stopped working, or is in a given state')
  .option('--until <state>', 'such as ready, blocked or distracted; several are separated by commas', states)
  .option('--timeout <time>', 'give up after this long', timeLimit)
  .action(lazy(() => import('./commands/wait.ts')));

program.commandsGroup('Give work, review it and land it:');

program
  .command('spawn')
  .description('start an agent, or restore one that was lost')
  .argument('[name]', 'what to call the agent, or the name of a team from "tx init"', 'worker')
  .argument('[member]', 'only this agent of that team')
  .option('--cli <name>', `${suggestedCliNames().join(', ')}, or one from your config (default: the first installed)`)
  .option('-i, --init <task>', 'a first task')
  .option('--model <name>', "the model, in place of its config's")
  .option('--permission-mode <mode>', "the CLI's own, such as plan or acceptEdits for Claude Code, and read-only for Codex")
  .option('--new', 'start another, although one of that name runs')
  .option('--worktree', 'give it a git worktree of its own')
  .option('--copy <path>', 'a file that git does not track, such as .env, to copy into the worktree; may be repeated', repeated)
  .option('--setup <command>', 'a shell command that makes the worktree ready, such as "npm ci"')
  .action(lazy(() => import('./commands/spawn.ts')));

declareTaskCommands(program);
declareRunCommands(program);

program
  .command('clean')
  .description('remove the worktrees and branches of agents whose work is merged, and list the others')
  .option('-n, --dry-run', 'only list them')
  .option('-y, --yes', 'do not ask for confirmation')
  .option('--json', 'print JSON')
  .action(lazy(() => import('./commands/clean.ts')));

program.commandsGroup('Act on an agent:');

for (const action of ACTION_NAMES) {
  const { txHelp } = ACTIONS[action];
  if (txHelp === undefined) continue;
  agentCommand(action)
    .description(txHelp)
    .option('-y, --yes', 'do not ask for confirmation')
    .action(async (mesh: string, agent: string | undefined, options: { yes?: boolean }) =>
      (await import('./commands/act.ts')).run(action, mesh, agent, options),
    );
}

agentCommand('attach')
  .description("attach this terminal to an agent's pane")
  .addOption(new Option('-y, --yes').hideHelp())
  .action(lazy(() => import('./commands/attach.ts')));

program.commandsGroup('Set up and investigate:');

agentCommand('explain')
  .description("show the facts behind an agent's state, and the source of each")
  .option('--json', 'print JSON')
  .action(lazy(() => import('./commands/explain.ts')));

program
  .command('replay')
  .description("print a log's turns and tokens, or an agent's recorded transitions")
  .arguments('<log-or-agent> [member]')
  .usage('[options] <log-or-agent>')
  .option('--json', 'print JSON')
  .action(lazy(() => import('./commands/replay.ts')));

program
  .command('logs')
  .description("print the supervisor's own log")
  .option(
    '-c, --component <name>',
    'state-manager, monitor, delivery, tasks, run, coordination, integrations, spawn, config or host',
  )
  .option('-n, --lines <count>', 'how many of the latest', integer(0), 50)
  .option('-f, --follow', 'keep printing')
  .action(lazy(() => import('./commands/logs.ts')));

program
  .command('doctor')
  .description('check tmux, the agent CLIs, the sandbox and the configs, and say how to mend what is wrong')
  .option('--json', 'print JSON')
  .action(lazy(() => import('./commands/doctor.ts')));

program
  .command('serve')
  .description('run the supervisor in the foreground')
  .option('--port <number>', 'also serve the API on this loopback port', integer(0, 65_535))
  .addOption(new Option('--background').hideHelp())
  .action(lazy(() => import('./commands/serve.ts')));

program
  .command('demo')
  .description('watch simulated agents under the real supervisor; needs no account')
  .option('--agents <count>', 'how many (default: 6)', integer(1, 200))
  .addOption(new Option('--night', 'watch a run work through a backlog, and read its report').conflicts('agents'))
  .option('--port <number>', 'also serve the API on this loopback port', integer(0, 65_535))
  .action(lazy(() => import('./commands/demo.ts')));

program
  .command('flicker')
  .description('poll /api/snapshot and count flickers; exits 0 if none, 1 if any, 2 if sampling failed')
  .option('--endpoint <url>', 'what to poll', 'http://127.0.0.1:8787/api/snapshot')
  .option('--interval-ms <ms>', 'between polls', integer(1), 250)
  .option('--duration-ms <ms>', 'how long to poll', integer(1), 120_000)
  .option('--window-ms <ms>', 'idle for no longer than this is a flicker', integer(0), 10_000)
  .option('--out <file>', 'the summary', 'tmp/flicker-summary.json')
  .option('--out-jsonl <file>', 'the transitions (default: beside the summary)')
  .option('--max-interval-factor <factor>', 'fail if polls are this many times too far apart', Number.parseFloat, 2)
  .option('-v, --verbose', 'print each transition')
  .action(lazy(() => import('./commands/flicker.ts')));

program
  .command('completion')
  .description('print a script that completes tx in a shell')
  .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
  .action(lazy(() => import('./commands/completion.ts')));

program.helpCommand('help [command]', "show a command's options");

program.commandsGroup('What agents run:');

program
  .command('done')
  .description("close the calling agent's task")
  .argument('[summary...]', 'what was done, or - to read that from standard input')
  .option('--status <status>', 'complete, blocked, or a status from the routing table', 'complete')
  .option('--task <id>', 'the task, which also says who the caller is')
  .option('--confidence <number>', 'how sure you are, from 0 to 1, for a review loop')
  .action(lazy(() => import('./commands/done.ts')));

program
  .command('check')
  .description("for an agent: run its task's check on its work as it is, which costs no attempt")
  .action(lazy(() => import('./commands/check.ts')));

program.commandsGroup('Teams of agents, which none of the above needs:');

program
  .command('init')
  .description('write a team of a builder and a reviewer, and a config')
  .argument('[mesh]', "the team's name", 'starter')
  .action(lazy(() => import('./commands/init.ts')));

program
  .command('msg')
  .description('send a message (from standard input without TEXT), or list them')
  .argument('[text...]')
  .option('--to <agent>', 'the recipient: an agent, a mesh, or "core" for the person')
  .option('--type <type>', 'task, ask, ask-human, update (the default) or any other; in a list, a filter')
  .option('--reply-to <id>', 'answer this message')
  .option('--status <status>', 'the status, which a routing table may act on')
  .option('--headline <text>', 'a summary (default: the first line)')
  .option('--from <agent>', 'the sender (default: the calling agent, or the user)')
  .option('--agent <agent>', 'list only those from or to this agent')
  .option('--mesh <mesh>', 'list only those from or to this mesh')
  .option('--failed', 'list only those that could not be delivered')
  .option('--archived', 'list archived messages too')
  .option('--limit <count>', 'list only the latest (default: 50, or all with --json)', integer(1))
  .option('-f, --follow', 'keep listing changes')
  .option('--json', 'print JSON')
  .option('--retry <id>', 'queue a failed message again')
  .option('--discard <id>', 'give up on a message, or dismiss one that is for you')
  .action(lazy(() => import('./commands/msg.ts')));

declareCoordCommands(program);

// Each command's own help has its arguments. This comes last, since a command takes over the settings that it finds.
program.configureHelp({ subcommandTerm: (command) => command.name() });

// The completion scripts call this with the words of the command line so far.
program
  .command('complete-word', { hidden: true })
  .argument('[words...]')
  .action(async (words: string[]) => (await import('./completing.ts')).printCompletions(program, words));

// A spawned agent's CLI calls this, where its adapter has set up a hook.
program
  .command('hook', { hidden: true })
  .arguments('<cli> <settings>')
  .action(lazy(() => import('./commands/hook.ts')));

// `tx state | head` closes the pipe, which is no failure. Commands that hold resources listen for this too.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE' && codeOf(error) !== 'EIO') throw error;
    if (stream !== process.stdout) return;
    const hadListener = process.emit('SIGHUP');
    if (!hadListener) process.exit();
  });
}

holdRelease(process.argv[1] ?? '');
// This variable has done its work. A program that inherited it, such as another Electron application, would start as Node.
delete process.env.ELECTRON_RUN_AS_NODE;

// Under Electron, commander would otherwise take the script's path for the command.
program.parseAsync(process.argv.slice(2), { from: 'user' }).catch((error: unknown) => {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2;
    return;
  }
  console.error(`tx: ${plain(messageOf(error))}`);
  process.exitCode = codeOf(error) === 'usage' ? 2 : 1;
});
