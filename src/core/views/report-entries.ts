// The entries of a report: one for each task, under a heading that says how it has ended.
import { counted, duration, shellWord } from '../text.ts';
import { isOpenStatus } from '../work/task.ts';
import { diffBlock, outputBlock, type Wording } from './markdown.ts';
import { withEachChangeOnce } from './objections.ts';
import { type RequestRow, requestRows } from './requests.ts';
import { priceWords } from './run-words.ts';
import { partWords, statusWords, taskRemedy, tokenWords } from './task-words.ts';
import type { TaskDetails } from './tasks.ts';

/** A test runner ends with its counts, and says what has failed before those. */
const FAILURE_LINES = 30;

/** A line of the report that has the command which shows a task's diff. The editor makes a link of that. */
interface DiffLine {
  command: string;
  task: string;
  text: string;
}

export type ReportLine = string | DiffLine;

export const textOfLine = (line: ReportLine): string => (typeof line === 'string' ? line : line.text);

export const SECTIONS = {
  failed: { title: 'Failed', inSummary: 'failed' },
  held: { title: 'Held for your decision', inSummary: 'held' },
  waitingForYou: { title: 'Waiting for you', inSummary: 'waiting for you' },
  verified: { title: 'Done and verified', inSummary: 'done and verified' },
  checked: { title: 'Done, check passed', inSummary: 'done with a passed check' },
  unchecked: { title: "Done on the agent's word, with no check", inSummary: 'done with no check' },
  open: { title: 'Still open', inSummary: 'still open' },
  skipped: { title: 'Skipped', inSummary: 'skipped' },
  cancelled: { title: 'Cancelled', inSummary: 'cancelled' },
  rejected: { title: 'Rejected', inSummary: 'rejected' },
};
export type Section = keyof typeof SECTIONS;

export function sectionOf(task: TaskDetails): Section {
  const { status, needsYou, check } = task;
  if (status === 'done') return task.verified ? 'verified' : check?.passed ? 'checked' : 'unchecked';
  if (status === 'held' || status === 'failed' || status === 'skipped' || status === 'cancelled' || status === 'rejected')
    return status;
  return needsYou || task.run?.stage === 'parked' ? 'waitingForYou' : 'open';
}

export const sections = Object.keys(SECTIONS) as Section[];

function diffLine({ id, run, changes }: TaskDetails, { text, code }: Wording): ReportLine[] {
  const line = (command: string, rest: string): DiffLine[] => [{ command, task: id, text: `- ${rest}: ${code(command)}` }];
  if (run?.merged)
    return line(`git show ${run.merged.slice(0, 12)}`, run.landedOn ? `Landed on ${text(run.landedOn, 100)}` : 'Merged');
  if (!changes?.after || !changes.count) return [];
  const command = `git diff ${changes.before.slice(0, 12)} ${changes.after.slice(0, 12)}`;
  return line(command, run?.branch ? `Its work is on ${text(run.branch, 100)}` : 'Its change');
}

function nextStep(task: RequestRow<TaskDetails>): string | false {
  if (task.run?.stage === 'parked') return `tx reply ${shellWord(task.agent ?? '')} "your answer"`;
  return task.needsYou && taskRemedy(task);
}

/** `reviews` are the tasks in which a run's reviewers have read this one's work. */
function entryOf(task: RequestRow<TaskDetails>, reviews: readonly TaskDetails[], wording: Wording): ReportLine[] {
  const { text, code } = wording;
  const { id, headline, agent, attempts, tokens, detail, history, checkCommand, status, objections } = task;
  const last = history.at(-1);
  const startedAt = history[0]?.startedAt;
  const facts = [
    !task.run && agent && text(agent, 100),
    isOpenStatus(status) && text(statusWords(task), 200),
    attempts > 0 && counted(attempts, 'attempt'),
    startedAt && last?.endedAt && duration(Date.parse(last.endedAt) - Date.parse(startedAt)),
    tokenWords(tokens) && `tokens: ${tokenWords(tokens)}`,
    task.priceUsd !== undefined && priceWords(task.priceUsd),
    !task.evidence && task.filesChanged !== null && `${counted(task.filesChanged, 'file')} changed`,
  ];
  const next = nextStep(task);
  const asItems = (items: (string | false | null | undefined)[]): string[] => items.flatMap((item) => (item ? `- ${item}` : []));
  const first = asItems([task.evidence && `Evidence: ${text(task.evidence, 700)}`, detail && `Why: ${text(detail, 500)}`]);
  const rest = asItems([
    facts.filter(Boolean).join(' · '),
    status === 'done' && !task.run && checkCommand && `Check: ${text(checkCommand, 500)} passed`,
    status !== 'held' && objections.length > 0 && `Found: ${text(objections.map((each) => each.text).join(' '), 700)}`,
    last?.report && task.reason !== 'reported' && `Its agent said: ${text(last.report.text, status === 'held' ? 1500 : 300)}`,
    ...(task.parts ?? []).map(
      (part) => `Round ${part.request?.round ?? 1}, ${text(`${part.agent}: ${partWords(part, task)}`, 300)}`,
    ),
    ...reviews
      .flatMap(({ history: own }) => own.at(-1)?.report?.text ?? [])
      .map((said) => `Its reviewer said: ${text(said, 300)}`),
    ...(task.remarks ?? []).map((remark) => `Worth a look: ${text(remark, 2000)}`),
    ...(task.questions ?? []).map((question) => `Asked: ${text(question, 500)}`),
    ...[task, ...reviews].flatMap(({ denied = [] }) => denied.map((call) => `Denied: ${text(call, 200)}`)),
    next && `Next: ${next.replace(/\btx [^,]+/g, code)}`,
  ]);
  const output = status === 'failed' && last?.check?.tail ? outputBlock(last.check.tail) : [];
  const grounds = (status === 'held' ? withEachChangeOnce(objections) : []).flatMap(({ diff, output: printed }) => [
    ...(diff ? ['', 'The change:', ...diffBlock(diff)] : []),
    ...(printed ? ['', 'With the earlier tests:', ...outputBlock(printed, FAILURE_LINES)] : []),
  ]);
  const heading = `### ${text(headline, 120)} (${text(id, 60)})`;
  return ['', heading, '', ...first, ...diffLine(task, wording), ...rest, ...output, ...grounds];
}

/** A review in a run is part of its task's entry. */
export const isReviewOf = (review: TaskDetails, task: TaskDetails): boolean =>
  review.parent === task.id && task.run !== undefined && review.run === undefined;

export function entriesOf(tasks: readonly TaskDetails[], wording: Wording): ReportLine[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const reviews = tasks.filter((each) => isReviewOf(each, byId.get(each.parent ?? '') ?? each));
  const rows = requestRows(tasks.filter((task) => !reviews.includes(task)));
  return sections.flatMap((section) => {
    const own = rows.filter((row) => sectionOf(row) === section);
    // A run's merged tasks are in the order of their commits.
    const ordered = own.every(({ run }) => run?.merged) ? own.toSorted((a, b) => a.since.localeCompare(b.since)) : own;
    const entries = ordered.flatMap((row) =>
      entryOf(
        row,
        reviews.filter(({ parent }) => parent === row.id),
        wording,
      ),
    );
    return own.length > 0 ? ['', `## ${SECTIONS[section].title}`, ...entries] : [];
  });
}
