// What `tx run status` and `tx run list` show.
import { oneLine } from '../../core/text.ts';
import type { RunView } from '../../core/views/run-view.ts';
import {
  runCostWords,
  runCountWords,
  runSentence,
  runStatusWords,
  runTimeWords,
  taskTotalOf,
} from '../../core/views/run-words.ts';
import type { Snapshot } from '../../core/views/snapshot.ts';
import { isOpenStatus } from '../../core/work/task.ts';
import { paint, table } from './table.ts';
import { taskTable } from './tasks.ts';

const BAR_CHARACTERS = 30;
const LISTED_ENDED = 8;

function progressBar(run: RunView): string {
  const { done, held, failed, skipped, cancelled, rejected } = run.counts;
  const total = taskTotalOf(run);
  const widthOf = (count: number): number => Math.round((BAR_CHARACTERS * count) / Math.max(1, total));
  const ended = done + held + failed + skipped + cancelled + rejected;
  const parts = [paint('█'.repeat(widthOf(done)), 'green'), paint('▒'.repeat(widthOf(ended) - widthOf(done)), 'red')];
  return `${parts.join('')}${'░'.repeat(BAR_CHARACTERS - widthOf(ended))} ${ended} of ${total}`;
}

export function runText({ run, tasks, notices }: Snapshot, now: number): string {
  if (!run) return 'There is no run yet.';
  const own = tasks.filter((task) => task.run?.id === run.id);
  const ended = own.filter((task) => !isOpenStatus(task.status)).sort((a, b) => a.since.localeCompare(b.since));
  const underWay = own.filter((task) => isOpenStatus(task.status) && (task.agent !== null || task.run?.stage));
  const until = run.endsAt && run.status !== 'ended' ? `, until ${new Date(run.endsAt).toLocaleString()}` : '';
  const remarks = [
    run.detail,
    ...run.notes.filter((note) => !run.detail?.includes(note)),
    ...run.limitedClis.map((cli) => `${cli} is at its usage limit, and gets no task until that has reset.`),
    ...underWay.flatMap(({ id, agent, run: part }) => {
      const question = notices.find((notice) => notice.agent === agent && notice.question)?.question?.text;
      return part?.stage === 'parked'
        ? `${id} asks: ${question ?? `see "tx task show ${id}".`} → tx reply ${agent} "your answer"`
        : [];
    }),
    run.status === 'paused' && '"tx run resume" goes on, and "tx run stop" ends it.',
    run.status === 'ended' && '"tx report" says what it did.',
  ];
  return [
    oneLine(runSentence(run), 500),
    `${progressBar(run)}, in ${runTimeWords(run, now)}${until}. ${runCostWords(run)}`,
    ...(ended.length + underWay.length > 0 ? [taskTable([ended.slice(-LISTED_ENDED), underWay], now)] : []),
    ...remarks.flatMap((remark) => (remark ? `• ${oneLine(remark, 1500)}` : [])),
  ].join('\n');
}

export function runListText(runs: readonly RunView[]): string {
  if (runs.length === 0) return 'There has been no run in this workspace.';
  const rows = runs.map((run) => [
    run.id,
    new Date(run.startedAt).toLocaleString(),
    oneLine(run.branch, 60),
    runStatusWords(run),
    run.reason === 'not-started' ? '' : runCountWords(run),
    run.landed.total === 0 ? '' : `${run.landed.count} of ${run.landed.total}`,
  ]);
  return table(['Run', 'Started', 'Branch', 'Status', 'Tasks', 'Landed'], [rows]);
}
