// What the Review view shows.
import { basename, dirname } from 'node:path';
import type { Reviewable } from '../../api/review-lookup.ts';
import { counted, oneLine } from '../../core/text.ts';
import type { EvidencePage } from '../../core/views/evidence-page.ts';
import { type LineComment, lineWords } from '../../core/views/line-comments.ts';
import {
  awaitsReview,
  groupOf,
  REVIEW_GROUPS,
  type ReviewedTask,
  type ReviewGroup,
  reviewWords,
  runReviewWords,
  sizeWords,
} from '../../core/views/review.ts';
import { runSentence } from '../../core/views/run-words.ts';
import type { TaskDetails } from '../../core/views/tasks.ts';
import type { Row } from './rows.ts';
import { TASK_OFFERS, taskIcon } from './task-rows.ts';

export interface ReviewedWorkspace extends Reviewable {
  root: string;
  /** This tells its rows from those of the window's other workspaces. */
  name?: string;
  commentsOn: (task: string) => LineComment[];
}

const GROUP_ICONS: Record<ReviewGroup, string> = {
  'Needs a Decision': 'bell',
  Merged: 'git-merge',
  Done: 'check',
  'Under Way': 'play',
  Landed: 'check-all',
  'Left Out': 'circle-slash',
};

/** What can be done about a task, the likeliest first. package.json has the same on the rows. */
const STEPS: { title: string; command: string; applies: (task: ReviewedTask<TaskDetails>) => boolean }[] = [
  { title: 'Answer', command: 'answerTask', applies: TASK_OFFERS.answer },
  { title: 'Accept', command: 'acceptTask', applies: (task) => TASK_OFFERS.accept(task) || TASK_OFFERS.markReviewed(task) },
  { title: 'Undo Rejection', command: 'restoreTask', applies: TASK_OFFERS.restore },
  { title: 'Revise', command: 'reviseTask', applies: TASK_OFFERS.revise },
  { title: 'Retry', command: 'retryTask', applies: (task) => task.status === 'failed' && TASK_OFFERS.retry(task) },
  // Rejecting a task that was done by day only keeps it from being landed.
  { title: 'Reject', command: 'rejectTask', applies: (task) => TASK_OFFERS.reject(task) && !task.landedOn },
  { title: 'Land', command: 'land', applies: (task) => !task.run && task.status === 'done' && !task.landedOn },
  { title: 'Changes Since Revision', command: 'openChangesSince', applies: (task) => task.sinceRevision !== null },
  { title: 'All Changes', command: 'openChanges', applies: (task) => task.sinceRevision !== null },
];

const stepsFor = (task: ReviewedTask<TaskDetails>) =>
  STEPS.filter(({ command, applies }) => applies(task) && (!task.isArchived || command.startsWith('open')));

/** The likeliest is first. After comments that is to send them, and after a decision to go on. */
export function buttonsFor(task: TaskDetails, hasComments: boolean): EvidencePage['buttons'] {
  const next = { title: 'Next', command: 'reviewNext' };
  const rankOf = (command: string): number => {
    if (command === 'reviseTask' && hasComments) return 0;
    if (command === next.command) return awaitsReview(task) ? 3 : 1;
    return command.startsWith('open') ? 4 : 2;
  };
  const own = stepsFor(task).map(({ title, command }) => ({ title, command }));
  return [...own, next].sort((a, b) => rankOf(a.command) - rankOf(b.command));
}

export const reviewKeyOf = (root: string, task: string): string => `${root} review ${task}`;

function childRows({ root, commentsOn }: ReviewedWorkspace, task: TaskDetails): Row[] {
  const key = reviewKeyOf(root, task.id);
  const row = { root, squirrels: 0, task, click: 'openChanges' };
  const files = (task.changes?.files ?? []).map(({ path, change }): Row => {
    const description = oneLine([dirname(path), change].filter((part) => part !== '.').join(' · '), 300);
    const look = {
      label: oneLine(basename(path), 120),
      description,
      icon: `diff-${change === 'deleted' ? 'removed' : change}`,
      context: 'file',
    };
    return { ...row, key: `${key} file ${path}`, look, file: { path }, tooltip: path };
  });
  const comments = commentsOn(task.id).map((comment): Row => {
    const { id, path, line, text } = comment;
    const look = {
      label: oneLine(text, 120),
      description: oneLine(`${path}, ${lineWords(comment)}`, 300),
      icon: 'comment',
      context: 'comment',
    };
    return { ...row, key: `${key} comment ${id}`, look, file: { path, line }, tooltip: text };
  });
  return [...comments, ...files];
}

function taskRow(workspace: ReviewedWorkspace, task: TaskDetails): Row {
  const { root, commentsOn } = workspace;
  const { id, headline, status, reviewed, changes, evidence, detail, history } = task;
  const { length: comments } = commentsOn(id);
  const isUnreviewed = status === 'done' && awaitsReview(task);
  const words = [comments > 0 && counted(comments, 'comment'), sizeWords(changes), reviewWords(task)];
  const steps = stepsFor(task).map(({ command }) => ` step:${command}`);
  const look = {
    label: oneLine(headline, 120),
    description: oneLine((status === 'done' ? words : words.toReversed()).filter(Boolean).join(' · '), 300),
    ...(isUnreviewed
      ? { icon: 'circle-large-outline' }
      : status === 'done' && reviewed
        ? { icon: 'pass-filled', colour: 'charts.green' }
        : taskIcon(task)),
    context: `review${steps.join('')}`,
  };
  const said = history.at(-1)?.report?.text;
  const lines = [headline, detail, evidence, said && `Its agent said: ${said}`];
  const tooltip = lines.flatMap((line) => (line ? oneLine(line, 600) : [])).join('\n');
  const children = childRows(workspace, task);
  const row = { key: reviewKeyOf(root, id), root, look, squirrels: 0, task, tooltip, click: 'reviewTask' };
  return children.length > 0 ? { ...row, children, isFolded: true } : row;
}

function groupRows(workspace: ReviewedWorkspace, parent: string, tasks: readonly TaskDetails[]): Row[] {
  return REVIEW_GROUPS.flatMap((label) => {
    const children = tasks.filter((task) => groupOf(task) === label).map((task) => taskRow(workspace, task));
    const look = { label, description: String(children.length), icon: GROUP_ICONS[label], context: 'group' };
    return children.length > 0 ? { key: `${parent} ${label}`, root: workspace.root, look, squirrels: 0, children } : [];
  });
}

export function reviewRows(workspace: ReviewedWorkspace): Row[] {
  const { root, name, runs, byDay } = workspace;
  const runRows = runs.map(({ run, tasks }, index): Row => {
    // A run that is no longer the latest gets another key, as the editor would otherwise leave it unfolded.
    const key = `${root} ${index === 0 ? 'latest' : 'earlier'} run ${run.id}`;
    const day = new Date(run.startedAt).toLocaleDateString(undefined, { month: 'short', day: 'numeric' });
    const look = {
      label: oneLine(run.branch, 120),
      description: [runReviewWords(tasks), day, name].filter(Boolean).join(' · '),
      icon: 'git-branch',
      context: `reviewed-run${tasks.some((task) => groupOf(task) === 'Merged') ? ' step:land' : ''}`,
    };
    const tooltip = [runSentence(run), run.detail, ...run.notes].filter(Boolean).join('\n');
    return {
      key,
      root,
      look,
      squirrels: 0,
      run: run.id,
      tooltip,
      children: groupRows(workspace, key, tasks),
      isFolded: index > 0,
    };
  });
  const key = `${root} by day`;
  const look = { label: 'By Day', description: name ?? '', icon: 'person', context: 'group' };
  const dayRows = byDay.length > 0 ? [{ key, root, look, squirrels: 0, children: groupRows(workspace, key, byDay) }] : [];
  return [...runRows.slice(0, 1), ...dayRows, ...runRows.slice(1)];
}
