// Reads what the arguments of a running Codex say about it.

/** These are all the commands but `resume` and `fork`, which open a conversation as plain `codex` does. */
const OTHER_COMMANDS = new Set(
  `a agents app app-server apply archive cloud cloud-tasks completion debug delete doctor e exec exec-server execpolicy features
  help login logout mcp mcp-server migrate-nfs-db migrate-rollouts plugin queue remote-control responses-api-proxy review
  sandbox stdio-to-uds unarchive update`.split(/\s+/),
);
const PRINTS_AND_EXITS = /^(-h|--help|-V|--version)$/;
const TAKES_VALUE =
  /^(-[cimpsCa]|--(config|enable|disable|remote|remote-auth-token-env|env|image|model|local-provider|profile|sandbox|cd|add-dir|ask-for-approval))$/;

export interface CommandLine {
  isConversation: boolean;
  /** The overrides are the `key=value` of each `-c`, in order. */
  overrides: string[];
  profile?: string;
  folder?: string;
}

/** Options may come before the command, and a value may be attached, as in `-mx`, `-m=x` and `--model=x`. */
export function readCommandLine(args: readonly string[]): CommandLine {
  const line: CommandLine = { isConversation: true, overrides: [] };
  const unread = [...args];
  let command: string | undefined;
  for (let word = unread.shift(); word !== undefined && word !== '--'; word = unread.shift()) {
    const [, option, attached] = /^(--[^=]+|-[^-])=?(.+)?$/s.exec(word) ?? [];
    if (option === undefined) command ??= word;
    // `ps` shows a prompt or a briefing as many words, and any of them may look like an option.
    else if (command === undefined && PRINTS_AND_EXITS.test(word)) line.isConversation = false;
    else if (TAKES_VALUE.test(option)) {
      const value = attached ?? unread.shift() ?? '';
      if (option === '-c' || option === '--config') line.overrides.push(value);
      if (option === '-p' || option === '--profile') line.profile = value;
      if (option === '-C' || option === '--cd') line.folder = value;
    }
  }
  if (OTHER_COMMANDS.has(command ?? '')) line.isConversation = false;
  return line;
}
