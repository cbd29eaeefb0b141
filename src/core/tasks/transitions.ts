// The changes to a task's record. Each returns the next record, and touches nothing else.
import { isService } from '../messages/address.ts';
import { startOf } from '../text.ts';
import { type Attempt, isOpen, KEPT_TEXT_LIMIT, type Report, type Task, type TaskCause, type TaskStatus } from './task.ts';

export type TaskFields = Pick<Task, 'id' | 'headline' | 'text' | 'from' | 'requester'> & Partial<Task>;

export const newTask = (fields: TaskFields, now: number): Task => ({
  after: [],
  attempts: [],
  periods: [],
  status: 'queued',
  createdAt: now,
  since: now,
  ...fields,
  text: startOf(fields.text, KEPT_TEXT_LIMIT),
});

export interface Why {
  cause?: TaskCause;
  detail?: string;
}

export function withLastAttempt(task: Task, fields: Partial<Attempt>): Task {
  const last = task.attempts.at(-1);
  return last ? { ...task, attempts: task.attempts.with(-1, { ...last, ...fields }) } : task;
}

export const withAttemptEnded = (task: Task, now: number): Task =>
  withLastAttempt(task, { endedAt: task.attempts.at(-1)?.endedAt ?? now });

export function withStatus(task: Task, status: TaskStatus, now: number, { cause, detail }: Why = {}): Task {
  return {
    ...(isOpen({ status }) ? task : withAttemptEnded(task, now)),
    status,
    cause,
    detail,
    since: now,
    isSent: undefined,
    // A coordinator or a review loop tries again by itself, and asks a person when it has to.
    dismissed: status === 'failed' && isService(task.requester) ? true : undefined,
    isUnannounced: status === 'done' || status === 'failed' ? true : undefined,
  };
}

export const asSent = (task: Task, now: number): Task => ({ ...withStatus(task, 'queued', now), isSent: true });

/** An attempt that is still open goes on, as when a reset has the task delivered again. */
export function asActive(task: Task, agent: string, now: number): Task {
  const last = task.attempts.at(-1);
  const attempts = last && last.endedAt === undefined ? task.attempts : [...task.attempts, { startedAt: now }];
  return { ...withStatus(task, 'active', now), agent, attempts };
}

/** A second report in one attempt takes the place of the first. */
export const withReport = (task: Task, report: Report): Task =>
  withLastAttempt(task, { report, check: undefined, refusal: undefined });

export const asDismissed = (task: Task): Task => ({ ...task, dismissed: true });
