// The review loop: implement until confident, validate until agreed, then proceed, defer or escalate.
import { reviewAddress, type ReviewLoop } from '../mesh/mesh.ts';
import { PERSON, templateAmong } from '../messages/address.ts';
import { type Delivery, withState } from '../messages/message.ts';
import { markTakenIn, ownMessage, sendOwnMessage } from '../messages/own-messages.ts';
import { failDelivery } from '../messages/queueing.ts';
import { oneLine } from '../text.ts';
import { cancelTask } from '../work/abandoning.ts';
import { assign, consensusOf, followAssignments, formatReports, NOTE_LIMIT, taskText } from '../work/assignments.ts';
import { apply } from '../work/effects.ts';
import { requesterOf } from '../work/queueing.ts';
import { takeReport } from '../work/reports.ts';
import type { Review } from '../work/review-record.ts';
import { isIn, isOpen } from '../work/task.ts';
import { formatScore } from '../work/verdict-words.ts';
import type { CoordinationContext } from './coordinator.ts';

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
  if (!task || !isIn(task, 'working')) return null;
  const report = { from: reviewAddress(review.mesh), to: task.requester, type: 'task-complete', status };
  takeReport(context, task, ownMessage(context, { ...report, body: body.filter(Boolean).join('\n\n') }));
  return null;
}

/** Moves the review to its next phase, once every assignment has its score. Returns null if that ends it. */
function advance(context: CoordinationContext, review: Review, loop: ReviewLoop): Review | null {
  if (review.phase === 'implement')
    return enterPhase(context, { ...review, work: formatReports(review.seats) }, loop, 'validate');
  const consensus = consensusOf(review);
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

function applyAnswer(context: CoordinationContext, review: Review, loop: ReviewLoop, answer: string): Review | null {
  const verdict = /^\W*(proceed|defer)\W*$/i.exec(answer)?.[1]?.toLowerCase();
  if (verdict === 'proceed' || verdict === 'defer') return finish(context, review, verdict, 'The user decided.');
  const feedback = [review.feedback, `The user: ${oneLine(answer, NOTE_LIMIT)}`].filter(Boolean).join('\n');
  return enterPhase(context, { ...review, round: 1, feedback }, loop, 'implement');
}

function beginReview(context: CoordinationContext, mesh: string, loop: ReviewLoop, delivery: Delivery): Review {
  const { records } = context;
  const task = records.task(delivery.id);
  if (task && isIn(task, 'waiting', 'sent'))
    apply(context, { ...task, requester: requesterOf(records, delivery) }, { kind: 'arrived', agent: reviewAddress(mesh) });
  return enterPhase(context, { mesh, task: delivery.id, phase: 'implement', round: 1, seats: [] }, loop, 'implement');
}

/** Returns the same review if no assignment has ended since the last time, and null if the review is over. */
function follow(context: CoordinationContext, review: Review, loop: ReviewLoop): Review | null {
  const progress = followAssignments(context, review, loop);
  switch (progress.kind) {
    case 'open':
      return progress.review;
    case 'scored':
      return advance(context, progress.review, loop);
    case 'verdict':
      return finish(context, review, progress.verdict, progress.note);
    case 'escalate':
      return escalate(context, review, progress.why);
  }
}

/** Ends a review whose task a person has cancelled, with its assignments and its question. */
function abandonReview(context: CoordinationContext, { seats, question }: Review): null {
  const { records } = context;
  for (const task of seats.flatMap((assignment) => records.task(assignment.task) ?? []))
    if (isOpen(task)) cancelTask(context, task, 'review-end');
  const asked = records.delivery(question ?? '');
  if (asked?.unread) records.putDelivery({ ...asked, unread: false });
  return null;
}

/** The person has dismissed the review's question, so its failed task need not be put to them again. */
function endOnDismissal(context: CoordinationContext, review: Review): null {
  finish(context, review, 'escalate', 'The user ended it.');
  const task = context.records.task(review.task);
  if (task) context.records.putTask({ ...task, dismissed: true });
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
  const reviewed = records.task(review?.task ?? '');
  if (review && !(reviewed && isIn(reviewed, 'working'))) save(abandonReview(context, review));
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
    save(follow(context, review, loop));
  }
  if (review?.question !== undefined && !records.delivery(review.question)?.unread) save(endOnDismissal(context, review));

  const isBeingChecked = records.tasks().some((task) => task.agent === reviewAddress(mesh) && isIn(task, 'verifying'));
  for (const task of messages.filter(({ opensTask }) => opensTask)) {
    if (review || isBeingChecked) {
      records.putDelivery(withState(task, 'held', now, 'task-open'));
    } else {
      save(beginReview(context, mesh, loop, task));
      markTakenIn(context, task);
    }
  }
}
