// Decides when a task's check may run, and what its result means.
import { SETTLE_MS } from '../agent/judge.ts';
import { withTaskReported, withTaskSentBack } from '../agent/transitions/work.ts';
import type { LedgerState } from '../messages/message.ts';
import { type AgentPaths, type AttemptCount, checkFailureText } from '../messages/prompts.ts';
import { type MessageContext, tellAgent } from '../messages/queueing.ts';
import { counted, oneLine } from '../text.ts';
import { failTask, holderOf } from './abandoning.ts';
import { defaultCheckFor, sendToAgent } from './queueing.ts';
import { closeTask } from './reports.ts';
import { type CheckResult, lastReportOf, type Task } from './task.ts';
import { asActive, withAttemptEnded, withLastAttempt, withStatus } from './transitions.ts';

/** Returns when the check may start, or undefined while the turn that reported is still open. */
export function checkDueAt(records: LedgerState, task: Task): number | undefined {
  const agent = records.agent(task.agent ?? '');
  if (!agent || agent.ended) return task.since;
  // The report can be taken in a moment before its turn is seen to be open.
  return agent.closedAt === undefined ? undefined : Math.max(agent.closedAt, task.since) + SETTLE_MS;
}

export const mayRun = (records: LedgerState, { check }: Task): boolean =>
  check !== undefined && (check.source !== 'workspace' || records.isApproved(check.command));

/**
 * Holds a task whose check nobody has approved, and lets it go once somebody has. An approved check stays with its task, so an
 * agent gains nothing by editing the config. One that is not approved gives way to what the configs say now.
 */
export function followApproval(context: MessageContext, before: Task): void {
  const { records, now } = context;
  const task = mayRun(records, before) ? before : { ...before, check: defaultCheckFor(context, before.agent) };
  const report = lastReportOf(task);
  if (!task.check) {
    if (report) closeTask(context, task, report, true);
  } else if (mayRun(records, task)) {
    if (task !== before || task.cause) records.putTask(withStatus(task, 'checking', now));
  } else if (!task.cause || task.check.command !== before.check?.command) {
    const detail = `Its check comes from .tx/config.json, and you have not approved it: ${task.check.command}`;
    records.putTask(withStatus(task, 'checking', now, { cause: 'check-not-approved', detail }));
  }
}

/** Returns the number of the present attempt, and how many are allowed. */
export const attemptCountOf = ({ policy }: Pick<MessageContext, 'policy'>, task: Task): AttemptCount => ({
  attempt: task.attempts.length - (task.attemptsBeforeRetry ?? 0),
  limit: task.maxAttempts ?? task.run?.maxAttempts ?? policy.maxTaskAttempts,
});

/** Gives the task back to its agent for another attempt, with `inline` to say why. */
export function sendBack(context: MessageContext, failed: Task, inline: string): void {
  const { records, now } = context;
  const task = withAttemptEnded(failed, now);
  const holder = holderOf(records, task);
  // An agent that does not know the task needs the whole of it, and not only the check's output.
  if (!holder || holder.task?.isForgotten) {
    if (holder) records.putAgent(withTaskReported(holder));
    sendToAgent(context, task, task.agent ?? '');
    return;
  }
  records.putTask(asActive(task, holder.id, now));
  records.putAgent(withTaskSentBack(holder, now));
  const delivery = tellAgent(context, holder.id, `The check of task ${task.id}`);
  records.putDelivery({ ...delivery, inline, aboutTask: task.id });
}

export function takeCheckResult(context: MessageContext, before: Task, result: CheckResult, paths: AgentPaths): void {
  const task = withLastAttempt(before, { check: result });
  const report = lastReportOf(task);
  const count = attemptCountOf(context, task);
  const what = `"${oneLine(result.command, 100)}" ${result.summary}`;
  if (result.outcome === 'passed' && report) closeTask(context, task, report, true);
  else if (result.outcome === 'not-run') failTask(context, task, 'check-not-run', `its check could not run: ${what}`);
  else if (count.attempt < count.limit) sendBack(context, task, checkFailureText(task, result, count, paths));
  else failTask(context, task, 'check-failed', `its check still fails after ${counted(count.attempt, 'attempt')}: ${what}`);
}
