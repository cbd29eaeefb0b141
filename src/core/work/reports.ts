// Takes in an agent's report on its task.
import { isService } from '../messages/address.ts';
import type { Message } from '../messages/message.ts';
import { startOf } from '../text.ts';
import type { Report } from './candidate.ts';
import { apply } from './effects.ts';
import { targetsOf } from './hand-offs.ts';
import type { TaskFor } from './step.ts';
import { isIn, KEPT_TEXT_LIMIT, succeeded, type Task, type TaskContext } from './task.ts';

export function reportOf(message: Message, now: number): Report {
  const { id, type, status = 'complete', headline, body, file, to, requester, confidence } = message;
  return { id, at: now, type, status, headline, text: startOf(body, KEPT_TEXT_LIMIT), file, to, requester, confidence };
}

/** In a review loop, a verdict or a score is the work that was asked for, whatever it says of the work under review. */
function isReviewResult({ owner, agent = '' }: Task, { status, confidence }: Report): boolean {
  if (agent.startsWith('review:')) return status === 'deferred';
  return owner.kind === 'review' && (status === 'proceed' || status === 'defer' || confidence !== undefined);
}

function claimsSuccess(context: TaskContext, task: Task, report: Report): boolean {
  if (succeeded(report.status) || isReviewResult(task, report)) return true;
  return targetsOf(context, report, context.records.agent(task.agent ?? ''), task).some(({ isHandOff }) => isHandOff);
}

/** Takes in the report of a task's agent, or of its review loop. */
export function takeReport(context: TaskContext, task: TaskFor<{ kind: 'reported' }>, message: Message): void {
  const report = reportOf(message, context.now);
  apply(context, task, { kind: 'reported', report, isSuccess: claimsSuccess(context, task, report) });
}

/** Takes in another machine's report on a task that we sent there. That machine has run its own check. */
export function takeRemoteReport(context: TaskContext, message: Message): void {
  const task = context.records.task(message.inReplyTo ?? '');
  const host = message.from.slice(0, message.from.indexOf(':') + 1);
  if (!task?.agent?.startsWith(host) || isService(task.agent) || !isIn(task, 'waiting', 'sent', 'working')) return;
  const report = reportOf(message, context.now);
  apply(context, task, { kind: 'reported-elsewhere', agent: message.from, report, isSuccess: succeeded(report.status) });
}
