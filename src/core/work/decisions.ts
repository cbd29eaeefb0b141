// What a person can decide about finished work besides accepting it: to reject it, to undo that, or to have it revised.
import { UserError } from '../errors.ts';
import { isElsewhere } from '../messages/address.ts';
import { plain } from '../text.ts';
import { apply } from './effects.ts';
import { takenBy } from './queue.ts';
import { fileOf } from './queueing.ts';
import { markRejected } from './rebuilding.ts';
import { checkOf, type DecisionSettings, type TaskSettings } from './requests.ts';
import { asReopened } from './run-transitions.ts';
import { isInRun, meshOfRun, type Run, type RunState, withWork } from './run.ts';
import { isDone, isIn, isServiceOwned, KEPT_TEXT_LIMIT, reasonOf, statusOf, type Task, type TaskContext } from './task.ts';

type DecisionContext = TaskContext & { records: RunState };

export interface RevisionRequest extends TaskSettings {
  text: string;
  file: string;
}

const isRejected = (task: Task): boolean => statusOf(task) === 'rejected';

/** Whether this decision may move the branch of the task's run, so that the ledger must have that run. */
export function needsItsRun(action: string, task: Task): boolean {
  if (action === 'accept') return isIn(task, 'held');
  if (action === 'reject') return task.run?.merged !== undefined;
  if (action === 'restore') return isRejected(task) && !task.beforeRejection;
  return action === 'revise' && task.owner.kind === 'run';
}

function refuseUnfinished(task: Task, done: string): void {
  const { id } = task;
  if (isServiceOwned(task))
    throw new UserError(
      'refused',
      `Task ${id} belongs to ${task.requester}, so it cannot be ${done}.`,
      '"tx coord status" shows it.',
    );
  const hasEnded = ['done', 'held', 'failed', 'rejected'].includes(statusOf(task));
  if (hasEnded || (task.run?.merged && isIn(task, 'ended'))) return;
  const remedy = isIn(task, 'ended')
    ? `To have it done: tx task retry ${id}`
    : `Wait for it, or give it up: tx task cancel ${id}`;
  throw new UserError(
    'refused',
    `Task ${id} has no finished work that could be ${done}: its status is ${statusOf(task)}.`,
    remedy,
  );
}

export function refuseRejecting(task: Task): void {
  refuseUnfinished(task, 'rejected');
  if (task.owner.kind === 'run' || task.run?.merged || task.changes || isRejected(task)) return;
  throw new UserError(
    'refused',
    `Task ${task.id} was done in no worktree of its own, so its work cannot be told from yours.`,
    `Undo it with git, or have its agent do that: tx task revise ${task.id} "undo it"`,
  );
}

export function refuseRestoring(task: Task): void {
  if (isRejected(task)) return;
  const reason = reasonOf(task);
  const remedy = reason?.kind === 'taken-off' ? `It comes back with: tx task restore ${reason.task}` : '';
  throw new UserError('refused', `Task ${task.id} is not rejected: its status is ${statusOf(task)}.`, remedy);
}

export function refuseRevising(task: Task, { text = '', to, after, check }: DecisionSettings): void {
  const { id, agent = '' } = task;
  if (plain(text).trim() === '') throw new UserError('usage', 'The revision is empty.', 'Say what is to be done differently.');
  if (to !== undefined || after !== undefined)
    throw new UserError('usage', 'A revision goes to the run or the agent that had the task.', 'Leave out "to" and "after".');
  checkOf({ check }, undefined);
  refuseUnfinished(task, 'revised');
  if (task.run?.rejectionOrder !== undefined)
    throw new UserError('refused', `Task ${id} is being rejected.`, 'Wait until it is.');
  if (task.owner.kind !== 'run' && (agent === '' || isElsewhere(agent)))
    throw new UserError('refused', `Task ${id} has no agent on this machine that could revise it.`, 'Add a new task instead.');
}

/** Returns the ledger's run, which goes on for this decision if it had ended. */
function openRun({ records, now }: DecisionContext): Run {
  const run = records.run();
  if (!run) throw new UserError('not-found', "The task's run is no longer on record.", 'Add a new task instead.');
  records.putRun(asReopened(run, now));
  return run;
}

export function rejectTask(context: DecisionContext, task: Task): { text: string } {
  const { records } = context;
  const { id, run: work } = task;
  refuseRejecting(task);
  if (isRejected(task)) return { text: `Task ${id} is rejected already.` };
  if (!work?.merged) {
    markRejected(context, task);
    return { text: `Task ${id} is rejected.` };
  }
  const { branch } = openRun(context);
  const { rejectionOrder = records.nextSequence() } = work;
  records.putTask(withWork({ ...task, run: work }, { rejectionOrder, notRejected: undefined }));
  return { text: `Task ${id} is being taken off ${branch}, and the commits after it are checked again.` };
}

/** Returns the tasks that have come off the branch with this one, in the order in which they were on it. */
function takenOffWith({ records }: DecisionContext, { id }: Task): Task[] {
  const positionOf = (task: Task): number => {
    const reason = reasonOf(task);
    return reason?.kind === 'taken-off' && reason.task === id ? reason.position : -1;
  };
  return records
    .tasks()
    .filter((task) => positionOf(task) >= 0)
    .sort((a, b) => positionOf(a) - positionOf(b));
}

export function restoreTask(context: DecisionContext, task: Task): { text: string } {
  refuseRestoring(task);
  if (task.beforeRejection && isIn(task, 'ended')) {
    apply(context, task, { kind: 'restored' });
    return { text: `Task ${task.id} is ${statusOf(context.records.task(task.id) ?? task)} again.` };
  }
  const run = openRun(context);
  const ordered = [task, ...takenOffWith(context, task)];
  for (const [index, each] of ordered.entries()) {
    const builtOn = ordered.slice(0, index).map(({ id }) => id);
    if (each.run && isIn(each, 'held', 'ended'))
      apply(context, withWork({ ...each, run: each.run }, { builtOn }), { kind: 'accepted', run: run.id });
  }
  return { text: `Task ${task.id} is checked again, and then merged into ${run.branch}.` };
}

/** Merged work stays on the run's branch meanwhile, and the agent starts from that, so a revision that fails loses nothing. */
function reviseInRun(context: DecisionContext, before: Task): string {
  const { records } = context;
  const run = openRun(context);
  const cli = run.clis.find((name) => name === before.run?.cli) ?? run.clis[0] ?? '';
  const { task, work } = takenBy(context, run, before, cli);
  const stillUnder = before.run?.builtOn?.filter((id) =>
    records.tasks().some((each) => each.id === id && (isIn(each, 'held') || isInRun(each))),
  );
  // A branch that a merged task still has is kept for something else, which is not to be revised.
  const branch = before.run?.commit ? `tx/${meshOfRun(run)}-${task.id}.${task.attempts.length}` : work.branch;
  const ofMerged = isDone(before) && { branch, mergedChanges: work.merged ? before.changes : undefined, conflicts: undefined };
  if (isIn(task, 'held', 'ended'))
    apply(context, task, { kind: 'revised', run: { ...work, ...ofMerged, builtOn: stillUnder, mayFinish: true } });
  return `Task ${task.id} goes to an agent again, and then into ${run.branch}.`;
}

export function reviseTask(context: DecisionContext, before: Task, request: RevisionRequest): { text: string } {
  refuseRevising(before, request);
  const { maxAttempts = before.maxAttempts, tokenBudget = before.tokenBudget, mayChangeTests = before.mayChangeTests } = request;
  const isOfRun = before.owner.kind === 'run';
  const revision = {
    text: request.text.slice(0, KEPT_TEXT_LIMIT + 1),
    file: request.file,
    run: before.run?.id,
    before: isOfRun ? undefined : before.changes?.after,
  };
  const settings = { check: checkOf(request, before.check), maxAttempts, tokenBudget, mayChangeTests };
  const task = { ...before, ...settings, revision, file: fileOf(context.records, before) };
  if (isOfRun) return { text: reviseInRun(context, task) };
  if (isIn(task, 'held', 'ended')) apply(context, task, { kind: 'revised' });
  return { text: `Task ${task.id} goes to ${task.agent} again.` };
}
