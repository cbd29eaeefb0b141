// Reads both configs, keeps what is right in them, and says what is not.
import { homedir, hostname } from 'node:os';
import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type * as z from 'zod';
import type { Check } from '../core/check.ts';
import { messageOf } from '../core/errors.ts';
import { DEFAULT_POLICY as defaults, type Policy } from '../core/policy.ts';
import type { Openings } from '../core/sandbox/rules.ts';
import { counted } from '../core/text.ts';
import { lstatOf, refuseLinks, statOf } from '../system/files.ts';
import { type CliConfig, type ConfigFile, userConfigSchema, workspaceConfigSchema } from './config-format.ts';
import type { ScriptConfig, WebhookConfig } from './integration-config.ts';
import { describeIssue, type JsonFile, quoted, readJsonc } from './jsonc.ts';
import { digest, type Workspace } from './workspace.ts';

/** Finding a mistake's line takes a pass over the file, so the rest are only counted. */
const REPORTED_MISTAKES = 20;
/** A workspace may come from anyone, so it does not choose programs or servers, what is deleted, or whom we type into. */
const USER_ONLY =
  /^(clis|sandbox|scripts|webhooks|state\.nudge_unfinished|limits\.archive_size|redis\.(url|accept_remote|host))$/;

export interface RedisSettings {
  url: string;
  prefix: string;
  project: string;
  host: string;
  acceptRemote: boolean;
}

export interface Config {
  policy: Policy;
  redis?: RedisSettings;
  clis: Record<string, CliConfig>;
  webhooks: Record<string, WebhookConfig>;
  scripts: Record<string, ScriptConfig>;
  /** What is wrong in the files, each with its line. `problems` adds what is done about it. */
  mistakes: string[];
  problems: string[];
  /**
   * What each file last held that could be read. It stays in force while the file is broken, and the workspace's while it is
   * gone.
   */
  files: { user: ConfigFile; workspace: ConfigFile };
}

function removeSetting(value: unknown, [key = '', ...rest]: readonly PropertyKey[]): void {
  if (typeof value !== 'object' || value === null) return;
  if (rest.length > 0 && !Array.isArray(Reflect.get(value, key))) removeSetting(Reflect.get(value, key), rest);
  else Reflect.deleteProperty(value, key);
}

function describeMistake(file: JsonFile, issue: z.core.$ZodIssue, path: PropertyKey[]): string {
  if (issue.code !== 'unrecognized_keys') return describeIssue(file, issue);
  const name = path.join('.');
  const why = USER_ONLY.test(name)
    ? 'is only read from your user config, as a workspace may not choose programs or servers, open the sandbox, have your history deleted, or have your own agents typed into'
    : 'is not a setting';
  return `${file.locate(path)}: ${quoted(name)} ${why}.`;
}

/** Keeps every setting that is right, and reports those that are not. */
function keepValidSettings(
  file: JsonFile,
  schema: z.ZodType<ConfigFile>,
  report: (mistake: string, outcome: string) => void,
): ConfigFile {
  let mistakes = 0;
  for (const issue of schema.safeParse(file.value).error?.issues ?? []) {
    const paths = issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
    for (const path of paths) {
      mistakes += 1;
      if (mistakes <= REPORTED_MISTAKES) report(describeMistake(file, issue, path), 'It is ignored until you mend it.');
      // Half of a webhook or a script could do what was never meant, so it is left out whole.
      removeSetting(file.value, path[0] === 'webhooks' || path[0] === 'scripts' ? path.slice(0, 2) : path);
    }
  }
  if (mistakes > REPORTED_MISTAKES)
    report(
      `${file.locate([])}: The file has ${counted(mistakes - REPORTED_MISTAKES, 'more mistake')}.`,
      'Mend these to see the rest.',
    );
  return schema.safeParse(file.value).data ?? {};
}

const checkOf = (command: string | undefined, source: Check['source']): Check | undefined =>
  command?.trim() ? { command: command.trim(), source } : undefined;

/** The workspace's command takes the place of the user's, even if it is empty. */
const chosenCheck = (user: string | undefined, workspace: string | undefined): Check | undefined =>
  workspace === undefined ? checkOf(user, 'user-config') : checkOf(workspace, 'workspace');

const meshChecksOf = ({ tasks }: ConfigFile, source: Check['source']) =>
  Object.entries(tasks?.mesh_checks ?? {}).map(([mesh, command]) => [mesh, checkOf(command, source)] as const);

function openingsOf({ sandbox = {} }: ConfigFile, home: string): Openings | undefined {
  const { enabled = true, network = false, writable = [], readable = [], keep_env: keptVariables = [] } = sandbox;
  const spelledOut = (paths: string[]): string[] => paths.map((path) => path.replace(/^~/, () => home));
  return enabled ? { network, writable: spelledOut(writable), readable: spelledOut(readable), keptVariables } : undefined;
}

function policyOf({ user, workspace }: Config['files'], { env }: Workspace): Policy {
  const state = { ...user.state, ...workspace.state };
  const limits = { ...user.limits, ...workspace.limits };
  const coordination = { ...user.coordination, ...workspace.coordination };
  const tasks = { ...user.tasks, ...workspace.tasks };
  const paths = workspace.worktrees?.copy ?? user.worktrees?.copy ?? [];
  return {
    enabled: state.enabled ?? defaults.enabled,
    autoRecovery: state.auto_recovery ?? defaults.autoRecovery,
    nudgeUnfinished: user.state?.nudge_unfinished ?? defaults.nudgeUnfinished,
    autoSpawn: workspace.beta?.auto_spawn_on_message ?? user.beta?.auto_spawn_on_message ?? defaults.autoSpawn,
    distractionMs: state.distraction_threshold ?? defaults.distractionMs,
    stallMs: state.stall_threshold ?? defaults.stallMs,
    quietMs: state.quiet_threshold ?? defaults.quietMs,
    nudgeDelayMs: state.nudge_delay ?? defaults.nudgeDelayMs,
    lookIntervalMs: state.activity_check_interval ?? defaults.lookIntervalMs,
    persistIntervalMs: state.persist_interval ?? defaults.persistIntervalMs,
    maxDistractions: state.max_distraction_count ?? defaults.maxDistractions,
    maxMessageBytes: limits.message_size ?? defaults.maxMessageBytes,
    maxQueueDepth: limits.queue_depth ?? defaults.maxQueueDepth,
    maxAgents: limits.live_agents ?? defaults.maxAgents,
    maxExchangesPerHour: limits.exchanges_per_hour ?? defaults.maxExchangesPerHour,
    waitTimeoutMs: coordination.timeout ?? defaults.waitTimeoutMs,
    heartbeatMs: coordination.heartbeat ?? defaults.heartbeatMs,
    leaseMs: coordination.lease ?? defaults.leaseMs,
    maxAttempts: coordination.max_attempts ?? defaults.maxAttempts,
    maxWorkers: coordination.max_workers ?? defaults.maxWorkers,
    defaultCheck: chosenCheck(user.tasks?.check, workspace.tasks?.check),
    meshChecks: new Map([...meshChecksOf(user, 'user-config'), ...meshChecksOf(workspace, 'workspace')]),
    worktreeSetup: chosenCheck(user.worktrees?.setup, workspace.worktrees?.setup),
    worktreeCopy: paths.length > 0 ? { paths, source: workspace.worktrees?.copy ? 'workspace' : 'user-config' } : undefined,
    sandbox: openingsOf(user, env.HOME ?? homedir()),
    landingMessage: workspace.landing?.commit_message ?? user.landing?.commit_message ?? defaults.landingMessage,
    checkTimeoutMs: tasks.check_timeout ?? defaults.checkTimeoutMs,
    maxRunningChecks: tasks.running_checks ?? defaults.maxRunningChecks,
    testPaths: [...(user.tasks?.test_paths ?? []), ...(workspace.tasks?.test_paths ?? [])],
    maxTaskAttempts: tasks.max_attempts ?? defaults.maxTaskAttempts,
    maxRounds: tasks.max_rounds ?? defaults.maxRounds,
    taskTokenBudget: tasks.token_budget ?? defaults.taskTokenBudget,
    maxArchiveBytes: user.limits?.archive_size ?? defaults.maxArchiveBytes,
  };
}

function redisOf(workspace: Workspace, files: Config['files']): RedisSettings | undefined {
  const { url: configured, prefix = '', project, host, accept_remote } = { ...files.user.redis, ...files.workspace.redis };
  const url = workspace.env.TX_REDIS_URL || configured;
  if (!url) return undefined;
  // Two checkouts on one machine are two supervisors, so the machine's name is not enough.
  const machine = hostname()
    .replace(/\..*|[^\w-]/g, '')
    .slice(0, 30);
  const label = host ?? `${machine}-${digest(workspace.private, 4)}`;
  return { url, prefix, project: project || basename(workspace.root), host: label, acceptRemote: accept_remote ?? false };
}

const effectiveSettings = (workspace: Workspace, files: Config['files']): unknown => [
  policyOf(files, workspace),
  redisOf(workspace, files),
];

/** Reads both configs. It never throws and never writes: what is wrong comes back in `problems`. */
export function loadConfig(workspace: Workspace, previous?: { files: Partial<Config['files']> }): Config {
  const mistakes: string[] = [];
  const problems: string[] = [];
  const report = (mistake: string, outcome: string): void => {
    mistakes.push(mistake);
    problems.push(`${mistake} ${outcome}`);
  };
  const load = (path: string, schema: z.ZodType<ConfigFile>, last: ConfigFile | undefined, follow: boolean): ConfigFile => {
    try {
      if (!follow) refuseLinks(workspace.root, path);
      // An editor that saves in place leaves the file empty for a moment, which must not switch anything back on.
      if (last && statOf(path)?.size === 0) return last;
      const file = readJsonc(path, { follow });
      return file ? keepValidSettings(file, schema, report) : {};
    } catch (error) {
      report(messageOf(error), `Until then, ${last ? 'its last good settings' : 'the defaults'} apply.`);
      return last ?? {};
    }
  };
  const files = {
    // A user's own config is often a link into their dotfiles.
    user: load(workspace.userConfig, userConfigSchema, previous?.files.user, true),
    workspace: load(workspace.config, workspaceConfigSchema, previous?.files.workspace, false),
  };
  // A stash, a clean or a checkout takes the file away without meaning to change a setting.
  const last = previous?.files.workspace;
  if (
    last &&
    !lstatOf(workspace.config) &&
    !isDeepStrictEqual(effectiveSettings(workspace, files), effectiveSettings(workspace, { ...files, workspace: last }))
  ) {
    files.workspace = last;
    problems.push(
      `${workspace.config} has gone, and its last settings still apply. Put it back, or write {} into it to accept the defaults.`,
    );
  }
  const { clis = {}, webhooks = {}, scripts = {} } = files.user;
  return {
    policy: policyOf(files, workspace),
    redis: redisOf(workspace, files),
    clis,
    webhooks,
    scripts,
    mistakes,
    problems,
    files,
  };
}
