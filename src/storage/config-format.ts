// The settings, as the workspace's config and the user's have them.
import * as z from 'zod';
import { DEFAULT_POLICY } from '../core/policy.ts';
import { attempt } from '../system/files.ts';
import { scriptSchema, webhookSchema } from './integration-config.ts';

const DAY_MS = 86_400_000;
export const HOST_NAME = /^(?!(coord|review)$)[\w.-]{1,40}$/;

function wholeNumber(min: number, max: number, unit: string, fallback: number, about: string) {
  const error = `must be a whole number of ${unit} from ${min} to ${max}, without quotes`;
  return z.int({ error }).min(min, { error }).max(max, { error }).optional().meta({ description: about, default: fallback });
}
const flag = (fallback: boolean, about: string) =>
  z.boolean({ error: 'must be true or false, without quotes' }).optional().meta({ description: about, default: fallback });
const milliseconds = (min: number, fallback: number, about: string) =>
  wholeNumber(min, 7 * DAY_MS, 'milliseconds', fallback, about);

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

/** A person approves a command by reading it, so it may hold nothing that a screen would hide. */
const checkCommand = z
  .string({ error: 'must be a shell command in quotes, such as "npm test"' })
  .regex(/^(?: |[^\p{C}\p{Z}]){0,500}$/u, { error: 'must be one line of up to 500 visible characters and plain spaces' });

const taskSettings = z.strictObject({
  check: checkCommand.optional().meta({
    description: 'The check of every task that has none of its own. In a workspace config it runs only after "tx trust".',
  }),
  mesh_checks: z
    .record(z.string(), checkCommand, { error: 'must map the names of meshes to commands' })
    .optional()
    .meta({ description: 'The default check of single meshes, by name. "" means none.' }),
  check_timeout: milliseconds(100, defaults.checkTimeoutMs, 'Milliseconds after which a check is ended, and counts as failed.'),
  running_checks: wholeNumber(1, 100, 'checks', defaults.maxRunningChecks, 'Checks that may run at once.'),
  test_paths: z
    .array(
      z.string().regex(/^(?![/:]|\.\.(\/|$)).+/, { error: 'must be paths or patterns inside the repository, such as "checks/"' }),
      { error: 'must be a list of paths' },
    )
    .optional()
    .meta({
      description:
        "Tests, or their data and helpers, that lie outside the usual places: paths from the workspace's root, with * for any text.",
    }),
  max_attempts: wholeNumber(1, 100, 'attempts', defaults.maxTaskAttempts, 'Attempts at passing its check before a task fails.'),
  max_rounds: wholeNumber(
    1,
    1000,
    'rounds',
    defaults.maxRounds,
    "Times that work may go round a mesh's routes before a person is asked.",
  ),
  token_budget: wholeNumber(
    0,
    1e12,
    'tokens',
    defaults.taskTokenBudget,
    'Tokens that a task may use before it fails. 0 is no limit.',
  ),
});

const worktreeSettings = z.strictObject({
  copy: z
    .array(checkCommand.min(1, { error: 'must be a path, such as ".env"' }), {
      error: 'must be a list of paths, such as [".env"]',
    })
    .optional()
    .meta({
      description: 'Files that git does not track, to copy into each new worktree. In a workspace config only after "tx trust".',
    }),
  setup: checkCommand.optional().meta({
    description:
      'A command that makes a new worktree ready, such as "npm ci". In a workspace config it runs only after "tx trust".',
  }),
});

const landingSettings = z.strictObject({
  commit_message: z
    .string({ error: 'must be a text in quotes, such as "feat: {title}"' })
    .regex(/^(?=\s*\S)(?:[^{\0]|\{(?!\w+\})|\{(?:title|id|body)\})*$/, {
      error: 'must be a text whose only placeholders are {title}, {id} and {body}',
    })
    .optional()
    .meta({
      description:
        "The message of a landed commit. {title} and {id} are the task's, and {body} has its text and its agent's words.",
      default: defaults.landingMessage,
    }),
});

export const workspaceConfigSchema = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(1, { error: 'must be 1; a higher one needs a newer TX Squirrel' }).optional(),
  state: z
    .strictObject({
      enabled: flag(defaults.enabled, 'Detect distraction and recover. When off, states are shown and messages delivered.'),
      auto_recovery: flag(defaults.autoRecovery, 'Nudge, interrupt, restart and resume agents without being asked.'),
      distraction_threshold: milliseconds(
        0,
        defaults.distractionMs,
        'Milliseconds of idleness with a task open that count as distracted.',
      ),
      stall_threshold: milliseconds(100, defaults.stallMs, 'Milliseconds without progress inside a turn that count as stalled.'),
      quiet_threshold: milliseconds(
        0,
        defaults.quietMs,
        'Milliseconds of silence inside a turn before the hint "unusually quiet". 0 is never.',
      ),
      nudge_delay: milliseconds(0, defaults.nudgeDelayMs, 'Milliseconds between the squirrel and the automatic nudge.'),
      activity_check_interval: wholeNumber(
        50,
        60_000,
        'milliseconds',
        defaults.lookIntervalMs,
        'Milliseconds between looks at tmux.',
      ),
      persist_interval: milliseconds(
        0,
        defaults.persistIntervalMs,
        'Milliseconds between writes of a state file whose state is unchanged.',
      ),
      max_distraction_count: wholeNumber(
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
      message_size: wholeNumber(1024, 16 * 1024 * 1024, 'bytes', defaults.maxMessageBytes, 'The largest message file, in bytes.'),
      queue_depth: wholeNumber(1, 10_000, 'messages', defaults.maxQueueDepth, 'Messages that may wait for one agent.'),
      live_agents: wholeNumber(1, 2000, 'agents', defaults.maxAgents, 'Spawned agents that may run at once.'),
      exchanges_per_hour: wholeNumber(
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
      timeout: milliseconds(
        100,
        defaults.waitTimeoutMs,
        'Milliseconds without a request, message or signal after which a wait times out.',
      ),
      heartbeat: milliseconds(1000, defaults.heartbeatMs, 'Milliseconds without a heartbeat after which a coordinator is dead.'),
      lease: milliseconds(
        100,
        defaults.leaseMs,
        'Milliseconds after which a request that is taken and not resolved is offered again.',
      ),
      max_attempts: wholeNumber(1, 1000, 'attempts', defaults.maxAttempts, 'Attempts on one file before a person is asked.'),
      max_workers: wholeNumber(1, 200, 'agents', defaults.maxWorkers, 'Fresh agents that one coordinator has at work at once.'),
    })
    .optional(),
  tasks: taskSettings.optional(),
  worktrees: worktreeSettings.optional(),
  landing: landingSettings.optional(),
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

const openedPaths = (description: string) =>
  z
    .array(z.string().regex(/^~?\/|^~$/, { error: 'must begin with "/" or "~/"' }), { error: 'must be a list of paths' })
    .optional()
    .meta({ description });

const sandboxSettings = z.strictObject({
  enabled: flag(true, 'Confine the agents of a run, its set-up and every check.'),
  network: flag(false, "Let a run's agents and checks use the network."),
  writable: openedPaths('What may be written besides the worktree.'),
  readable: openedPaths('What may be read although the sandbox would hide it.'),
  keep_env: z
    .array(z.string().regex(/^\w+$/, { error: "must be a variable's name" }), { error: 'must be a list of names' })
    .optional()
    .meta({ description: 'Variables to pass on although they look like credentials.' }),
});

export const userConfigSchema = workspaceConfigSchema.extend({
  sandbox: sandboxSettings.optional(),
  state: workspaceConfigSchema.shape.state
    .unwrap()
    .extend({
      nudge_unfinished: flag(
        defaults.nudgeUnfinished,
        'Nudge an agent with no task that announces a step and then ends its turn.',
      ),
    })
    .optional(),
  limits: workspaceConfigSchema.shape.limits
    .unwrap()
    .extend({
      archive_size: wholeNumber(
        1024 * 1024,
        2 ** 50,
        'bytes',
        defaults.maxArchiveBytes,
        'The size of the archive of old messages and tasks, in bytes. Past it the oldest are deleted.',
      ),
    })
    .optional(),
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
export type ConfigFile = z.infer<typeof userConfigSchema>;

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
