import type { Check } from './check.ts';

/** What the config decides about supervision. */
export interface Policy {
  /** When this is off, states are still shown and messages delivered, but nobody becomes distracted or is recovered. */
  enabled: boolean;
  autoRecovery: boolean;
  /** Whether an agent with no task is nudged after an unfinished turn, without being asked. */
  nudgeUnfinished: boolean;
  autoSpawn: boolean;
  distractionMs: number;
  stallMs: number;
  quietMs: number;
  nudgeDelayMs: number;
  lookIntervalMs: number;
  persistIntervalMs: number;
  maxDistractions: number;
  maxMessageBytes: number;
  maxQueueDepth: number;
  maxAgents: number;
  maxExchangesPerHour: number;
  waitTimeoutMs: number;
  heartbeatMs: number;
  leaseMs: number;
  maxAttempts: number;
  maxWorkers: number;
  defaultCheck: Check | undefined;
  /** The checks of single meshes, by name. A mesh whose entry is undefined has none, whatever the default is. */
  meshChecks: ReadonlyMap<string, Check | undefined>;
  worktreeSetup: Check | undefined;
  worktreeCopy: { paths: string[]; source: Check['source'] } | undefined;
  checkTimeoutMs: number;
  maxRunningChecks: number;
  maxTaskAttempts: number;
  maxRounds: number;
  /** 0 means no budget. */
  taskTokenBudget: number;
  maxArchiveBytes: number;
}

export const DEFAULT_POLICY: Policy = {
  enabled: true,
  autoRecovery: true,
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
  defaultCheck: undefined,
  meshChecks: new Map(),
  worktreeSetup: undefined,
  worktreeCopy: undefined,
  checkTimeoutMs: 10 * 60_000,
  maxRunningChecks: 4,
  maxTaskAttempts: 3,
  maxRounds: 5,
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
