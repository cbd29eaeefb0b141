// Reads from its agent's state whether a task of a run waits, or cannot go on.
import { type Agent, openQuestionOf } from '../agent/agent.ts';
import { PERSON } from '../messages/address.ts';
import { oneLine } from '../text.ts';
import { cancelTask, failTask } from './abandoning.ts';
import { checkDueAt } from './checks.ts';
import { apply } from './effects.ts';
import type { OutsideCause, Reason } from './reason.ts';
import { currentReview } from './run-review.ts';
import { asHaltedByFullDisk, failForOutsideCause } from './run-transitions.ts';
import { isInRun, isParkedOn, reviewerOf, type Run, type RunContext, type RunTask, withWork } from './run.ts';
import { MAY_HAPPEN_IN } from './step.ts';
import { isIn, type OpenTask, type TaskState } from './task.ts';

/** A person who has just started the run may still answer a CLI's first dialog. */
const DIALOG_LIMIT_MS = 60_000;
const RESTORE_LIMIT = 5;
const KEPT_QUESTIONS = 10;

/** What the supervisor's loop knows beyond the ledger. */
export interface Observed {
  /** When this supervisor began, or the machine last woke. */
  awakeSince: number;
  /** Returns an agent's error in its own words, or the subject of its dialog. */
  detailOf: (agentId: string) => string | undefined;
  isDiskFull: () => boolean;
}

/** Returns the id of the agent that the task waits for: its own, or its reviewer. It has none while it is checked or merged. */
export function agentAtWork(task: RunTask): string | undefined {
  if (currentReview(task)) return reviewerOf(task.run);
  return isIn(task, 'sent', 'working') ? task.run.agent : undefined;
}

const isLost = (agent: Agent | undefined): boolean => !agent || agent.ended === 'vanished' || agent.ended === 'exited';

/** A parked task's agent is not needed until its answer has come. */
export function needsRestoring(records: TaskState, task: RunTask): boolean {
  const id = agentAtWork(task);
  return id !== undefined && isLost(records.agent(id)) && (!isParkedOn(task, 'answer') || records.pendingFor(id).length > 0);
}

function questionOf(records: TaskState, agent: Agent, detail: string | undefined): string | undefined {
  const wait = agent.reason === 'ask' ? agent.awaits.find(({ on }) => on === PERSON) : undefined;
  const asked = wait && records.delivery(wait.id);
  if (wait) return asked?.inline ?? asked?.headline ?? '';
  return agent.reason === 'question' ? (openQuestionOf(agent)?.text ?? detail ?? '') : undefined;
}

function withQuestion<T extends RunTask>(task: T, question: string | undefined): T {
  const known = task.run.questions ?? [];
  if (!question || known.includes(oneLine(question, 500))) return task;
  return withWork(task, { questions: [...known, oneLine(question, 500)].slice(-KEPT_QUESTIONS) });
}

/** A first question in prose parks nothing, since the agent is reminded how to ask. It may still be why the task then fails. */
function noteQuestionInProse<T extends RunTask>({ records }: RunContext, before: T, agent: Agent | undefined): T {
  const { question, endedAt = 0 } = agent?.lastTurn ?? {};
  const task = isIn(before, 'working') && endedAt >= before.since ? withQuestion(before, question) : before;
  if (task !== before) records.putTask(task);
  return task;
}

function followWait(context: RunContext, task: RunTask & OpenTask, agent: Agent | undefined, observed: Observed): void {
  // An agent that is starting again has yet to show what it waits for.
  if (agent?.ended || agent?.state === 'initializing') return;
  const question = agent && questionOf(context.records, agent, observed.detailOf(agent.id));
  const on = question !== undefined ? 'answer' : agent?.reason === 'usage-limit' ? 'usage-limit' : undefined;
  if (!agent || !on) {
    if (task.phase.is === 'parked') apply(context, task, { kind: 'resumed' });
  } else if (!isParkedOn(task, on) && isIn(task, ...MAY_HAPPEN_IN.parked)) {
    apply(context, withQuestion(task, question), { kind: 'parked', on, cli: agent.cli });
  }
}

function outsideCauseOf({ cli, reason, history }: Agent, detail: string | undefined, waitedMs: number): OutsideCause | undefined {
  const said = detail ? oneLine(detail, 200) : undefined;
  if (reason === 'login') return { kind: 'login', cli, said };
  if (reason === 'start-failed') return { kind: 'start', cli, said };
  if (reason === 'crashed') return { kind: 'crash', cli, said };
  if (reason === 'dialog' && waitedMs >= DIALOG_LIMIT_MS) return { kind: 'dialog', cli, said };
  const lastDistraction = history.findLast(({ to }) => to === 'distracted');
  return reason === 'chronic' && lastDistraction?.reason === 'turn-failed' ? { kind: 'model', cli, said } : undefined;
}

/** Returns why the task cannot go on, if it cannot. */
function faultOf({ records, now }: RunContext, run: Run, task: RunTask, observed: Observed): Reason | undefined {
  if (needsRestoring(records, task))
    return task.run.restores >= RESTORE_LIMIT ? { kind: 'restores', times: RESTORE_LIMIT } : undefined;
  const agent = records.agent(agentAtWork(task) ?? '');
  if (agent && !isLost(agent)) {
    const { id, state, reason } = agent;
    const waitedMs = now - Math.max(agent.since, observed.awakeSince);
    const cause = outsideCauseOf(agent, observed.detailOf(id), waitedMs);
    if (cause) return { kind: 'outside', cause };
    const isStuck = state === 'error' || (reason === 'permission' && waitedMs >= DIALOG_LIMIT_MS);
    if (isStuck && reason) return { kind: 'stuck', agent: id, seen: { state, reason } };
  }
  // An agent can report and then never end its turn.
  const isAgentsTime = agent ? !agent.paused : isIn(task, 'verifying') && checkDueAt(records, task) === undefined;
  const isOverdue = isAgentsTime && task.phase.is !== 'parked' && now - task.run.clockFrom >= run.taskTimeMs;
  return isOverdue ? { kind: 'time', limitMs: run.taskTimeMs } : undefined;
}

/** Parks a task or fails it, as its agent's state calls for. */
export function followAgent(context: RunContext, run: Run, before: RunTask & OpenTask, observed: Observed): void {
  const { records, now } = context;
  const agent = records.agent(agentAtWork(before) ?? '');
  if (agent?.ended === 'stopped') {
    cancelTask(context, before, 'run-agent-stop');
    return;
  }
  followWait(context, noteQuestionInProse(context, before, agent), agent, observed);
  const task = records.task(before.id) ?? before;
  if (!isInRun(task)) return;
  const fault = faultOf(context, run, task, observed);
  if (!fault) return;
  // No CLI can work on a full disk, so its failure there says nothing about the task.
  if (run.pauseCause === 'disk-full' || observed.isDiskFull()) {
    apply(context, task, { kind: 'put-back', why: { kind: 'disk-full' } });
    if (run.status === 'running') records.putRun(asHaltedByFullDisk(run, now));
  } else if (fault.kind === 'outside') failForOutsideCause(context, run, task, fault.cause);
  else failTask(context, task, fault);
}
