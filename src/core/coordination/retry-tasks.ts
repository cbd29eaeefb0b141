// Gives each attempt at a coordinator's retry request a task, whether the coordinator makes it or a fresh agent does.
import { oneLine } from '../text.ts';
import { apply } from '../work/effects.ts';
import { newTask } from '../work/step.ts';
import { isOpen, type Task } from '../work/task.ts';
import { addressOf, type CoordinationContext, type CoordinationState, coordinatorRecord, type Lease } from './coordinator.ts';
import { keyOf, parseRequest } from './retry-request.ts';

const idOf = (entry: string): string => `retry-${keyOf(entry)}`;

/** A worker that an earlier release started has a task with another id. */
export const taskIdOf = ({ entry, worker }: Pick<Lease, 'entry' | 'worker'>): string => worker?.task ?? idOf(entry);

/** Returns the lease's task, with its text as it is for this attempt. */
export function taskFor(context: CoordinationContext, id: string, { entry, file, attempt }: Lease): Task {
  const { errorType, issues = [] } = parseRequest(entry) ?? {};
  const headline = `Fix ${file}. This is attempt ${attempt} of ${context.policy.maxAttempts}.`;
  const kind = errorType === undefined ? '' : ` (${oneLine(errorType, 40)})`;
  const text = `${headline}\nA review found${kind}: ${issues.join('; ') || 'no details were given'}`;
  const fields = { id: idOf(entry), headline: oneLine(headline, 120), text, from: addressOf(id), requester: addressOf(id) };
  return { ...(context.records.task(fields.id) ?? newTask(fields, context.now)), ...fields };
}

export function beginRetryTask(context: CoordinationContext, id: string, lease: Lease): void {
  const holder = coordinatorRecord(context, id).agent ?? addressOf(id);
  apply(context, taskFor(context, id, lease), { kind: 'leased', agent: holder, isSent: false });
}

/** A request that goes back into the queue has no agent until a coordinator takes it again. */
export function requeueRetryTask(context: CoordinationContext, lease: Lease): void {
  const task = context.records.task(taskIdOf(lease));
  if (task && isOpen(task) && !lease.worker?.agent) apply(context, task, { kind: 'released' });
}

/** Records what a coordinator says of its own attempt. A worker's task is ended by the worker's report. */
export function endRetryTask(context: CoordinationContext, entry: string, failed: boolean, note = ''): void {
  const { records, now } = context;
  const task = records.task(idOf(entry));
  if (!task || !isOpen(task) || records.delivery(task.id)) return;
  const status = failed ? 'failed' : 'complete';
  const headline = oneLine(note, 120);
  const report = { id: task.id, at: now, type: 'task-complete', status, headline, text: oneLine(note, 1000) };
  apply(context, task, { kind: 'reported-elsewhere', agent: task.agent, report, isSuccess: !failed });
}

/** Returns the tasks whose records a coordinator or a review loop has yet to read. */
export const tasksInUse = (records: CoordinationState): Set<string> =>
  new Set([
    ...records.coordinators().flatMap(({ leases }) => leases.map(taskIdOf)),
    ...records.reviews().flatMap(({ task, seats }) => [task, ...seats.map((seat) => seat.task)]),
  ]);
