// What the rest of the product needs to know about an agent CLI. Another CLI takes a folder here, and a line in registry.ts.
import { basename } from 'node:path';
import type { Bounds } from '../core/agent/agent.ts';
import type { Composer, Facts, Menu, Review } from '../core/agent/facts.ts';
import type { Proposal } from '../core/agent/proposals.ts';
import type { LogEvent } from '../core/agent/transcript.ts';
import type { Json } from '../core/json.ts';
import type { Policy } from '../core/policy.ts';
import type { SandboxRules } from '../core/sandbox/rules.ts';
import type { CliConfig } from '../storage/config-format.ts';
import type { Key } from '../system/keys.ts';
import type { Pane } from '../system/panes.ts';
import type { Process, Processes } from '../system/processes.ts';
import type { Screen } from '../system/screen.ts';

/** Turns one log's records into events. It may remember earlier records. */
export type Parser = (record: Json) => LogEvent[];

/** The tokens of one response of the model. A log can repeat one, and then the last with each `key` counts. */
export interface Usage {
  key: string;
  at: number;
  /** This includes what was read from or written to the provider's cache. */
  input: number;
  output: number;
}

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
  /** What its log has of the calls that are open, one of which a permission prompt may be about. */
  proposals?: Proposal[];
  /** A change in one of these files can change the agent's state, so it is read at once. */
  watch: string[];
  /** A change in one of these files is only the progress of a running turn. With many agents at work, the next regular look reads them. */
  follow?: string[];
  /** A change in one of these files or folders means that the pane is worth a look. */
  hints?: string[];
  /** The pane needs another look this soon. */
  lookInMs?: number;
  /** The pane may show something new by then. With many agents at work, the next regular look will do. */
  optionalLookInMs?: number;
  /** The files need another read this soon. */
  rereadInMs?: number;
}

/** The keys of one process, which its user may have bound as they like. An action is absent if no key that we can send performs it. */
export interface Keys {
  /** Several keys are pressed one after the other. */
  submit?: Key | Key[];
  interrupt?: Key[];
}

/** What a CLI that serves an API does when asked, in place of taking keys. Each returns false if it was not done. */
export interface Controls {
  interrupt(): Promise<boolean>;
  /** Gives the dialog that was last observed the answer that has this key in its menu. */
  choose(key: string): Promise<boolean>;
  /** Runs `typing.clear` or `typing.compact`. */
  command(text: string): Promise<boolean>;
}

/** Follows one process for as long as it lives. A new process gets a new observer, and so a clean record. */
export interface Observer {
  /** An observer that always needs the screen leaves this out. */
  wantsScreen?(pane: Pane): boolean;
  observe(view: PaneView): Promise<Observation>;
  /** Returns the keys as the user has bound them. Without this method, the keys in `Cli.typing` are used. */
  keys?(screen: Screen): Keys;
  readonly controls?: Controls;
  /** This process will never have a log that we can read, although others of its CLI do. */
  readonly hasNoLog?: boolean;
  /** Returns the logs in which text that we type could turn up. */
  receiptLogs?(): Promise<string[]>;
  /** Tells the observer that our own text was found in this log, which proves that the log is this agent's. */
  confirmLog?(path: string): void;
  /** Says whether a process that left no exit status ended on purpose. Returns undefined if nothing tells. */
  leftCleanly?(): boolean | undefined;
}

export interface AgentProcess {
  process: Process;
  /** The variables that `Cli.variables` names, as the process has them. */
  env: Record<string, string>;
  cwd: string;
  processes: Processes;
  /** An observer may keep copies of conversations in this folder. Only the supervisor gives one. */
  copiesFolder?: string;
  /** What was already known of this same process, so that a change of supervisor changes no state. */
  known: { log?: string; started?: boolean; waiting?: boolean };
}

export interface AgentSandbox {
  rules: SandboxRules;
  /** A program called `bash`, alone in its folder, which runs the real one in the sandbox. */
  shell: string;
  /** This file has `rules.paths`, for a hook that holds the CLI's own tools to them. */
  rulesFile: string;
}

export interface LaunchRequest {
  /** The installed program and the environment that it will get, for asking which options this release has. */
  program: string;
  env: Record<string, string>;
  /** The user's own arguments, which go before ours. */
  userArgs: string[];
  cwd: string;
  /** The workspace's root. If `cwd` is not inside it, that is a worktree of it. */
  project: string;
  /** The launch may have files in these folders. No agent can write to `private`, and `shared` is inside the project. */
  folders: { private: string; shared: string };
  briefing: string;
  model?: string;
  /** The conversation to carry on with. */
  resume?: string;
  /** With these it must never wait at a prompt. Only a CLI that has `unattended` is given them. */
  bounds?: Bounds;
  /** With this it may run any command, and must run each in the sandbox. */
  sandbox?: AgentSandbox;
  /** The ways to write `tx`, whose `msg`, `done` and `coord` are approved for this launch alone. */
  tx: string[];
  path: string;
  /** Folders outside the agent's own that it must be able to reach. */
  extraFolders: string[];
}

export interface LaunchCommand {
  args: string[];
  /** These options are dropped from the user's own arguments, as the CLI takes each only once. Each has its number of values. */
  replacedOptions?: Record<string, 0 | 1>;
  env?: Record<string, string>;
  /** The text of each file to write first, by its path in one of the request's folders. */
  files?: Record<string, string>;
}

/** What a CLI adds to the environment of the commands that it runs, `tx` among them. No agent that we start may inherit it. */
export interface CommandEnvironment {
  /** Any of these variables shows that the CLI is running the command. */
  marks: string[];
  /** These variables only ever describe one session of the CLI, so they are never the user's own. */
  own: string[];
  /** A variable whose name starts with one of these prefixes is not passed on either. */
  ownPrefixes?: string[];
  /** The user may have set these variables too. They are the CLI's only beside a mark, and with this value. */
  forced: Record<string, string>;
  /** The CLI can run commands under a daemon that several panes share, where only the conversation tells callers apart. */
  daemon?: {
    /** This mark shows that the command may be running under the daemon. */
    mark: string;
    /** This variable holds the id of the conversation. */
    conversation: string;
    /** This is true if TX_AGENT may then name another agent than the caller. */
    hasWrongAgentId: boolean;
  };
  /** The CLI gives up on a long command, so `tx` blocks for at most `waitSeconds` where it sees this mark. */
  timeLimit?: { mark: string; waitSeconds: number };
}

export interface Cli {
  /** This name stands for the CLI in configs, flags and stored records. */
  name: string;
  /** Sentences for people call the CLI by this title. */
  title: string;
  command: string;
  /** Help texts and errors suggest the CLIs that set this. */
  isSuggested?: boolean;
  /** This shell command installs the CLI. Errors and `tx doctor` suggest it. */
  install?: string;
  /** `tx doctor` compares what `versionFlag` prints with the oldest release that works, and the one that our tests run. */
  releases?: { oldest: string; tested: string; versionFlag: string };
  /** The observer needs these variables from the environment of the CLI's process. */
  variables: string[];
  commandEnvironment?: CommandEnvironment;
  /** `GET /api/snapshot` gives this as the `kind` of the CLI's agents. */
  laneKind?: string;
  /** The CLI is followed in the editor's own terminals. With `needsScreen`, its state is unknown unless their output is read. */
  editorTerminal?: { needsScreen: boolean };
  recognises(process: Process): boolean;
  observer(subject: AgentProcess): Observer;
  launch(request: LaunchRequest): LaunchCommand | Promise<LaunchCommand>;
  /** Returns the words with which a person resumes a conversation by hand, in their shell. */
  resumeCommand?: (conversation: string) => string[];
  /** Returns what to run the CLI with to end a conversation that runs apart from its pane, or undefined if this one does not. */
  stopCommand?: (subject: {
    conversation: string;
    log?: string;
    env: Record<string, string>;
    cwd: string;
  }) => Pick<LaunchCommand, 'args' | 'env'> | undefined;
  /** Says whether the screen is drawn in a way that has no spinner or timer, so that it stands still in a healthy turn too. */
  isMotionless?: (screen: Screen) => boolean;
  /** Answers a hook that `launch` has set up to run `tx hook <name> <settings>`. */
  answerHook?(input: Json, settings: Json): Json;
  /** Whether a launch can be given this model. A CLI that takes none leaves this out. */
  takesModel?(model: string): boolean;
  /** The modes that `tx spawn --permission-mode` takes, each with its arguments. */
  permissionModes?: Record<string, string[]>;
  /** A CLI that cannot work within bounds and without asking leaves this out, and `tx run` refuses it. */
  unattended?: {
    /** These options are dropped from the user's own arguments, as they set permissions. Each has its number of values. */
    droppedOptions: Record<string, 0 | 1>;
    /** Says in sentences what an agent with these bounds may do. */
    describe(bounds: Bounds): string[];
    /** The files and folders of a repository that configure it. With a sandbox none of them may. */
    projectSettings: string[];
    /** No option makes it ignore those, so they are taken out of the worktree before it starts. */
    alwaysLoadsProjectSettings?: boolean;
    /** These files then take their place, for settings that no option can give. */
    settingsInWorktree?: Record<string, string>;
    /** Returns the words that run a command in a sandbox of the CLI's own, if it uses one in the place of ours. */
    ownSandbox?: (installed: Pick<LaunchRequest, 'program' | 'env'>, rules: SandboxRules) => Promise<string[] | undefined>;
  };
  /** Its sandbox keeps it from writing to git in a linked worktree, so the supervisor commits its finished tasks. */
  cannotCommitInWorktree?: boolean;
  /** Returns the CLI as the user's patterns describe it. A CLI that takes no patterns leaves this out. */
  withConfig?(config: CliConfig): Cli;
  /** A CLI to which no text can be delivered leaves this out. */
  typing?: {
    composer(screen: Screen): Composer;
    menu?(screen: Screen, commands?: readonly string[]): Menu | undefined;
    /** Reads a dialog about one of the proposals, if what the screen shows of it agrees with that one alone. */
    review?(screen: Screen, proposals: readonly Proposal[]): Review | undefined;
    /** Returns the digit of the choice that only waits, if the screen shows the menu that a usage limit opens. */
    waitingChoice?(screen: Screen): string | undefined;
    /** Returns the key for a choice whose digit would not answer the dialog. */
    keyForChoice?(label: string): Key | undefined;
    submit: Key;
    /** The CLI takes a submit key that comes with a paste for a line break, so the key is sent once the text shows. */
    submitsSeparately?: boolean;
    interrupt?: Key[];
    /** Only an observer's `controls` can interrupt it and run its commands. */
    needsControls?: boolean;
    /** These keys empty the composer. They are pressed only when it holds a prompt of ours that an interrupt has put back. */
    clearDraft?: Key[];
    /** This text, once submitted, starts a new conversation. */
    clear?: string;
    /** This text, once submitted, shortens the conversation to a summary. */
    compact?: string;
    /** This text, once submitted, ends a run of turns that the CLI starts by itself. It is typed even while one of them is open. */
    stopEmptyTurns?: string;
    /** This text, once submitted, ends all the commands that the conversation has left running in the background. */
    stopBackground?: string;
  };
  /** A CLI that keeps no log that we can read leaves this out. */
  log?: {
    parser: () => Parser;
    owns(record: Json): boolean;
    /** Returns what the model says in this record, or an empty string. */
    answerIn(record: Json): string;
    /** Returns a function that finds the usage in this log's records. It may remember earlier records. */
    usageReader(path: string): (record: Json) => Usage | undefined;
    /** Returns the conversation's price so far, if the CLI itself gives one in this record. */
    priceUsdIn?(record: Json): number | undefined;
    /** Returns the logs of this conversation's sub-agents that have been written since `since`. */
    subAgentLogs(path: string, since: number): string[];
  };
}

const INTERPRETER = /^(node|nodejs|bun|deno|python[\d.]*)$/i;

export const isScript = ({ argv }: Process): boolean => INTERPRETER.test(basename(argv[0] ?? ''));

/** Returns the program that a process runs, looking through an interpreter, and the arguments that it was given. */
export function programOf(process: Process): { path: string; name: string; args: string[] } {
  const at = isScript(process) ? process.argv.findIndex((word, index) => index > 0 && !word.startsWith('-')) : 0;
  const path = process.argv[at] ?? '';
  return { path, name: basename(path).replace(/^\.|\.(exe|[cm]?js|py)$/g, ''), args: process.argv.slice(at + 1) };
}

export const UUID = /[\da-f-]{36}/;

/** Returns the first value of this form that follows one of these options, after a space or an equals sign. */
export function optionValue(args: readonly string[], options: readonly string[], form: RegExp): string | undefined {
  return new RegExp(`(?:^| )(?:${options.join('|')})[ =](${form.source})(?: |$)`).exec(args.join(' '))?.[1];
}
