// Says what the gates have found: each objection, and the one line of evidence that every view shows for a task.
import { type Extra, KEPT_FINDINGS, type Weakness } from '../evidence/findings.ts';
import { counted, oneLine } from '../text.ts';
import { commandOf, type Verdict, verdictsOf } from './candidate.ts';
import { isExamined, isVerified, objectionsIn, objectionsTo } from './gates.ts';
import { candidateOf, isDone, isIn, type Task } from './task.ts';

const NAMED_FINDINGS = 4;

function some(items: readonly string[], separator = ', '): string {
  const rest = items.length - NAMED_FINDINGS;
  const named = items.slice(0, NAMED_FINDINGS).map((item) => oneLine(item, 400));
  const others = rest > 0 ? [`and ${items.length >= KEPT_FINDINGS ? 'at least ' : ''}${rest} more`] : [];
  return [...named, ...others].join(separator);
}

function weaknessWords(weakness: Weakness): string {
  switch (weakness.kind) {
    case 'deleted-tests':
    case 'skipped-tests': {
      const names = some(weakness.names.map((name) => `"${oneLine(name, 60)}"`)) || 'the assertions';
      return `it ${weakness.kind === 'deleted-tests' ? 'removes' : 'skips'} ${names} in ${weakness.path}`;
    }
    case 'stops-tests':
      return `${weakness.path} can keep tests from running or failing`;
    case 'changed-assertions':
      return `it changes what a test inside ${weakness.path} expects`;
    case 'check-file':
      return `it changes ${weakness.part ? `"${weakness.part}" in ` : ''}${weakness.path}, which the check depends on`;
    case 'fewer-tests':
      return `the check reports ${counted(weakness.after, 'passing test')}, where it had ${weakness.before}`;
    case 'hidden-failures':
      return `the check passes although it reports ${counted(weakness.after, 'failed test')}`;
  }
}

const EXTRA_WORDS = {
  generated: 'is generated',
  'agent-rights': 'sets what agents may do',
  'ci-rights': 'gives CI more rights',
};

const extraWords = (extra: Extra): string =>
  `${extra.path} ${extra.kind === 'large' ? `has ${Math.round(extra.bytes / 1024 ** 2)} MB` : EXTRA_WORDS[extra.kind]}`;

export type EvidenceVerdict = Extract<Verdict, { gate: 'any-work' | 'only-work' | 'check-strength' | 'earlier-tests' }>;

export function objectionWords(verdict: EvidenceVerdict): string {
  switch (verdict.gate) {
    case 'any-work':
      return 'It changes nothing.';
    case 'only-work':
      return `It has more than work: ${some(verdict.extras.map(extraWords), '; ')}.`;
    case 'check-strength':
      return `It weakens the check: ${some(verdict.weaknesses.map(weaknessWords), '; ')}.`;
    case 'earlier-tests':
      return `It passes only with its own changes to ${some(verdict.paths)}: with the earlier tests, the check ${verdict.ran?.summary}.`;
  }
}

function checkClause(verdicts: readonly Verdict[]): string {
  const last = verdicts.findLast((verdict) => 'result' in verdict);
  if (!last) return 'its check has not run';
  const isFlaky = verdicts.some((each) => commandOf(each)?.isFlaky);
  const where = last.commit ? ` on ${last.commit.slice(0, 7)}` : '';
  return `check ${last.outcome === 'passed' ? 'passed' : 'failed'}${where}${isFlaky ? ' (flaky: only when repeated)' : ''}`;
}

/** Tests can also stand in a source file, as in Rust, where no path tells that they have changed. */
const hasWeakenedTests = (verdict: Verdict): boolean =>
  verdict.gate === 'check-strength' && verdict.weaknesses.some(({ kind }) => kind !== 'check-file');

function gateClause(verdict: Verdict, all: readonly Verdict[]): string | undefined {
  const hasPassed = verdict.outcome === 'passed';
  switch (verdict.gate) {
    case 'check':
      return verdict.changedTests?.length ? `tests changed meanwhile: ${some(verdict.changedTests)}` : undefined;
    case 'earlier-tests':
      if (verdict.paths.length === 0 && all.some(hasWeakenedTests)) return undefined;
      return `${hasPassed ? 'passes' : 'fails'} with the earlier tests${verdict.paths.length === 0 ? ', which are untouched' : ''}`;
    case 'check-strength':
      return hasPassed ? undefined : 'changes the check, or drops a test';
    case 'only-work':
    case 'withheld':
      return hasPassed ? undefined : 'has more than work';
    default:
      return undefined;
  }
}

function sizeClause({ changes }: Task): string | undefined {
  if (changes?.count === undefined) return undefined;
  const { count, lines } = changes;
  return count === 0 ? 'no file changed' : `${counted(count, 'file')}${lines ? `, +${lines.added} -${lines.removed}` : ''}`;
}

function factsOf(task: Task): string {
  const verdicts = verdictsOf(task.attempts.at(-1));
  const isShown = verdicts.some(({ gate, outcome }) => gate === 'shows-change' && outcome === 'passed');
  const showing = isShown ? 'a new test fails without the change' : 'no test shows the change';
  const hasWork = isExamined(task) && task.changes?.count !== 0;
  const gates = verdicts.map((verdict) => gateClause(verdict, verdicts));
  return [checkClause(verdicts), ...gates, hasWork && showing, sizeClause(task)].filter(Boolean).join(' · ');
}

/** Says why work was merged that is not verified, if that was the person's decision. */
export function consentOf(task: Task): 'accepted' | 'allowed' | undefined {
  if (!isDone(task) || objectionsIn(verdictsOf(task.attempts.at(-1))).length === 0) return undefined;
  return candidateOf(task)?.wasHeld && objectionsTo(task).length > 0 ? 'accepted' : 'allowed';
}

const CONSENT_WORDS = { accepted: 'accepted by you · ', allowed: 'allowed to change tests · ' };

/** Returns the line of evidence for a task that is held, or is done and has a check. */
export function evidenceOf(task: Task): string | undefined {
  if (!(isDone(task) || isIn(task, 'held')) || verdictsOf(task.attempts.at(-1)).length === 0) return undefined;
  const consent = consentOf(task);
  return `${isVerified(task) ? 'verified · ' : consent ? CONSENT_WORDS[consent] : ''}${factsOf(task)}`;
}

export const evidenceForReviewer = (task: Task): string =>
  `The evidence so far: ${factsOf(task)}.\nThat cannot show code which special-cases a test, or a part of the task that is left undone, so look for those.`;
