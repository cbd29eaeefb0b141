// Decides when a task's check may run, and hands each verdict to its task.
import { SETTLE_MS } from '../agent/judge.ts';
import type { Policy } from '../policy.ts';
import type { Verdict } from './candidate.ts';
import { apply, holderOf } from './effects.ts';
import { attemptCountOf } from './gates.ts';
import { defaultCheckFor } from './queueing.ts';
import { causeOf, type Task, type TaskContext, type TaskIn, type TaskState } from './task.ts';

/** Returns when the check may start, or undefined while the turn that reported is still open. */
export function checkDueAt(records: TaskState, task: Task): number | undefined {
  const agent = records.agent(task.agent ?? '');
  if (!agent || agent.ended) return task.since;
  // The report can be taken in a moment before its turn is seen to be open.
  return agent.closedAt === undefined ? undefined : Math.max(agent.closedAt, task.since) + SETTLE_MS;
}

export const mayRun = (records: TaskState, { check }: Task): boolean =>
  check !== undefined && (check.source !== 'workspace' || records.isApproved(check.command));

/**
 * Holds a task whose check nobody has approved, and lets it go once somebody has. An approved check stays with its task, so an
 * agent gains nothing by editing the config. One that is not approved gives way to what the configs say now.
 */
export function followApproval(context: TaskContext, before: TaskIn<'verifying'>): void {
  const { records } = context;
  // A run's check was approved when the run began.
  if (before.owner.kind === 'run') return;
  const task = mayRun(records, before) ? before : { ...before, check: defaultCheckFor(context, before.agent) };
  const isApproved = !task.check || mayRun(records, task);
  const wasApproved = causeOf(before) === undefined;
  const hasOtherCheck = task.check?.command !== before.check?.command || task.check?.source !== before.check?.source;
  if (isApproved !== wasApproved || hasOtherCheck || !task.check) apply(context, task, { kind: 'approval', isApproved });
}

export const attemptLimitOf = (policy: Policy, task: Task): number =>
  task.maxAttempts ?? task.run?.maxAttempts ?? policy.maxTaskAttempts;

export function hasAttemptLeft(policy: Policy, task: Task): boolean {
  const { attempt, limit } = attemptCountOf(task, { attemptLimit: attemptLimitOf(policy, task) });
  return attempt < limit;
}

export function judge(
  context: TaskContext,
  task: TaskIn<'verifying' | 'reviewing' | 'merging'>,
  verdicts: Verdict[],
  { needsReview = false } = {},
): void {
  const holder = holderOf(context.records, task);
  const rules = { attemptLimit: attemptLimitOf(context.policy, task), needsReview };
  apply(context, task, { kind: 'judged', verdicts, rules, isRemembered: holder !== undefined && !holder.task?.isForgotten });
}
