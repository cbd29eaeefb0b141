// The record that the ledger keeps of one task. Every kind of work has one, and it outlives its agent.
import type { Origin } from '../backlog/origin.ts';
import type { Check } from '../check.ts';
import { UserError } from '../errors.ts';
import type { LedgerState } from '../messages/message.ts';
import type { AgentPaths } from '../messages/prompts.ts';
import type { MessageContext } from '../messages/queueing.ts';
import { oneLine } from '../text.ts';
import { type Attempt, type Candidate, lastCheckOf, type Report, type Verdict } from './candidate.ts';
import type { Changes } from './changes.ts';
import { causeOfReason, type Reason, type TaskCause } from './reason.ts';
import type { RunWork } from './run-work.ts';

export const OUTCOMES = ['done', 'failed', 'skipped', 'cancelled', 'rejected'] as const;
export type Outcome = (typeof OUTCOMES)[number];
export const OPEN_STATUSES = ['queued', 'active', 'checking', 'merging'] as const;
/** This is what a person and the JSON documents are told. It follows from the phase. */
export type TaskStatus = (typeof OPEN_STATUSES)[number] | 'held' | Outcome;

/** A task's text and each report are kept up to this length, since the whole record is written at each change. */
export const KEPT_TEXT_LIMIT = 4000;

/** Who moves the task on. A task that has ended keeps its last owner. */
export type Owner = { kind: 'backlog' } | { kind: 'run' | 'agent' | 'coordinator' | 'review'; id: string };

/** A candidate is named by the id of its report. */
export type OwnPhase =
  /** It waits for a run, for earlier tasks, or for a person. */
  | { is: 'waiting'; why?: Reason }
  /** `start` is known once any earlier work has been put on top of the run's branch. */
  | { is: 'preparing'; start?: { base: string; commit?: string } }
  /** Its message is on the way to its agent. */
  | { is: 'sent' }
  | { is: 'working' }
  | { is: 'verifying'; candidate: string; why?: Reason }
  | { is: 'reviewing'; candidate: string }
  | { is: 'merging'; candidate: string }
  /** Its work waits beside the run's branch for a person's decision. It is not open, as nothing moves it on by itself. */
  | { is: 'held'; candidate: string; why: Reason }
  | { is: 'ended'; outcome: Outcome; why?: Reason };

/** A parked task does not count towards its run's number of agents, and its time stands still. */
export interface Parked<Resumes = OwnPhase> {
  is: 'parked';
  on: 'answer' | 'usage-limit';
  cli: string;
  since: number;
  resumes: Resumes;
}

type Phase = OwnPhase | Parked;
export type PhaseName = OwnPhase['is'];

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

/** By day nothing is committed for a check, so we can only tell which tests have changed while the task was worked on. */
export interface TestsByDay {
  /** The commit that was checked out when the task began, and a stamp of each test that then differed from it. */
  head: string;
  stamps: Record<string, string>;
}

/** What a person has asked to be done differently. */
export interface Revision {
  text: string;
  /** The file that has the task's text and all that was asked since, as a path from the message folder. */
  file: string;
  /** The run that had the task before. */
  run?: string;
  /** The work that the agent began with. */
  start?: { base: string; commit: string };
  /** Two commits or trees, whose diff is what the revision has changed. By day `after` is that of the task's changes. */
  before?: string;
  after?: string;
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
  readonly agent?: string;
  /** The task that this one came from. */
  parent?: string;
  /** This is set for a task that came along a mesh's route. */
  handOff?: HandOff;
  /** The tasks that must be done before this one is delivered. */
  after: string[];
  check?: Check;
  maxAttempts?: number;
  tokenBudget?: number;
  /** With this its work is merged although it changes what its check depends on, and is then not called verified. */
  mayChangeTests?: boolean;
  /** Where it was taken from, if that is a backlog file or a tracker. */
  origin?: Origin;
  readonly attempts: Attempt[];
  /** How many of the attempts came before the last Retry, and so no longer count towards the limit. */
  attemptsBeforeRetry?: number;
  periods: WorkPeriod[];
  /** The folder in which its agent worked, as a path from the workspace's root if it lies there. */
  folder?: string;
  changes?: Changes;
  testsAtStart?: TestsByDay;
  run?: RunWork;
  /** The tool calls that its agents were denied in a run. */
  denied?: string[];

  /** The requests of `tx check` that wait for its result. */
  trials?: string[];
  /** Only `step` changes the fields that are read-only. */
  readonly owner: Owner;
  readonly phase: Phase;
  createdAt: number;
  /** When its phase began. */
  since: number;
  /** Whether the task has failed, and no longer needs a person. */
  dismissed?: boolean;
  /** Whether a person has accepted its work. */
  isReviewed?: boolean;
  /** The latest revision that was asked for. */
  revision?: Revision;
  /** The phase that a rejected task goes back to when it is restored. Work that was on a run's branch has none, and is merged again. */
  readonly beforeRejection?: OwnPhase;
  /** Whether the task has ended or is held, and listeners have yet to hear of that. */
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

export interface TaskState extends LedgerState {
  /** Returns the tasks, oldest first. It is the same array for as long as none changes. */
  tasks(): readonly Task[];
  task(id: string): Task | undefined;
  putTask(task: Task): void;
  /** Whether a person has approved this exact command from the workspace's config. */
  isApproved(command: string): boolean;
}

/** What every decision about tasks needs. */
export interface TaskContext extends MessageContext {
  records: TaskState;
  paths: AgentPaths;
}

type Named<Name extends PhaseName> = Extract<OwnPhase, { is: Name }>;

/** A task that is known to be in one of these phases, or parked in one. */
export type TaskIn<Name extends PhaseName> = Task & { readonly phase: Named<Name> | Parked<Named<Name>> };

export const OPEN_PHASES = ['waiting', 'preparing', 'sent', 'working', 'verifying', 'reviewing', 'merging'] as const;
export type OpenTask = TaskIn<(typeof OPEN_PHASES)[number]>;

/** Returns the phase that a task is in, or will go on in once it is no longer parked. */
export const phaseOf = ({ phase }: Task): OwnPhase => (phase.is === 'parked' ? phase.resumes : phase);

export const isIn = <Name extends PhaseName>(task: Task, ...names: readonly Name[]): task is TaskIn<Name> =>
  names.some((name) => name === phaseOf(task).is);

export const isOpen = (task: Task): task is OpenTask => !isIn(task, 'held', 'ended');

export const isOpenStatus = (status: TaskStatus): boolean => OPEN_STATUSES.some((open) => open === status);

const STATUS_OF_PHASE = {
  waiting: 'queued',
  preparing: 'queued',
  sent: 'queued',
  working: 'active',
  verifying: 'checking',
  reviewing: 'checking',
  merging: 'merging',
  held: 'held',
} as const;

export function statusOf(task: Task): TaskStatus {
  const phase = phaseOf(task);
  return phase.is === 'ended' ? phase.outcome : STATUS_OF_PHASE[phase.is];
}

export const isDone = (task: Task | undefined): boolean => task !== undefined && statusOf(task) === 'done';

export const reasonOf = ({ phase }: Task): Reason | undefined => ('why' in phase ? phase.why : undefined);

export function causeOf(task: Task): TaskCause | undefined {
  const reason = reasonOf(task);
  return reason && causeOfReason(reason);
}

/** A coordinator or a review loop tries again by itself, and asks a person when it has to. */
export const isServiceOwned = ({ owner }: Pick<Task, 'owner'>): boolean =>
  owner.kind === 'coordinator' || owner.kind === 'review';

export const needsPerson = (task: Task): boolean =>
  statusOf(task) === 'failed' ? !task.dismissed : !isIn(task, 'ended') && causeOf(task) !== undefined;

export const hasPassedCheck = (task: Task): boolean => isDone(task) && lastCheckOf(task.attempts.at(-1))?.outcome === 'passed';

export const isBeingCounted = ({ periods }: Task): boolean => periods.some(({ isCounted }) => !isCounted);

export const unknownTask = (id: string): UserError =>
  new UserError('not-found', `No task has the id ${JSON.stringify(oneLine(id, 60))}.`, '"tx task list --all" lists them.');

export const candidateOf = ({ attempts }: Task): Candidate | undefined => attempts.at(-1)?.candidates.at(-1);

export const lastReportOf = (task: Task): Report | undefined => candidateOf(task)?.report;

export const lastVerdictOf = (task: Task): Verdict | undefined => candidateOf(task)?.verdicts.at(-1);

export const tokensOf = ({ periods }: Pick<Task, 'periods'>): Tokens => ({
  input: periods.reduce((sum, { input }) => sum + input, 0),
  output: periods.reduce((sum, { output }) => sum + output, 0),
});

export const isInMesh = ({ agent }: Task, mesh: string): boolean => agent?.startsWith(`${mesh}/`) === true;

/** Whether a report's status claims success. */
export const succeeded = (status = 'complete'): boolean => /^(completed?|done|approved)$/.test(status);

/** Whether a task is done, its last turn has closed, and no other is at work in its folder or is about to review it. */
export function isLastInFolder(tasks: readonly Task[], task: Task): boolean {
  const isAtWorkThere = (other: Task): boolean =>
    isOpen(other) && (other.parent === task.id || (other.folder === task.folder && statusOf(other) !== 'queued'));
  return isDone(task) && task.periods.at(-1)?.to !== undefined && !tasks.some(isAtWorkThere);
}
