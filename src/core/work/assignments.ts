// The parts that agents play in a review: what each is asked, and what its report means. A mesh's loop and a run both use them.
import { reviewAddress, type ReviewLoop } from '../mesh/mesh.ts';
import { parseConfidence } from '../messages/message.ts';
import { ownMessage, type OwnMessageContext } from '../messages/own-messages.ts';
import { newDelivery } from '../messages/queueing.ts';
import { oneLine, shellWord } from '../text.ts';
import type { Report } from './candidate.ts';
import { queueTask } from './queueing.ts';
import { detailOf } from './reason-words.ts';
import type { Assignment, Review } from './review-record.ts';
import { causeOf, isDone, isOpen, lastReportOf, succeeded, type TaskContext, type TaskState } from './task.ts';
import { formatScore } from './verdict-words.ts';

export interface AssignmentContext extends OwnMessageContext, TaskContext {
  records: TaskState;
  /** The `tx` that agents can run. */
  tx: string;
}

export const NOTE_LIMIT = 4000;

export const formatReports = (assignments: readonly Assignment[]): string =>
  assignments.map(({ agent, score, note }) => `${agent} (${formatScore(score ?? 0)}): ${note}`).join('\n');

/** Returns the whole text of the task that the review is about. */
export function taskText(context: AssignmentContext, review: Review): string {
  const task = context.records.task(review.task);
  // A task can outlast its message in the ledger.
  const source = context.records.delivery(review.task) ?? (task && { file: task.file, headline: task.text });
  return source ? context.readText(source) : '';
}

function assignmentText(context: AssignmentContext, review: Review, loop: ReviewLoop, remark = ''): string {
  const done = `${shellWord(context.tx)} done`;
  const text = taskText(context, review);
  const subject = oneLine(text, 80);
  const round = `round ${review.round} of ${loop.maxRounds}`;
  const task = `The task:\n${text}`;
  const work = `What was done:\n${review.work}`;
  const parts = {
    implement: [
      `Implement (${round}): ${subject}`,
      task,
      review.feedback && `Mend what the last review found:\n${review.feedback}`,
      `Report how sure you are that it is right, from 0 to 1: \`${done} --confidence NUMBER "what you did"\`.`,
    ],
    validate: [
      `Validate (${round}): ${subject}`,
      task,
      work,
      `Check it, and change nothing. Report how sure you are that it is right, from 0 to 1: \`${done} --confidence NUMBER "what is wrong"\`.`,
    ],
    decide: [
      `Decide: ${subject}`,
      task,
      work,
      `What the validators said:\n${review.feedback}`,
      `Run \`${done} --status VERDICT "why"\`. VERDICT is proceed to accept it, defer to accept it and leave the rest for later, or escalate to ask the user.`,
    ],
    escalated: [],
  }[review.phase];
  return [...parts, remark].filter(Boolean).join('\n\n');
}

export function assign(
  context: AssignmentContext,
  review: Review,
  loop: ReviewLoop,
  agent: string,
  tries = 1,
  remark?: string,
): Assignment {
  const body = assignmentText(context, review, loop, remark);
  const from = reviewAddress(review.mesh);
  const message = ownMessage(context, { from, requester: from, to: agent, type: 'task', body });
  const { check, maxAttempts, tokenBudget } = context.records.task(review.task) ?? {};
  // Only an implementer could mend what the check finds.
  const settings = { parent: review.task, check: review.phase === 'implement' ? check : undefined, maxAttempts, tokenBudget };
  const task = queueTask(context, newDelivery(context, message, agent), undefined, { ...settings, text: body });
  return { agent, tries, task: task.id };
}

/** How far a phase has come. It is `scored` once every assignment has its score. */
export type Progress =
  | { kind: 'open' | 'scored'; review: Review }
  | { kind: 'verdict'; verdict: 'proceed' | 'defer'; note: string }
  | { kind: 'escalate'; why: string };

function applyReport(context: AssignmentContext, review: Review, loop: ReviewLoop, from: Assignment, report: Report): Progress {
  const note = oneLine(report.text, NOTE_LIMIT);
  const { status } = report;
  const replace = (next: Assignment): Review => ({ ...review, seats: review.seats.map((each) => (each === from ? next : each)) });
  // The others carry on while this one tries again.
  const askAgain = (remark: string, why: string): Progress =>
    from.tries < loop.maxRounds
      ? { kind: 'open', review: replace(assign(context, review, loop, from.agent, from.tries + 1, remark)) }
      : { kind: 'escalate', why: `${from.agent} ${why} after ${from.tries} tries.` };

  if (review.phase === 'decide' && (status === 'proceed' || status === 'defer'))
    return { kind: 'verdict', verdict: status, note };
  const score = report.confidence ?? parseConfidence(/\bconfidence\W{1,4}(\d*\.?\d+%?)/i.exec(note)?.[1]);
  // A validator's "rejected" with a score is a low score, not a failure of its own.
  const isVote = review.phase === 'validate' && score !== undefined && status !== 'cancelled';
  if (!succeeded(status) && !isVote) return { kind: 'escalate', why: `${from.agent} reports "${oneLine(status, 30)}": ${note}` };
  if (review.phase === 'decide') return askAgain('Your last report had no verdict.', 'gave no verdict');
  if (score === undefined) return askAgain('Your last report had no --confidence. Give one.', 'gave no confidence');
  if (review.phase === 'implement' && score < loop.confidence)
    return askAgain(
      `Your last confidence was ${formatScore(score)}, short of ${loop.confidence}. Improve the work. You said: ${note}`,
      `is only ${formatScore(score)} sure`,
    );
  const scored = replace({ ...from, score, note });
  return { kind: scored.seats.every((each) => each.score !== undefined) ? 'scored' : 'open', review: scored };
}

/** Acts on the first assignment whose task has ended since the last time. The review stays the same object if none has. */
export function followAssignments(context: AssignmentContext, review: Review, loop: ReviewLoop): Progress {
  for (const assignment of review.seats.filter(({ score }) => score === undefined)) {
    const task = context.records.task(assignment.task);
    if (task && isOpen(task)) continue;
    const report = task && (isDone(task) || causeOf(task) === 'reported') ? lastReportOf(task) : undefined;
    if (report) return applyReport(context, review, loop, assignment, report);
    return {
      kind: 'escalate',
      why: `${assignment.agent} was stopped, or did not finish its task. ${(task && detailOf(task)) ?? ''}`,
    };
  }
  return { kind: 'open', review };
}

/** The mean is rounded, or three scores of 0.9 could fall short of 0.9. */
export const consensusOf = ({ seats }: Review): number =>
  Math.round((seats.reduce((sum, { score = 0 }) => sum + score, 0) / seats.length) * 1e6) / 1e6;
