// The record of a run. Each task that the run takes keeps its own part, in `task.run`.
import type { Bounds } from '../agent/agent.ts';
import { type Check, type CheckResult, commandFromTop, type TestCounts } from '../check.ts';
import type { Openings } from '../sandbox/rules.ts';
import type { AssignmentContext } from './assignments.ts';
import type { Changes } from './changes.ts';
import type { QueuedMerge } from './queued-merge.ts';
import type { AbsentWork, NotCarried, OutsideCause, RunLimit } from './reason.ts';
import type { Rebuilt } from './rebuilt.ts';
import type { RunOptions } from './run-options.ts';
import type { RunWork } from './run-work.ts';
import {
  isIn,
  isOpen,
  type OpenTask,
  type Parked,
  statusOf,
  type Task,
  type TaskIn,
  type TaskState,
  type Tokens,
  tokensOf,
  type WorkPeriod,
} from './task.ts';

export const RUN_STATUSES = ['starting', 'running', 'paused', 'ended'] as const;
/** After a pause by the `person`, or for `failures`, the tasks that are under way are still finished and merged. */
export const PAUSE_CAUSES = ['person', 'failures', 'branch', 'check-fails', 'git', 'disk-full'] as const;

export const DEFAULT_RUN = { agents: 2, branch: 'tx-night', taskTimeMs: 2 * 3_600_000, reviewConfidence: 0.9 };
/** After this many failures in a row for the same outside cause, no more tasks are started. */
export const FAILURES_IN_A_ROW = 3;

export interface RunSettings {
  branch: string;
  agents: number;
  clis: string[];
  model?: string;
  allow: string[];
  /** A run that has no sandbox leaves this out. */
  sandbox?: Openings;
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
  mayChangeTests?: boolean;
  /** These pathspecs name tests that lie outside the usual places. */
  testPaths?: string[];
}

/** What it takes to check a commit as a run does. */
export type CheckSettings = Pick<RunSettings, 'sandbox' | 'check' | 'copy' | 'setup' | 'copyFolder' | 'setupFolder'>;

/** What has become of a commit that was to be carried over. It has `changes` if it was, and otherwise `why`. */
export interface CarriedCommit {
  commit: string;
  task?: string;
  changes?: Omit<Changes, 'branch'>;
  why?: NotCarried;
}

/** The tasks that have failed one after the other for the same outside cause. */
interface FailureStreak {
  /** A cause that is no CLI's, such as a failing set-up, has none. */
  cli?: string;
  kind: string;
  tasks: string[];
}

/** Where a run's check was tried before any task. `branch` is absent if the run had yet to make it, and so began from HEAD. */
export interface StartingPlace {
  branch?: string;
  commit: string;
}

/** What has happened to a run as a whole. `views/run-facts.ts` makes the sentences. */
export type RunFact =
  | { kind: 'disk-full' }
  /** `problem` is in the words of whatever has failed. */
  | { kind: 'problem'; problem: string }
  | { kind: 'checked-out'; folder: string }
  /** `rescue` is the branch that keeps what the run had merged, if its own no longer has that. */
  | { kind: 'moved'; from: string; to?: string; rescue?: string }
  | { kind: 'failures' | 'set-aside'; cause: OutsideCause }
  /**
   * `output` is the file that has all that was printed, and `command` starts the run with the set-up that it seems to need. `needs`
   * says what the sandbox lacks, if it passes outside that.
   */
  | {
      kind: 'setup-fails' | 'check-fails';
      place: StartingPlace;
      result: CheckResult;
      output?: string;
      command?: string;
      needs?: 'network' | 'more';
    }
  | { kind: 'failed-at-start'; place: StartingPlace }
  | { kind: 'absent-work'; absent: AbsentWork }
  /** `rescue` is the branch that keeps the commit. */
  | { kind: 'not-carried'; commit: string; task?: string; why: NotCarried; isQueued: boolean; rescue: string };

export interface Run extends RunSettings {
  id: string;
  /** The tmux server, the PATH and the git identity are those of whoever started it. */
  socket: string;
  path: string;
  author: { name: string; email: string };
  /** The commit that it started from, and the one at which it has last seen or left its branch. */
  start: string;
  tip: string;
  /** The person's commit on which the branch is built. A branch that they have made themselves has none, and is never rebuilt. */
  base?: string;
  /** The branch is still at `from`, and is to be rebuilt on `base` with these commits. The outcome is stored before it moves. */
  carryOver?: { from: string; commits: string[]; outcome?: CarriedCommit[] };
  /** What it was started with, for the next run. `cwd` is a path from the workspace's root. */
  options?: RunOptions;
  /** Whether the check is known to pass at `tip`. No task starts or is merged until it is. */
  isTipChecked: boolean;
  /** Whether the run has been let start although its check fails, and has merged nothing since. */
  isTipFailing?: boolean;
  /** The merges that are being checked, in the order in which they are to be made. */
  merges?: QueuedMerge[];
  /** A checked commit to which the branch is about to move. It is stored first, so that a kill cannot have a task merged twice. */
  landing?: { task: string; commit: string; rebuilt?: Rebuilt };
  /** The tasks that are done, but whose work the branch was found not to have. Those that come after them wait. */
  absentTasks?: string[];
  /** What its check has counted at the latest commits of its branch, with which a task's work is compared. */
  testCounts?: { commit: string; tests: TestCounts }[];
  /** It had ended, and goes on only for what a person has decided since. `latest` is the later run whose place it takes meanwhile. */
  reopened?: { endedAt: number; isReportRead?: boolean; latest?: string; limit?: RunLimit };
  /** The tasks that were left in the backlog when it ended. If an answer lets it go on, it takes no others. */
  leftTasks?: string[];
  /** Whether the worktrees in which it merges and checks may exist. */
  hasMergeWorktree: boolean;

  status: (typeof RUN_STATUSES)[number];
  pauseCause?: (typeof PAUSE_CAUSES)[number];
  /** With this, no more tasks start, and the run ends as soon as it has put its tasks away. */
  limit?: RunLimit;
  /** Why it is paused, or could not start. */
  halt?: RunFact;
  failures: FailureStreak[];
  /** The tasks that have gone back into the backlog because of an outside cause, once for each time. */
  spared?: string[];
  /** What the report should say about the run as a whole. */
  notes: RunFact[];
  startedAt: number;
  since: number;
  /** When a supervisor last looked at it. Time in which none did counts towards no task's limit. */
  seenAt: number;
  /** Whether the archive has it as it ended. */
  isArchived?: boolean;
  /** Whether it has ended, and listeners have yet to hear of that. */
  isUnannounced?: boolean;
  isReportRead?: boolean;
}

export interface RunState extends TaskState {
  run(): Run | undefined;
  putRun(run: Run): void;
  removeAgent(id: string): void;
}

export interface RunContext extends AssignmentContext {
  records: RunState;
}

export type RunTask = Task & { run: RunWork };

/** Whether a run has the task just now. */
export const isInRun = (task: Task): task is RunTask & OpenTask => task.owner.kind === 'run' && isOpen(task);

/** Whether a run has the task, or has yet to put away its worktree. */
export const hasRunWorktree = (task: Task): task is RunTask => task.run?.hasWorktree === true;

/** Returns the tasks whose work is to come off the run's branch, in the order in which that was asked for. */
export const tasksToReject = (records: Pick<TaskState, 'tasks'>): RunTask[] =>
  records
    .tasks()
    .filter((task): task is RunTask => task.run?.rejectionOrder !== undefined)
    .sort((a, b) => (a.run.rejectionOrder ?? 0) - (b.run.rejectionOrder ?? 0));

export const tasksInRun = (records: Pick<TaskState, 'tasks'>): (RunTask & OpenTask)[] => records.tasks().filter(isInRun);

export const isParkedOn = ({ phase }: Task, on: Parked['on']): boolean => phase.is === 'parked' && phase.on === on;

export const isInBacklog = (task: Task): task is TaskIn<'waiting'> =>
  task.owner.kind === 'backlog' && isIn(task, 'waiting') && !hasRunWorktree(task);

export const withWork = <T extends RunTask>(task: T, changes: Partial<RunWork>): T => ({
  ...task,
  run: { ...task.run, ...changes },
});

/** Returns the commit that a task's worktree is made on, and the one with its earlier work, if it has any. */
export const startOfWork = ({ phase }: Task, { tip }: Run): { base: string; commit?: string } =>
  (phase.is === 'preparing' ? phase.start : undefined) ?? { base: tip };

/** A run's agents are a mesh of this name, each named after its task. */
export const meshOfRun = ({ id }: Pick<Run, 'id'>): string => `run-${id}`;

/** Reviewers are a mesh of their own, since a task may have any name that we could give a reviewer. */
export const reviewerOf = ({ agent, review }: RunWork): string =>
  review?.seats[0]?.agent ?? `${agent.replace(/^run-/, 'review-')}-review`;

/** A run that has ended still has work while a parked task may get its answer. */
export const isLive = (records: RunState): boolean =>
  (records.run()?.status ?? 'ended') !== 'ended' || records.tasks().some(hasRunWorktree);

/** Whether the run has come as far as having its branch. */
export const hasStarted = ({ status, limit, carryOver }: Run): boolean =>
  status !== 'starting' && limit !== 'not-started' && carryOver === undefined;

export const mayMerge = ({ status, pauseCause }: Run): boolean =>
  status === 'running' || (status === 'paused' && (pauseCause === 'person' || pauseCause === 'failures'));

export function boundsOf(run: Pick<Run, 'check' | 'allow' | 'sandbox'>, task?: Task, { mayEdit = true } = {}): Bounds {
  const commands = [...new Set([run.check.command, task?.check?.command ?? run.check.command])];
  const fromTop = commands.map((command) => commandFromTop({ command, folder: run.check.folder }));
  return { mayEdit, checks: [...new Set([...commands, ...fromTop])], rules: run.allow, sandbox: run.sandbox };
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

/** A run is about the tasks that it has taken, and those of the backlog that it has not come to. */
export function isOfRun(run: Run, task: Task): boolean {
  if (task.run?.id === run.id) return task.owner.kind === 'run' || task.owner.kind === 'backlog';
  if (run.leftTasks && isInBacklog(task)) return run.leftTasks.includes(task.id);
  const wasThere = run.status !== 'ended' || task.createdAt <= run.since;
  const wasLeft = isIn(task, 'waiting') || (statusOf(task) === 'skipped' && task.since >= run.startedAt);
  return task.owner.kind === 'backlog' && wasThere && wasLeft;
}

/** Returns those tasks together with their reviews. */
export function tasksAbout(run: Run, tasks: readonly Task[]): Task[] {
  const own = new Set(tasks.flatMap((task) => (isOfRun(run, task) ? task.id : [])));
  return tasks.filter(({ id, parent = '' }) => own.has(id) || own.has(parent));
}

/** The latest run is shown, and its tasks stay in the ledger, for this long after its end. */
export const RUN_SHOWN_MS = 7 * 86_400_000;

export const isRecent = (run: Run, now: number): boolean => run.status !== 'ended' || now - run.since < RUN_SHOWN_MS;

/** Returns the ids of the tasks that must not be archived yet. */
export function tasksKeptByRun(records: RunState, now: number): string[] {
  const run = records.run();
  const id = run && isRecent(run, now) ? run.id : undefined;
  const isKept = (task: Task | undefined): boolean => task?.run !== undefined && (task.run.id === id || hasRunWorktree(task));
  return records.tasks().flatMap((task) => (isKept(task) || isKept(records.task(task.parent ?? '')) ? task.id : []));
}
