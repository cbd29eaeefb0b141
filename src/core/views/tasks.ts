// A task as clients see it: in a list, and in full.
import { originView } from '../backlog/origin.ts';
import { type Attempt, commandOf, lastCheckOf, verdictsOf } from '../work/candidate.ts';
import { obstacleWords } from '../work/decision-words.ts';
import { consentOf, evidenceOf } from '../work/evidence-words.ts';
import { isVerified, objectionsIn } from '../work/gates.ts';
import { detailOf } from '../work/reason-words.ts';
import { isInRun } from '../work/run.ts';
import {
  causeOf,
  hasPassedCheck,
  isBeingCounted,
  isDone,
  isIn,
  isOpen,
  needsPerson,
  reasonOf,
  statusOf,
  type Task,
  tokensOf,
} from '../work/task.ts';
import { refusalWords } from '../work/verdict-words.ts';
import { keptWords } from '../worktrees/kept.ts';
import { remarkWords } from './run-facts.ts';

/** Every client is sent the snapshot's tasks whenever one of them changes, so their number is bounded. */
const SHOWN_OPEN = 300;
const SHOWN_ENDED = 30;

export type TaskView = ReturnType<typeof newTaskView>;

export type AttemptView = ReturnType<typeof attemptView>;

export type TaskDetails = ReturnType<typeof taskDetails> & {
  /** The tasks that have come of it along its mesh's routes. */
  rounds?: TaskView[];
};

const iso = (ms: number): string => new Date(ms).toISOString();

function passedOf(task: Task): boolean | null {
  if (hasPassedCheck(task) || (isIn(task, 'held') && lastCheckOf(task.attempts.at(-1))?.outcome === 'passed')) return true;
  const results = statusOf(task) === 'checking' ? [] : task.attempts.flatMap((attempt) => lastCheckOf(attempt) ?? []);
  return results.at(-1)?.outcome === 'failed' ? false : null;
}

function stageOf({ phase, run }: Task): 'preparing' | 'reviewing' | 'parked' | 'usage-limit' | 'rejecting' | null {
  if (run?.rejectionOrder !== undefined) return 'rejecting';
  if (phase.is === 'parked') return phase.on === 'answer' ? 'parked' : phase.on;
  return phase.is === 'preparing' || phase.is === 'reviewing' ? phase.is : null;
}

function runPartOf(task: Task) {
  const { run, owner } = task;
  if (!run || owner.kind === 'agent') return undefined;
  const hasOwnWork = !isDone(task) && run.commit !== undefined && run.commit !== run.base;
  return {
    id: run.id,
    /** What the run is doing with it, where its status does not say that. */
    stage: stageOf(task),
    /** Its commit on the run's branch. */
    merged: run.merged ?? null,
    /** The person's branch that has that commit's work. */
    landedOn: (run.merged && run.landedOn) ?? null,
    /** Why it could not be rejected when that was last asked for. */
    ...(run.notRejected && { notRejected: obstacleWords(run.notRejected) }),
    /** Its own branch, while that has work which is not merged. */
    branch: hasOwnWork ? run.branch : null,
  };
}

function heldWith(task: Task): string | undefined {
  const reason = reasonOf(task);
  return reason?.kind === 'earlier-held' ? reason.task : undefined;
}

function takenOffWith(task: Task): string | undefined {
  const reason = reasonOf(task);
  return reason?.kind === 'taken-off' ? reason.task : undefined;
}

const newTaskView = (task: Task) => ({
  id: task.id,
  headline: task.headline,
  status: statusOf(task),
  agent: task.agent ?? null,
  /** How many attempts have begun. */
  attempts: task.attempts.length,
  /** This is null for a task with no check. `passed` is null until the check has run on the latest report. */
  check: task.check ? { passed: passedOf(task) } : null,
  /** Whether it is done, and its work has passed its check and all the gates of a run. */
  verified: isVerified(task),
  /** Why work that has not passed them was merged. */
  consent: consentOf(task) ?? null,
  evidence: evidenceOf(task) ?? null,
  reviewed: task.isReviewed === true,
  checkCommand: task.check?.command ?? null,
  tokens: tokensOf(task),
  reason: causeOf(task) ?? null,
  detail: detailOf(task) ?? null,
  needsYou: needsPerson(task),
  from: task.from,
  parent: task.parent ?? null,
  /** For a task that came along a mesh's route: the task with which the work began, and the round that it is in. */
  ...(task.handOff && { request: { id: task.handOff.first, round: task.handOff.round } }),
  after: task.after,
  ...(task.origin && { origin: originView(task.origin) }),
  /** The held task for which it is held. */
  ...(heldWith(task) && { heldWith: heldWith(task) }),
  /** The rejected task with which it has come off the run's branch. */
  ...(takenOffWith(task) && { takenOffWith: takenOffWith(task) }),
  /** How many files it has changed, or null if it has no worktree. */
  filesChanged: task.changes ? (task.changes.count ?? 0) : null,
  createdAt: iso(task.createdAt),
  since: iso(task.since),
  /** Only a task that a run has taken has this. */
  ...(task.run && { run: runPartOf(task) }),
});

/** A record is never changed in place, so its view is made once. */
const views = new WeakMap<Task, TaskView>();

export function taskView(task: Task): TaskView {
  const view = views.get(task) ?? newTaskView(task);
  views.set(task, view);
  return view;
}

function attemptView(attempt: Attempt, pathOf: (file: string | undefined) => string | null) {
  const { startedAt, endedAt, candidates } = attempt;
  const report = candidates.at(-1)?.report;
  const check = lastCheckOf(attempt);
  const refusal = verdictsOf(attempt)
    .flatMap((verdict) => refusalWords(verdict) ?? [])
    .join(' ');
  return {
    startedAt: iso(startedAt),
    endedAt: endedAt === undefined ? null : iso(endedAt),
    report: report ? { status: report.status, text: report.text, file: pathOf(report.file) } : null,
    check: check ? { ...check, file: pathOf(check.file) } : null,
    /** Why a run did not merge it, where that was not the check of its work alone. */
    ...(refusal && { refusal }),
    /** All that was judged in the attempt, in order. `file` has a check's output. */
    verdicts: candidates
      .flatMap(({ verdicts }) => verdicts)
      .map((verdict) => {
        const { gate, outcome, commit = null } = verdict;
        return { gate, outcome, commit, file: pathOf(commandOf(verdict)?.file) };
      }),
  };
}

function sinceRevisionOf({ revision, changes, owner }: Task): { before: string; after: string } | null {
  const { before, after = owner.kind === 'agent' ? changes?.after : undefined } = revision ?? {};
  return before && after ? { before, after } : null;
}

function remarksOf(task: Task): string[] {
  const { remarks = [], kept = [], merged, mergedBefore = [] } = task.run ?? {};
  const short = (commit: string): string => commit.slice(0, 12);
  return [
    ...remarks.map(remarkWords),
    ...kept.map(keptWords),
    ...(merged && !isDone(task) ? [`Its revision is not merged. Its earlier work stays merged, as ${short(merged)}.`] : []),
    ...(mergedBefore.length > 0 ? [`Its revision is a further commit, after ${mergedBefore.map(short).join(', ')}.`] : []),
  ];
}

/** `messages` is the message folder. It is left out for an archived task, whose files are gone. */
export function taskDetails(task: Task, text: string, messages?: string) {
  const pathOf = (file: string | undefined): string | null => (file && messages ? `${messages}/${file}` : null);
  return {
    ...taskView(task),
    text,
    ...(task.origin && { headings: task.origin.headings, partOf: task.origin.parent ?? null }),
    tokenBudget: task.tokenBudget ?? null,
    /** Whether its last turn has closed, so that its tokens and its changes are final. */
    isMeasured: !isBeingCounted(task),
    history: task.attempts.map((attempt) => attemptView(attempt, pathOf)),
    changes: task.changes ?? null,
    /** What a person has last asked to be done differently. */
    revision: task.revision?.text ?? null,
    /** Two commits or trees, whose diff is only what has changed since that. */
    sinceRevision: sinceRevisionOf(task),
    /** What the gates have found in its latest work, each with the change that caused it, and the output of the earlier tests. */
    objections: objectionsIn(verdictsOf(task.attempts.at(-1))).map((verdict) => ({
      gate: verdict.gate,
      text: refusalWords(verdict) ?? '',
      diff: ('diff' in verdict && verdict.diff) || null,
      output: commandOf(verdict)?.tail ?? null,
      file: pathOf(commandOf(verdict)?.file),
    })),
    ...(task.denied && { denied: task.denied }),
    ...(task.run && {
      logs: [...new Set(task.periods.flatMap(({ logs }) => logs))],
      questions: task.run.questions ?? [],
      remarks: remarksOf(task),
      priceUsd: task.run.priceUsd,
    }),
  };
}

const shown = new WeakMap<readonly Task[], TaskView[]>();

/** Returns the tasks that a snapshot lists, oldest first. It is the same array for as long as no task changes. */
export function shownTasks(tasks: readonly Task[]): TaskView[] {
  const known = shown.get(tasks);
  if (known) return known;
  const rank = (task: Task): number => (needsPerson(task) ? 0 : statusOf(task) === 'queued' && !isInRun(task) ? 2 : 1);
  const open = tasks.filter((task) => isOpen(task) || needsPerson(task)).sort((a, b) => rank(a) - rank(b));
  const ended = tasks.filter((task) => !isOpen(task) && !needsPerson(task)).sort((a, b) => b.since - a.since);
  const chosen = new Set([...open.slice(0, SHOWN_OPEN), ...ended.slice(0, SHOWN_ENDED)]);
  // A request is one row with its rounds, so either all of them are listed or none.
  const requestOf = ({ id, handOff }: Task): string => handOff?.first ?? id;
  const requests = new Set([...chosen].map(requestOf));
  const list = tasks.filter((task) => requests.has(requestOf(task))).map(taskView);
  shown.set(tasks, list);
  return list;
}
