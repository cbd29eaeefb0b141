// What the rest of the product needs to know about an agent CLI. Supporting another means one more folder here.
import { basename } from 'node:path';
import type { Composer, Facts, Menu } from '../core/agent/facts.ts';
import type { LogEvent } from '../core/agent/transcript.ts';
import type { Json } from '../core/json.ts';
import type { Policy } from '../core/policy.ts';
import type { Key } from '../system/keys.ts';
import type { Pane } from '../system/panes.ts';
import type { Process, Processes } from '../system/processes.ts';
import type { Screen } from '../system/screen.ts';

/** Turns one log's records into events. It may remember earlier records. */
export type Parser = (record: Json) => LogEvent[];

export interface PaneView {
  pane: Pane;
  /** The latest capture, if the observer has asked for one. */
  screen?: Screen;
  /** When tmux was asked. A file event brings a new `now` with the same pane. */
  lookedAt: number;
  now: number;
  policy: Policy;
}

export interface Observation {
  facts: Omit<Facts, 'life'>;
  /** The commands of the calls that are open in its log, one of which a permission prompt may be about. */
  commands?: string[];
  /** Files whose change is news in itself. */
  watch: string[];
  /** Files whose change is the progress of a running turn. With many agents at work, the next regular look reads them. */
  follow?: string[];
  /** Files and folders whose change means that the pane is worth a look. */
  hints?: string[];
  /** The pane needs another look this soon. */
  lookInMs?: number;
  /** The pane may show something new by then. With many agents at work, the next regular look will do. */
  glanceInMs?: number;
  /** The files need another read this soon. */
  rereadInMs?: number;
}

/** The keys of one process, which its user may have bound as they like. Each is absent if no key that we can send does it. */
export interface Keys {
  /** Several keys are pressed one after the other. */
  submit?: Key | Key[];
  interrupt?: Key[];
}

/** Follows one process for as long as it lives. A new process gets a new observer, and so a clean record. */
export interface Observer {
  wantsScreen(pane: Pane): boolean;
  observe(view: PaneView): Promise<Observation>;
  /** Absent if the CLI's keys cannot be changed. Then `Cli.typing.submit` submits, and Escape interrupts. */
  keys?(screen: Screen): Keys;
  /** The logs in which text that we type could turn up. */
  receiptLogs(): Promise<string[]>;
  /** Our own text was found in this log, which proves whose it is. */
  confirmLog?(path: string): void;
  /** Once the process is gone and no exit status is known: did it leave on purpose? Undefined if nothing tells. */
  leftCleanly(): boolean | undefined;
}

export interface AgentProcess {
  process: Process;
  /** The variables that `Cli.variables` names, as the process has them. */
  env: Record<string, string>;
  cwd: string;
  processes: Processes;
  /** What was already known of this same process, so that a change of supervisor changes no state. */
  known: { log?: string; started?: boolean; waiting?: boolean };
}

export interface LaunchRequest {
  /** The installed program and the environment that it will get, for asking which options this release has. */
  program: string;
  env: Record<string, string>;
  briefing: string;
  model?: string;
  /** The conversation to carry on with. */
  resume?: string;
  /** The ways to write `tx`, whose `msg`, `done` and `coord` are approved for this launch alone. */
  tx: string[];
  path: string;
  /** Folders outside the agent's own that it must be able to reach. */
  extraFolders: string[];
}

export interface Cli {
  name: string;
  command: string;
  install?: string;
  /** The oldest release that works, and the one that the test suite runs. */
  releases?: { oldest: string; tested: string };
  variables: string[];
  recognises(process: Process): boolean;
  observer(subject: AgentProcess): Observer;
  launchArgs(request: LaunchRequest): string[] | Promise<string[]>;
  /** Absent if no text can be delivered to it. */
  typing?: {
    composer(screen: Screen): Composer;
    menu?(screen: Screen, commands?: readonly string[]): Menu | undefined;
    submit: Key;
    clear?: string;
  };
  /** Absent if it keeps no log that we can read. */
  log?: {
    parser: () => Parser;
    owns(record: Json): boolean;
    /** What the model says in this record, if anything. */
    answerIn(record: Json): string;
  };
}

const INTERPRETER = /^(node|nodejs|bun|deno|python[\d.]*)$/i;

export const isScript = ({ argv }: Process): boolean => INTERPRETER.test(basename(argv[0] ?? ''));

/** The program that a process runs, looking through an interpreter, and the arguments that it was given. */
export function programOf(process: Process): { path: string; name: string; args: string[] } {
  const at = isScript(process) ? process.argv.findIndex((word, index) => index > 0 && !word.startsWith('-')) : 0;
  const path = process.argv[at] ?? '';
  return { path, name: basename(path).replace(/^\.|\.(exe|[cm]?js|py)$/g, ''), args: process.argv.slice(at + 1) };
}
