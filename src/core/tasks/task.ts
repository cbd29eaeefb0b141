// The record that the ledger keeps of one task. Every kind of work has one, and it outlives its agent.
import { UserError } from '../errors.ts';
import { oneLine, shellWord } from '../text.ts';
import type { RunWork } from './run-work.ts';

export const TASK_STATUSES = ['queued', 'active', 'checking', 'merging', 'done', 'failed', 'skipped', 'cancelled'] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

export const TASK_CAUSES = [
  // These are the causes of `failed`.
  'reported',
  'check-failed',
  'check-not-run',
  'budget',
  'rounds',
  'undelivered',
  'lost',
  // These are the causes of `failed` that only a run gives.
  'conflict',
  'review',
  'time',
  'stuck',
  'outside',
  // With one of these, a task that is still open waits for a person.
  'agent-stopped',
  'check-not-approved',
] as const;
export type TaskCause = (typeof TASK_CAUSES)[number];

/** A task's text and each report are kept up to this length, since the whole record is written at each change. */
export const KEPT_TEXT_LIMIT = 4000;

export interface Check {
  command: string;
  /** A command from the workspace's config runs only once a person has approved it. */
  source: 'person' | 'user-config' | 'workspace';
  /** The PATH of the person who gave the command. */
  path?: string;
  timeoutMs?: number;
  /** Where a run's check runs, as a path from the top of the worktree. */
  folder?: string;
  /** Whether a run has given it to a task that had none of its own. */
  isOfRun?: boolean;
}

/** Returns a check as an agent would run it, who stands at the top of its worktree. */
export const commandFromTop = ({ command, folder }: Pick<Check, 'command' | 'folder'>): string =>
  folder ? `cd ${shellWord(folder)} && ${command}` : command;

export const CHECK_OUTCOMES = ['passed', 'failed', 'not-run'] as const;

export interface CheckResult {
  command: string;
  outcome: (typeof CHECK_OUTCOMES)[number];
  /** This completes a sentence about the command, as in "exited with 1". */
  summary: string;
  /** The last lines that it printed. */
  tail: string;
  /** The file that has its output, as a path from the message folder. */
  file?: string;
  durationMs: number;
}

/** What an agent said when it reported. It is passed on only once the task's check has passed. */
export interface Report {
  id: string;
  at: number;
  type: string;
  status: string;
  headline: string;
  text: string;
  file?: string;
  to?: string;
  requester?: string;
  confidence?: number;
}

export interface Attempt {
  startedAt: number;
  endedAt?: number;
  report?: Report;
  check?: CheckResult;
  /** Why a run did not merge it, where that was not the check in its own worktree. */
  refusal?: string;
}

export interface Tokens {
  /** This includes what was read from or written to the provider's cache. */
  input: number;
  output: number;
}

/** The time from a task's delivery to the close of its last turn. Each Retry begins another. */
export interface WorkPeriod extends Tokens {
  agent: string;
  cli: string;
  from: number;
  to?: number;
  /** A reset gives the agent another log, so there can be several. */
  logs: string[];
  /** This is set once the period has ended and has been counted for the last time. */
  isCounted?: boolean;
}

export interface ChangedFile {
  path: string;
  change: 'added' | 'modified' | 'deleted';
}

/** What a task changed in its agent's worktree. `before` and `after` name git trees, or in a run commits. */
export interface Changes {
  branch: string;
  before: string;
  after?: string;
  /** Only the first files are listed, and `count` is that of all. */
  files?: ChangedFile[];
  count?: number;
}

export interface Task {
  /** The delivery that takes the task to its agent has the same id. */
  id: string;
  headline: string;
  text: string;
  /** The file that has the whole text, as a path from the message folder. */
  file?: string;
  from: string;
  /** Who gets the answer when no route says otherwise. */
  requester: string;
  /** The agent that has it or is to get it. This is only an address until that agent exists, and absent if the task is for nobody yet. */
  agent?: string;
  /** The task that this one came from. */
  parent?: string;
  /** This is set for a task that came along a mesh's route. */
  handOff?: HandOff;
  /** The tasks that must be done before this one is delivered. */
  after: string[];
  check?: Check;
  maxAttempts?: number;
  tokenBudget?: number;
  attempts: Attempt[];
  /** How many of the attempts came before the last Retry, and so no longer count towards the limit. */
  attemptsBeforeRetry?: number;
  periods: WorkPeriod[];
  /** The folder in which its agent worked, as a path from the workspace's root if it lies there. */
  folder?: string;
  changes?: Changes;
  run?: RunWork;
  /** The tool calls that its agents were denied in a run. */
  denied?: string[];

  status: TaskStatus;
  cause?: TaskCause;
  /** A sentence that says why it has this status. */
  detail?: string;
  createdAt: number;
  since: number;
  /** Whether the task is queued as a message, and no longer waits for other tasks or for a person. */
  isSent?: boolean;
  /** Whether the task has failed, and no longer needs a person. */
  dismissed?: boolean;
  /** Whether the task has ended, and listeners have yet to hear of that. */
  isUnannounced?: boolean;
  /** The mesh that will have finished once none of its tasks is open. It is set by the completion agent's report. */
  finishesMesh?: string;
}

export interface HandOff {
  /** The task with which the work began. */
  first: string;
  /** A round ends when the work comes back to an agent that has had it in this round. */
  round: number;
  agentsInRound: string[];
}

export const isOpen = ({ status }: Pick<Task, 'status'>): boolean =>
  status === 'queued' || status === 'active' || status === 'checking' || status === 'merging';

/** Whether a run has the task just now. Retrying it, or giving it to an agent, takes it out. */
export const isHeldByRun = (task: Task): task is Task & { run: RunWork } =>
  isOpen(task) &&
  (task.run?.stage === 'preparing' ? task.agent === undefined : task.run?.stage === 'working' && task.agent === task.run.agent);

export const needsPerson = (task: Task): boolean =>
  task.status === 'failed' ? !task.dismissed : isOpen(task) && task.cause !== undefined;

export const isVerified = ({ status, attempts }: Task): boolean =>
  status === 'done' && attempts.at(-1)?.check?.outcome === 'passed';

export const isBeingCounted = ({ periods }: Task): boolean => periods.some(({ isCounted }) => !isCounted);

export const unknownTask = (id: string): UserError =>
  new UserError('not-found', `No task has the id ${JSON.stringify(oneLine(id, 60))}.`, '"tx task list --all" lists them.');

export const lastReportOf = ({ attempts }: Task): Report | undefined => attempts.at(-1)?.report;

export const tokensOf = ({ periods }: Pick<Task, 'periods'>): Tokens => ({
  input: periods.reduce((sum, { input }) => sum + input, 0),
  output: periods.reduce((sum, { output }) => sum + output, 0),
});

export const isInMesh = ({ agent }: Task, mesh: string): boolean => agent?.startsWith(`${mesh}/`) === true;

/** Whether a report's status claims success. */
export const succeeded = (status = 'complete'): boolean => /^(completed?|done|approved)$/.test(status);

/** Whether a task is done, its last turn has closed, and no other is at work in its folder or is about to review it. */
export const isLastInFolder = (tasks: readonly Task[], { id, status, folder, periods }: Task): boolean =>
  status === 'done' &&
  periods.at(-1)?.to !== undefined &&
  !tasks.some((other) => isOpen(other) && (other.parent === id || (other.folder === folder && other.status !== 'queued')));
