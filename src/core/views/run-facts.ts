// Says what has happened to a run as a whole, and what is worth a look in a task's work.
import { oneLine } from '../text.ts';
import { failureWords } from '../work/check-output.ts';
import { absentWorkWords, notCarriedWords, outsideWords } from '../work/reason-words.ts';
import type { Remark } from '../work/run-work.ts';
import { FAILURES_IN_A_ROW, type Run, type RunFact, type StartingPlace } from '../work/run.ts';

const short = (commit: string): string => commit.slice(0, 12);

const placeWords = ({ branch = 'HEAD', commit }: StartingPlace): string => `in a fresh checkout of ${branch} (${short(commit)})`;

export function factWords({ branch }: Run, fact: RunFact): string {
  switch (fact.kind) {
    case 'disk-full':
      return 'The disk is full. No work is lost. Free some space.';
    case 'problem':
      return fact.problem;
    case 'checked-out':
      return `${branch} is checked out in ${fact.folder}, so it cannot be moved. Finish any rebase there, and switch to another branch.`;
    case 'moved': {
      const { from, to, rescue } = fact;
      const span = `from ${short(from)} to ${short(to ?? '')}`;
      if (rescue === undefined) return `Someone else moved ${branch} on, ${span}. The run built on that.`;
      const what = to === undefined ? `deleted ${branch}` : `moved ${branch} ${span}`;
      return `Someone else ${what}. What the run had merged until then is on ${rescue}.`;
    }
    case 'failures':
    case 'set-aside': {
      const { why, remedy } = outsideWords(fact.cause);
      const rest = fact.kind === 'set-aside' && 'cli' in fact.cause && `No more tasks went to ${fact.cause.cli}.`;
      const failed = `Work has failed ${FAILURES_IN_A_ROW} times in a row, because ${why}. Its tasks are back in the backlog.`;
      return [failed, remedy, rest].filter(Boolean).join(' ');
    }
    case 'setup-fails':
    case 'check-fails': {
      const what = fact.kind === 'setup-fails' ? 'The set-up fails' : 'The check already fails';
      const output = fact.output ? ` Its output is in ${fact.output}.` : '';
      return `${what} ${placeWords(fact.place)}: ${failureWords(fact.result)}.${output}`;
    }
    case 'failed-at-start':
      return `The check already failed ${placeWords(fact.place)}.`;
    case 'not-carried': {
      const { commit, task, why, isQueued, rescue } = fact;
      const what = `${task === undefined ? `Commit ${short(commit)}` : `Task ${task}`} had not been landed, and ${notCarriedWords(why)}.`;
      return `${what} ${isQueued ? 'It went back to an agent, with its work' : `It is not on ${branch} any more`}, and ${rescue} keeps it as it was.`;
    }
    case 'absent-work':
      return absentWorkWords(fact.absent);
  }
}

const OPENING_ADVICE = {
  network: 'It needs the network, or a service on this machine: add --network.',
  more: 'Open what it needs with --writable PATH, --readable PATH or --keep-env NAME, or give --no-sandbox.',
};

function adviceOn(run: Run, halt: RunFact): string {
  if (halt.kind === 'moved')
    return `Resuming ${halt.to === undefined ? 'makes the branch again' : 'goes on from wherever the branch then is'}.`;
  if ('needs' in halt && halt.needs)
    return `It passes only outside the sandbox. ${OPENING_ADVICE[halt.needs]}${halt.command ? ` If it only fetches its dependencies, run: ${halt.command}` : ''}`;
  if ('place' in halt && run.status === 'paused') return 'No task is blamed for that. Mend the cause, and resume the run.';
  if (halt.kind !== 'check-fails' || run.limit !== 'not-started') return '';
  // A fresh checkout has no dependencies, which is the usual cause when a check that passes for the person fails there.
  const mending = 'If the first task is to mend it, add --even-if-failing.';
  if (halt.command) return `${mending} If it needs its dependencies, which git does not have, run: ${halt.command}`;
  return `If it needs dependencies or files that git does not have, give --setup or --copy. ${mending}`;
}

/** Returns why a run is paused or could not start, and what to do about it. */
export const haltWords = (run: Run): string | undefined =>
  run.halt && `${factWords(run, run.halt)} ${adviceOn(run, run.halt)}`.trim();

const REMARK_WORDS = {
  'check-files': "It changed the check's own files",
  'deleted-tests': 'It deleted tests',
  'shorter-tests': 'It made tests shorter',
};

export function remarkWords(remark: Remark): string {
  if (remark.kind === 'recorded') return remark.text;
  if (remark.kind === 'no-change') return 'It changed nothing, so it has no commit.';
  return `${REMARK_WORDS[remark.kind]}: ${oneLine(remark.paths.join(', '), 300)}.`;
}
