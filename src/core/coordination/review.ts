// The review loop: implement until confident, validate until agreed, then proceed, defer or escalate.
import { reviewAddress, type ReviewLoop } from '../mesh/mesh.ts';
import { PERSON, templateAmong } from '../messages/address.ts';
import { type Delivery, parseConfidence, withState } from '../messages/message.ts';
import { markTakenIn, ownMessage, sendOwnMessage } from '../messages/own-messages.ts';
import { failDelivery, newDelivery } from '../messages/queueing.ts';
import { cancelTask } from '../tasks/abandoning.ts';
import { queueTask, requesterOf } from '../tasks/queueing.ts';
import { takeReport } from '../tasks/reports.ts';
import { isOpen, lastReportOf, type Report, succeeded } from '../tasks/task.ts';
import { asActive, asDismissed } from '../tasks/transitions.ts';
import { oneLine, shellWord } from '../text.ts';
import type { CoordinationContext } from './coordinator.ts';
import type { Assignment, Review } from './review-record.ts';

const NOTE_LIMIT = 4000;

const formatScore = (value: number): string => String(Math.round(value * 1000) / 1000);
const formatReports = (assignments: readonly Assignment[]): string =>
  assignments.map(({ agent, score, note }) => `${agent} (${formatScore(score ?? 0)}): ${note}`).join('\n');

/** Returns the whole text of the task that the review is about. */
function taskText(context: CoordinationContext, { task }: Review): string {
  const delivery = context.records.delivery(task);
  return delivery ? context.readText(delivery) : (context.records.task(task)?.text ?? '');
}

function assignmentText(context: CoordinationContext, review: Review, loop: ReviewLoop, remark = ''): string {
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

function assign(
  context: CoordinationContext,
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

function enterPhase(
  context: CoordinationContext,
  before: Review,
  loop: ReviewLoop,
  phase: 'implement' | 'validate' | 'decide',
): Review {
  const review = { ...before, phase, question: undefined };
  const names = { implement: loop.implementers, validate: loop.validators, decide: loop.productOwner ? [loop.productOwner] : [] }[
    phase
  ];
  return { ...review, seats: names.map((name) => assign(context, review, loop, `${review.mesh}/${name}`)) };
}

function escalate(context: CoordinationContext, review: Review, why: string): Review {
  const options = 'Answer "proceed" or "defer" to accept it, or with advice for more rounds. Dismiss this to end it.';
  const body = `The review of "${oneLine(taskText(context, review), 60)}" needs you: ${oneLine(why, 200)}\n${options}`;
  const question = sendOwnMessage(context, { from: reviewAddress(review.mesh), to: PERSON, type: 'ask-human', body }).id;
  return { ...review, phase: 'escalated', seats: [], question };
}

function finish(context: CoordinationContext, review: Review, verdict: 'proceed' | 'defer' | 'escalate', why: string): null {
  const outcome = { proceed: 'Accepted', defer: 'Accepted, with the rest deferred', escalate: 'Not accepted' }[verdict];
  const consensus = review.consensus === undefined ? '' : `, consensus ${formatScore(review.consensus)}`;
  const body = [
    `${outcome} in round ${review.round}${consensus}: ${oneLine(taskText(context, review), 60)}`,
    why,
    review.work,
    review.feedback,
  ];
  const status = { proceed: 'complete', defer: 'deferred', escalate: 'blocked' }[verdict];
  const task = context.records.task(review.task);
  if (!task) return null;
  const report = { from: reviewAddress(review.mesh), to: task.requester, type: 'task-complete', status };
  takeReport(context, task, ownMessage(context, { ...report, body: body.filter(Boolean).join('\n\n') }));
  return null;
}

/** Moves the review to its next phase, once every assignment has its score. Returns null if that ends it. */
function advance(context: CoordinationContext, review: Review, loop: ReviewLoop): Review | null {
  if (review.phase === 'implement')
    return enterPhase(context, { ...review, work: formatReports(review.seats) }, loop, 'validate');
  const mean = review.seats.reduce((sum, { score = 0 }) => sum + score, 0) / review.seats.length;
  // The mean is rounded, or three scores of 0.9 could fall short of 0.9.
  const consensus = Math.round(mean * 1e6) / 1e6;
  const judged = { ...review, consensus, feedback: formatReports(review.seats) };
  if (consensus >= loop.consensus)
    return loop.productOwner ? enterPhase(context, judged, loop, 'decide') : finish(context, judged, 'proceed', '');
  if (review.round < loop.maxRounds) return enterPhase(context, { ...judged, round: review.round + 1 }, loop, 'implement');
  return escalate(
    context,
    judged,
    `consensus is ${formatScore(consensus)} after ${review.round} rounds, short of ${loop.consensus}.`,
  );
}

function applyReport(
  context: CoordinationContext,
  review: Review,
  loop: ReviewLoop,
  from: Assignment,
  report: Report,
): Review | null {
  const note = oneLine(report.text, NOTE_LIMIT);
  const { status } = report;
  const replace = (next: Assignment): Review => ({ ...review, seats: review.seats.map((each) => (each === from ? next : each)) });
  // The others carry on while this one tries again.
  const askAgain = (remark: string, why: string): Review =>
    from.tries < loop.maxRounds
      ? replace(assign(context, review, loop, from.agent, from.tries + 1, remark))
      : escalate(context, review, `${from.agent} ${why} after ${from.tries} tries.`);

  if (review.phase === 'decide' && (status === 'proceed' || status === 'defer')) return finish(context, review, status, note);
  const score = report.confidence ?? parseConfidence(/\bconfidence\W{1,4}(\d*\.?\d+%?)/i.exec(note)?.[1]);
  // A validator's "rejected" with a score is a low score, not a failure of its own.
  const isVote = review.phase === 'validate' && score !== undefined && status !== 'cancelled';
  if (!succeeded(status) && !isVote) return escalate(context, review, `${from.agent} reports "${oneLine(status, 30)}": ${note}`);
  if (review.phase === 'decide') return askAgain('Your last report had no verdict.', 'gave no verdict');
  if (score === undefined) return askAgain('Your last report had no --confidence. Give one.', 'gave no confidence');
  if (review.phase === 'implement' && score < loop.confidence)
    return askAgain(
      `Your last confidence was ${formatScore(score)}, short of ${loop.confidence}. Improve the work. You said: ${note}`,
      `is only ${formatScore(score)} sure`,
    );
  const scored = replace({ ...from, score, note });
  return scored.seats.every((each) => each.score !== undefined) ? advance(context, scored, loop) : scored;
}

function applyAnswer(context: CoordinationContext, review: Review, loop: ReviewLoop, answer: string): Review | null {
  const verdict = /^\W*(proceed|defer)\W*$/i.exec(answer)?.[1]?.toLowerCase();
  if (verdict === 'proceed' || verdict === 'defer') return finish(context, review, verdict, 'The user decided.');
  const feedback = [review.feedback, `The user: ${oneLine(answer, NOTE_LIMIT)}`].filter(Boolean).join('\n');
  return enterPhase(context, { ...review, round: 1, feedback }, loop, 'implement');
}

function beginReview(context: CoordinationContext, mesh: string, loop: ReviewLoop, delivery: Delivery): Review {
  const { records, now } = context;
  const task = records.task(delivery.id);
  if (task) records.putTask(asActive({ ...task, requester: requesterOf(records, delivery) }, reviewAddress(mesh), now));
  return enterPhase(context, { mesh, task: delivery.id, phase: 'implement', round: 1, seats: [] }, loop, 'implement');
}

/** Acts on the first assignment whose task has ended since the last time. Returns the same review if none has. */
function followAssignments(context: CoordinationContext, review: Review, loop: ReviewLoop): Review | null {
  for (const assignment of review.seats.filter(({ score }) => score === undefined)) {
    const task = context.records.task(assignment.task);
    if (task && isOpen(task)) continue;
    const report = task && (task.status === 'done' || task.cause === 'reported') ? lastReportOf(task) : undefined;
    if (report) return applyReport(context, review, loop, assignment, report);
    return escalate(context, review, `${assignment.agent} was stopped, or did not finish its task. ${task?.detail ?? ''}`);
  }
  return review;
}

/** Ends a review whose task a person has cancelled, with its assignments and its question. */
function abandonReview(context: CoordinationContext, { seats, question }: Review): null {
  const { records } = context;
  for (const task of seats.flatMap((assignment) => records.task(assignment.task) ?? []))
    if (isOpen(task)) cancelTask(context, task, 'its review was cancelled');
  const asked = records.delivery(question ?? '');
  if (asked?.unread) records.putDelivery({ ...asked, unread: false });
  return null;
}

/** The person has dismissed the review's question, so its failed task need not be put to them again. */
function endOnDismissal(context: CoordinationContext, review: Review): null {
  finish(context, review, 'escalate', 'The user ended it.');
  const task = context.records.task(review.task);
  if (task) context.records.putTask(asDismissed(task));
  return null;
}

/** Takes one mesh's loop as far as its messages allow. It works on one task at a time. */
export function runReview(context: CoordinationContext, mesh: string): void {
  const { records, now } = context;
  const loop = context.meshOf(templateAmong(context.records.agents(), mesh))?.reviewLoop;
  let review: Review | null = records.reviews().find((each) => each.mesh === mesh) ?? null;
  const save = (next: Review | null): void => {
    if (next === review) return;
    review = next;
    records.putReview(mesh, next);
  };
  const messages = records.pendingFor(reviewAddress(mesh));
  if (review && records.task(review.task)?.status !== 'active') save(abandonReview(context, review));
  if (!loop) {
    for (const delivery of messages) failDelivery(context, delivery, `The mesh ${mesh} has no "review_loop".`);
    if (review) save(finish(context, review, 'escalate', 'Its mesh has no "review_loop" any more.'));
    return;
  }

  for (const delivery of messages.filter(({ opensTask }) => !opensTask)) {
    const isAnswer = delivery.vouched && review?.question !== undefined && review.question === delivery.inReplyTo;
    if (!isAnswer && delivery.type !== 'task-complete') {
      failDelivery(
        context,
        delivery,
        `${reviewAddress(mesh)} takes only reports, and the user's answers. To ask the user, send an ask-human.`,
      );
      continue;
    }
    if (review && isAnswer) save(applyAnswer(context, review, loop, context.readText(delivery)));
    markTakenIn(context, delivery);
  }
  for (let seen: Review | null = null; review && review !== seen;) {
    seen = review;
    save(followAssignments(context, review, loop));
  }
  if (review?.question !== undefined && !records.delivery(review.question)?.unread) save(endOnDismissal(context, review));

  const isBeingChecked = records.tasks().some(({ agent, status }) => agent === reviewAddress(mesh) && status === 'checking');
  for (const task of messages.filter(({ opensTask }) => opensTask)) {
    if (review || isBeingChecked) {
      records.putDelivery(withState(task, 'held', now, 'task-open'));
    } else {
      save(beginReview(context, mesh, loop, task));
      markTakenIn(context, task);
    }
  }
}
