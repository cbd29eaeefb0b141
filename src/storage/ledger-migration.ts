// Carries a ledger of version 1 or 2 over to one with tasks. Those knew a task only by its message and by its agent's record.
import * as z from 'zod';
import { isElsewhere, isService, PERSON } from '../core/messages/address.ts';
import { type Delivery, isPending } from '../core/messages/message.ts';
import { oneLine } from '../core/text.ts';
import { withPeriodBegun } from '../core/work/periods.ts';
import { openTaskOf, taskFieldsOf } from '../core/work/queueing.ts';
import { reportOf } from '../core/work/reports.ts';
import { newTask, step } from '../core/work/step.ts';
import { isOpen, succeeded, type Task, type TaskIn } from '../core/work/task.ts';
import type { LedgerTables } from './records.ts';

/** A review loop used to keep these itself. */
const oldReviewSchema = z.object({ text: z.string(), requester: z.string() });

type ReadText = (delivery: Delivery) => string;

const arrived = (task: TaskIn<'waiting' | 'sent'>, agent: string, at: number): Task =>
  step(task, { kind: 'arrived', agent }, at).task;

function endedTask(task: Task, delivery: Delivery, reports: readonly Delivery[], readText: ReadText): Task {
  const [first] = reports;
  if (!first || !isOpen(task))
    return step(task, { kind: 'abandoned', outcome: 'cancelled', why: { kind: 'no-report' } }, delivery.since).task;
  const report = reportOf({ ...first, to: undefined, body: readText(first) }, first.at);
  const isSuccess = succeeded(report.status) || reports.some(({ opensTask, recipient }) => opensTask && recipient !== PERSON);
  const ended = step(task, { kind: 'reported-elsewhere', agent: task.agent, report, isSuccess }, first.at).task;
  return isSuccess || reports.some(({ unread }) => unread) ? ended : { ...ended, dismissed: true };
}

function taskOf(records: LedgerTables, delivery: Delivery, reports: readonly Delivery[], readText: ReadText): Task | undefined {
  const { recipient = '', state } = delivery;
  if (recipient === PERSON || state === 'discarded') return undefined;
  const task = newTask(taskFieldsOf(records, delivery, readText(delivery)), delivery.at, { isSent: true });
  // The next owner finds that a failed message has failed its task.
  if (isPending(delivery) || state === 'failed') return task;
  const isHeld = records.agent(recipient)?.task?.id === task.id;
  const isAway = isElsewhere(recipient) && !isService(recipient) && reports.length === 0;
  const active = arrived(task, delivery.recipient ?? delivery.to, delivery.since);
  if (isHeld || isAway) return active;
  // Listeners were told of it when it happened, as far as there were any.
  return { ...endedTask(active, delivery, reports, readText), isUnannounced: undefined };
}

export function addTaskRecords(records: LedgerTables, readText: ReadText): void {
  const reportsByTask = new Map<string, Delivery[]>();
  for (const delivery of records.deliveries()) {
    const { inReplyTo, type, opensTask, state } = delivery;
    if (inReplyTo !== undefined && (type === 'task-complete' || opensTask) && state !== 'discarded')
      reportsByTask.set(inReplyTo, [...(reportsByTask.get(inReplyTo) ?? []), delivery]);
  }
  for (const delivery of records.deliveries().filter(({ opensTask }) => opensTask)) {
    const task = taskOf(records, delivery, reportsByTask.get(delivery.id) ?? [], readText);
    if (task) records.putTask(task);
  }
  for (const agent of records.agents()) {
    const task = openTaskOf(records, agent);
    if (task && agent.task)
      records.putTask(withPeriodBegun({ ...task, requester: agent.task.requester }, agent, agent.task.startedAt));
  }
  for (const review of records.reviews()) {
    const { text = '', requester = PERSON } = oldReviewSchema.safeParse(review).data ?? {};
    const { file, from = PERSON, at = 0, headline = oneLine(text, 120) } = records.delivery(review.task) ?? {};
    const task = newTask({ id: review.task, headline, text, file, from, requester }, at);
    // The message may have been archived, so the whole text stays with the task.
    records.putTask(arrived({ ...task, text }, `review:${review.mesh}`, at));
  }
}
