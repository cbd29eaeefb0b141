// The state machine of a task. Nothing else changes a task's owner, phase, agent or attempts.
import { startOf } from '../text.ts';
import { type Attempt, type Candidate, type Report, type Verdict, verdictsOf } from './candidate.ts';
import { type AttemptCount, attemptCountOf, type Rules, rulingOn } from './gates.ts';
import type { Reason } from './reason.ts';
import type { RunWork } from './run-work.ts';
import {
  candidateOf,
  isIn,
  isServiceOwned,
  KEPT_TEXT_LIMIT,
  OPEN_PHASES,
  type Outcome,
  type Owner,
  type OwnPhase,
  type Parked,
  phaseOf,
  type Task,
  type TaskIn,
} from './task.ts';

export type WorkEvent =
  // These come from a person, or from the tasks that it waits for.
  | { kind: 'retried'; agent: string | undefined }
  | { kind: 'check-retried' | 'unblocked' | 'agent-stopped' }
  | { kind: 'approval'; isApproved: boolean }
  // These come from its message.
  | { kind: 'sent' | 'addressed' | 'arrived'; agent: string }
  | { kind: 'message-retried' | 'forgotten' }
  | { kind: 'not-sent'; outcome: Exclude<Outcome, 'done' | 'rejected'>; why: Reason }
  // These come from its agent, and from the gates.
  | { kind: 'reported'; report: Report; isSuccess: boolean }
  /** Another machine or a coordinator has had the task, and has dealt with its report. */
  | { kind: 'reported-elsewhere'; agent: string | undefined; report: Report; isSuccess: boolean }
  | { kind: 'captured'; work: NonNullable<Candidate['work']> }
  | { kind: 'judged'; verdicts: Verdict[]; rules: Rules; isRemembered: boolean }
  | { kind: 'abandoned'; outcome: 'failed' | 'cancelled'; why: Reason }
  // These come from a coordinator, whose task begins again with each attempt at its request.
  | { kind: 'leased'; agent: string; isSent: boolean }
  | { kind: 'released' }
  // These come from a run.
  | { kind: 'taken'; run: RunWork }
  | { kind: 'taken-over'; run: string }
  | { kind: 'located'; start: { base: string; commit?: string } }
  | { kind: 'parked'; on: Parked['on']; cli: string }
  | { kind: 'resumed' }
  | { kind: 'put-back'; why: Reason }
  | { kind: 'held'; why: Reason }
  | { kind: 'accepted' | 'landed'; run: string }
  // These come from a person's decision on its work.
  | { kind: 'rejected'; why: Reason }
  | { kind: 'taken-off'; work: NonNullable<Candidate['work']>; why: Extract<Reason, { kind: 'rejected' | 'taken-off' }> }
  | { kind: 'restored' }
  | { kind: 'checked-again'; verdict: Verdict }
  /** Without a run, it goes to the agent that had it. */
  | { kind: 'revised'; run?: RunWork }
  | { kind: 'revision-dropped'; run: string };

export const ANY_PHASE = [...OPEN_PHASES, 'held', 'ended'] as const;
const WITH_CANDIDATE = ['verifying', 'reviewing', 'merging'] as const;

/** The compiler refuses an event for a task that is not known to be in one of its phases. */
export const MAY_HAPPEN_IN = {
  retried: ['waiting', 'preparing', 'sent', 'held', 'ended'],
  'check-retried': ['verifying', 'ended'],
  unblocked: ['ended'],
  'agent-stopped': ['waiting', 'sent'],
  approval: ['verifying'],
  sent: ['waiting', 'preparing', 'sent'],
  addressed: ['sent'],
  arrived: ['waiting', 'sent', 'working'],
  'message-retried': ['ended'],
  forgotten: ['working'],
  'not-sent': ['waiting', 'sent'],
  reported: ['sent', 'working', ...WITH_CANDIDATE],
  'reported-elsewhere': OPEN_PHASES,
  captured: ['verifying'],
  judged: WITH_CANDIDATE,
  // A skipped task can be cancelled, so that it does not come back.
  abandoned: ANY_PHASE,
  leased: ANY_PHASE,
  released: OPEN_PHASES,
  taken: ['waiting'],
  'taken-over': OPEN_PHASES,
  located: ['preparing'],
  parked: ['sent', 'working', 'reviewing'],
  resumed: OPEN_PHASES,
  // A task that has failed goes back when the cause turns out not to be its own.
  'put-back': ANY_PHASE,
  held: ['merging'],
  // A task that was rejected is merged again in the same way.
  accepted: ['held', 'ended'],
  rejected: ['held', 'ended'],
  'taken-off': ['ended'],
  restored: ['ended'],
  'checked-again': ANY_PHASE,
  revised: ['held', 'ended'],
  'revision-dropped': ['waiting', 'held', 'ended'],
  // Work that is on the branch is done, even if a person has cancelled it at the last moment.
  landed: ANY_PHASE,
} as const satisfies Record<WorkEvent['kind'], readonly OwnPhase['is'][]>;

export type TaskFor<Event extends Pick<WorkEvent, 'kind'>> = TaskIn<(typeof MAY_HAPPEN_IN)[Event['kind']][number]>;

/** What a step asks of the messages and the agents. `effects.ts` carries these out. */
export type Effect =
  | { kind: 'send' | 'withdraw-messages' | 'release-agent' | 'take-from-agent' | 'tell-requester' | 'await-check' | 'pass-on' }
  | { kind: 'send-back'; verdicts: Verdict[]; count: AttemptCount };

export interface Step {
  task: Task;
  effects: Effect[];
}

export function ownerFor({ requester, agent }: Pick<Task, 'requester' | 'agent'>): Owner {
  if (requester.startsWith('coord:')) return { kind: 'coordinator', id: requester };
  if (requester.startsWith('review:')) return { kind: 'review', id: requester };
  return agent === undefined ? { kind: 'backlog' } : { kind: 'agent', id: agent };
}

export type TaskFields = Pick<Task, 'id' | 'headline' | 'text' | 'from' | 'requester'> & Partial<Omit<Task, 'owner' | 'phase'>>;

/** With `isSent`, the task's message is on its way already. */
export function newTask(fields: TaskFields, now: number, { isSent = false } = {}): TaskIn<'waiting' | 'sent'> {
  const text = startOf(fields.text, KEPT_TEXT_LIMIT);
  const phase = isSent ? ({ is: 'sent' } as const) : ({ is: 'waiting' } as const);
  return { after: [], attempts: [], periods: [], createdAt: now, since: now, ...fields, text, owner: ownerFor(fields), phase };
}

const effects = (...kinds: Exclude<Effect['kind'], 'send-back'>[]): Effect[] => kinds.map((kind) => ({ kind }));
const alone = (task: Task): Step => ({ task, effects: [] });

/** A run stays the owner of a task that it has given to an agent. */
function withAgent(task: Task, agent: string | undefined): Task {
  return { ...task, agent, owner: task.owner.kind === 'run' ? task.owner : ownerFor({ ...task, agent }) };
}

const outOfRun = (task: Task, agent: string | undefined): Task => ({ ...task, agent, owner: ownerFor({ ...task, agent }) });

function withLastAttempt(task: Task, change: (attempt: Attempt) => Partial<Attempt>): Task {
  const last = task.attempts.at(-1);
  return last ? { ...task, attempts: task.attempts.with(-1, { ...last, ...change(last) }) } : task;
}

const withAttemptEnded = (task: Task, now: number): Task => withLastAttempt(task, ({ endedAt = now }) => ({ endedAt }));

/** An attempt that is still open goes on, as when a reset has the task delivered again. */
function withAttemptOpen(task: Task, now: number): Task {
  const last = task.attempts.at(-1);
  return last && last.endedAt === undefined
    ? task
    : { ...task, attempts: [...task.attempts, { startedAt: now, candidates: [] }] };
}

/** A candidate that a later report replaces is kept only if it has been judged. */
const withCandidate = (task: Task, report: Report, now: number): Task =>
  withLastAttempt(withAttemptOpen(task, now), ({ candidates }) => ({
    candidates: [...candidates.filter(({ verdicts }) => verdicts.length > 0), { report, verdicts: [] }],
  }));

const withLastCandidate = (task: Task, change: (candidate: Candidate) => Partial<Candidate>): Task =>
  withLastAttempt(task, ({ candidates }) => ({
    candidates: candidates.map((each) => (each === candidates.at(-1) ? { ...each, ...change(each) } : each)),
  }));

/** The time for which a task was parked does not count towards its limit. */
function unparked(task: Task, now: number): Task {
  const { phase, run } = task;
  if (phase.is !== 'parked') return task;
  return { ...task, phase: phase.resumes, run: run && { ...run, clockFrom: run.clockFrom + now - phase.since } };
}

function enter(task: Task, phase: OwnPhase, now: number): Task {
  const outcome = phase.is === 'ended' ? phase.outcome : phase.is === 'held' ? phase.is : undefined;
  return {
    ...unparked(outcome ? withAttemptEnded(task, now) : task, now),
    phase,
    since: now,
    beforeRejection: undefined,
    trials: outcome || phase.is === 'waiting' ? undefined : task.trials,
    dismissed: outcome === 'failed' && isServiceOwned(task) ? true : undefined,
    isUnannounced: outcome === 'done' || outcome === 'failed' || outcome === 'held' ? true : undefined,
  };
}

const working = (task: Task, now: number): Task => enter(withAttemptOpen(task, now), { is: 'working' }, now);

const endedByReport = (task: Task, isSuccess: boolean, now: number): Task =>
  enter(task, isSuccess ? { is: 'ended', outcome: 'done' } : { is: 'ended', outcome: 'failed', why: { kind: 'reported' } }, now);

/** A claim of success is held back until the task's check, if it has one, has passed. */
function onClaim(task: Task, now: number): Step {
  if (!task.check) return { task: endedByReport(task, true, now), effects: effects('release-agent', 'pass-on') };
  return alone(enter(task, { is: 'verifying', candidate: candidateIdOf(task) }, now));
}

function onReported(before: Task, report: Report, isSuccess: boolean, now: number): Step {
  const task = withCandidate(before, report, now);
  if (isSuccess && task.check) return { task: onClaim(task, now).task, effects: effects('withdraw-messages', 'await-check') };
  return { task: endedByReport(task, isSuccess, now), effects: effects('withdraw-messages', 'release-agent', 'pass-on') };
}

const abandoned = (task: Task, outcome: Outcome, why: Reason, now: number): Step => ({
  task: enter(task, { is: 'ended', outcome, why }, now),
  effects: effects('withdraw-messages', 'take-from-agent', 'tell-requester'),
});

const candidateIdOf = (task: Task): string => candidateOf(task)?.report.id ?? '';

const held = (task: Task, why: Reason, now: number): Step => ({
  task: enter(task, { is: 'held', candidate: candidateIdOf(task), why }, now),
  effects: effects('withdraw-messages', 'release-agent'),
});

function onJudged(before: Task, { verdicts, rules, isRemembered }: Extract<WorkEvent, { kind: 'judged' }>, now: number): Step {
  const task = withLastCandidate(before, (candidate) => ({ verdicts: [...candidate.verdicts, ...verdicts] }));
  const ruling = rulingOn(task, verdicts, rules);
  switch (ruling.is) {
    case 'held':
      return held(task, ruling.why, now);
    case 'verifying':
    case 'reviewing':
    case 'merging':
      return alone(isIn(task, ruling.is) ? task : enter(task, { is: ruling.is, candidate: candidateIdOf(task) }, now));
    case 'done':
      return { task: endedByReport(task, true, now), effects: effects('release-agent', 'pass-on') };
    case 'failed':
      return abandoned(task, 'failed', ruling.why, now);
    case 'sent-back': {
      const ended = withAttemptEnded(task, now);
      // An agent that does not know the task needs the whole of it, and not only the verdict.
      if (!isRemembered) return { task: enter(ended, { is: 'sent' }, now), effects: effects('release-agent', 'send') };
      return {
        task: working(ended, now),
        effects: [{ kind: 'send-back', verdicts: ruling.verdicts, count: attemptCountOf(task, rules) }],
      };
    }
  }
}

/** The task gets fresh attempts. Its work is saved on its branch, for the next run to go on with. */
function onPutBack(before: Task, why: Reason, now: number): Step {
  const task = enter(outOfRun(withAttemptEnded(before, now), undefined), { is: 'waiting', why }, now);
  const periods = task.periods.map((period) => ({ ...period, to: period.to ?? now }));
  return {
    task: { ...task, periods, attemptsBeforeRetry: task.attempts.length },
    effects: effects('withdraw-messages', 'take-from-agent'),
  };
}

const isPassedMerge = ({ gate, outcome }: Verdict): boolean => gate === 'merged-check' && outcome === 'passed';

/** This is not the last attempt while a revision has not been merged. */
const mergedAttemptOf = ({ attempts }: Task): Attempt | undefined =>
  attempts.findLast((attempt) => verdictsOf(attempt).some(isPassedMerge)) ?? attempts.at(-1);

/** The verdict takes the place of the one on the commit that the branch no longer has. */
function withMergeVerdict(task: Task, verdict: Verdict): Task {
  const merged = mergedAttemptOf(task);
  const candidate = merged?.candidates.at(-1);
  if (!merged || !candidate) return task;
  const verdicts = [...candidate.verdicts.filter((each) => !isPassedMerge(each)), verdict];
  const attempt = { ...merged, candidates: merged.candidates.with(-1, { ...candidate, verdicts }) };
  return { ...task, attempts: task.attempts.with(task.attempts.indexOf(merged), attempt) };
}

/** Listeners have heard of this phase before. */
const reenter = (task: Task, phase: OwnPhase, now: number): Task => ({ ...enter(task, phase, now), isUnannounced: undefined });

/** The last attempt is the one that counts, so the merged one goes there. */
function onRevisionDropped(task: Task, run: string, now: number): Step {
  const merged = mergedAttemptOf(task);
  const attempts = task.attempts.toSorted((a, b) => Number(a === merged) - Number(b === merged));
  return alone({ ...reenter({ ...task, attempts }, { is: 'ended', outcome: 'done' }, now), owner: { kind: 'run', id: run } });
}

function onRevised(before: Task, run: RunWork | undefined, now: number): Step {
  const task = { ...before, attemptsBeforeRetry: before.attempts.length, isReviewed: undefined };
  if (!run) return { task: enter(task, { is: 'sent' }, now), effects: effects('withdraw-messages', 'send') };
  return alone({ ...enter(task, { is: 'preparing' }, now), agent: undefined, owner: { kind: 'run', id: run.id }, run });
}

function onEvent(task: Task, event: WorkEvent, now: number): Step {
  switch (event.kind) {
    case 'retried': {
      const attemptsBeforeRetry = task.attempts.filter(({ endedAt }) => endedAt !== undefined).length;
      const queued = enter(outOfRun({ ...task, attemptsBeforeRetry }, event.agent), { is: 'waiting' }, now);
      return { task: queued, effects: effects('withdraw-messages') };
    }
    case 'check-retried':
      return onClaim(
        withLastAttempt(task, () => ({ endedAt: undefined })),
        now,
      );
    case 'approval': {
      if (event.isApproved) return onClaim(task, now);
      const candidate = candidateIdOf(task);
      return alone(enter(task, { is: 'verifying', candidate, why: { kind: 'check-not-approved' } }, now));
    }
    case 'unblocked':
      return alone(enter(task, { is: 'waiting' }, now));
    case 'agent-stopped':
      return { task: enter(task, { is: 'waiting', why: { kind: 'agent-stopped' } }, now), effects: effects('withdraw-messages') };
    case 'sent':
      return { task: enter(withAgent(task, event.agent), { is: 'sent' }, now), effects: effects('send') };
    case 'addressed':
      return alone(withAgent(task, event.agent));
    case 'arrived':
      return alone(working(withAgent(task, event.agent), now));
    case 'message-retried':
      return alone(enter(outOfRun(task, task.agent), { is: 'sent' }, now));
    case 'forgotten':
      return alone(enter(task, { is: 'sent' }, now));
    case 'not-sent':
      return alone(enter(task, { is: 'ended', outcome: event.outcome, why: event.why }, now));
    case 'reported':
      return onReported(task, event.report, event.isSuccess, now);
    case 'reported-elsewhere':
      return alone(endedByReport(withCandidate(withAgent(task, event.agent), event.report, now), event.isSuccess, now));
    case 'captured':
      return alone(withLastCandidate(task, () => ({ work: event.work })));
    case 'judged':
      return onJudged(task, event, now);
    case 'abandoned':
      return abandoned(task, event.outcome, event.why, now);
    case 'leased': {
      const leased = withAgent(task, event.agent);
      return event.isSent ? { task: enter(leased, { is: 'sent' }, now), effects: effects('send') } : alone(working(leased, now));
    }
    case 'released':
      return alone(enter(withAgent(task, undefined), { is: 'waiting' }, now));
    case 'taken':
      return alone({ ...enter(task, { is: 'preparing' }, now), owner: { kind: 'run', id: event.run.id }, run: event.run });
    case 'taken-over':
      return alone({ ...task, owner: { kind: 'run', id: event.run }, run: task.run && { ...task.run, id: event.run } });
    case 'located':
      return alone({ ...task, phase: { is: 'preparing', start: event.start } });
    case 'parked':
      return alone({
        ...unparked(task, now),
        phase: { is: 'parked', on: event.on, cli: event.cli, since: now, resumes: phaseOf(task) },
      });
    case 'resumed':
      return alone(unparked(task, now));
    case 'put-back':
      return onPutBack(task, event.why, now);
    case 'held':
      return held(task, event.why, now);
    case 'accepted': {
      const merging = enter(
        withLastCandidate(task, () => ({ wasHeld: true })),
        { is: 'merging', candidate: candidateIdOf(task) },
        now,
      );
      return alone({
        ...merging,
        owner: { kind: 'run', id: event.run },
        run: task.run && { ...task.run, id: event.run, hasWorktree: true },
      });
    }
    case 'rejected': {
      const rejected = enter(task, { is: 'ended', outcome: 'rejected', why: event.why }, now);
      return { task: { ...rejected, beforeRejection: phaseOf(task) }, effects: effects('withdraw-messages') };
    }
    case 'taken-off': {
      const { work, why } = event;
      const off = withLastCandidate({ ...task, isReviewed: undefined }, () => ({ work }));
      return why.kind === 'rejected' ? alone(enter(off, { is: 'ended', outcome: 'rejected', why }, now)) : held(off, why, now);
    }
    case 'restored':
      return alone(reenter(task, task.beforeRejection ?? phaseOf(task), now));
    case 'checked-again':
      return alone(withMergeVerdict(task, event.verdict));
    case 'revised':
      return onRevised(task, event.run, now);
    case 'revision-dropped':
      return onRevisionDropped(task, event.run, now);
    case 'landed': {
      const done = { ...enter(task, { is: 'ended', outcome: 'done' }, now), owner: { kind: 'run', id: event.run } } as const;
      return { task: done, effects: effects('withdraw-messages', 'release-agent') };
    }
  }
}

/** Returns the task as it is after an event, and what must be done about that. */
export function step<Event extends WorkEvent>(task: TaskFor<Event>, event: Event, now: number): Step {
  if (!isIn(task, ...MAY_HAPPEN_IN[event.kind]))
    throw new Error(`Task ${(task as Task).id} cannot be "${event.kind}" in its phase.`);
  return onEvent(task, event, now);
}

/** Moves the time since which a task is parked, for a clock that has been set back. */
export const withParkingMoved = (task: Task, move: (time: number) => number): Task =>
  task.phase.is === 'parked' ? { ...task, phase: { ...task.phase, since: move(task.phase.since) } } : task;
