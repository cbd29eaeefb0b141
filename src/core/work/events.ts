// The events that listeners get when a task or a mesh has ended.
import { detailOf } from './reason-words.ts';
import type { TaskCause } from './reason.ts';
import { causeOf, isDone, isInMesh, isOpen, isVerified, type Task, type TaskState, type Tokens, tokensOf } from './task.ts';

export const TASK_EVENTS = ['task:done', 'task:failed', 'mesh:finished'] as const;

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
  /** Whether a check has passed. It is false for a task that is done on its agent's word alone. */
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
    events.push(eventOf(isDone(task) ? 'task:done' : 'task:failed', task, task.since));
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
