// What a report does to its task. A claim of success is held back until the task's check has passed.
import { withTaskInCheck, withTaskReported } from '../agent/transitions/work.ts';
import { isService, SUPERVISOR, templateOfAgent } from '../messages/address.ts';
import { type Message, withState } from '../messages/message.ts';
import { markTakenIn } from '../messages/own-messages.ts';
import { type MessageContext, newDelivery } from '../messages/queueing.ts';
import { oneLine, startOf } from '../text.ts';
import { holderOf, withdrawMessages } from './abandoning.ts';
import { passOn, targetsOf } from './hand-offs.ts';
import { KEPT_TEXT_LIMIT, type Report, succeeded, type Task } from './task.ts';
import { asActive, withReport, withStatus } from './transitions.ts';

export function reportOf(message: Message, now: number): Report {
  const { id, type, status = 'complete', headline, body, file, to, requester, confidence } = message;
  return { id, at: now, type, status, headline, text: startOf(body, KEPT_TEXT_LIMIT), file, to, requester, confidence };
}

/** In a review loop, a verdict or a score is the work that was asked for, whatever it says of the work under review. */
function isReviewResult({ requester, agent = '' }: Task, { status, confidence }: Report): boolean {
  if (agent.startsWith('review:')) return status === 'deferred';
  return requester.startsWith('review:') && (status === 'proceed' || status === 'defer' || confidence !== undefined);
}

function claimsSuccess(context: MessageContext, task: Task, report: Report): boolean {
  if (succeeded(report.status) || isReviewResult(task, report)) return true;
  return targetsOf(context, report, context.records.agent(task.agent ?? ''), task).some(({ isHandOff }) => isHandOff);
}

/** Ends a task as its report says. */
function endByReport(context: MessageContext, task: Task, report: Report, isSuccess: boolean): void {
  const { records, meshOf, now } = context;
  const holder = holderOf(records, task);
  if (holder) records.putAgent(withTaskReported(holder));
  if (!isSuccess) {
    const detail = `${task.agent} reports "${oneLine(report.status, 40)}": ${oneLine(report.text || report.headline, 300)}`;
    records.putTask(withStatus(task, 'failed', now, { cause: 'reported', detail }));
    return;
  }
  const agent = records.agent(task.agent ?? '');
  const isLast = agent && meshOf(templateOfAgent(agent, meshOf))?.completionAgent === agent.name;
  const finishesMesh = isLast && succeeded(report.status) && !isService(task.requester) ? agent.mesh : undefined;
  records.putTask({ ...withStatus(task, 'done', now), finishesMesh });
}

/** Ends a task by its report, and passes the report on. */
export function closeTask(context: MessageContext, task: Task, report: Report, isSuccess: boolean): void {
  endByReport(context, task, report, isSuccess);
  const { at: _at, text, ...header } = report;
  const from = task.agent ?? SUPERVISOR;
  const message = { ...header, from, body: text, vouched: false };
  // A run reads its reviewer's report from the task's record, so it goes nowhere and is shown to nobody.
  const isRunsReview = context.records.task(task.parent ?? '')?.run?.review?.seats.some((seat) => seat.task === task.id);
  if (isRunsReview) markTakenIn(context, { ...newDelivery(context, message, task.requester), recipient: task.requester });
  else passOn(context, message, context.records.agent(from), task);
}

/** Takes in the report of a task's agent, or of its review loop. */
export function takeReport(context: MessageContext, before: Task, message: Message): void {
  const { records, now } = context;
  const report = reportOf(message, now);
  const task = withReport(before, report);
  const isSuccess = claimsSuccess(context, task, report);
  withdrawMessages(context, task, 'Its task has been reported.');
  if (!isSuccess || !task.check) {
    closeTask(context, task, report, isSuccess);
    return;
  }
  records.putTask(withStatus(task, 'checking', now));
  const holder = holderOf(records, task);
  if (holder) records.putAgent(withTaskInCheck(holder));
  // This delivery is what `tx done` reads to learn that a check follows.
  const receipt = { ...newDelivery(context, { ...message, inReplyTo: task.id }, SUPERVISOR), recipient: SUPERVISOR };
  records.putDelivery(withState(receipt, 'delivered', now, 'kept until its check has passed'));
}

/** Takes in another machine's report on a task that we sent there. That machine has run its own check. */
export function takeRemoteReport(context: MessageContext, message: Message): void {
  const task = context.records.task(message.inReplyTo ?? '');
  const host = message.from.slice(0, message.from.indexOf(':') + 1);
  const isAwaited =
    task?.agent?.startsWith(host) && !isService(task.agent) && (task.status === 'active' || task.status === 'queued');
  if (!task || !isAwaited) return;
  const report = reportOf(message, context.now);
  endByReport(context, withReport(asActive(task, message.from, context.now), report), report, succeeded(report.status));
}
