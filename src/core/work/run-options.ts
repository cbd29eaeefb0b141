// The options that a project remembers from one run to the next.
import type { Openings } from '../sandbox/rules.ts';
import { duration, shellWord } from '../text.ts';

/** They are kept as they were given, so that what a config says is read, and approved, anew each time. */
export interface RunOptions {
  check?: string;
  branch?: string;
  agents?: number;
  clis?: string[];
  model?: string;
  setup?: string;
  copy?: string[];
  /** These are added to the openings of the user's config. With `false` the run has no sandbox. */
  sandbox?: Partial<Openings> | false;
  allow?: string[];
  /** An empty name means the last of the run's own CLIs. */
  reviewCli?: string;
  reviewConfidence?: number;
  endsAt?: number;
  /** This goes with an `endsAt` that was given as a length of time. */
  endsAfterMs?: number;
  tokenBudget?: number;
  taskTokenBudget?: number;
  taskTimeMs?: number;
  maxAttempts?: number;
  checkTimeoutMs?: number;
  /** The folder in which the person stood. Without it, that is the workspace's root. */
  cwd?: string;
}

const REMEMBERED: (keyof RunOptions)[] = [
  'check',
  'branch',
  'agents',
  'clis',
  'model',
  'setup',
  'copy',
  'sandbox',
  'allow',
  'reviewCli',
  'reviewConfidence',
  'endsAt',
  'endsAfterMs',
  'tokenBudget',
  'taskTokenBudget',
  'taskTimeMs',
  'maxAttempts',
  'checkTimeoutMs',
  'cwd',
];

const isGiven = (value: unknown): boolean =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? Object.values(value).some(isGiven) : value !== undefined;

export const optionsIn = (request: RunOptions): RunOptions =>
  Object.fromEntries(REMEMBERED.flatMap((name) => (isGiven(request[name]) ? [[name, request[name]]] : [])));

/** A run that was to end at 07:00 ends at the next 07:00, and one that was to take eight hours takes eight again. */
export function asOfNow(options: RunOptions, now: number): RunOptions {
  if (options.endsAt === undefined) return options;
  if (options.endsAfterMs !== undefined) return { ...options, endsAt: now + options.endsAfterMs };
  const end = new Date(options.endsAt);
  while (end.getTime() <= now) end.setDate(end.getDate() + 1);
  return { ...options, endsAt: end.getTime() };
}

/**
 * Returns those of the remembered options that a request leaves open. A request with its own check stands alone, so that a script
 * does the same whatever has run before it. The options that belong together are replaced together.
 */
export function optionsToReuse(remembered: RunOptions, request: RunOptions): RunOptions {
  const given = optionsIn(request);
  if (given.check !== undefined) return {};
  const replaced = new Set<string>([
    ...Object.keys(given).filter((name) => name !== 'cwd'),
    ...(given.sandbox === undefined ? [] : ['allow']),
    ...(given.clis ? ['model'] : []),
    ...(given.endsAt === undefined ? [] : ['endsAfterMs']),
    ...((given.setup ?? given.copy) !== undefined && remembered.check === undefined ? ['cwd'] : []),
  ]);
  return Object.fromEntries(Object.entries(optionsIn(remembered)).filter(([name]) => !replaced.has(name)));
}

/** Returns the options as they would be typed. */
export function optionWords(options: RunOptions): string {
  const { sandbox, reviewCli, endsAt, endsAfterMs } = options;
  const time = (ms: number | undefined): string | undefined =>
    ms === undefined ? undefined : duration(ms).replace(/ 0[a-z]$| /, '');
  const opened = sandbox || {};
  const values: Record<string, string | number | boolean | string[] | undefined> = {
    check: options.check,
    into: options.branch,
    agents: options.agents,
    cli: options.clis?.join(','),
    model: options.model,
    setup: options.setup,
    copy: options.copy,
    'no-sandbox': sandbox === false,
    network: opened.network,
    writable: opened.writable,
    readable: opened.readable,
    'keep-env': opened.keptVariables,
    allow: options.allow,
    review: reviewCli === '' || reviewCli,
    'review-confidence': options.reviewConfidence,
    until: time(endsAfterMs) ?? (endsAt && new Date(endsAt).toTimeString().slice(0, 5)),
    budget: options.tokenBudget,
    'task-budget': options.taskTokenBudget,
    'task-time': time(options.taskTimeMs),
    attempts: options.maxAttempts,
    'check-timeout': time(options.checkTimeoutMs),
  };
  return Object.entries(values)
    .flatMap(([name, value]) =>
      [value].flat().flatMap((each) => {
        if (each === undefined || each === false) return [];
        return each === true ? `--${name}` : `--${name} ${shellWord(String(each))}`;
      }),
    )
    .join(' ');
}
