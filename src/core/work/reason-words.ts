// Says why a task has ended or waits. A person and an agent that waits for the task are told the same.
import { reasonWords, stateWords } from '../agent/words.ts';
import { counted, duration, oneLine } from '../text.ts';
import { lastCheckOf } from './candidate.ts';
import { failureWords } from './check-output.ts';
import { rejectionWords } from './decision-words.ts';
import { objectionsTo } from './gates.ts';
import type { AbsentWork, CANCELLERS, NotCarried, OutsideCause, Reason, RunLimit } from './reason.ts';
import { lastReportOf, lastVerdictOf, reasonOf, type Task } from './task.ts';
import { checkWords, objectionsWords, refusalWords } from './verdict-words.ts';

const withoutStop = (sentence: string): string => sentence.replace(/[. ]+$/, '');

/** Returns a clause that says what has gone wrong, and a sentence with the remedy. */
export function outsideWords(cause: OutsideCause): { why: string; remedy: string } {
  if (cause.kind === 'git') return { why: withoutStop(cause.error), remedy: '' };
  if (cause.kind === 'setup')
    return { why: `the set-up ${failureWords(cause.result)}`, remedy: 'See that it passes in a fresh checkout.' };
  const { kind, cli, said } = cause;
  if (kind === 'launch') return { why: `the CLI ${cli} could not be started: ${withoutStop(said ?? '')}`, remedy: '' };
  const quote = said ? ` (${said})` : '';
  if (kind === 'login') return { why: `the CLI ${cli} is not logged in${quote}`, remedy: `Start ${cli}, and log in.` };
  const why = {
    start: `the CLI ${cli} did not start${quote}`,
    crash: `the CLI ${cli} keeps crashing${quote}`,
    dialog: `the CLI ${cli} waits at a dialog${quote}`,
    model: `the model of ${cli} keeps failing${quote}`,
  }[kind];
  return { why, remedy: `Start ${cli} in your project, and see to it that it takes a prompt.` };
}

export function absentWorkWords({ task, earlier, branch, commit, itsBranch }: AbsentWork): string {
  const remedy = commit
    ? `Its commit is ${commit.slice(0, 12)}: put that on`
    : `Commit its work on ${itsBranch}, and merge that into`;
  return `Task ${task} waits for ${earlier}, which is done, but whose work is not on ${branch}. ${remedy} ${branch}, or cancel ${task}.`;
}

const CANCELLED_WORDS: Record<(typeof CANCELLERS)[number], string> = {
  person: 'The user cancelled it.',
  stop: 'The user stopped it.',
  'run-agent-stop': 'The user stopped its agent.',
  'agent-stop': 'Its agent was stopped.',
  'review-end': 'Its review was cancelled.',
  'new-work': 'The work that it reviews has changed.',
  'backlog-file': 'Its item is no longer open in its backlog file.',
};

const LIMIT_WORDS: Record<RunLimit, string> = {
  tokens: 'The run used up its tokens',
  time: "The run's time was up",
  stopped: 'The run was stopped',
  'not-started': 'The run could not start',
};

function sentenceOf(task: Task, reason: Reason): string {
  const verdict = lastVerdictOf(task);
  const check = lastCheckOf(task.attempts.at(-1));
  const checked = check ? checkWords(check) : '';
  switch (reason.kind) {
    case 'reported': {
      const { status = '', text = '', headline = '' } = lastReportOf(task) ?? {};
      return `${task.agent ?? task.requester} reports "${oneLine(status, 40)}": ${oneLine(text || headline, 300)}`;
    }
    case 'check-not-run':
      return `Its check could not run: ${checked}.`;
    case 'check-not-approved':
      return `Its check comes from .tx/config.json, and you have not approved it: ${task.check?.command}`;
    case 'stranded':
      return refusalWords(verdict) ?? 'It cannot be merged.';
    case 'held':
      if (reason.cause !== 'not-merged') return objectionsWords(objectionsTo(task));
      if (verdict?.gate === 'merged-check' && verdict.outcome !== 'passed')
        return `It was to be merged, but on ${verdict.branch} ${checked}.`;
      return (verdict?.gate === 'merge' && refusalWords(verdict)) || 'It was to be merged, but its run had to end first.';
    case 'earlier-held':
      return `It is built on task ${reason.task}, which is not merged. It is merged together with that.`;
    case 'waits-for-held':
      return `It waits for task ${reason.task}, which is held, and conflicts with later work.`;
    case 'taken-off':
      return `It has come off the run's branch, as it ${reason.fault === 'check' ? 'fails the check' : 'conflicts'} without task ${reason.task}, which was rejected. Its work is on ${task.run?.branch}.`;
    case 'rejected':
      return rejectionWords(task, reason);
    case 'out-of-attempts': {
      const attempts = counted(reason.attempts, 'attempt');
      if (task.owner.kind !== 'run') return `Its check still fails after ${attempts}: ${checked}.`;
      return `It was not merged after ${attempts}. ${withoutStop(refusalWords(verdict) ?? checked)}.`;
    }
    case 'budget':
      return `It has used ${reason.used} tokens, which is past its budget of ${reason.budget}.`;
    case 'rounds':
      return `The work has been round the mesh ${reason.limit} times (tasks.max_rounds), and ${task.from} has sent it to ${reason.to} again.`;
    case 'undelivered':
      return `It was not delivered. ${reason.problem}`;
    case 'no-review':
      return `Its review gave no result: ${withoutStop(reason.problem)}.`;
    case 'discarded':
      return 'Its message was discarded.';
    case 'no-report':
      return 'It was closed without a report.';
    case 'not-held':
      return `${task.agent} no longer has it.`;
    case 'agent-stopped':
      return `${task.agent} was stopped before it began this task.`;
    case 'disk-full':
      return 'It waits, because the disk was full.';
    case 'earlier-task':
      return `It waits for task ${reason.task}, which ${reason.outcome === 'failed' ? 'has' : 'was'} ${reason.outcome}.`;
    case 'agent-lost':
      return `Its agent ${reason.agent} is ${reason.seen ? stateWords(reason.seen) : 'gone'}.`;
    case 'stuck':
      return `${reason.agent} could not go on: ${reason.seen?.reason ? reasonWords(reason.seen.reason) : 'it is in error'}.`;
    case 'restores':
      return `Its agent has ended ${reason.times} times.`;
    case 'time':
      return `It has taken longer than its limit of ${duration(reason.limitMs)}.`;
    case 'outside': {
      const { why, remedy } = outsideWords(reason.cause);
      return `${why.charAt(0).toUpperCase()}${why.slice(1)}. ${remedy}`.trim();
    }
    case 'not-carried':
      return `It had not been landed, and ${notCarriedWords(reason.why)}. An agent goes on from its work.`;
    case 'waits-for-outside':
      return `It waits, because ${outsideWords(reason.cause).why}.`;
    case 'cancelled':
      return CANCELLED_WORDS[reason.by];
    case 'run-limit':
      return `${LIMIT_WORDS[reason.limit]} before this task was finished.`;
    case 'absent-work':
      return absentWorkWords(reason.absent);
    case 'recorded':
      return reason.text;
  }
}

/** Returns a sentence that says why a task has its status, if there is more to say than that status. */
export function detailOf(task: Task): string | undefined {
  const reason = reasonOf(task);
  return reason && sentenceOf(task, reason);
}

export function notCarriedWords(why: NotCarried): string {
  if ('result' in why) return `fails on your branch as it now is: ${failureWords(why.result)}`;
  return `conflicts with your branch as it now is, in ${oneLine(why.conflicts.join(', '), 300)}`;
}
