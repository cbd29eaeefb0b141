// The part of the report that is about a run: its diffs, and then all that a person should look at.
import { counted } from '../text.ts';
import { asText } from './markdown.ts';
import type { RunView } from './run-view.ts';
import { runCostWords, runSentence, runTimeWords } from './run-words.ts';
import type { TaskDetails } from './tasks.ts';

/** A line of the report that begins with the command that shows a task's diff. The editor makes a link of that. */
interface DiffLine {
  command: string;
  task: string;
  text: string;
}

export type ReportLine = string | DiffLine;

export const textOfLine = (line: ReportLine): string => (typeof line === 'string' ? line : line.text);

const diffLine = (command: string, { id }: TaskDetails, rest: string): DiffLine => ({
  command,
  task: id,
  text: `- \`${command}\` ${rest}`,
});

const nameOf = ({ headline, id }: TaskDetails): string => `${asText(headline, 120)} (\`${id}\`)`;

const section = (title: string, items: ReportLine[]): ReportLine[] =>
  items.length > 0 ? ['', `## ${title}`, '', ...items.map((item) => (typeof item === 'string' ? `- ${item}` : item))] : [];

function unmergedLine(task: TaskDetails): ReportLine {
  const { changes, run, detail, status } = task;
  const words = `${nameOf(task)}: ${status}. ${asText(detail ?? '', 500)}`.trim();
  if (!run?.branch || !changes?.after) return words;
  const command = `git diff ${changes.before.slice(0, 12)} ${changes.after.slice(0, 12)}`;
  return diffLine(command, task, `${words} Its work is on ${asText(run.branch, 100)}.`);
}

function questionLines(task: TaskDetails): string[] {
  const { questions = [], run, agent } = task;
  return questions.map((question, index) => {
    const isOpen = run?.stage === 'parked' && index === questions.length - 1;
    return `${nameOf(task)}: ${asText(question, 500)}${isOpen ? ` It waits for your answer: \`tx reply ${agent} "your answer"\`` : ''}`;
  });
}

export function runReportLines(run: RunView, all: readonly TaskDetails[], now: number): ReportLine[] {
  const tasks = all.filter((task) => task.run?.id === run.id);
  const merged = tasks.filter((task) => task.run?.merged).sort((a, b) => a.since.localeCompare(b.since));
  const unmerged = tasks.filter(({ status, detail }) => status !== 'done' && detail !== null);
  const deniedTo = (task: TaskDetails): string[] =>
    all.filter(({ id, parent }) => id === task.id || parent === task.id).flatMap(({ denied = [] }) => denied);
  return [
    `# The run into ${asText(run.branch, 100)}`,
    '',
    [asText(runSentence(run), 500), run.detail && asText(run.detail, 1500)].filter(Boolean).join(' '),
    '',
    `Run ${run.id} began at ${new Date(run.startedAt).toLocaleString()}, and has taken ${runTimeWords(run, now)}. Its check: ${asText(run.check, 200)}`,
    '',
    runCostWords(run),
    ...section(
      `Merged: ${counted(merged.length, 'commit')}`,
      merged.map((task) =>
        diffLine(
          `git show ${task.run?.merged?.slice(0, 12)}`,
          task,
          `${nameOf(task)}${task.evidence ? `: ${asText(task.evidence, 700)}` : ''}`,
        ),
      ),
    ),
    ...section('Not merged', unmerged.map(unmergedLine)),
    ...section('Worth a look', [
      ...run.notes.map((note) => asText(note, 800)),
      ...tasks.flatMap((task) => (task.remarks ?? []).map((remark) => `${nameOf(task)}: ${asText(remark, 2000)}`)),
    ]),
    ...section('Asked', tasks.flatMap(questionLines)),
    ...section(
      'Denied',
      tasks.flatMap((task) => deniedTo(task).map((call) => `${nameOf(task)}: ${asText(call, 200)}`)),
    ),
    '',
  ];
}
