// Reads from its agent's state whether a task of a run waits, or cannot go on.
import { type Agent, openQuestionOf } from '../agent/agent.ts';
import { PERSON } from '../messages/address.ts';
import type { LedgerState } from '../messages/message.ts';
import { cancelTask, failTask } from '../tasks/abandoning.ts';
import { checkDueAt } from '../tasks/checks.ts';
import { duration, oneLine } from '../text.ts';
import { reasonWords } from '../views/words.ts';
import { currentReview } from './review.ts';
import { isParked, reviewerOf, type Run, type RunContext, type RunTask, withWork } from './run.ts';
import { asHaltedByFullDisk, failForOutsideCause, type OutsideCause, putBack } from './transitions.ts';

/** A person who has just started the run may still answer a CLI's first dialog. */
const DIALOG_LIMIT_MS = 60_000;
const RESTORE_LIMIT = 5;
const KEPT_QUESTIONS = 10;

/** What the supervisor's loop knows beyond the ledger. */
export interface Observed {
  /** No time limit counts what came before, as nobody was looking. */
  awakeSince: number;
  /** Returns an agent's error in its own words, or the subject of its dialog. */
  detailOf: (agentId: string) => string | undefined;
  isDiskFull: () => boolean;
}

type Fault = { cause: 'outside'; outside: OutsideCause } | { cause: 'lost' | 'stuck' | 'time'; why: string };

/** Returns the id of the agent that the task waits for: its own, or its reviewer. It has none while it is checked or merged. */
export function agentAtWork(task: RunTask): string | undefined {
  if (task.run.stage !== 'working') return undefined;
  if (task.status === 'checking' && currentReview(task)) return reviewerOf(task.run);
  return task.status === 'queued' || task.status === 'active' ? task.run.agent : undefined;
}

const isLost = (agent: Agent | undefined): boolean => !agent || agent.ended === 'vanished' || agent.ended === 'exited';

/** A parked task's agent is not needed until its answer has come. */
export function needsRestoring(records: LedgerState, task: RunTask): boolean {
  const id = agentAtWork(task);
  return id !== undefined && isLost(records.agent(id)) && (!isParked(task) || records.pendingFor(id).length > 0);
}

function questionOf(records: LedgerState, agent: Agent, detail: string | undefined): string | undefined {
  const wait = agent.reason === 'ask' ? agent.awaits.find(({ on }) => on === PERSON) : undefined;
  const asked = wait && records.delivery(wait.id);
  if (wait) return asked?.inline ?? asked?.headline ?? '';
  return agent.reason === 'question' ? (openQuestionOf(agent)?.text ?? detail ?? '') : undefined;
}

function withWaitFollowed({ records, now }: RunContext, task: RunTask, agent: Agent | undefined, observed: Observed): RunTask {
  // An agent that is starting again has yet to show what it waits for.
  if (agent?.ended || agent?.state === 'initializing') return task;
  const question = agent && questionOf(records, agent, observed.detailOf(agent.id));
  const waitsFor = question !== undefined ? 'answer' : agent?.reason === 'usage-limit' ? 'usage-limit' : undefined;
  const { wait, clockFrom, questions = [] } = task.run;
  if (waitsFor === wait?.for) return task;
  return withWork(task, {
    wait: agent && waitsFor && { for: waitsFor, cli: agent.cli, since: now },
    clockFrom: clockFrom + (wait ? now - wait.since : 0),
    questions: question ? [...new Set([...questions, oneLine(question, 500)])].slice(-KEPT_QUESTIONS) : task.run.questions,
  });
}

function outsideCauseOf(agent: Agent, detail: string | undefined, waitedMs: number): OutsideCause | undefined {
  const { cli, reason, history } = agent;
  const said = detail ? ` (${oneLine(detail, 200)})` : '';
  const tryIt = `Start ${cli} in your project, and see to it that it takes a prompt.`;
  if (reason === 'login')
    return { kind: 'login', cli, why: `the CLI ${cli} is not logged in${said}`, remedy: `Start ${cli}, and log in.` };
  if (reason === 'start-failed') return { kind: 'start', cli, why: `the CLI ${cli} did not start${said}`, remedy: tryIt };
  if (reason === 'crashed') return { kind: 'crash', cli, why: `the CLI ${cli} keeps crashing${said}`, remedy: tryIt };
  if (reason === 'dialog' && waitedMs >= DIALOG_LIMIT_MS)
    return {
      kind: 'dialog',
      cli,
      why: `the CLI ${cli} waits at a dialog, such as its question about trusting the folder`,
      remedy: tryIt,
    };
  const lastDistraction = history.findLast(({ to }) => to === 'distracted');
  if (reason === 'chronic' && lastDistraction?.reason === 'turn-failed')
    return { kind: 'model', cli, why: `the model of ${cli} keeps failing${said}`, remedy: tryIt };
  return undefined;
}

/** Returns why the task cannot go on, if it cannot. */
function faultOf({ records, now }: RunContext, run: Run, task: RunTask, observed: Observed): Fault | undefined {
  if (needsRestoring(records, task))
    return task.run.restores >= RESTORE_LIMIT ? { cause: 'lost', why: `its agent has ended ${RESTORE_LIMIT} times` } : undefined;
  const agent = records.agent(agentAtWork(task) ?? '');
  if (agent && !isLost(agent)) {
    const waitedMs = now - Math.max(agent.since, observed.awakeSince);
    const outside = outsideCauseOf(agent, observed.detailOf(agent.id), waitedMs);
    if (outside) return { cause: 'outside', outside };
    const isStuck = agent.state === 'error' || (agent.reason === 'permission' && waitedMs >= DIALOG_LIMIT_MS);
    if (isStuck && agent.reason) return { cause: 'stuck', why: `${agent.id} could not go on: ${reasonWords(agent.reason)}` };
  }
  // An agent can report and then never end its turn.
  const isAgentsTime = agent ? !agent.paused : task.status === 'checking' && checkDueAt(records, task) === undefined;
  const isOverdue = isAgentsTime && !task.run.wait && now - Math.max(task.run.clockFrom, observed.awakeSince) >= run.taskTimeMs;
  return isOverdue ? { cause: 'time', why: `it has taken longer than its limit of ${duration(run.taskTimeMs)}` } : undefined;
}

/** Parks a task or fails it, as its agent's state calls for. */
export function followAgent(context: RunContext, run: Run, before: RunTask, observed: Observed): void {
  const { records, now } = context;
  const agent = records.agent(agentAtWork(before) ?? '');
  const task = withWaitFollowed(context, before, agent, observed);
  records.putTask(task);
  if (agent?.ended === 'stopped') {
    cancelTask(context, task, 'the user stopped its agent');
    return;
  }
  const fault = faultOf(context, run, task, observed);
  if (!fault) return;
  // No CLI can work on a full disk, so its failure there says nothing about the task.
  if (run.pauseCause === 'disk-full' || observed.isDiskFull()) {
    putBack(context, task, 'It waits, because the disk was full.');
    if (run.status === 'running') records.putRun(asHaltedByFullDisk(run, now));
  } else if (fault.cause === 'outside') failForOutsideCause(context, run, task, fault.outside);
  else failTask(context, task, fault.cause, fault.why);
}
