// The events that listeners get when a task has ended or is held, or a mesh has finished.
import { isVerified } from './gates.ts';
import { detailOf } from './reason-words.ts';
import type { TaskCause } from './reason.ts';
import {
  causeOf,
  hasPassedCheck,
  isDone,
  isIn,
  isInMesh,
  isOpen,
  type Task,
  type TaskState,
  type Tokens,
  tokensOf,
} from './task.ts';

export const TASK_EVENTS = ['task:done', 'task:failed', 'task:held', 'mesh:finished'] as const;

/** `mesh:finished` describes the task that the mesh's completion agent reported last. */
export interface TaskEvent {
  type: (typeof TASK_EVENTS)[number];
  taskId: string;
  agentId: string | null;
  mesh: string | null;
  headline: string;
  reason: TaskCause | null;
  detail: string | null;
  attempts: number;
  /** Whether the task is done, and its check has passed. */
  checkPassed: boolean;
  /** Whether its work has also passed the gates of a run. */
  verified: boolean;
  tokens: Tokens;
  timestamp: number;
}

const eventOf = (type: TaskEvent['type'], task: Task, now: number): TaskEvent => ({
  type,
  taskId: task.id,
  agentId: task.agent ?? null,
  mesh: task.agent?.split('/')[0] ?? null,
  headline: task.headline,
  reason: causeOf(task) ?? null,
  detail: detailOf(task) ?? null,
  attempts: task.attempts.length,
  checkPassed: hasPassedCheck(task),
  verified: isVerified(task),
  tokens: tokensOf(task),
  timestamp: now,
});

/** A mesh has work left while one of its tasks is open, or one of its coordinators waits for its signal. */
export const hasWorkLeft = (records: TaskState, mesh: string): boolean =>
  records.tasks().some((task) => isOpen(task) && isInMesh(task, mesh)) ||
  records.agents().some((agent) => agent.mesh === mesh && agent.coordinating !== undefined && agent.ended !== 'stopped');

/** Returns the events that are due, and records that they have been raised. */
export function takeDueEvents(records: TaskState, now: number): TaskEvent[] {
  const events: TaskEvent[] = [];
  for (const task of records.tasks().filter(({ isUnannounced }) => isUnannounced)) {
    events.push(eventOf(isDone(task) ? 'task:done' : isIn(task, 'held') ? 'task:held' : 'task:failed', task, task.since));
    records.putTask({ ...task, isUnannounced: undefined });
  }
  const finished = new Map<string, TaskEvent>();
  for (const task of records.tasks()) {
    if (task.finishesMesh === undefined || hasWorkLeft(records, task.finishesMesh)) continue;
    finished.set(task.finishesMesh, eventOf('mesh:finished', task, now));
    records.putTask({ ...task, finishesMesh: undefined });
  }
  return [...events, ...finished.values()];
}
