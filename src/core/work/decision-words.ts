// Says what has come of a rejection, and words a revision for its agent.
import { type AgentPaths, safeLine } from '../messages/prompts.ts';
import { oneLine } from '../text.ts';
import type { Reason } from './reason.ts';
import type { RejectionObstacle } from './rebuilt.ts';
import { KEPT_TEXT_LIMIT, type Revision, type Task } from './task.ts';
import { checkWords, withoutMarkers } from './verdict-words.ts';

const QUOTED_TASK_CHARACTERS = 120;

function whereWorkStays({ run, owner, changes, folder }: Task): string {
  if (owner.kind !== 'run') return changes ? `Its files stay as they are in the worktree ${folder}.` : '';
  return run?.commit !== undefined && run.commit !== run.base ? `Its work is kept on ${run.branch}.` : '';
}

export function rejectionWords(
  task: Task,
  { branch, others = [], revert, holder }: Extract<Reason, { kind: 'rejected' }>,
): string {
  const sentences = [
    branch && !revert ? `The user rejected it, and it is off ${branch}.` : 'The user rejected it.',
    revert && `Commit ${revert.slice(0, 12)} on ${branch} reverts it.`,
    holder && `${holder} has its work too, and is not changed.`,
    whereWorkStays(task),
    others.length > 0 && `${others.join(', ')} came off with it.`,
  ];
  return sentences.filter(Boolean).join(' ');
}

export function obstacleWords(obstacle: RejectionObstacle): string {
  switch (obstacle.kind) {
    case 'checked-out':
      return `The run's branch is checked out in ${obstacle.folder}, so it cannot be moved. Switch to another branch there.`;
    case 'needed-by-commit':
      return `Commit ${obstacle.commit.slice(0, 12)}, which is not a task's, conflicts without it. Revert that commit first, or revise the task.`;
    case 'needed-by-revision':
      return `Task ${obstacle.task} needs it, and is being revised. Wait for that, or cancel it.`;
    case 'check-fails':
      return `Without it ${checkWords(obstacle.result)}, and no later task is the cause. See that the check passes on the run's branch, and that no commit of yours needs this task.`;
    case 'problem':
      return obstacle.problem;
  }
}

/** Returns the content of a revision's file. `earlier` is the task's text, or the file of the revision before. */
export const revisionFileText = (earlier: string, text: string): string =>
  `${earlier.trim()}\n\n## The user has seen the work so far, and asks for this\n\n${text.trim()}`;

/** The person's words are typed however long they are, on one line. The file has them exactly, after the task's whole text. */
export function revisionText(task: Task, { text, file }: Revision, { messages }: AgentPaths): string {
  const lines = text.split('\n').flatMap((line) => safeLine(line, KEPT_TEXT_LIMIT) || []);
  const whole = lines.join(' ⏎ ');
  const asked = withoutMarkers(oneLine(whole, KEPT_TEXT_LIMIT));
  const cut =
    Math.max(text.length, whole.length) > KEPT_TEXT_LIMIT ? ' The revision is cut short here, so first read the rest of it.' : '';
  const merged = task.run?.merged ? ' The earlier work is committed in your folder.' : '';
  return `Revise the work on "${safeLine(task.headline, QUOTED_TASK_CHARACTERS)}": «${asked}»${merged}${cut} The whole task is in ${messages}/${file}`;
}
