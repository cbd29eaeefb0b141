import type { CliConfig } from '../storage/config-format.ts';
import type { Process } from '../system/processes.ts';
import { claude } from './claude/index.ts';
import { type Cli, isScript } from './cli.ts';
import { codex } from './codex/index.ts';
import { otherCli, PROFILES } from './pane-only.ts';

export interface ConfiguredCli extends Cli {
  /** The user's own arguments, which go before ours. */
  args: string[];
}

/** Every CLI that we know or the user has defined, in the order in which one is chosen as the default. */
export function knownClis(config: Record<string, CliConfig>): Map<string, ConfiguredCli> {
  const names = new Set([claude.name, codex.name, ...Object.keys(PROFILES), ...Object.keys(config)]);
  return new Map(
    [...names].map((name) => {
      const own = config[name] ?? {};
      const cli = [claude, codex].find((builtIn) => builtIn.name === name) ?? otherCli(name, { ...PROFILES[name], ...own });
      return [name, { ...cli, command: own.command ?? cli.command, args: own.args ?? [] }];
    }),
  );
}

/** The outermost agent among a pane's processes. Agents that it runs as tools are its own business. */
export function findAgentProcess(tree: readonly Process[], clis: Iterable<Cli>): { cli: Cli; process: Process } | undefined {
  const candidates = [...clis];
  const found = tree.flatMap((process) => {
    const cli = candidates.find((candidate) => candidate.recognises(process));
    return cli ? [{ cli, process }] : [];
  });
  const outermost = found.filter(({ process }) => !found.some((other) => other.process.pid === process.parent));
  // A shell can have one agent suspended and another in front.
  const first = outermost.find(({ process }) => process.foreground) ?? outermost[0];
  if (!first || !isScript(first.process)) return first;
  // npm's launcher is a script whose child is the real program.
  return found.find(({ cli, process }) => cli === first.cli && process.parent === first.process.pid) ?? first;
}
