// A task as clients see it: in a list, and in full.
import {
  type Changes,
  type CheckResult,
  isBeingCounted,
  isHeldByRun,
  isOpen,
  isVerified,
  needsPerson,
  type Task,
  type TaskCause,
  type TaskStatus,
  type Tokens,
  tokensOf,
} from '../tasks/task.ts';
import { keptWords } from '../worktrees/kept.ts';

/** Every client is sent the snapshot's tasks whenever one of them changes, so their number is bounded. */
const SHOWN_OPEN = 300;
const SHOWN_ENDED = 30;

export interface TaskView {
  id: string;
  headline: string;
  status: TaskStatus;
  agent: string | null;
  /** How many attempts have begun. */
  attempts: number;
  /** This is null for a task with no check. `passed` is null until the check has run on the latest report. */
  check: { passed: boolean | null } | null;
  checkCommand: string | null;
  tokens: Tokens;
  reason: TaskCause | null;
  detail: string | null;
  needsYou: boolean;
  from: string;
  parent: string | null;
  after: string[];
  /** How many files it has changed, or null if it has no worktree. */
  filesChanged: number | null;
  createdAt: string;
  since: string;
  /** Only a task that a run has taken has this. */
  run?: {
    id: string;
    /** What the run is doing with it, where its status does not say that. */
    stage: 'preparing' | 'reviewing' | 'parked' | 'usage-limit' | null;
    /** Its commit on the run's branch. */
    merged: string | null;
    /** Its own branch, while that has work which is not merged. */
    branch: string | null;
  };
}

export interface AttemptView {
  startedAt: string;
  endedAt: string | null;
  report: { status: string; text: string; file: string | null } | null;
  check: (Omit<CheckResult, 'file'> & { file: string | null }) | null;
  /** Why a run did not merge it, where that was not the check in its own worktree. */
  refusal?: string;
}

export interface TaskDetails extends TaskView {
  text: string;
  tokenBudget: number | null;
  /** Whether its last turn has closed, so that its tokens and its changes are final. */
  isMeasured: boolean;
  history: AttemptView[];
  changes: Changes | null;
  /** These are known only in a run. */
  logs?: string[];
  denied?: string[];
  questions?: string[];
  remarks?: string[];
  priceUsd?: number;
}

const iso = (ms: number): string => new Date(ms).toISOString();

function passedOf(task: Task): boolean | null {
  if (isVerified(task)) return true;
  const results = task.status === 'checking' ? [] : task.attempts.flatMap(({ check }) => check ?? []);
  return results.at(-1)?.outcome === 'failed' ? false : null;
}

function runPartOf(task: Task): TaskView['run'] {
  const { run, status, attempts } = task;
  if (!run || (task.agent !== undefined && task.agent !== run.agent)) return undefined;
  const waits = run.wait && (run.wait.for === 'answer' ? 'parked' : run.wait.for);
  const isInReview = status === 'checking' && attempts.at(-1)?.check !== undefined;
  const stage = waits ?? (run.stage === 'preparing' ? run.stage : isInReview ? 'reviewing' : null);
  const hasOwnWork = status !== 'done' && run.commit !== undefined && run.commit !== run.base;
  return { id: run.id, stage: isOpen(task) ? stage : null, merged: run.merged ?? null, branch: hasOwnWork ? run.branch : null };
}

/** A record is never changed in place, so its view is made once. */
const views = new WeakMap<Task, TaskView>();

export function taskView(task: Task): TaskView {
  const view = views.get(task) ?? {
    id: task.id,
    headline: task.headline,
    status: task.status,
    agent: task.agent ?? null,
    attempts: task.attempts.length,
    check: task.check ? { passed: passedOf(task) } : null,
    checkCommand: task.check?.command ?? null,
    tokens: tokensOf(task),
    reason: task.cause ?? null,
    detail: task.detail ?? null,
    needsYou: needsPerson(task),
    from: task.from,
    parent: task.parent ?? null,
    after: task.after,
    filesChanged: task.changes ? (task.changes.count ?? 0) : null,
    createdAt: iso(task.createdAt),
    since: iso(task.since),
    ...(task.run && { run: runPartOf(task) }),
  };
  views.set(task, view);
  return view;
}

/** `messages` is the message folder. It is left out for an archived task, whose files are gone. */
export function taskDetails(task: Task, text: string, messages?: string): TaskDetails {
  const pathOf = (file: string | undefined): string | null => (file && messages ? `${messages}/${file}` : null);
  return {
    ...taskView(task),
    text,
    tokenBudget: task.tokenBudget ?? null,
    isMeasured: !isBeingCounted(task),
    history: task.attempts.map(({ startedAt, endedAt, report, check, refusal }) => ({
      startedAt: iso(startedAt),
      endedAt: endedAt === undefined ? null : iso(endedAt),
      report: report ? { status: report.status, text: report.text, file: pathOf(report.file) } : null,
      check: check ? { ...check, file: pathOf(check.file) } : null,
      ...(refusal && { refusal }),
    })),
    changes: task.changes ?? null,
    ...(task.denied && { denied: task.denied }),
    ...(task.run && {
      logs: [...new Set(task.periods.flatMap(({ logs }) => logs))],
      questions: task.run.questions ?? [],
      remarks: [...(task.run.remarks ?? []), ...(task.run.kept ?? []).map(keptWords)],
      priceUsd: task.run.priceUsd,
    }),
  };
}

const shown = new WeakMap<readonly Task[], TaskView[]>();

/** Returns the tasks that a snapshot lists, oldest first. It is the same array for as long as no task changes. */
export function shownTasks(tasks: readonly Task[]): TaskView[] {
  const known = shown.get(tasks);
  if (known) return known;
  const rank = (task: Task): number => (needsPerson(task) ? 0 : task.status === 'queued' && !isHeldByRun(task) ? 2 : 1);
  const open = tasks.filter((task) => isOpen(task) || needsPerson(task)).sort((a, b) => rank(a) - rank(b));
  const ended = tasks.filter((task) => !isOpen(task) && !needsPerson(task)).sort((a, b) => b.since - a.since);
  const chosen = new Set([...open.slice(0, SHOWN_OPEN), ...ended.slice(0, SHOWN_ENDED)]);
  const list = tasks.filter((task) => chosen.has(task)).map(taskView);
  shown.set(tasks, list);
  return list;
}
