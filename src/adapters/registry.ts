// The list of the CLIs that we know, and the ways to pick one from it.
import { UserError } from '../core/errors.ts';
import type { CliConfig } from '../storage/config-format.ts';
import { findProgram } from '../system/files.ts';
import type { Process } from '../system/processes.ts';
import { aider } from './aider/index.ts';
import { claude } from './claude/index.ts';
import { type Cli, isScript } from './cli.ts';
import { codex } from './codex/index.ts';
import { copilot } from './copilot/index.ts';
import { gemini } from './gemini/index.ts';
import { opencode } from './opencode/index.ts';
import { paneOnlyCli } from './pane-only.ts';

/** The CLIs are offered to a person, and tried as the default, in this order. */
export const BUILT_IN_CLIS: readonly Cli[] = [claude, codex, copilot, opencode, gemini, aider];

export interface ConfiguredCli extends Cli {
  /** The user's own arguments, which go before ours. */
  args: string[];
}

export const builtInCli = (name: string): Cli | undefined => BUILT_IN_CLIS.find((cli) => cli.name === name);

/** Returns the names that help texts and completions give as examples. */
export const suggestedCliNames = (): string[] => BUILT_IN_CLIS.filter((cli) => cli.isSuggested).map((cli) => cli.name);

/** Returns the built-in CLIs and then those that the user has defined, each with the user's settings applied. */
export function knownClis(config: Record<string, CliConfig>): Map<string, ConfiguredCli> {
  const names = new Set([...BUILT_IN_CLIS.map((cli) => cli.name), ...Object.keys(config)]);
  return new Map(
    [...names].map((name) => {
      const settings = config[name] ?? {};
      const plain = builtInCli(name) ?? paneOnlyCli({ name, title: name, patterns: {} });
      const cli = plain.withConfig?.(settings) ?? plain;
      return [name, { ...cli, command: settings.command ?? cli.command, args: settings.args ?? [] }];
    }),
  );
}

/** Returns the user's own arguments without those that would loosen a run's bounds. */
export const unattendedArgs = ({ args, unattended }: ConfiguredCli): string[] => withoutOptions(args, unattended?.droppedOptions);

/** Each of the `options` has its number of values. */
export function withoutOptions(args: readonly string[], options: Record<string, 0 | 1> = {}): string[] {
  const dropped = new Map(Object.entries(options));
  const isDropped = (word: string): boolean =>
    [...dropped.keys()].some((option) => word === option || word.startsWith(option.startsWith('--') ? `${option}=` : option));
  return args.filter((word, index) => !isDropped(word) && dropped.get(args[index - 1] ?? '') !== 1);
}

/** Returns the name of the CLI to spawn when nobody has chosen one: the first with an adapter that is installed on `path`. */
export function defaultCli(clis: Iterable<Cli>, path: string): string {
  const withAdapter = [...clis].filter((cli) => cli.log);
  const candidates = withAdapter.filter((cli) => cli.isSuggested);
  const installed = withAdapter.find((cli) => findProgram(cli.command, path));
  if (installed) return installed.name;
  const names = candidates.map((cli) => cli.name).join(' nor ');
  const installs = candidates.flatMap(({ install }) => (install ? `"${install}"` : [])).join(' or ');
  throw new UserError('not-found', `Neither ${names} is installed, or on PATH.`, `Install one with ${installs}.`);
}

/** Returns the outermost agent among a pane's processes. Agents that it runs as tools are not supervised. */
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
