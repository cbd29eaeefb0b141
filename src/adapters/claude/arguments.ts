// Tells what a command line of Claude Code starts.
import { optionValue, UUID } from '../cli.ts';

/** These subcommands hold no conversation. `attach` is left out, as it shows a conversation. Some of these are hidden from `--help`, or belong to older releases. */
const SUBCOMMANDS = new Set(
  `accept-program agents auth auto-mode bg-pty-host bg-spare config daemon doctor gateway import install kill logs mcp
  migrate-installer plugin plugins project purge rc remote-control respawn rm self-hosted-runner setup-token stop ultrareview
  update upgrade`.split(/\s+/),
);

/** With one of these options Claude Code prints and ends, serves another program, or holds the conversation somewhere else. */
const OTHER_MODE =
  /^(-c?[pvh]c?|--(print|version|help|bg|background|bg-pty-host|bg-spare|cloud|desktop|environment|tmux|chrome-native-host|claude-in-chrome-mcp))(=|$)/;

/** These options take no value. */
const SWITCH =
  /^(-c|--(allow-dangerously-skip-permissions|ax-screen-reader|bare|brief|chrome|continue|dangerously-skip-permissions|disable-slash-commands|exclude-dynamic-system-prompt-sections|fork-session|ide|no-chrome|restricted|safe-mode|strict-mcp-config|verbose))$|^--[\w-]+=/;

/** These options take every word up to the next option. */
const LIST = /^--(add-dir|(dis)?allowed-?tools|betas|file|mcp-config|tools)$/i;

/** An alias often puts options before the subcommand, so the first word is not enough to go by. */
function split(args: readonly string[]): { options: string[]; words: string[] } {
  const options: string[] = [];
  const words: string[] = [];
  let valuesLeft = 0;
  for (const arg of args) {
    // `ps` does not show where an argument ends. Past a second word, what looks like an option may be part of a text.
    if (arg === '--' || words.length > 1) break;
    if (arg.startsWith('-')) {
      options.push(arg);
      valuesLeft = SWITCH.test(arg) ? 0 : LIST.test(arg) ? Infinity : 1;
    } else if (valuesLeft > 0) valuesLeft -= 1;
    else words.push(arg);
  }
  return { options, words };
}

export function holdsConversation(args: readonly string[]): boolean {
  const { options, words } = split(args);
  return !SUBCOMMANDS.has(words[0] ?? '') && !options.some((option) => OTHER_MODE.test(option)) && !args.includes('--print');
}

/** Returns the id or name of the background job that `claude attach` was given. */
export function jobInArguments(args: readonly string[]): string | undefined {
  const { words } = split(args);
  return words[0] === 'attach' ? words[1] : undefined;
}

export function sessionInArguments(args: readonly string[]): string | undefined {
  const id = optionValue(args, ['--session-id', '--resume', '-r'], UUID);
  return args.includes('--fork-session') ? undefined : id;
}
