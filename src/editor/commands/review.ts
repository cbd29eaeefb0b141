// The commands of the review: going from task to task, and accepting, rejecting or revising one.
import { setTimeout as delay } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import * as vscode from 'vscode';
import { findTask } from '../../api/task-lookup.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import { counted } from '../../core/text.ts';
import { type LineComment, linesOf, type PlacedComment, placedIn, revisionText } from '../../core/views/line-comments.ts';
import { awaitsReview, groupOf } from '../../core/views/review.ts';
import type { TaskDetails, TaskView } from '../../core/views/tasks.ts';
import { Repository } from '../../git/repository.ts';
import { deleteSentComments } from '../../storage/line-comments.ts';
import type { From } from '../fleet.ts';
import { forLabel, forMessage } from '../safe-text.ts';
import type { Target } from '../target.ts';
import type { Review } from '../views/review.ts';
import { TASK_OFFERS } from '../views/task-rows.ts';
import { mention, showOutcomes } from './outcomes.ts';
import { showChanges } from './task-changes.ts';
import { chooseTasks, requestAction } from './tasks.ts';

const POLL_MS = 500;

async function chooseInFull(...given: Parameters<typeof chooseTasks>): Promise<From<TaskDetails> | undefined> {
  const [chosen] = await chooseTasks(...given);
  return chosen && { ...(await findTask(chosen.source.host.client, chosen.id)), source: chosen.source };
}

/** A task that has come back from a revision opens with only what has changed since. One with no diff opens as text. */
async function open(review: Review, task: From<TaskDetails>): Promise<void> {
  const { sinceRevision, changes, id, source } = task;
  // The row is selected first, so that a task whose diff cannot be shown can still be decided on, or passed over.
  await review.select(task);
  if (!changes?.count)
    await vscode.commands.executeCommand('txSquirrel.openTask', { root: source.host.workspace.root, task: id });
  else if (!awaitsReview(task) || !sinceRevision) await showChanges(task);
  else
    await showChanges(task, { isSinceRevision: true }).catch((error: unknown) => (mention(messageOf(error)), showChanges(task)));
}

/** Two quick keys take turns, or the first one's diff could come to lie over the second one's. */
const opening = new Mutex();

export const reviewTask = (review: Review, targets: Target[]): Promise<void> =>
  opening.runExclusive(() => openChosen(review, targets));
export const reviewNext = (review: Review): Promise<void> => opening.runExclusive(() => openNext(review));

async function openChosen(review: Review, targets: Target[]): Promise<void> {
  const task = await chooseInFull(review.fleet, targets, 'Review Task', TASK_OFFERS.changes);
  if (!task) return;
  await review.reload();
  await open(review, task);
}

export async function showReview(review: Review): Promise<void> {
  await review.reload();
  await vscode.commands.executeCommand('txSquirrel.review.focus');
}

async function openNext(review: Review): Promise<void> {
  await review.reload();
  const { next, tasks } = review;
  if (next) return open(review, next);
  const busy = tasks.filter((task) => groupOf(task) === 'Under Way').length;
  const merged = tasks.find((task) => groupOf(task) === 'Merged');
  if (busy > 0 || !merged)
    return mention(`Nothing is left to review${busy > 0 ? `, but for ${counted(busy, 'task')} under way` : ''}.`);
  void vscode.window.showInformationMessage('Every task has been reviewed.', 'Land').then((chosen) => {
    if (chosen)
      void vscode.commands.executeCommand('txSquirrel.land', { root: merged.source.host.workspace.root, run: merged.run?.id });
  });
}

export async function openChanges(review: Review, targets: Target[]): Promise<void> {
  const task = await chooseInFull(review.fleet, targets, 'Open Changes', TASK_OFFERS.changes);
  if (task) await showChanges(task, { file: targets[0]?.file });
}

export async function openChangesSince(review: Review, targets: Target[]): Promise<void> {
  const task = await chooseInFull(review.fleet, targets, 'Open Changes Since Revision', TASK_OFFERS.changes);
  if (task) await showChanges(task, { isSinceRevision: true });
}

export async function acceptTask(review: Review, targets: Target[]): Promise<void> {
  const tasks = await chooseTasks(
    review.fleet,
    targets,
    'Accept Task',
    (task) => TASK_OFFERS.accept(task) || TASK_OFFERS.markReviewed(task),
  );
  if (tasks.length > 0) showOutcomes(await Promise.all(tasks.map((task) => requestAction('accept', task))));
}

/** Waits until the run's branch has been made anew, and says what has come of that. */
async function tellOfRejection({ id, source }: From<TaskView>): Promise<void> {
  const { client, workspace } = source.host;
  const progress = { location: vscode.ProgressLocation.Window, title: `Rejecting ${id}` };
  const { status, detail, run } = await vscode.window.withProgress(progress, async () => {
    for (; ; await delay(POLL_MS)) {
      const task = await findTask(client, id, { measure: false });
      if (task.run?.stage !== 'rejecting') return task;
    }
  });
  if (run?.notRejected) throw new UserError('failed', `Task ${id} could not be rejected.`, run.notRejected);
  if (status === 'rejected' && (await vscode.window.showInformationMessage(forMessage(`${id}: ${detail}`), 'Undo')))
    await vscode.commands.executeCommand('txSquirrel.restoreTask', { root: workspace.root, task: id });
}

/** It asks nothing, as it can be undone. */
export async function rejectTask(review: Review, targets: Target[]): Promise<void> {
  const tasks = await chooseTasks(review.fleet, targets, 'Reject Task', TASK_OFFERS.reject);
  const reject = async (task: From<TaskView>): Promise<void> => {
    const outcome = await requestAction('reject', task);
    if (outcome.ok) await tellOfRejection(task);
    else showOutcomes([outcome]);
  };
  await Promise.all(tasks.map(reject));
}

export async function restoreTask(review: Review, targets: Target[]): Promise<void> {
  const tasks = await chooseTasks(review.fleet, targets, 'Undo Rejection', TASK_OFFERS.restore);
  if (tasks.length > 0) showOutcomes(await Promise.all(tasks.map((task) => requestAction('restore', task))));
}

/** The agent is given the lines at which its files have the quoted text now. */
async function placedNow({ changes, source }: From<TaskDetails>, comments: readonly LineComment[]): Promise<PlacedComment[]> {
  const placed: PlacedComment[] = [];
  if (comments.length === 0) return placed;
  const repository = await Repository.open(source.host.workspace);
  for (const comment of comments) {
    const tree = changes?.[comment.side];
    const found = placedIn(comment, linesOf((tree && (await repository.fileAt(tree, comment.path))) ?? ''));
    placed.push(found.isOutdated ? { ...found, line: comment.line } : found);
  }
  return placed;
}

export async function reviseTask(review: Review, targets: Target[]): Promise<void> {
  const task = await chooseInFull(review.fleet, targets, 'Revise Task', TASK_OFFERS.revise);
  if (!task) return;
  const { client, workspace } = task.source.host;
  const commentsNow = (): LineComment[] => (review.comments.reread(), review.comments.of(workspace.root, task.id));
  // A revision that is refused comes back into the box, so that what was typed is not lost.
  for (let words: string | undefined = ''; ;) {
    const { length } = commentsNow();
    words = await vscode.window.showInputBox({
      title: forLabel(`Revise: ${task.headline}`),
      prompt:
        length > 0
          ? `This sends your ${counted(length, 'comment')}. You may add a word on the whole.`
          : 'What should be done differently?',
      value: words,
      validateInput: (text) =>
        length === 0 && text.trim() === '' ? 'Say what to change, or first comment on lines of its diff.' : undefined,
      ignoreFocusOut: true,
    });
    if (words === undefined) return;
    try {
      const comments = commentsNow();
      const text = revisionText(words, await placedNow(task, comments));
      showOutcomes([await client.call('actOnTask', { action: 'revise', id: task.id, text })]);
      deleteSentComments(workspace, comments);
      return review.comments.reread();
    } catch (error) {
      void vscode.window.showWarningMessage(forMessage(messageOf(error)));
    }
  }
}
