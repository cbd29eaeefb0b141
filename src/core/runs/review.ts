// A second agent's review of a task before its merge. It is the validating phase of the review loop, with one validator.
// The task's own agent is the implementer, and each round is one of the task's attempts.
import { assign, consensusOf, followAssignments, formatReports, formatScore } from '../coordination/assignments.ts';
import type { Review } from '../coordination/review-record.ts';
import type { ReviewLoop } from '../mesh/mesh.ts';
import { cancelTask, failTask } from '../tasks/abandoning.ts';
import { attemptCountOf } from '../tasks/checks.ts';
import { isOpen, lastReportOf } from '../tasks/task.ts';
import { oneLine } from '../text.ts';
import { queueForMerge, refuse } from './results.ts';
import { DEFAULT_RUN, reviewerOf, type Run, type RunContext, type RunTask, withWork } from './run.ts';

/** Only this much of a reviewer's note is typed. The rest is in its report's file. */
const TYPED_NOTE_CHARACTERS = 220;

function loopOf(context: RunContext, run: Run, task: RunTask): ReviewLoop {
  const consensus = run.review?.confidence ?? DEFAULT_RUN.reviewConfidence;
  const validators = [reviewerOf(task.run)];
  return { implementers: [task.run.agent], validators, confidence: 0, consensus, maxRounds: attemptCountOf(context, task).limit };
}

/** Returns the review of the task's latest report, once that has begun. */
export const currentReview = (task: RunTask): Review | undefined =>
  task.run.reviewedReport === lastReportOf(task)?.id ? task.run.review : undefined;

/** The reviewer must be running. */
export function beginReview(context: RunContext, run: Run, task: RunTask): void {
  const { records } = context;
  for (const earlier of task.run.review?.seats.flatMap((seat) => records.task(seat.task) ?? []) ?? [])
    if (isOpen(earlier)) cancelTask(context, earlier, 'the work that it reviews has changed');
  const { id: report = '', text = '' } = lastReportOf(task) ?? {};
  const review: Review = {
    mesh: task.run.agent.split('/')[0] ?? '',
    task: task.id,
    phase: 'validate',
    round: attemptCountOf(context, task).attempt,
    seats: [],
    work: `${text}\nThe change is in your folder, and "git diff ${task.run.base.slice(0, 12)} HEAD" shows it.`,
  };
  const seats = [assign(context, review, loopOf(context, run, task), reviewerOf(task.run))];
  records.putTask(withWork(task, { review: { ...review, seats }, reviewedReport: report }));
}

export function followReview(context: RunContext, run: Run, before: RunTask): void {
  const { records, paths } = context;
  const review = before.status === 'checking' ? currentReview(before) : undefined;
  if (!review) return;
  // A reviewer that has reported may still be running commands in the worktree.
  const reviewer = records.agent(reviewerOf(before.run));
  if (reviewer && !reviewer.ended && reviewer.closedAt === undefined) return;
  const loop = loopOf(context, run, before);
  const progress = followAssignments(context, review, loop);
  if (progress.kind === 'escalate')
    return failTask(context, before, 'review', `its review gave no result: ${oneLine(progress.why, 300).replace(/\.$/, '')}`);
  if (progress.kind === 'verdict' || progress.review === review) return;
  const task = withWork(before, { review: progress.review });
  if (progress.kind === 'open') return records.putTask(task);
  const consensus = consensusOf(progress.review);
  if (consensus >= loop.consensus) return queueForMerge(context, task);

  const [seat] = progress.review.seats;
  const assignment = records.task(seat?.task ?? '');
  const file = (seat?.note ?? '').length > TYPED_NOTE_CHARACTERS ? assignment && lastReportOf(assignment)?.file : undefined;
  const verdict = `Its reviewer is ${formatScore(consensus)} sure that it is right, short of ${loop.consensus}`;
  refuse(context, task, 'review', {
    why: `${verdict}. ${oneLine(formatReports(progress.review.seats), 1000)}`,
    toAgent: `${verdict}. Mend what it found${file ? `, which is in full in ${paths.messages}/${file}` : ''}: «${oneLine(seat?.note ?? '', TYPED_NOTE_CHARACTERS)}»`,
  });
}
