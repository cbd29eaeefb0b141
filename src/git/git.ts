// Runs git, without the programs that a repository's settings would have it run for us.
import { messageOf, UserError } from '../core/errors.ts';
import { duration, oneLine } from '../core/text.ts';
import { attempt, findProgram } from '../system/files.ts';

/** A checkout of a very large repository takes minutes, so only a git that hangs should reach this. */
const TIME_LIMIT_MS = 30 * 60_000;

export type Setting = [name: string, value: string];

const FIXED_SETTINGS: Setting[] = [
  ['core.hooksPath', '/dev/null'],
  ['core.fsmonitor', 'false'],
  ['submodule.recurse', 'false'],
];

/** git sets these for its hooks and aliases. They would point our commands at the person's own index, or undo our settings. */
const OUTER_GIT = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|CONFIG|CONFIG_PARAMETERS|\w+_PATHSPECS)$/;

export const withoutOuterGit = <Value>(env: Record<string, Value>): Record<string, Value> =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !OUTER_GIT.test(name)));

export interface GitResult {
  ok: boolean;
  /** This is absent if git did not exit by itself. */
  exitCode?: number;
  /** What git printed, or why it failed, without white space at either end. */
  output: string;
  /** What git printed, exactly. */
  stdout: string;
  bytes: Buffer;
}

export interface GitOptions {
  input?: string | Buffer;
  env?: NodeJS.ProcessEnv;
  settings?: Setting[];
  signal?: AbortSignal;
  timeLimitMs?: number;
  /** With this, git stays in our process group, where a key's passphrase can be asked for. */
  keepsTerminal?: boolean;
}

/** Settings go through the environment, because `-c` cannot take a name that has "=" in it. */
function variablesFor(settings: Setting[], env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const variables = settings.flatMap(([name, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, name],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { ...Object.fromEntries(variables), GIT_CONFIG_COUNT: String(first + settings.length) };
}

/** It leaves the hooks that settings name switched on, so by itself it is only for commands that change nothing. */
export async function runGit(cwd: string, args: string[], options: GitOptions): Promise<GitResult> {
  const { input = '', env: given = {}, settings = [], signal, timeLimitMs = TIME_LIMIT_MS, keepsTerminal } = options;
  const program = findProgram('git', given.PATH);
  if (!program)
    throw new UserError('not-found', 'git is not installed, or not on PATH.', 'Install it, as worktrees and runs need it.');
  const env = { ...given, ...variablesFor([...FIXED_SETTINGS, ...settings], given), GIT_TERMINAL_PROMPT: '0', LANGUAGE: 'en' };
  const { execa } = await import('execa');
  signal?.throwIfAborted();
  const exact = { encoding: 'buffer', stripFinalNewline: false, maxBuffer: 2 ** 29 } as const;
  const child = execa(program, args, { ...exact, cwd, env, input, extendEnv: false, reject: false, detached: !keepsTerminal });
  // A filter that git has started would keep the pipes open, so the whole process group is ended.
  const limit = AbortSignal.timeout(timeLimitMs);
  const end = (): void =>
    void attempt(() => child.pid !== undefined && process.kill(keepsTerminal ? child.pid : -child.pid, 'SIGTERM'));
  for (const each of [limit, signal]) each?.addEventListener('abort', end);
  const result = await child;
  for (const each of [limit, signal]) each?.removeEventListener('abort', end);
  signal?.throwIfAborted();

  const { failed, exitCode } = result;
  const bytes = Buffer.from(result.stdout ?? []);
  const stdout = bytes.toString();
  if (!failed) return { ok: true, exitCode, output: stdout.trim(), stdout, bytes };
  const said = Buffer.from(result.stderr ?? []).toString();
  let ending = '';
  if (limit.aborted) ending = `it was ended at its time limit of ${duration(timeLimitMs)}.`;
  else if (result.signal) ending = `it was killed by ${result.signal}.`;
  else if (exitCode === undefined) ending = messageOf(result.cause ?? result.shortMessage);
  return { ok: false, exitCode, output: `${ending} ${said}`.trim(), stdout, bytes };
}

/** Returns what git printed, exactly, or throws with what it said went wrong. */
export function stdoutOf({ ok, exitCode, output, stdout }: GitResult, command: string): string {
  if (!ok) throw new UserError('failed', `git ${command} failed: ${oneLine(output, 400) || `it exited with ${exitCode}.`}`);
  return stdout;
}

/** Splits what git prints under `-z`. */
export const entriesOf = (stdout: string): string[] => stdout.split('\0').filter(Boolean);

export const linesOf = (stdout: string): string[] => stdout.split('\n').filter(Boolean);

/** Joins paths for a command that reads them under `-z`. */
export const asInput = (entries: Iterable<string>): string => Array.from(entries, (entry) => `${entry}\0`).join('');

/** A merge driver may drop one side without a word, so git's own merge of texts takes its place. */
const PLAIN_MERGE = 'git merge-file -L HEAD -L base -L task %A %O %B';

/** Since git 2.54 a setting can name a hook, and `core.hooksPath` does not switch such a hook off. */
function settingsAgainst(name: string): Setting[] {
  if (/^hook\..+\.(command|event)$/.test(name)) return [[name.replace(/\w+$/, 'enabled'), 'false']];
  return /^merge\..+\.driver$/.test(name) ? [[name, PLAIN_MERGE]] : [];
}

/** An older git would ignore our settings, and lacks the way of merging that we use. */
const OLDEST_RELEASE = [2, 34] as const;
const usablePrograms = new Set<string | undefined>();

export async function refuseOldGit(env: NodeJS.ProcessEnv): Promise<void> {
  const program = findProgram('git', env.PATH);
  if (usablePrograms.has(program)) return;
  const { output } = await runGit('/', ['--version'], { env });
  const [major = Infinity, minor = 0] = /(\d+)\.(\d+)/.exec(output)?.slice(1).map(Number) ?? [];
  if (major < OLDEST_RELEASE[0] || (major === OLDEST_RELEASE[0] && minor < OLDEST_RELEASE[1]))
    throw new UserError(
      'refused',
      `This is ${output}, and worktrees and runs need ${OLDEST_RELEASE.join('.')} or later.`,
      'Update git.',
    );
  usablePrograms.add(program);
}

/** git in one folder. It reads the settings once, so make a new one for each piece of work. */
export class Git {
  #againstPrograms: Promise<Setting[]> | undefined;

  constructor(
    readonly folder: string,
    readonly env: NodeJS.ProcessEnv,
    private readonly settings: Setting[] = [],
  ) {}

  async try(args: string[], options: GitOptions = {}): Promise<GitResult> {
    this.#againstPrograms ??= runGit(this.folder, ['config', '-z', '--name-only', '--list'], { env: this.env }).then(
      ({ stdout }) => entriesOf(stdout).flatMap(settingsAgainst),
    );
    const settings = [...(await this.#againstPrograms), ...this.settings, ...(options.settings ?? [])];
    return runGit(this.folder, args, { ...options, settings, env: { ...this.env, ...options.env } });
  }

  async run(args: string[], options?: GitOptions): Promise<string> {
    return stdoutOf(await this.try(args, options), args[0] ?? '');
  }

  /** For a command that prints one name. */
  async line(args: string[], options?: GitOptions): Promise<string> {
    return (await this.run(args, options)).replace(/\n$/, '');
  }
}
