// Applies an event to a task: stores what `step` makes of it, and carries out its effects on messages and agents.
import type { Agent } from '../agent/agent.ts';
import { withTaskCancelled, withTaskInCheck, withTaskReported, withTaskSentBack } from '../agent/transitions/work.ts';
import { isElsewhere, isService, SUPERVISOR, templateOfAgent } from '../messages/address.ts';
import { type Message, withState } from '../messages/message.ts';
import { markTakenIn } from '../messages/own-messages.ts';
import { newDelivery, queueDelivery, tellAgent } from '../messages/queueing.ts';
import type { Report } from './candidate.ts';
import { revisionText } from './decision-words.ts';
import { passOn } from './hand-offs.ts';
import { agentAwaiting, fileOf } from './queueing.ts';
import { detailOf } from './reason-words.ts';
import { type Effect, step, type TaskFor, type WorkEvent } from './step.ts';
import {
  isDone,
  isIn,
  isServiceOwned,
  lastReportOf,
  statusOf,
  succeeded,
  type Task,
  type TaskContext,
  type TaskState,
} from './task.ts';
import { sendBackText } from './verdict-words.ts';

export function holderOf(records: TaskState, task: Task): Agent | undefined {
  const agent = task.agent === undefined ? undefined : records.agent(task.agent);
  return agent?.task?.id === task.id ? agent : undefined;
}

/** Withdraws the task's own delivery, and any news of its check, if they have not been typed. */
export function withdrawMessages({ records, now }: TaskContext, task: Task, why: string): void {
  const own = records.delivery(task.id) ?? [];
  const about = task.agent === undefined ? [] : records.pendingFor(task.agent).filter(({ aboutTask }) => aboutTask === task.id);
  for (const delivery of [own, about].flat())
    if (['queued', 'held', 'failed'].includes(delivery.state)) records.putDelivery(withState(delivery, 'discarded', now, why));
}

/** A coordinator and a review loop are not told, because they read the task's record. */
function tellRequester(context: TaskContext, task: Task): void {
  const { records } = context;
  const waiter = agentAwaiting(records, task.id);
  if (waiter) {
    const isTold = records.pendingFor(waiter.id).some(({ answers }) => answers === task.id);
    const text = `Task ${task.id}, which you gave to ${task.agent}, will not be finished. ${detailOf(task)}`;
    if (!isTold) tellAgent(context, waiter.id, text, task.id);
  } else if (isElsewhere(task.requester) && !isServiceOwned(task)) {
    const body = `Task ${task.id} will not be finished. ${detailOf(task)}`;
    const header = { id: `tx${records.nextSequence()}`, from: task.agent ?? task.from, type: 'task-complete' };
    const report = { ...header, status: statusOf(task), inReplyTo: task.id, headline: body, body, vouched: false };
    queueDelivery(context, newDelivery(context, report, task.requester), undefined);
  }
}

function sendToAgent(context: TaskContext, task: Task): void {
  const { records, now } = context;
  const { id, headline, text, from, requester, agent = '' } = task;
  const file = fileOf(records, task);
  const message = { id, file, from, type: 'task', status: 'start', requester, headline, body: text, vouched: !isService(from) };
  // A message with no file is always typed whole.
  const revised = task.revision && { inline: revisionText(task, task.revision, context.paths), file: undefined };
  const delivery = queueDelivery(
    context,
    { ...newDelivery(context, message, agent), ...revised, id, opensTask: true },
    undefined,
  );
  if (isIn(task, 'sent')) records.putTask(step(task, { kind: 'addressed', agent: delivery.recipient ?? delivery.to }, now).task);
}

function messageOfReport({ agent = SUPERVISOR }: Task, { at: _at, text, ...header }: Report): Message {
  return { ...header, from: agent, body: text, vouched: false };
}

/** This delivery is what `tx done` reads to learn that a check follows. */
function keepReport(context: TaskContext, task: Task, report: Report): void {
  const message = { ...messageOfReport(task, report), inReplyTo: task.id };
  const receipt = { ...newDelivery(context, message, SUPERVISOR), recipient: SUPERVISOR };
  context.records.putDelivery(withState(receipt, 'delivered', context.now, 'kept until its check has passed'));
}

function passOnReport(context: TaskContext, task: Task, report: Report): void {
  const { records, meshOf } = context;
  const agent = records.agent(task.agent ?? '');
  const isLast = agent && meshOf(templateOfAgent(agent, meshOf))?.completionAgent === agent.name;
  if (isLast && isDone(task) && succeeded(report.status) && !isServiceOwned(task))
    records.putTask({ ...task, finishesMesh: agent.mesh });
  const message = messageOfReport(task, report);
  // A run reads its reviewer's report from the task's record, so it goes nowhere and is shown to nobody.
  const isRunsReview = records.task(task.parent ?? '')?.run?.review?.seats.some((seat) => seat.task === task.id);
  if (isRunsReview) markTakenIn(context, { ...newDelivery(context, message, task.requester), recipient: task.requester });
  else passOn(context, message, agent, task);
}

/** `before` still names the agent that had the task. */
function carryOut(context: TaskContext, before: Task, task: Task, effect: Effect): void {
  const { records, paths, now } = context;
  const holder = holderOf(records, before);
  const report = lastReportOf(task);
  switch (effect.kind) {
    case 'send':
      return sendToAgent(context, task);
    case 'withdraw-messages':
      return withdrawMessages(context, before, detailOf(task) ?? 'Its task has moved on.');
    case 'release-agent':
      return holder && records.putAgent(withTaskReported(holder));
    case 'take-from-agent':
      return holder && records.putAgent(withTaskCancelled(holder));
    case 'tell-requester':
      return tellRequester(context, task);
    case 'await-check':
      if (holder) records.putAgent(withTaskInCheck(holder));
      return report && keepReport(context, task, report);
    case 'pass-on':
      return report && passOnReport(context, task, report);
    case 'send-back': {
      if (!holder) return;
      records.putAgent(withTaskSentBack(holder, now));
      const text = sendBackText(task, effect.verdicts, effect.count, paths);
      // The text has been cut to size already, and a second cut would take off its instructions.
      records.putDelivery({ ...tellAgent(context, holder.id, text), inline: text, aboutTask: task.id });
    }
  }
}

export function apply<Event extends WorkEvent>(context: TaskContext, before: TaskFor<Event>, event: Event): void {
  const { task, effects } = step(before, event, context.now);
  context.records.putTask(task);
  for (const effect of effects) carryOut(context, before, task, effect);
}
