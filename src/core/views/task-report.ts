// The report on a stretch of work: what is done, what failed and why, and what each task cost.
import { counted, duration } from '../text.ts';
import { isOpenStatus, type Tokens } from '../work/task.ts';
import { asText, diffBlock, outputBlock } from './markdown.ts';
import { type RequestRow, requestRows } from './requests.ts';
import { type ReportLine, runReportLines, textOfLine } from './run-report.ts';
import type { RunView } from './run-view.ts';
import { priceWords } from './run-words.ts';
import { partWords, statusWords, taskRemedy, tokenWords } from './task-words.ts';
import type { TaskDetails } from './tasks.ts';

const DEFAULT_REPORT_MS = 86_400_000;

/** A test runner ends with its counts, and says what has failed before those. */
const FAILURE_LINES = 30;

const SECTIONS = {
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
type Section = keyof typeof SECTIONS;

export interface RunWithTasks {
  run: RunView;
  tasks: TaskDetails[];
}

export interface TaskReport {
  v: 1;
  since: string;
  at: string;
  counts: Record<Section, number>;
  tokens: Tokens;
  tasks: TaskDetails[];
  /** The latest run, if it went on in the time that the report covers. */
  run?: RunView;
  /** The runs before it that went on in that time, the latest first, each with its tasks as they were when it ended. */
  earlierRuns?: RunWithTasks[];
}

function sectionOf(task: TaskDetails): Section {
  const { status, needsYou, check } = task;
  if (status === 'done') return task.verified ? 'verified' : check?.passed ? 'checked' : 'unchecked';
  if (status === 'held' || status === 'failed' || status === 'skipped' || status === 'cancelled' || status === 'rejected')
    return status;
  return needsYou || task.run?.stage === 'parked' ? 'waitingForYou' : 'open';
}

const sections = Object.keys(SECTIONS) as Section[];

/** Unless it is told otherwise, a report covers the last day and the whole of the latest run that has started. */
export function defaultSince(runs: readonly RunView[], now: number): number {
  const latest = runs.findLast(({ reason, status }) => reason !== 'not-started' && status !== 'starting');
  return Math.min(now - DEFAULT_REPORT_MS, latest ? Date.parse(latest.startedAt) : now);
}

/** A task that is open or needs a person is in every report, however old it is. */
export function reportOn(all: readonly TaskDetails[], since: number, now: number, run?: RunView): TaskReport {
  const rows = requestRows(all).filter((row) => isOpenStatus(row.status) || row.needsYou || Date.parse(row.since) >= since);
  const ids = new Set(rows.flatMap((row) => row.parts ?? row).map(({ id }) => id));
  const tasks = all.filter(({ id }) => ids.has(id));
  const hasRun = run !== undefined && (run.isLive || Date.parse(run.since) >= since);
  const counts = Object.fromEntries(
    sections.map((section) => [section, rows.filter((row) => sectionOf(row) === section).length]),
  );
  const total = (key: keyof Tokens): number => tasks.reduce((sum, { tokens }) => sum + tokens[key], 0);
  return {
    v: 1,
    since: new Date(since).toISOString(),
    at: new Date(now).toISOString(),
    counts: counts as TaskReport['counts'],
    tokens: { input: total('input'), output: total('output') },
    tasks,
    ...(hasRun && { run }),
  };
}

function taskLines(task: RequestRow<TaskDetails>): string[] {
  const { id, headline, agent, attempts, tokens, detail, history, checkCommand, filesChanged, status } = task;
  const last = history.at(-1);
  const startedAt = history[0]?.startedAt;
  const facts = [
    agent && asText(agent, 100),
    isOpenStatus(status) && asText(statusWords(task), 200),
    attempts > 0 && counted(attempts, 'attempt'),
    startedAt && last?.endedAt && duration(Date.parse(last.endedAt) - Date.parse(startedAt)),
    tokenWords(tokens) && `tokens: ${tokenWords(tokens)}`,
    task.priceUsd !== undefined && priceWords(task.priceUsd),
    filesChanged !== null && `${counted(filesChanged, 'file')} changed`,
  ].filter(Boolean);
  const items = [
    facts.join(' · '),
    detail && `Why: ${asText(detail, 500)}`,
    status === 'done' && checkCommand && `Check: ${asText(checkCommand, 200)} passed`,
    task.evidence && `Evidence: ${asText(task.evidence, 700)}`,
    status !== 'held' && task.objections.length > 0 && `Found: ${asText(task.objections.map(({ text }) => text).join(' '), 700)}`,
    last?.report && task.reason !== 'reported' && `Its agent said: ${asText(last.report.text, status === 'held' ? 1500 : 300)}`,
    ...(task.parts ?? []).map(
      (part) => `Round ${part.request?.round ?? 1}, ${asText(`${part.agent}: ${partWords(part, task)}`, 300)}`,
    ),
    task.needsYou && `Next: \`${taskRemedy(task)}\``,
  ].filter(Boolean);
  const output = status === 'failed' && last?.check?.tail ? outputBlock(last.check.tail) : [];
  const grounds = (status === 'held' ? task.objections : []).flatMap(({ diff, output: printed }) => [
    ...(diff ? ['', 'The change:', ...diffBlock(diff)] : []),
    ...(printed ? ['', 'With the earlier tests:', ...outputBlock(printed, FAILURE_LINES)] : []),
  ]);
  return ['', `### ${asText(headline, 120)} (${asText(id, 60)})`, '', ...items.map((item) => `- ${item}`), ...output, ...grounds];
}

export function reportLines({ since, at, counts, tokens, tasks, run, earlierRuns = [] }: TaskReport): ReportLine[] {
  const runs = [...(run ? [{ run, tasks }] : []), ...earlierRuns];
  const rows = requestRows(tasks);
  const present = sections.filter((section) => counts[section] > 0);
  const summary = present.map((section) => `${counts[section]} ${SECTIONS[section].inSummary}`).join(', ');
  return [
    ...runs.flatMap((each) => runReportLines(each.run, each.tasks, Date.parse(at))),
    `# Tasks since ${new Date(since).toLocaleString()}`,
    '',
    rows.length === 0
      ? 'No task has been open in that time.'
      : `${counted(rows.length, 'task')}: ${summary}. Tokens: ${tokenWords(tokens) || 'none counted'}.`,
    ...present.flatMap((section) => [
      '',
      `## ${SECTIONS[section].title}`,
      ...rows.filter((row) => sectionOf(row) === section).flatMap(taskLines),
    ]),
  ];
}

export const reportMarkdown = (report: TaskReport): string => reportLines(report).map(textOfLine).join('\n');
