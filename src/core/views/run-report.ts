// The part of the report that is about one run: how it went as a whole, and then each of its tasks.
import { MARKDOWN } from './markdown.ts';
import { entriesOf, isReviewOf, type ReportLine } from './report-entries.ts';
import type { RunView } from './run-view.ts';
import { runCostWords, runSentence, runTimeWords } from './run-words.ts';
import type { TaskDetails, TaskView } from './tasks.ts';

export { type ReportLine, textOfLine } from './report-entries.ts';

const GIVEN_UP: TaskView['status'][] = ['failed', 'cancelled', 'rejected', 'skipped'];

/** No run takes a skipped task, so it counts as of the run whose task it has waited for in vain. */
export function ownTasksOf<T extends TaskView>(run: RunView, all: readonly T[]): T[] {
  const byId = new Map(all.map((task) => [task.id, task]));
  const isGivenUp = (task: T | undefined): boolean => task !== undefined && GIVEN_UP.includes(task.status);
  const runOf = (first: T): string | undefined => {
    const chain = new Set([first]);
    for (const task of chain) {
      if (task.run || task.status !== 'skipped' || task.agent !== null) return task.run?.id;
      const cause = task.after.map((id) => byId.get(id)).find(isGivenUp);
      if (cause) chain.add(cause);
    }
    return undefined;
  };
  return all.filter((task) => runOf(task) === run.id);
}

/** Returns the run's own tasks together with their reviews. */
export function tasksOfRun(run: RunView, all: readonly TaskDetails[]): TaskDetails[] {
  const own = ownTasksOf(run, all);
  return all.filter((each) => own.some((task) => task === each || isReviewOf(each, task)));
}

export function runReportLines(run: RunView, all: readonly TaskDetails[], now: number, wording = MARKDOWN): ReportLine[] {
  const { text } = wording;
  const { count, total } = run.landed;
  return [
    `# The run into ${text(run.branch, 100)}`,
    '',
    [text(runSentence(run), 500), run.detail && text(run.detail, 1500), total > 0 && `Landed: ${count} of ${total}.`]
      .filter(Boolean)
      .join(' '),
    '',
    `Run ${run.id} began at ${new Date(run.startedAt).toLocaleString()}, and has taken ${runTimeWords(run, now)}. Its check: ${text(run.check, 2000)}`,
    '',
    runCostWords(run),
    ...(run.notes.length > 0 ? ['', '## Worth a look', '', ...run.notes.map((note) => `- ${text(note, 800)}`)] : []),
    ...entriesOf(tasksOfRun(run, all), wording),
    '',
  ];
}
