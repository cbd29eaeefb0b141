import { hostname } from 'node:os';
import { basename } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../core/errors.ts';
import { DEFAULT_POLICY, type Policy } from '../core/policy.ts';
import { counted } from '../core/text.ts';
import { attempt, refuseLinks, statOf } from '../system/files.ts';
import { type ScriptConfig, scriptSchema, type WebhookConfig, webhookSchema } from './integration-config.ts';
import { describeIssue, type JsonFile, quoted, readJsonc } from './jsonc.ts';
import { digest, type Workspace } from './workspace.ts';

const DAY_MS = 86_400_000;
/** Finding a mistake's line takes a pass over the file, so the rest are only counted. */
const REPORTED_MISTAKES = 20;
export const HOST_NAME = /^(?!(coord|review)$)[\w.-]{1,40}$/;
/** A workspace may come from anyone, so it does not choose programs or servers. */
const USER_ONLY = /^(clis|scripts|webhooks|redis\.(url|accept_remote|host))$/;

function whole(min: number, max: number, unit: string, fallback: number, about: string) {
  const error = `must be a whole number of ${unit} from ${min} to ${max}, without quotes`;
  return z.int({ error }).min(min, { error }).max(max, { error }).optional().meta({ description: about, default: fallback });
}
const flag = (fallback: boolean, about: string) =>
  z.boolean({ error: 'must be true or false, without quotes' }).optional().meta({ description: about, default: fallback });
const time = (min: number, fallback: number, about: string) => whole(min, 7 * DAY_MS, 'milliseconds', fallback, about);

const defaults = DEFAULT_POLICY;

const word = (description: string) =>
  z
    .string()
    .regex(/^[\w.:-]{0,64}$/, { error: 'must be up to 64 letters, digits, "_", "-", "." and ":"' })
    .optional()
    .meta({ description });

const redisNames = z.strictObject({
  prefix: word('Goes before every Redis key, as in "shop:", to keep projects apart.'),
  project: word("Supervisors with the same Redis, prefix and project see each other. The default is the folder's name."),
});

export const workspaceConfigSchema = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(1, { error: 'must be 1; a higher one needs a newer TX Squirrel' }).optional(),
  state: z
    .strictObject({
      enabled: flag(defaults.enabled, 'Detect distraction and recover. When off, states are shown and messages delivered.'),
      auto_recovery: flag(defaults.autoRecovery, 'Nudge, interrupt, restart and resume agents without being asked.'),
      distraction_threshold: time(
        0,
        defaults.distractionMs,
        'Milliseconds of idleness with a task open that count as distracted.',
      ),
      stall_threshold: time(100, defaults.stallMs, 'Milliseconds without progress inside a turn that count as stalled.'),
      quiet_threshold: time(
        0,
        defaults.quietMs,
        'Milliseconds of silence inside a turn before the hint "unusually quiet". 0 is never.',
      ),
      nudge_delay: time(0, defaults.nudgeDelayMs, 'Milliseconds between the squirrel and the automatic nudge.'),
      activity_check_interval: whole(50, 60_000, 'milliseconds', defaults.lookIntervalMs, 'Milliseconds between looks at tmux.'),
      persist_interval: time(
        0,
        defaults.persistIntervalMs,
        'Milliseconds between writes of a state file whose state is unchanged.',
      ),
      max_distraction_count: whole(
        0,
        1000,
        'distractions',
        defaults.maxDistractions,
        'Distractions per task before the error state.',
      ),
    })
    .optional(),
  beta: z
    .strictObject({
      auto_spawn_on_message: flag(defaults.autoSpawn, 'Start an agent that is sent a message and is not running.'),
    })
    .optional(),
  limits: z
    .strictObject({
      message_size: whole(1024, 16 * 1024 * 1024, 'bytes', defaults.maxMessageBytes, 'The largest message file, in bytes.'),
      queue_depth: whole(1, 10_000, 'messages', defaults.maxQueueDepth, 'Messages that may wait for one agent.'),
      live_agents: whole(1, 2000, 'agents', defaults.maxAgents, 'Spawned agents that may run at once.'),
      exchanges_per_hour: whole(
        1,
        10_000,
        'messages',
        defaults.maxExchangesPerHour,
        'Messages in a row between agents, per hour.',
      ),
    })
    .optional(),
  coordination: z
    .strictObject({
      timeout: time(
        100,
        defaults.waitTimeoutMs,
        'Milliseconds without a request, message or signal after which a wait times out.',
      ),
      heartbeat: time(1000, defaults.heartbeatMs, 'Milliseconds without a heartbeat after which a coordinator is dead.'),
      lease: time(100, defaults.leaseMs, 'Milliseconds after which a request that is taken and not resolved is offered again.'),
      max_attempts: whole(1, 1000, 'attempts', defaults.maxAttempts, 'Attempts on one file before a person is asked.'),
      max_workers: whole(1, 200, 'agents', defaults.maxWorkers, 'Fresh agents that one coordinator has at work at once.'),
    })
    .optional(),
  redis: redisNames.optional(),
});

const pattern = z.string().refine((source) => attempt(() => new RegExp(source)), { error: 'must be a regular expression' });

const plainName = z.string().regex(/^\w[\w-]{0,31}$/);

const cliSchema = z.strictObject({
  command: z.string().min(1, { error: 'must name a program' }).optional(),
  args: z.array(z.string()).optional(),
  process: pattern.optional(),
  dialogs: z.array(pattern).optional(),
  composer: pattern.optional(),
});
export type CliConfig = z.infer<typeof cliSchema>;

const userConfigSchema = workspaceConfigSchema.extend({
  clis: z.record(plainName, cliSchema, { error: 'must map plain names to settings' }).optional(),
  webhooks: z.record(plainName, webhookSchema, { error: 'must map plain names to webhooks' }).optional(),
  scripts: z.record(plainName, scriptSchema, { error: 'must map plain names to scripts' }).optional(),
  redis: redisNames
    .extend({
      url: z.string({ error: 'must be a URL in quotes' }).optional(),
      accept_remote: z.boolean({ error: 'must be true or false, without quotes' }).optional(),
      host: z
        .string()
        .regex(HOST_NAME, { error: 'must be up to 40 letters, digits, "_", "-" and ".", and not coord or review' })
        .optional(),
    })
    .optional(),
});
type ConfigFile = z.infer<typeof userConfigSchema>;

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
  problems: string[];
  /** What each file last held that could be read. It stays in force while the file is broken. */
  files: { user: ConfigFile; workspace: ConfigFile };
}

function remove(value: unknown, [key = '', ...rest]: readonly PropertyKey[]): void {
  if (typeof value !== 'object' || value === null) return;
  if (rest.length > 0 && !Array.isArray(Reflect.get(value, key))) remove(Reflect.get(value, key), rest);
  else Reflect.deleteProperty(value, key);
}

function describeMistake(file: JsonFile, issue: z.core.$ZodIssue, path: PropertyKey[]): string {
  if (issue.code !== 'unrecognized_keys') return describeIssue(file, issue);
  const name = path.join('.');
  const why = USER_ONLY.test(name)
    ? 'is only read from your user config, as a workspace may not choose programs or servers'
    : 'is not a setting';
  return `${file.locate(path)}: ${quoted(name)} ${why}.`;
}

/** Keeps every setting that is right, and reports those that are not. */
function salvage(file: JsonFile, schema: z.ZodType<ConfigFile>, problems: string[]): ConfigFile {
  let mistakes = 0;
  for (const issue of schema.safeParse(file.value).error?.issues ?? []) {
    const paths = issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
    for (const path of paths) {
      mistakes += 1;
      if (mistakes <= REPORTED_MISTAKES) problems.push(`${describeMistake(file, issue, path)} It is ignored until you mend it.`);
      // Half of a webhook or a script could do what was never meant, so it is left out whole.
      remove(file.value, path[0] === 'webhooks' || path[0] === 'scripts' ? path.slice(0, 2) : path);
    }
  }
  if (mistakes > REPORTED_MISTAKES)
    problems.push(
      `${file.locate([])}: The file has ${counted(mistakes - REPORTED_MISTAKES, 'more mistake')}. Mend these to see the rest.`,
    );
  return schema.safeParse(file.value).data ?? {};
}

function policyOf({ user, workspace }: Config['files']): Policy {
  const state = { ...user.state, ...workspace.state };
  const limits = { ...user.limits, ...workspace.limits };
  const coordination = { ...user.coordination, ...workspace.coordination };
  return {
    enabled: state.enabled ?? defaults.enabled,
    autoRecovery: state.auto_recovery ?? defaults.autoRecovery,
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

/** Never throws and never writes: what is wrong comes back in `problems`. */
export function loadConfig(workspace: Workspace, previous?: Config): Config {
  const problems: string[] = [];
  const load = (path: string, schema: z.ZodType<ConfigFile>, last: ConfigFile | undefined, follow: boolean): ConfigFile => {
    try {
      if (!follow) refuseLinks(workspace.root, path);
      // An editor that saves in place leaves the file empty for a moment, which must not switch anything back on.
      if (last && statOf(path)?.size === 0) return last;
      const file = readJsonc(path, { follow });
      return file ? salvage(file, schema, problems) : {};
    } catch (error) {
      problems.push(`${messageOf(error)} Until then, ${last ? 'its last good settings' : 'the defaults'} apply.`);
      return last ?? {};
    }
  };
  const files = {
    // A user's own config is often a link into their dotfiles.
    user: load(workspace.userConfig, userConfigSchema, previous?.files.user, true),
    workspace: load(workspace.config, workspaceConfigSchema, previous?.files.workspace, false),
  };
  const { clis = {}, webhooks = {}, scripts = {} } = files.user;
  return { policy: policyOf(files), redis: redisOf(workspace, files), clis, webhooks, scripts, problems, files };
}

export const STARTER_CONFIG = `{
  "version": 1,
  "state": {
    "distraction_threshold": ${defaults.distractionMs}, // ms of idleness with a task open before the squirrel
    "nudge_delay": ${defaults.nudgeDelayMs}, // ms from the squirrel to the automatic nudge
    "max_distraction_count": ${defaults.maxDistractions}, // per task; the next one is an error
    "auto_recovery": true // false: only tell me
  }
}
`;
