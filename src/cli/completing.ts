// Works out what the last word of a command line could be. It starts no supervisor, as Tab must be quick and change nothing.
import type { Command } from 'commander';
import { BUILT_IN_CLIS } from '../adapters/registry.ts';
import { Client } from '../api/client.ts';
import { STATES } from '../core/agent/states.ts';
import { readLedger } from '../storage/ledger-reader.ts';
import { attempt, listDirectory } from '../system/files.ts';
import { workspaceHere } from './session.ts';

const OWNER_WAIT_MS = 500;

/** Returns the ids of the agents and tasks that the supervisor has, or had when it last ran. */
async function knownIds(): Promise<{ agents: string[]; tasks: string[] }> {
  const workspace = workspaceHere();
  const snapshot = await new Client(workspace, true).state(OWNER_WAIT_MS).catch(() => undefined);
  const records = snapshot ? undefined : attempt(() => readLedger(workspace).records);
  const ids = (list: readonly { id: string }[] = []): string[] => list.map(({ id }) => id);
  return { agents: ids(snapshot?.agents ?? records?.agents()), tasks: ids(snapshot?.tasks ?? records?.tasks()) };
}

const configuredMeshes = (): string[] =>
  listDirectory(`${workspaceHere().meshes}/mesh-configs`).flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);

async function optionValues(flag: string): Promise<readonly string[]> {
  if (flag === '--until') return STATES;
  if (flag === '--cli') return BUILT_IN_CLIS.map(({ name }) => name);
  if (flag === '--permission-mode') return BUILT_IN_CLIS.flatMap(({ permissionModes = {} }) => Object.keys(permissionModes));
  if (flag === '--after' || flag === '--task') return (await knownIds()).tasks;
  return ['--to', '--from', '--agent', '--with'].includes(flag) ? (await knownIds()).agents : [];
}

async function argumentValues(command: Command, earlier: readonly string[]): Promise<readonly string[]> {
  const [first] = command.registeredArguments;
  if (!first) return [];
  if (command.parent?.name() === 'task') return first.name().startsWith('id') ? (await knownIds()).tasks : [];
  if (earlier.length > 0) return [];
  if (first.argChoices) return first.argChoices;
  if (first.name() !== 'agent' && command.name() !== 'spawn') return [];
  return [...(command.name() === 'spawn' ? configuredMeshes() : []), ...(await knownIds()).agents];
}

async function candidates(command: Command, earlier: readonly string[], current: string): Promise<readonly string[]> {
  const help = command.createHelp();
  const [name, ...rest] = earlier;
  const subcommand = command.commands.find((each) => each.name() === name);
  if (subcommand) return candidates(subcommand, rest, current);
  const optionTakingValue = (word: string | undefined) =>
    command.options.find(({ long, short, required }) => required && word !== undefined && [long, short].includes(word));
  const option = optionTakingValue(earlier.at(-1));
  if (option) return optionValues(option.long ?? '');
  if (current.startsWith('-')) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
  if (command.commands.length > 0) return name === undefined ? help.visibleCommands(command).map((each) => each.name()) : [];
  return argumentValues(
    command,
    earlier.filter((word, index) => !word.startsWith('-') && !optionTakingValue(earlier[index - 1])),
  );
}

export async function printCompletions(program: Command, words: readonly string[]): Promise<void> {
  // bash passes the word as it was typed, with its backslashes.
  const current = (words.at(-1) ?? '').replace(/\\(.)/g, '$1');
  const found = await candidates(program, words.slice(0, -1), current);
  for (const word of new Set(found)) if (word.startsWith(current)) console.log(word);
}
