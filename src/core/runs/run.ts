// The record that the ledger keeps of the latest run. Each task that the run takes keeps its own part, in `task.run`.
import type { Bounds } from '../agent/agent.ts';
import type { AssignmentContext } from '../coordination/assignments.ts';
import type { LedgerState } from '../messages/message.ts';
import type { AgentPaths } from '../messages/prompts.ts';
import type { RunWork } from '../tasks/run-work.ts';
import { type Check, commandFromTop, isHeldByRun, type Task, type Tokens, tokensOf, type WorkPeriod } from '../tasks/task.ts';

export const RUN_STATUSES = ['starting', 'running', 'paused', 'ended'] as const;
/** After a pause by the `person`, or for `failures`, the tasks that are under way are still finished and merged. */
export const PAUSE_CAUSES = ['person', 'failures', 'branch', 'check-fails', 'git', 'disk-full'] as const;
export const LIMITS = ['tokens', 'time', 'stopped', 'not-started'] as const;

export const DEFAULT_RUN = { agents: 2, branch: 'tx-night', taskTimeMs: 2 * 3_600_000, reviewConfidence: 0.9 };
/** This many tasks in a row may fail for the same outside cause before no more are started. */
export const FAILURES_IN_A_ROW = 3;

export interface RunSettings {
  branch: string;
  agents: number;
  clis: string[];
  model?: string;
  allow: string[];
  check: Check;
  copy: string[];
  setup?: string;
  /** The folders that those two are meant for, as paths from the top of the checkout. */
  copyFolder?: string;
  setupFolder?: string;
  review?: { cli: string; confidence: number };
  tokenBudget?: number;
  endsAt?: number;
  taskTokenBudget?: number;
  taskTimeMs: number;
  maxAttempts?: number;
  /** Whether to go on although the check fails on the branch, as when the first task is to mend that. */
  mayStartFailing?: boolean;
}

/** The tasks that have failed one after the other for the same outside cause. */
interface FailureStreak {
  /** A cause that is no CLI's, such as a failing set-up, has none. */
  cli?: string;
  kind: string;
  tasks: string[];
}

export interface Run extends RunSettings {
  id: string;
  /** The tmux server, the PATH and the git identity are those of whoever started it. */
  socket: string;
  path: string;
  author: { name: string; email: string };
  /** The commit that it started from, and the one at which it has last seen or left its branch. */
  start: string;
  tip: string;
  /** Whether the check is known to pass at `tip`. No task starts or is merged until it is. */
  isTipChecked: boolean;
  /** A checked commit to which the branch is about to move. It is stored first, so that a kill cannot have a task merged twice. */
  landing?: { task: string; commit: string };
  /** The tasks that are done, but whose work the branch was found not to have. Those that come after them wait. */
  absentTasks?: string[];
  /** Whether the worktree in which it merges may exist. */
  hasMergeWorktree: boolean;

  status: (typeof RUN_STATUSES)[number];
  pauseCause?: (typeof PAUSE_CAUSES)[number];
  /** With this, no more tasks start, and the run ends as soon as it has put its tasks away. */
  limit?: (typeof LIMITS)[number];
  /** Sentences that say why it is paused, or could not start. */
  detail?: string;
  failures: FailureStreak[];
  /** What the report should say about the run as a whole. */
  notes: string[];
  startedAt: number;
  since: number;
  /** Whether it has ended, and listeners have yet to hear of that. */
  isUnannounced?: boolean;
  isReportRead?: boolean;
}

export interface RunState extends LedgerState {
  run(): Run | undefined;
  putRun(run: Run): void;
}

export interface RunContext extends AssignmentContext {
  records: RunState;
  paths: AgentPaths;
}

export type RunTask = Task & { run: RunWork };

export const isTaken = (task: Task): task is RunTask => task.run !== undefined && task.run.stage !== 'closed';

export const heldTasks = (records: LedgerState): RunTask[] => records.tasks().filter(isHeldByRun);

export const isParked = ({ run }: Task): boolean => run?.wait?.for === 'answer';

/** The backlog is the queued tasks that have no agent. */
export const isInBacklog = (task: Task): boolean => task.status === 'queued' && task.agent === undefined && !isTaken(task);

export const withWork = (task: RunTask, changes: Partial<RunWork>): RunTask => ({ ...task, run: { ...task.run, ...changes } });

/** A run's agents are a mesh of this name, each named after its task. */
export const meshOfRun = ({ id }: Pick<Run, 'id'>): string => `run-${id}`;

/** Reviewers are a mesh of their own, since a task may have any name that we could give a reviewer. */
export const reviewerOf = ({ agent, review }: RunWork): string =>
  review?.seats[0]?.agent ?? `${agent.replace(/^run-/, 'review-')}-review`;

/** A run that has ended still has work while a parked task may get its answer. */
export const isLive = (records: RunState): boolean =>
  (records.run()?.status ?? 'ended') !== 'ended' || records.tasks().some(isTaken);

export const mayMerge = ({ status, pauseCause }: Run): boolean =>
  status === 'running' || (status === 'paused' && (pauseCause === 'person' || pauseCause === 'failures'));

export function boundsOf(run: Pick<Run, 'check' | 'allow'>, task?: Task, { mayEdit = true } = {}): Bounds {
  const commands = [...new Set([run.check.command, task?.check?.command ?? run.check.command])];
  const fromTop = commands.map((command) => commandFromTop({ command, folder: run.check.folder }));
  return { mayEdit, checks: [...new Set([...commands, ...fromTop])], rules: run.allow };
}

/** Returns the periods in which this run's agents have worked on a task or reviewed it. Times would not tell, as clocks are set back. */
export function periodsInRun(tasks: readonly Task[], own: readonly Task[]): WorkPeriod[] {
  const agents = new Set(own.flatMap(({ run }) => (run ? [run.agent, reviewerOf(run)] : [])));
  return tasks.flatMap(({ periods }) => periods.filter(({ agent }) => agents.has(agent)));
}

/** Sums the tokens of the run's tasks and of their reviews, without what earlier runs have spent on them. */
export function tokensOfRun(tasks: readonly Task[], { id }: Run): Tokens {
  const periods = periodsInRun(
    tasks,
    tasks.filter(({ run }) => run?.id === id),
  );
  return tokensOf({ periods });
}

/** The report on a run is made from the ledger, so its tasks stay there for this long after its end. */
const REPORT_KEPT_MS = 7 * 86_400_000;

export const isRecent = (run: Run, now: number): boolean => run.status !== 'ended' || now - run.since < REPORT_KEPT_MS;

/** Returns the ids of the tasks that must not be archived yet. */
export function tasksKeptByRun(records: RunState, now: number): string[] {
  const run = records.run();
  const id = run && isRecent(run, now) ? run.id : undefined;
  const isKept = (task: Task | undefined): boolean => task?.run !== undefined && (task.run.id === id || isTaken(task));
  return records.tasks().flatMap((task) => (isKept(task) || isKept(records.task(task.parent ?? '')) ? task.id : []));
}
