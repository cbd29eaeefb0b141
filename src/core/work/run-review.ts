// A second agent's review of a task before its merge. It is the validating phase of the review loop, with one validator.
// The task's own agent is the implementer, and each round is one of the task's attempts.
import type { ReviewLoop } from '../mesh/mesh.ts';
import { oneLine } from '../text.ts';
import { cancelTask, failTask } from './abandoning.ts';
import { assign, consensusOf, followAssignments } from './assignments.ts';
import { attemptLimitOf, judge } from './checks.ts';
import { evidenceForReviewer } from './evidence-words.ts';
import { attemptCountOf } from './gates.ts';
import type { Review } from './review-record.ts';
import { DEFAULT_RUN, reviewerOf, type Run, type RunContext, type RunTask, withWork } from './run.ts';
import { candidateOf, isIn, isOpen, lastReportOf } from './task.ts';

function loopOf(context: RunContext, run: Run, task: RunTask): ReviewLoop {
  const consensus = run.review?.confidence ?? DEFAULT_RUN.reviewConfidence;
  const validators = [reviewerOf(task.run)];
  return {
    implementers: [task.run.agent],
    validators,
    confidence: 0,
    consensus,
    maxRounds: attemptLimitOf(context.policy, task),
  };
}

/** Returns the review that the task waits for, once that has begun. */
export const currentReview = (task: RunTask): Review | undefined =>
  isIn(task, 'reviewing') && task.run.reviewedReport === lastReportOf(task)?.id ? task.run.review : undefined;

/** The reviewer must be running. */
export function beginReview(context: RunContext, run: Run, task: RunTask): void {
  const { records } = context;
  for (const earlier of task.run.review?.seats.flatMap((seat) => records.task(seat.task) ?? []) ?? [])
    if (isOpen(earlier)) cancelTask(context, earlier, 'new-work');
  const { id: report = '', text = '' } = lastReportOf(task) ?? {};
  const loop = loopOf(context, run, task);
  const review: Review = {
    mesh: task.run.agent.split('/')[0] ?? '',
    task: task.id,
    phase: 'validate',
    round: attemptCountOf(task, { attemptLimit: loop.maxRounds }).attempt,
    seats: [],
    work: `${text}\nThe change is in your folder, and "git diff ${task.run.base.slice(0, 12)} HEAD" shows it.\n${evidenceForReviewer(task)}`,
  };
  const seats = [assign(context, review, loop, reviewerOf(task.run))];
  records.putTask(withWork(task, { review: { ...review, seats }, reviewedReport: report }));
}

export function followReview(context: RunContext, run: Run, before: RunTask): void {
  const { records } = context;
  const review = currentReview(before);
  if (!review || !isIn(before, 'reviewing')) return;
  // A reviewer that has reported may still be running commands in the worktree.
  const reviewer = records.agent(reviewerOf(before.run));
  if (reviewer && !reviewer.ended && reviewer.closedAt === undefined) return;
  const loop = loopOf(context, run, before);
  const progress = followAssignments(context, review, loop);
  if (progress.kind === 'escalate') return failTask(context, before, { kind: 'no-review', problem: oneLine(progress.why, 300) });
  if (progress.kind === 'verdict' || progress.review === review) return;
  const task = withWork(before, { review: progress.review });
  if (progress.kind === 'open') return records.putTask(task);
  const { agent = '', note = '', task: assigned = '' } = progress.review.seats[0] ?? {};
  const assignment = records.task(assigned);
  const score = consensusOf(progress.review);
  judge(context, task, [
    {
      gate: 'review',
      outcome: score >= loop.consensus ? 'passed' : 'failed',
      commit: candidateOf(task)?.work?.commit,
      reviewer: agent,
      score,
      needed: loop.consensus,
      note: oneLine(note, 1000),
      file: assignment && lastReportOf(assignment)?.file,
    },
  ]);
}
