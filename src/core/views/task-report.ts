// The report on a stretch of work: what is done, what failed and why, and what each task cost.
import { counted } from '../text.ts';
import { isOpenStatus, type Tokens } from '../work/task.ts';
import { MARKDOWN, type Wording } from './markdown.ts';
import { entriesOf, type ReportLine, type Section, sectionOf, SECTIONS, sections, textOfLine } from './report-entries.ts';
import { requestRows } from './requests.ts';
import { runReportLines, tasksOfRun } from './run-report.ts';
import type { RunView } from './run-view.ts';
import { tokenWords } from './task-words.ts';
import type { TaskDetails } from './tasks.ts';

const DEFAULT_REPORT_MS = 86_400_000;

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
  /** Whether `run` was asked for by its id, and is not the latest. */
  isOfEarlierRun?: boolean;
}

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

function nextSteps({ tasks, run, earlierRuns = [], isOfEarlierRun }: TaskReport, { code }: Wording): string[] {
  const runs = [...(run ? [run] : []), ...earlierRuns.map((each) => each.run)];
  const countOf = (test: (task: TaskDetails) => unknown): number => requestRows(tasks).filter(test).length;
  const needing = countOf((task) => task.needsYou || task.run?.stage === 'parked');
  const queued = countOf(({ status, agent }) => status === 'queued' && agent === null);
  const byDay = countOf((task) => task.status === 'done' && !task.run && task.filesChanged);
  const unlanded = runs.filter(({ landed }) => landed.count < landed.total);
  const steps = [
    run?.status === 'paused' && `Go on with the run: ${code('tx run resume')}`,
    (run?.status === 'running' || run?.status === 'starting') && `Follow the run: ${code('tx run status --watch')}`,
    needing > 0 && `${counted(needing, 'task')} ${needing === 1 ? 'needs' : 'need'} you: see "Next" above.`,
    unlanded.length > 0 &&
      `Take out what you do not want, or send it back: ${code('tx task reject ID')} or ${code('tx task revise ID TEXT')}`,
    ...unlanded.map(({ id, landed }) => {
      const command = id === run?.id && !isOfEarlierRun ? 'tx land' : `tx land --run ${id}`;
      return `Put ${counted(landed.total - landed.count, 'merged task')} on your branch: ${code(command)}`;
    }),
    byDay > 0 && `Put a task that was done in a worktree on your branch: ${code('tx land ID')}`,
    queued > 0 &&
      (run?.status ?? 'ended') === 'ended' &&
      `Work through the ${counted(queued, 'task')} in the backlog: ${code('tx run')}`,
  ].filter(Boolean);
  const otherwise = `Nothing waits for you. To add work: ${code('tx task add --file backlog.md')}`;
  return ['', '# What to do next', '', ...(steps.length > 0 ? steps : [otherwise]).map((step) => `- ${step}`)];
}

/** A task that several runs have had is listed under the latest, or else as it is now. */
export function reportLines(report: TaskReport, wording = MARKDOWN): ReportLine[] {
  const { since, at, counts, tokens, tasks, run, earlierRuns = [] } = report;
  const keyOf = ({ id, createdAt }: TaskDetails): string => `${id} ${createdAt}`;
  const archived = earlierRuns.toReversed().flatMap((each) => each.tasks);
  const all = [...new Map([...archived, ...tasks].map((task) => [keyOf(task), task])).values()];
  const runs = [...(run ? [run] : []), ...earlierRuns.map((each) => each.run)];
  const ofRuns = new Set(runs.flatMap((each) => tasksOfRun(each, all)));
  const others = entriesOf(
    tasks.filter((task) => !ofRuns.has(task)),
    wording,
  );
  const total = Object.values(counts).reduce((sum, count) => sum + count);
  const summary = sections.flatMap((section) => (counts[section] > 0 ? `${counts[section]} ${SECTIONS[section].inSummary}` : []));
  return [
    ...runs.flatMap((each) => runReportLines(each, all, Date.parse(at), wording)),
    `# Tasks since ${new Date(since).toLocaleString()}`,
    '',
    total === 0
      ? 'No task has been open in that time.'
      : `${counted(total, 'task')}: ${summary.join(', ')}. Tokens: ${tokenWords(tokens) || 'none counted'}.`,
    ...(ofRuns.size > 0 && others.length > 0 ? ['', 'These are not listed with a run above.'] : []),
    ...others,
    ...nextSteps(report, wording),
  ];
}

export const reportText = (report: TaskReport, wording = MARKDOWN): string =>
  reportLines(report, wording).map(textOfLine).join('\n');
