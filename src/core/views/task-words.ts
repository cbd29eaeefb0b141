// A task in words, for whichever surface shows it.
import { placeOf } from '../backlog/origin.ts';
import { counted, duration, oneLine, plain } from '../text.ts';
import { HOLD_CAUSES, type TaskCause } from '../work/reason.ts';
import type { Tokens } from '../work/task.ts';
import { withEachChangeOnce } from './objections.ts';
import { type RequestRow, requestRowOf } from './requests.ts';
import type { AttemptView, TaskDetails, TaskView } from './tasks.ts';

const CAUSE_WORDS: Record<TaskCause, string> = {
  reported: 'its agent could not finish it',
  'check-failed': 'its check keeps failing',
  'check-not-run': 'its check could not run',
  budget: 'it is past its token budget',
  rounds: 'the agents do not agree',
  undelivered: 'it was not delivered',
  lost: 'its agent was lost',
  conflict: 'it conflicts with other work',
  review: 'its review did not accept it',
  time: 'it is past its time limit',
  stuck: 'its agent could not go on',
  outside: 'something outside it went wrong',
  'tests-changed': 'it fails the earlier tests',
  'check-changed': 'it weakens the check',
  'no-change': 'it changes nothing',
  'not-only-work': 'it has more than work',
  'work-outside': 'some of its work cannot be committed',
  'not-merged': 'it could not be merged',
  'earlier-held': 'it is built on a held task',
  'taken-off': 'it needs a rejected task',
  'agent-stopped': 'its agent was stopped',
  'check-not-approved': 'its check needs your approval',
};

export const taskCauseWords = (cause: TaskCause): string => CAUSE_WORDS[cause];

const RUN_STAGE_WORDS = {
  preparing: 'queued, and its worktree is being set up',
  reviewing: 'checking, in review',
  parked: 'parked, waiting for your answer',
  'usage-limit': 'waiting for a usage limit to reset',
  rejecting: "being taken off the run's branch",
};

/** Says where a task stands. A task that is done always says whether that is more than its agent's word. */
export function statusWords({
  status,
  reason,
  check,
  verified,
  consent,
  agent,
  after,
  attempts,
  run,
  decisive,
}: RequestRow): string {
  if (decisive && status !== 'done') return `${statusWords(decisive)}, in round ${decisive.request?.round ?? 1}`;
  if (reason && run?.stage !== 'rejecting') return `${status}: ${CAUSE_WORDS[reason]}`;
  if (run?.stage) return RUN_STAGE_WORDS[run.stage];
  const belief = verified ? 'verified' : consent === 'accepted' ? consent : check?.passed ? 'check passed' : 'not checked';
  if (run && status === 'done') return run.merged ? `done, ${belief} and merged` : 'done, with no change';
  if (status === 'done') return `done, ${belief}`;
  if (status === 'active' && attempts > 1) return `active, attempt ${attempts}`;
  if (status !== 'queued') return status;
  return `queued${agent === null ? ', with no agent' : ''}${after.length > 0 ? `, after ${after.join(', ')}` : ''}`;
}

/** Says what became of one part of a request. Only the request as a whole is done. */
export function partWords(part: TaskView, { parts = [] }: RequestRow): string {
  const next = parts.filter(({ parent }) => parent === part.id);
  if (next.length === 0 || part.status !== 'done') return statusWords(part);
  const isSentBack = next.some(({ request }) => (request?.round ?? 1) > (part.request?.round ?? 1));
  const names = next.map(({ agent }) => agent?.split('/').at(-1)).join(', ');
  return `${part.check?.passed ? 'check passed, ' : ''}${isSentBack ? 'sent back' : 'handed on'} to ${names}`;
}

function shortNumber(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_950 ? `${(count / 1000).toFixed(1)}k` : `${(count / 1_000_000).toFixed(1)}M`;
}

export const tokenWords = ({ input, output }: Tokens): string =>
  input + output === 0 ? '' : `${shortNumber(input)} in, ${shortNumber(output)} out`;

/** Returns the commands with which a person can deal with a task that needs them. */
export function taskRemedy(
  task: Pick<RequestRow, 'id' | 'reason' | 'decisive' | 'heldWith' | 'run'>,
  { isShown = false } = {},
): string {
  const { id, reason } = task.decisive ?? task;
  if (reason === 'check-not-approved') return 'tx trust';
  if (task.heldWith) return `tx task show ${task.heldWith}, which decides on this one too`;
  if (reason === 'taken-off' || HOLD_CAUSES.some((cause) => cause === reason)) {
    const accept = reason === 'not-merged' || reason === 'taken-off' ? '' : `tx task accept ${id}, `;
    const choices = `${accept}tx task revise ${id} TEXT, or tx task reject ${id}`;
    return isShown ? choices : `tx task show ${id}, then ${choices}`;
  }
  if (reason === 'agent-stopped') return `tx task retry ${id} [--to AGENT], or tx task cancel ${id}`;
  if (task.run?.merged) return `tx task revise ${id} TEXT, or tx task accept ${id} to keep it as it was merged`;
  const option = reason === 'check-not-run' ? ' [--check COMMAND]' : reason === 'budget' ? ' [--budget TOKENS]' : '';
  const choices = `tx task retry ${id}${option}, or tx task dismiss ${id}`;
  return isShown ? choices : `tx task show ${id}, then ${choices}`;
}

/** Indenting keeps another's text from passing for a line of our own. */
const indented = (text: string): string =>
  plain(text)
    .trimEnd()
    .replace(/^(?=.)/gm, '    ');

function attemptLines({ startedAt, endedAt, report, check, refusal, verdicts }: AttemptView, index: number): string[] {
  const took = endedAt === null ? '' : `, ${duration(Date.parse(endedAt) - Date.parse(startedAt))}`;
  const lines = ['', `Attempt ${index + 1} (${new Date(startedAt).toLocaleString()}${took})`];
  lines.push(...(report ? [`  Report (${oneLine(report.status, 40)}):`, indented(report.text)] : ['  There is no report.']));
  if (refusal) lines.push(`  Not merged: ${oneLine(refusal, 1200)}`);
  for (const { gate, outcome, commit, file } of verdicts.filter((verdict) => verdict.commit !== null))
    lines.push(`  Verdict: ${gate} ${outcome} at ${commit?.slice(0, 12)}${file ? `, in ${file}` : ''}`);
  if (!check) return lines;
  lines.push(`  Check: "${oneLine(check.command, 300)}" ${oneLine(check.summary, 300)}, after ${duration(check.durationMs)}`);
  if (check.tail) lines.push(indented(check.tail));
  if (check.tail && check.file) lines.push(`  Whole output: ${check.file}`);
  return lines;
}

function objectionLines({ objections, history }: TaskDetails): string[] {
  const explanation = history.at(-1)?.report?.text;
  return [
    ...withEachChangeOnce(objections).flatMap(({ text, diff, output, file }) => [
      '',
      oneLine(text, 1200),
      ...(diff ? ['  The change:', indented(diff)] : []),
      ...(output ? [`  The earlier tests' output${file ? `, which is whole in ${file}` : ''}:`, indented(output)] : []),
    ]),
    ...(objections.length > 0 && explanation ? ['', "Its agent's explanation:", indented(explanation)] : []),
  ];
}

function revisionLines({ revision, sinceRevision }: TaskDetails): string[] {
  if (!revision) return [];
  const diff =
    sinceRevision &&
    `  To see what has changed since: git diff ${sinceRevision.before.slice(0, 12)} ${sinceRevision.after.slice(0, 12)}`;
  return ['', 'Revision:', indented(revision), ...(diff ? [diff] : [])];
}

function changeLines({ changes }: TaskDetails): string[] {
  if (!changes) return [];
  const { branch, before, after, files = [], count = 0 } = changes;
  const more = count > files.length ? [`    and ${count - files.length} more`] : [];
  const diff = count > 0 && after ? [`  To see them: git diff ${before.slice(0, 12)} ${after.slice(0, 12)}`] : [];
  const listed = files.map(({ path, change }) => `    ${change.padEnd(8)} ${oneLine(path, 300)}`);
  return ['', `${counted(count, 'file')} changed, in the worktree on ${branch}`, ...listed, ...more, ...diff];
}

/** Returns all that is known of a task, as plain text. */
export function taskText(task: TaskDetails): string {
  const { input, output } = task.tokens;
  const budget = task.tokenBudget ? `, of a budget of ${task.tokenBudget}` : '';
  const row = requestRowOf<TaskView>(task, task.rounds ?? []);
  const facts: [string, string | false | null][] = [
    ['Status', statusWords(row)],
    ['Why', row.detail],
    ['Evidence', row.evidence],
    ['Next', row.needsYou && taskRemedy(row, { isShown: !row.parts })],
    ...(row.parts ?? []).map((part): [string, string] => [
      `Round ${part.request?.round ?? 1}`,
      `${part.id}, ${part.agent}: ${partWords(part, row)}`,
    ]),
    ['Agent', task.agent ?? 'none yet'],
    ['From', `${task.from}${task.parent === null ? '' : `, out of task ${task.parent}`}`],
    ['Item', (task.origin && placeOf(task.origin)) ?? null],
    ['Under', [...(task.headings ?? []), ...(task.partOf ? [task.partOf] : [])].join(' > ')],
    ['After', task.after.join(', ')],
    ['Check', task.checkCommand ?? 'none'],
    ['Tokens', `${input} in, ${output} out${task.isMeasured ? '' : ' so far'}${budget}`],
    ['Added', new Date(task.createdAt).toLocaleString()],
    ['Commit', task.run?.merged ?? null],
    ['Branch', task.run?.branch ?? null],
    ['Note', task.run?.notRejected ? `It could not be rejected. ${task.run.notRejected}` : null],
    ...(task.logs ?? []).map((log): [string, string] => ['Log', log]),
    ...(task.remarks ?? []).map((remark): [string, string] => ['Note', remark]),
    ...(task.questions ?? []).map((question): [string, string] => ['Asked', question]),
    ...(task.denied ?? []).map((call): [string, string] => ['Denied', call]),
  ];
  return [
    `Task ${oneLine(task.id)}: ${oneLine(task.headline)}`,
    '',
    ...facts.flatMap(([name, value]) => (value ? `${`${name}: `.padEnd(8)}${oneLine(value, 700)}` : [])),
    '',
    'Text:',
    indented(task.text),
    ...revisionLines(task),
    ...objectionLines(task),
    ...task.history.flatMap(attemptLines),
    ...changeLines(task),
  ].join('\n');
}
