import type { Check } from './check.ts';
import { NO_OPENINGS, type Openings } from './sandbox/rules.ts';

/** What the config decides about supervision. */
export type Policy = typeof DEFAULT_POLICY;

export const DEFAULT_POLICY = {
  /** When this is off, states are still shown and messages delivered, but nobody becomes distracted or is recovered. */
  enabled: true,
  autoRecovery: true,
  /** Whether an agent with no task is nudged after an unfinished turn, without being asked. */
  nudgeUnfinished: false,
  autoSpawn: false,
  distractionMs: 10_000,
  stallMs: 360_000,
  quietMs: 75_000,
  nudgeDelayMs: 5000,
  lookIntervalMs: 2000,
  persistIntervalMs: 5000,
  maxDistractions: 5,
  maxMessageBytes: 1024 * 1024,
  maxQueueDepth: 1000,
  maxAgents: 500,
  maxExchangesPerHour: 100,
  waitTimeoutMs: 30 * 60_000,
  heartbeatMs: 90_000,
  leaseMs: 10 * 60_000,
  maxAttempts: 10,
  maxWorkers: 8,
  defaultCheck: undefined as Check | undefined,
  /** The checks of single meshes, by name. A mesh whose entry is undefined has none, whatever the default is. */
  meshChecks: new Map() as ReadonlyMap<string, Check | undefined>,
  worktreeSetup: undefined as Check | undefined,
  worktreeCopy: undefined as { paths: string[]; source: Check['source'] } | undefined,
  /** It is undefined if the person has switched the sandbox off. */
  sandbox: NO_OPENINGS as Openings | undefined,
  landingMessage: '{title}\n\n{body}',
  checkTimeoutMs: 10 * 60_000,
  maxRunningChecks: 4,
  testPaths: [] as string[],
  maxTaskAttempts: 3,
  maxRounds: 5,
  /** 0 means no budget. */
  taskTokenBudget: 0,
  maxArchiveBytes: 1024 ** 3,
};

export const recovers = (policy: Policy): boolean => policy.enabled && policy.autoRecovery;

export const nudgesUnfinished = (policy: Policy): boolean => recovers(policy) && policy.nudgeUnfinished;

export interface Clock {
  now: number;
  /** When this supervisor started or woke. No threshold counts time before it, as nobody was looking. */
  awakeSince: number;
}
