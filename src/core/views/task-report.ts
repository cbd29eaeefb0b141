// The report on a stretch of work: what is done, what failed and why, and what each task cost.
import { isOpen, type Tokens } from '../tasks/task.ts';
import { counted, duration } from '../text.ts';
import { asText, outputBlock } from './markdown.ts';
import { runReportLines } from './run-report.ts';
import type { RunView } from './run-view.ts';
import { priceWords } from './run-words.ts';
import { statusWords, taskRemedy, tokenWords } from './task-words.ts';
import type { TaskDetails } from './tasks.ts';

const DEFAULT_REPORT_MS = 86_400_000;

const SECTIONS = {
  failed: 'Failed',
  waitingForYou: 'Waiting for you',
  verified: 'Done and verified',
  unchecked: "Done on the agent's word, with no check",
  open: 'Still open',
  skipped: 'Skipped',
  cancelled: 'Cancelled',
} as const;
type Section = keyof typeof SECTIONS;

const SUMMARY_WORDS: Record<Section, string> = {
  failed: 'failed',
  waitingForYou: 'waiting for you',
  verified: 'done and verified',
  unchecked: 'done with no check',
  open: 'still open',
  skipped: 'skipped',
  cancelled: 'cancelled',
};

export interface TaskReport {
  v: 1;
  since: string;
  at: string;
  counts: Record<Section, number>;
  tokens: Tokens;
  tasks: TaskDetails[];
  /** The latest run, if it went on in the time that the report covers. */
  run?: RunView;
}

function sectionOf(task: TaskDetails): Section {
  const { status, needsYou, check } = task;
  if (status === 'done') return check?.passed ? 'verified' : 'unchecked';
  if (status === 'failed' || status === 'skipped' || status === 'cancelled') return status;
  return needsYou || task.run?.stage === 'parked' ? 'waitingForYou' : 'open';
}

const sections = Object.keys(SECTIONS) as Section[];

/** Unless it is told otherwise, a report covers the last day and the whole of the latest run. */
export const defaultSince = (run: RunView | undefined, now: number): number =>
  Math.min(now - DEFAULT_REPORT_MS, run ? Date.parse(run.startedAt) : now);

/** A task that is open or needs a person is in every report, however old it is. */
export function reportOn(all: readonly TaskDetails[], since: number, now: number, run?: RunView): TaskReport {
  const tasks = all.filter((task) => isOpen(task) || task.needsYou || Date.parse(task.since) >= since);
  const hasRun = run !== undefined && (run.isLive || Date.parse(run.since) >= since);
  const counts = Object.fromEntries(
    sections.map((section) => [section, tasks.filter((task) => sectionOf(task) === section).length]),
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

function taskLines(task: TaskDetails): string[] {
  const { id, headline, agent, attempts, tokens, detail, history, checkCommand, filesChanged, status } = task;
  const last = history.at(-1);
  const startedAt = history[0]?.startedAt;
  const facts = [
    agent && asText(agent, 100),
    isOpen(task) && asText(statusWords(task), 200),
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
    last?.report && task.reason !== 'reported' && `Its agent said: ${asText(last.report.text, 300)}`,
    task.needsYou && `Next: \`${taskRemedy(task)}\``,
  ].filter(Boolean);
  const output = status === 'failed' && last?.check?.tail ? outputBlock(last.check.tail) : [];
  return ['', `### ${asText(headline, 120)} (${asText(id, 60)})`, '', ...items.map((item) => `- ${item}`), ...output];
}

export function reportMarkdown({ since, at, counts, tokens, tasks, run }: TaskReport): string {
  const title = `# Tasks since ${new Date(since).toLocaleString()}`;
  if (tasks.length === 0) return `${title}\n\nNo task has been open in that time.`;
  const present = sections.filter((section) => counts[section] > 0);
  const summary = present.map((section) => `${counts[section]} ${SUMMARY_WORDS[section]}`).join(', ');
  return [
    ...(run ? runReportLines(run, tasks, Date.parse(at)) : []),
    title,
    '',
    `${counted(tasks.length, 'task')}: ${summary}. Tokens: ${tokenWords(tokens) || 'none counted'}.`,
    ...present.flatMap((section) => [
      '',
      `## ${SECTIONS[section]}`,
      ...tasks.filter((task) => sectionOf(task) === section).flatMap(taskLines),
    ]),
  ].join('\n');
}
